"""What a repository says of its submodules, and where their objects are on this machine."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from bot.git.runner import Runner

DEEPEST = 4
"""How many levels of submodules are followed."""
CLONES = "modules"
"""The folder of a bare repository that holds its submodules' clones."""


def declared(runner: Runner, source: str) -> dict[str, str]:
    """Each path's URL. `source` is git config's `--file=` or `--blob=` for a .gitmodules."""
    listing = runner.attempt("config", "--null", "--no-includes", "--list", source).stdout
    values = dict(entry.partition("\n")[::2] for entry in os.fsdecode(listing).split("\0"))
    return {
        path: values.get(f"{key.removesuffix('path')}url", "")
        for key, path in values.items()
        if key.startswith("submodule.") and key.endswith(".path")
    }


def git_dirs(root: Path) -> list[Path]:
    """Of the submodules that are checked out in a work tree, or cloned for a bare repository."""
    if (root / ".git").exists():
        return list(_checked_out(root, DEEPEST))
    return sorted(objects.parent for objects in root.glob(f"{CLONES}/*/objects"))


def lending(folders: list[Path]) -> dict[str, str]:
    """The variables with which git reads these repositories' objects as if they were its own."""
    escaped = (str(f / "objects").replace("\\", r"\\").replace('"', r"\"") for f in folders)
    return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(f'"{path}"' for path in escaped)}


def _checked_out(root: Path, levels: int) -> Iterator[Path]:
    record = root / ".gitmodules"
    if not levels or not record.is_file():
        return
    for path in _paths(record, record.stat().st_mtime_ns):
        own = root / path / ".git"
        if not own.parent.resolve().is_relative_to(root.resolve()):
            continue
        if own.is_file():
            yield own.parent / os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip()
        elif own.is_dir():
            yield own
        yield from _checked_out(own.parent, levels - 1)


@lru_cache(maxsize=256)
def _paths(record: Path, _modified: int) -> list[str]:
    return list(declared(Runner(record.with_name(".git")), f"--file={record}"))
