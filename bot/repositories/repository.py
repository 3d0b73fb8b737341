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
from bot.git.objects import Git
from bot.locate.selection import Selection
from bot.repositories.clone import Clone
from bot.repositories.in_place import InPlace
from bot.repositories.remote import address_of, list_refs
from bot.repositories.submodules import is_wanted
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
                    with self.being_read():
                        self._snapshot = self._read()
            except RepositoryError as error:
                self._snapshot = _Snapshot(failure=str(error))
            self._fresh_until = time.monotonic() + self._config.refresh_seconds
        snapshot = self._snapshot
        if snapshot.failure:
            raise RepositoryError(snapshot.failure)
        return snapshot.is_plain_folder or snapshot.tip is not None

    def tip(self) -> str | None:
        """The branch's commit on this machine, without a fetch. None without git."""
        return self._source.tip()

    def revision_for(self, version: str | None) -> str | None:
        """As of the last refresh, the version's commit or else the branch's. None without git."""
        snapshot = self._snapshot
        commit = version and commit_of_version(version, self._config.versions, snapshot.refs)
        return commit if commit and self._has_subfolder(commit) else snapshot.tip

    @contextmanager
    def being_read(self) -> Iterator[None]:
        """If reading a clone fails, the next refresh comes at once and looks for damage."""
        try:
            yield
        except MandelbotError:
            if isinstance(self._source, Clone):
                self._source.doubt()
                self._fresh_until = float("-inf")
            raise

    def submodule_paths(self, revision: str) -> tuple[str, ...]:
        """How the paths of suspects in submodules begin."""
        git = self._git()
        here = git.submodules(revision) if git.submodule_state() else ()
        return tuple(f"{submodule.path.removeprefix(git.prefix)}/" for submodule in here)

    def unsearched_submodules(self) -> list[str]:
        """Those of the branch that the settings ask for, and that are not on this machine."""
        if not (tip := self._source.tip()):
            return []
        git = self._git()
        config = self._config.model_copy(update={"subfolder": git.prefix.rstrip("/")})
        return [s.path for s in git.submodules(tip) if is_wanted(config, s.path) and not git.has(s)]

    def ref_names(self) -> list[str]:
        """Every tag and branch. Nothing is cloned."""
        with self._named_errors():
            if isinstance(self._source, Clone):
                return list(list_refs(self._config, "--heads", "--tags", "--refs"))
            return list(self._source.git.refs()) if self._source.is_git() else []

    def check(self) -> str:
        """Say what was found, or raise an error that names the fix. Nothing is cloned."""
        with self._named_errors():
            Selection(self._config.include, self._config.exclude)
            if isinstance(self._source, Clone):
                has_commits = bool(self._source.offered())
                self._check_clone(self._source)
                address = address_of(self._config)
                return (
                    f"{address} can be fetched" if has_commits else f"{address} has no commits yet"
                )
            if (snapshot := self._read()).tip:
                git = self._git()
                git.sizes([file.after for file in git.files(snapshot.tip) if file.after])
        if snapshot.is_plain_folder:
            return f"{self.path} is a plain folder, searched without history"
        return (
            f"{self.path} is at {snapshot.tip[:12]}"
            if snapshot.tip
            else f"{self.path} has no commits yet"
        )

    def _check_clone(self, clone: Clone) -> None:
        if (clone.folder / "fetched").exists() and not clone.is_whole(is_quick=True):
            clone.doubt()
            raise RepositoryError(
                f"{clone.folder} is damaged. The next analysis, or `mandelbot index`, clones again."
            )
        if clone.tip():
            self._read()

    def _git(self) -> Git:
        git, subfolder = self._source.git, self._config.subfolder
        return replace(git, prefix=f"{git.prefix}{subfolder}/") if subfolder else git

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
        return not self._config.subfolder or self._git().has_subfolder(commit)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except (MandelbotError, OSError) as error:
            raise RepositoryError(f"Repository {self._name}: {error}") from None
