"""One configured repository, ready to be searched."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bot.config.repositories import RepositoryConfig
from bot.errors import MandelbotError
from bot.git.errors import RepositoryError
from bot.locate.selection import Selection
from bot.repositories.clone import Clone
from bot.repositories.in_place import InPlace
from bot.repositories.remote import address_of
from bot.repositories.versions import commit_of_version

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Snapshot:
    """What the last refresh found."""

    tip: str | None = None
    refs: dict[str, str] = field(default_factory=dict)
    is_plain_folder: bool = False
    failure: str | None = None
    """Why there is nothing to search."""


class Repository:
    """Keep one per process. Threads and processes can use the same clone at once."""

    def __init__(self, name: str, config: RepositoryConfig, state_dir: Path) -> None:
        self._name = name
        self._config = config
        self._source = (
            InPlace(config.path, config.branch) if config.path else Clone(name, config, state_dir)
        )
        self.path = self._source.folder / config.subfolder
        self._snapshot = _Snapshot()
        self._fresh_until = float("-inf")

    def refresh(self) -> bool:
        """Look for new commits, at most once in `refresh_seconds`. False if there are none at all.

        A failed fetch is an error only when there is no earlier revision to go on with.
        """
        if time.monotonic() >= self._fresh_until:
            try:
                with self._named_errors():
                    self._fetch()
                    self._snapshot = self._read()
            except RepositoryError as error:
                self._snapshot = _Snapshot(failure=str(error))
            self._fresh_until = time.monotonic() + self._config.refresh_seconds
        snapshot = self._snapshot
        if snapshot.failure:
            raise RepositoryError(snapshot.failure)
        return snapshot.is_plain_folder or snapshot.tip is not None

    def revision_for(self, version: str | None) -> str | None:
        """As of the last refresh, the version's commit or else the branch's. None without git."""
        snapshot = self._snapshot
        commit = version and commit_of_version(version, self._config.versions, snapshot.refs)
        return commit if commit and self._has_subfolder(commit) else snapshot.tip

    def check(self) -> str:
        """Say what was found, or raise an error that names the fix. Nothing is cloned."""
        with self._named_errors():
            Selection(self._config.include, self._config.exclude)
            if isinstance(self._source, Clone):
                has_commits = bool(self._source.offered())
                if self._source.tip():
                    self._read()
                address = address_of(self._config)
                return (
                    f"{address} can be fetched" if has_commits else f"{address} has no commits yet"
                )
            snapshot = self._read()
        if snapshot.is_plain_folder:
            return f"{self.path} is a plain folder, searched without history"
        return (
            f"{self.path} is at {snapshot.tip[:12]}"
            if snapshot.tip
            else f"{self.path} has no commits yet"
        )

    def _fetch(self) -> None:
        if not isinstance(self._source, Clone):
            return
        try:
            self._source.update()
        except (MandelbotError, OSError) as error:
            if (tip := self._source.tip()) is None:
                raise
            logger.warning("Cannot fetch %s; going on with %.12s. %s", self._name, tip, error)

    def _read(self) -> _Snapshot:
        tip = self._source.tip()
        if tip is None:
            is_plain = isinstance(self._source, InPlace) and not self._source.is_git()
            snapshot = _Snapshot(is_plain_folder=is_plain)
            has_subfolder = not is_plain or self.path.is_dir()
        else:
            snapshot = _Snapshot(tip, self._source.git.refs() if self._config.versions else {})
            has_subfolder = self._has_subfolder(tip)
        if not has_subfolder:
            raise RepositoryError(
                f"There is no folder {self._config.subfolder}: correct `subfolder`."
            )
        return snapshot

    def _has_subfolder(self, commit: str) -> bool:
        """An old release can be from before the project moved to its folder."""
        if not self._config.subfolder:
            return True
        git = self._source.git
        return replace(git, prefix=f"{git.prefix}{self._config.subfolder}/").has_subfolder(commit)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except (MandelbotError, OSError) as error:
            raise RepositoryError(f"Repository {self._name}: {error}") from None
