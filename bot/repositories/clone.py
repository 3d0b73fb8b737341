"""A bare, shallow clone in the state folder, shared by every process."""

import fcntl
import hashlib
import os
import re
from pathlib import Path
from urllib.parse import quote

from bot.config.repositories import RepositoryConfig
from bot.git.errors import explain, missing_branch
from bot.git.objects import Git
from bot.git.runner import Runner
from bot.repositories.remote import address_of, ask_server
from bot.repositories.versions import local_name, prefixes_of

_LEFT_BY_A_KILL = ("*.lock", "refs/**/*.lock", "objects/**/*.lock", "objects/**/tmp_*", "shallow_*")


class Clone:
    def __init__(self, name: str, config: RepositoryConfig, state_dir: Path) -> None:
        self._config = config
        # Another URL is another folder, so that one project's code never stands in for another's.
        label = re.sub(r"[^\w-]", "_", name)[:40]
        self.folder = (
            state_dir.absolute() / "repositories" / f"{label}-{_digest(address_of(config))}.git"
        )
        self.git = Git(self.folder)
        self._branch = f"refs/heads/{config.branch}" if config.branch else "HEAD"
        self._tip = f"refs/heads/followed-{quote(config.branch or '', safe='')}"
        self._version_prefixes = prefixes_of(config.versions)

    def tip(self) -> str | None:
        """The branch's commit as last fetched."""
        return self.git.resolve(self._tip)

    def offered(self) -> dict[str, str]:
        """The server's refs that a fetch could need. Empty when it has no commits."""
        # A forge has a ref for each pull request, and git lists HEAD only together with them all.
        needs_head = self._config.branch is None and self.tip() is None
        kinds = ["--heads", "--tags"] if self._version_prefixes else ["--heads"]
        listing = ask_server(
            self._config,
            self.folder,
            "ls-remote",
            *([] if needs_head else kinds),
            "origin",
            seconds=self._config.timeout_seconds,
        )
        refs = {ref: commit for commit, ref in re.findall(r"^(\w+)\t(.+)$", listing, re.MULTILINE)}
        if refs and (needs_head or self._config.branch) and self._branch not in refs:
            raise missing_branch(self._config.branch, refs)
        prefixes = (f"refs/heads/{self._config.branch or ''}", *self._version_prefixes)
        return {ref: commit for ref, commit in refs.items() if ref.startswith(prefixes)}

    def update(self) -> None:
        """Fetch what has changed. While another process does, wait only for a first revision."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.folder.with_suffix(".lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | (fcntl.LOCK_NB if self.tip() else 0))
            except BlockingIOError:
                return
            try:
                self._update_locked(lock.fileno())
            finally:
                fcntl.flock(lock, fcntl.LOCK_UN)  # Also for an SSH master that git left running.

    def _update_locked(self, lock: int) -> None:
        offered = self.offered()
        # A shallow fetch makes the server walk the history even when nothing is new.
        state = _digest(repr((offered, self._branch, self._config.history_depth)))
        stamp = self.folder / "fetched"
        if not offered or (stamp.exists() and stamp.read_text() == state and self.tip()):
            return
        stamp.unlink(missing_ok=True)
        self._prepare(is_sha256=len(max(offered.values())) == 64, lock=lock)
        self._fetch(lock)
        stamp.write_text(state)

    def _prepare(self, *, is_sha256: bool, lock: int) -> None:
        """Git inherits the lock and can outlive us, so under it no other git writes here."""
        for pattern in _LEFT_BY_A_KILL:
            for file in self.folder.glob(pattern):
                file.unlink()
        # Git before 2.29 knows only SHA-1, and not the option.
        runner = Runner(
            self.folder, variables={"GIT_DEFAULT_HASH": "sha256" if is_sha256 else "sha1"}
        )
        for command in ("init", "--bare", "--template="), ("symbolic-ref", "HEAD", self._tip):
            if (done := runner.attempt(*command, keep=[lock])).returncode:
                raise explain(done.stderr.decode(errors="replace"))

    def _fetch(self, lock: int) -> None:
        ask_server(
            self._config,
            self.folder,
            "fetch",
            # The oldest commit of a shallow clone seems to add every file: keep it out of reach.
            f"--depth={self._config.history_depth + 1}",
            "--no-tags",
            "--prune",
            "--progress",  # A server that is packing then does not look stalled.
            "origin",
            f"+{self._branch}:{self._tip}",
            *(f"+{prefix}*:{local_name(prefix)}*" for prefix in self._version_prefixes),
            seconds=self._config.fetch_timeout_seconds,
            keep=[lock],
        )


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
