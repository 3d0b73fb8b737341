"""Reading a repository's object store with git's plumbing. Nothing is written or fetched."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from bot.errors import InputError
from bot.git.errors import GitRefusedError
from bot.git.runner import Finished, Runner
from bot.git.submodules import declared, git_dirs, lending

_RAW_DIFF = ("diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev")
_GITLINK = "160000"
_DAMAGE = re.compile(r"^error: .*(?:is empty|corrupt|unpack|inflate|does not match)", re.MULTILINE)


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


class Submodule(NamedTuple):
    path: str
    """From the repository's root."""
    url: str
    commit: str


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

    def is_whole(self, *, is_quick: bool = False) -> bool:
        """Whether every object can be read. The quick look opens no file's content."""
        options = ("--connectivity-only",) if is_quick else ()
        return not self._attempt("fsck", "--no-dangling", "--no-progress", *options).returncode

    def files(self, commit: str) -> Iterator[Change]:
        """With those of each submodule whose commit is on this machine."""
        trees = [("", f"{commit}:{self.prefix}")]
        for number, (folder, tree) in enumerate(trees):
            read = self._lent("ls-tree", "-r", "-z", "--full-tree", tree)
            listing = read.stdout if number else self._output(read)
            for entry in os.fsdecode(listing).split("\0"):
                details, _, path = entry.partition("\t")
                if details.startswith("100"):  # not a link
                    yield Change(folder + path, None, details[len("100644 blob ") :])
                elif details.startswith(_GITLINK) and git_dirs(self.root):
                    trees.append((f"{folder}{path}/", details.split()[2]))

    def read(self, commit: str, path: str) -> bytes | None:
        """One file, which may lie in a submodule."""
        *folders, name = (self.prefix + path).split("/")
        done = self._lent("cat-file", "blob", f"{commit}:{self.prefix}{path}")
        if done.returncode and git_dirs(self.root):
            for folder in folders:
                found = self._lent("rev-parse", "--verify", "--quiet", f"{commit}:{folder}")
                if found.returncode:
                    return None
                commit = found.stdout.decode().strip()
            done = self._lent("cat-file", "blob", f"{commit}:{name}")
        return None if done.returncode else done.stdout

    def submodules(self, commit: str) -> list[Submodule]:
        urls = declared(self._runner(), f"--blob={commit}:.gitmodules")
        if not urls:
            return []
        paths = (f":(literal){path}" for path in urls)
        listing = self._attempt("ls-tree", "-z", "--full-tree", commit, "--", *paths).stdout
        entries = (entry.partition("\t") for entry in os.fsdecode(listing).split("\0"))
        return [
            Submodule(path, urls[path], details.split()[2])
            for details, _, path in entries
            if details.startswith(_GITLINK) and path in urls
        ]

    def has(self, submodule: Submodule) -> bool:
        return not self._lent("cat-file", "-e", submodule.commit).returncode

    def submodule_state(self) -> tuple[tuple[Path, int], ...]:
        """Changes whenever a submodule is checked out or fetched. Empty if none is here."""
        folders = filter(Path.exists, git_dirs(self.root))
        return tuple((folder, folder.stat().st_mtime_ns) for folder in folders)

    def changes(self, old: str, new: str) -> list[Change]:
        """Not those within submodules."""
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
        done = self._lent(*check, lines=blobs)
        if _DAMAGE.search(_complaint(done)):  # Git would go on, and call the blob missing.
            raise GitRefusedError(f"{self.root} is damaged: {_complaint(done)[:300]}")
        listing = done.stdout
        if done.returncode:  # a partial clone stops at the first blob that it may not fetch
            options = ("--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
            present = self._output(self._lent("rev-list", *options, lines=blobs))
            listing = self._output(self._lent(*check, lines=present.decode().split()))
        pairs = map(str.split, listing.decode().splitlines())
        return {blob: int(size) for blob, size in pairs if size != "missing"}

    def contents(self, blobs: Sequence[str]) -> Iterator[bytes]:
        done = self._lent("cat-file", "--buffer", "--batch=%(objectsize)", lines=blobs)
        output, end = self._output(done), -1
        for blob in blobs:
            start = output.index(b"\n", end + 1) + 1
            if not (size := output[end + 1 : start - 1]).isdigit():
                raise GitRefusedError(f"{self.root} has lost the object {blob}.")
            end = start + int(size)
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
        return self._output(self._attempt(*arguments, lines=lines))

    def _output(self, done: Finished) -> bytes:
        if done.returncode:
            raise GitRefusedError(f"git {done.args[0]} failed in {self.root}: {_complaint(done)}")
        return done.stdout

    def _attempt(self, *arguments: str, lines: Iterable[str] = ()) -> Finished:
        return self._runner().attempt(*arguments, lines=lines)

    def _lent(self, *arguments: str, lines: Iterable[str] = ()) -> Finished:
        """An attempt that can also read the submodules' objects."""
        variables = lending(git_dirs(self.root))
        return replace(self._runner(), variables=variables).attempt(*arguments, lines=lines)

    def _runner(self) -> Runner:
        own = self.root / ".git"
        return Runner(own, self.root) if own.exists() else Runner(self.root)


def _complaint(done: Finished) -> str:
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
