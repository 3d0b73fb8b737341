"""Reading a repository's object store with git's plumbing. Nothing is written or fetched."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bot.errors import InputError
from bot.git.errors import GitRefusedError
from bot.git.runner import Runner

_RAW_DIFF = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev")


class Change(NamedTuple):
    path: str
    before: str | None
    after: str | None
    """Blob ids; None where there is no regular file."""


class Commit(NamedTuple):
    id: str
    time: int
    parents: list[str]
    message: bytes
    changes: list[Change]
    """Empty for a merge and for a commit without parents."""


@dataclass(frozen=True, slots=True)
class Git:
    root: Path
    prefix: str = ""
    """The subfolder that paths are relative to, ending in a slash; or empty."""

    def resolve(self, revision: str) -> str | None:
        """The commit that a branch, tag or abbreviated id names."""
        if not revision.isprintable() or revision.startswith("-"):
            return None
        done = self._attempt("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        commit = done.stdout.decode().strip()
        return commit if done.returncode == 0 and commit.isalnum() else None

    def commit_of(self, revision: str) -> str:
        """As `resolve`, with an error that says why there is none."""
        if commit := self.resolve(revision):
            return commit
        if not self.run("rev-list", "--all", "--max-count=1"):
            raise InputError(f"{self.root} has no commits yet.")
        hint = " It is a shallow clone: `git fetch --unshallow` brings the rest."
        unknown = f"Unknown revision {revision!r} in {self.root}."
        raise InputError(unknown + (hint if self.shallow_boundary() else ""))

    def refs(self) -> dict[str, str]:
        """The commit of each ref, by its full name."""
        layout = "--format=%(refname) %(objectname) %(objecttype) %(*objectname) %(*objecttype)"
        listing = self.run("for-each-ref", layout).decode(errors="replace")
        rows = (line.rstrip(" ").split(" ") for line in listing.split("\n"))
        return {row[0]: row[-2] for row in rows if row[-1] in ("commit", "tag")}

    def check_readable(self) -> None:
        done = self._attempt("rev-parse", "--git-dir")
        if done.returncode:
            raise InputError(f"git cannot read {self.root}: {_complaint(done)}")

    def has_subfolder(self, commit: str) -> bool:
        return self._attempt("cat-file", "-t", f"{commit}:{self.prefix}").stdout == b"tree\n"

    def shallow_boundary(self) -> str:
        """The commits at which a shallow clone's history is cut off."""
        record = self.root / os.fsdecode(self.run("rev-parse", "--git-path", "shallow").strip())
        return record.read_text() if record.exists() else ""

    def files(self, commit: str) -> Iterator[Change]:
        listing = self.run("ls-tree", "-r", "-z", f"{commit}:{self.prefix}")
        for entry in os.fsdecode(listing).split("\0"):
            if entry.startswith("100"):  # neither a link nor a submodule
                details, _, path = entry.partition("\t")
                yield Change(path, None, details[len("100644 blob ") :])

    def changes(self, old: str, new: str) -> list[Change]:
        fields = self.run(*_RAW_DIFF, old, new, *self.within()).split(b"\0")
        return list(map(self._change, fields[:-1:2], fields[1::2]))

    def ancestors(self, commit: str, count: int) -> list[str]:
        return self.run("rev-list", f"--max-count={count}", commit, "--").decode().split()

    def commits(self, ids: Sequence[str]) -> list[Commit]:
        options = ("--stdin", "--always", "--encoding=UTF-8", "--format=%H %ct %P%n%B")
        fields = iter(self.run(*_RAW_DIFF, *options, *self.within(), lines=ids).split(b"\0"))
        commits: list[Commit] = []
        for field in fields:
            if field.startswith((b":", b"\n:")):
                commits[-1].changes.append(self._change(field, next(fields)))
            elif field.strip():
                header, _, message = field.lstrip().partition(b"\n")
                commit, time, *parents = header.decode().split(" ")
                commits.append(
                    Commit(commit, int(time or 0), [*filter(None, parents)], message, [])
                )
        return commits

    def sizes(self, blobs: Sequence[str]) -> dict[str, int]:
        """Of the blobs that are present."""
        check = ("cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
        done = self._attempt(*check, lines=blobs)
        listing = done.stdout
        if done.returncode:  # a partial clone stops at the first blob that it may not fetch
            present = (
                "rev-list",
                "--objects",
                "--missing=allow-any",
                "--ignore-missing",
                "--stdin",
            )
            listing = self.run(*check, lines=self.run(*present, lines=blobs).decode().split())
        pairs = map(str.split, listing.decode().splitlines())
        return {blob: int(size) for blob, size in pairs if size != "missing"}

    def contents(self, blobs: Sequence[str]) -> Iterator[bytes]:
        output = self.run("cat-file", "--buffer", "--batch=%(objectsize)", lines=blobs)
        end = -1
        for _ in blobs:
            start = output.index(b"\n", end + 1) + 1
            end = start + int(output[end + 1 : start])
            yield output[start:end]

    def within(self) -> tuple[str, ...]:
        return ("--", f":(literal){self.prefix}") if self.prefix else ("--",)

    def _change(self, details: bytes, path: bytes) -> Change:
        old_mode, new_mode, old, new, _ = details.decode().lstrip("\n:").split()
        return Change(
            os.fsdecode(path).removeprefix(self.prefix),
            old if old_mode.startswith("100") else None,
            new if new_mode.startswith("100") else None,
        )

    def run(self, *arguments: str, lines: Iterable[str] = ()) -> bytes:
        done = self._attempt(*arguments, lines=lines)
        if done.returncode:
            raise GitRefusedError(f"git {arguments[0]} failed in {self.root}: {_complaint(done)}")
        return done.stdout

    def _attempt(
        self, *arguments: str, lines: Iterable[str] = ()
    ) -> subprocess.CompletedProcess[bytes]:
        own = self.root / ".git"
        runner = Runner(own, self.root) if own.exists() else Runner(self.root)
        return runner.attempt(*arguments, lines=lines)


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip()


def enclosing_repository(path: Path) -> Git | None:
    for root in (path, *path.parents):
        is_bare = (root / "HEAD").is_file() and (root / "objects").is_dir()
        if is_bare or (root / ".git").exists():
            return Git(root, "" if root == path else f"{path.relative_to(root).as_posix()}/")
    return None


def tracking_repository(path: Path) -> Git | None:
    """None also for a folder that lies in a work tree but is not committed to it."""
    if (git := enclosing_repository(path)) is None:
        return None
    is_tracked = not (git.root / ".git").exists() or git.has_subfolder("HEAD")
    if is_tracked or not git.prefix:
        git.check_readable()
    return git if is_tracked else None
