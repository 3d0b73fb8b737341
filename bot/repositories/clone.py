"""A bare, shallow clone in the state folder, shared by every process."""

import fcntl
import logging
import re
import shutil
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from bot.config.repositories import RepositoryConfig
from bot.git.errors import GitRefusedError, missing_branch
from bot.git.objects import Git
from bot.git.submodules import git_dirs
from bot.repositories.remote import address_of, digest, fetch, list_refs, prepare
from bot.repositories.submodules import Submodules
from bot.repositories.versions import local_name, prefixes_of

_SECONDS_BETWEEN_INSPECTIONS = 600

log = logging.getLogger(__name__)


class Clone:
    def __init__(self, name: str, config: RepositoryConfig, state_dir: Path) -> None:
        self._config = config
        # Another URL is another folder, so that one project's code never stands in for another's.
        label = re.sub(r"[^\w-]", "_", name)[:40]
        self.folder = (
            state_dir.absolute() / "repositories" / f"{label}-{digest(address_of(config))}.git"
        )
        self.git = Git(self.folder)
        self._branch = f"refs/heads/{config.branch}" if config.branch else "HEAD"
        self._tip = f"refs/heads/followed-{quote(config.branch or '', safe='')}"
        self._version_prefixes = prefixes_of(config.versions)
        self._doubt = self.folder.with_suffix(".doubted")
        self._trusted_until = float("-inf")

    def tip(self) -> str | None:
        """The branch's commit as last fetched."""
        return self.git.resolve(self._tip)

    def offered(self) -> dict[str, str]:
        """The server's refs that a fetch could need. Empty when it has no commits."""
        # A forge has a ref for each pull request, and git lists HEAD only together with them all.
        needs_head = self._config.branch is None and self.tip() is None
        kinds = ["--heads", "--tags"] if self._version_prefixes else ["--heads"]
        refs = list_refs(self._config, *([] if needs_head else kinds))
        if refs and (needs_head or self._config.branch) and self._branch not in refs:
            raise missing_branch(self._config.branch, refs)
        prefixes = (f"refs/heads/{self._config.branch or ''}", *self._version_prefixes)
        return {ref: commit for ref, commit in refs.items() if ref.startswith(prefixes)}

    def doubt(self) -> None:
        """Have the next update, in any process, read the whole clone and replace a damaged one."""
        self._doubt.touch()

    def is_whole(self, *, is_quick: bool = False) -> bool:
        folders = (self.folder, *git_dirs(self.folder))
        return not self._has_empty_objects() and all(
            Git(folder).is_whole(is_quick=is_quick) for folder in folders
        )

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
        # First, so that a clone is kept while it is all we have.
        if not (offered := self.offered()):
            return
        if self._has_empty_objects() or self._doubt.exists():
            self._discard_if_damaged()
        try:
            self._fetch(offered, lock)
        except GitRefusedError:
            if not self._discard_if_damaged():
                raise
            self._fetch(offered, lock)

    def _fetch(self, offered: dict[str, str], lock: int) -> None:
        config, stamp = self._config, self.folder / "fetched"
        submodules = Submodules(config, self.folder, lock)
        # A shallow fetch makes the server walk the history even when nothing is new.
        wanted = (self._branch, config.history_depth, config.subfolder, config.exclude)
        state = digest(repr((offered, *wanted))).encode()
        if not (stamp.exists() and stamp.read_bytes() == state and self.tip()):
            stamp.unlink(missing_ok=True)
            prepare(self.folder, max(offered.values()), lock, self._tip)
            versions = (f"+{start}*:{local_name(start)}*" for start in self._version_prefixes)
            # The oldest commit of a shallow clone seems to add every file: keep it out of reach.
            depth = config.history_depth + 1
            fetch(config, self.folder, [f"+{self._branch}:{self._tip}", *versions], depth, lock)
        elif not submodules.are_due():
            return
        submodules.update(set(self.git.refs().values()))
        stamp.write_bytes(state)

    def _has_empty_objects(self) -> bool:
        """What a power cut leaves. Git takes such an object for one that it has."""
        for folder in (self.folder, *git_dirs(self.folder)):
            files = chain(folder.glob("objects/??/*"), folder.glob("objects/pack/pack-*.pack"))
            with suppress(FileNotFoundError):  # Git is packing them.
                if any(not file.stat().st_size for file in files):
                    return True
        return False

    def _discard_if_damaged(self) -> bool:
        """Reading it all is slow, so a clone that was whole is trusted for a while."""
        is_trusted = time.monotonic() < self._trusted_until and not self._has_empty_objects()
        if is_trusted or not self.folder.exists():
            return False
        is_damaged = not self.is_whole()
        self._doubt.unlink(missing_ok=True)
        if is_damaged:
            log.warning("The clone %s is damaged: cloning it again.", self.folder)
            shutil.rmtree(self.folder)
        else:
            self._trusted_until = time.monotonic() + _SECONDS_BETWEEN_INSPECTIONS
        return is_damaged
