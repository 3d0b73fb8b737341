"""Ranks a repository's files for a report."""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

from bot.errors import ConfigError, InputError
from bot.locate import HISTORY_DEPTH, RANKERS
from bot.locate.classic import ClassicRanker
from bot.locate.history.fixed_reports import FixedReports
from bot.locate.history.log import CommitLog
from bot.locate.index.snapshot import CodeIndex
from bot.locate.learned.culprits import find_culprit
from bot.locate.learned.ranker import LearnedRanker, Ranking
from bot.locate.query import Query
from bot.locate.revision import Revision
from bot.locate.selection import Selection
from bot.locate.trees import GitTree, open_tree
from bot.report import FixedReport, Report
from bot.text.backend import TextBackend, load_backend
from bot.verdict import Culprit, Suspect


class Ranker(Protocol):
    def rank(self, query: Query, revision: Revision, top: int) -> list[Suspect]: ...


class Locator:
    """`repo` is a work tree, a bare repository, a subfolder of either, or a plain folder.

    Keep it for many reports: it holds the last revision ready. Threads take turns.
    """

    def __init__(
        self,
        repo: Path,
        *,
        ranker: str = "learned",
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        history_depth: int = HISTORY_DEPTH,
        backend: TextBackend | None = None,
        model: Path | None = None,
    ) -> None:
        self._ranker = _choose_ranker(ranker, model, backend)
        self.tree = open_tree(Path(repo), Selection(include, exclude))
        self._index = CodeIndex(self.tree)
        self._history_depth = history_depth if ranker == "learned" else 0
        self._revision: Revision | None = None
        self._fixed = FixedReports()
        self._lock = threading.RLock()

    def locate(
        self,
        report: Report,
        *,
        top: int = 10,
        revision: str | None = None,
        component: str | None = None,
        version: str | None = None,
    ) -> tuple[Suspect, ...]:
        """The likeliest files first. The report's own revision overrides `revision`.

        `version` is the release that the reporter ran, whose lines a trace gives.
        """
        if top < 1:
            raise InputError(f"The number of files to list must be at least 1, not {top}.")
        with self._lock:
            known = self.at(report.revision or revision)
            if not known.snapshot.size:
                return ()
            return tuple(self._ranker.rank(Query(report, component, version), known, top))

    def culprit(
        self,
        report: Report,
        *,
        revision: str | None = None,
        component: str | None = None,
        version: str | None = None,
    ) -> Culprit | None:
        """For a report that something used to work: the commit that most likely broke it."""
        if not (isinstance(self._ranker, LearnedRanker) and isinstance(self.tree, GitTree)):
            return None
        with self._lock:
            known = self.at(report.revision or revision)
            if not known.snapshot.size:
                return None
            ranking = Ranking(Query(report, component, version), known, self._ranker.model)
            return find_culprit(ranking, self.tree.git)

    def remember(self, fixed: Iterable[FixedReport]) -> None:
        """Learn from the project's fixed tickets, in place of those given before."""
        with self._lock:
            if self._fixed.replace(fixed) and self._revision:
                self._revision = self._revision.knowing(self._fixed)

    def index(self, revision: str | None = None) -> int:
        """Index a revision ahead of its first report. Returns the number of files."""
        return self.at(revision).snapshot.size

    def at(self, revision: str | None) -> Revision:
        with self._lock:
            listing = self.tree.listing(revision)
            if self._revision is None or self._revision.snapshot.listing is not listing:
                snapshot = self._index.snapshot(listing)
                self._revision = Revision(self.tree, snapshot, self._log, self._fixed)
            return self._revision

    @cached_property
    def _log(self) -> CommitLog | None:
        if isinstance(self.tree, GitTree) and self._history_depth > 0:
            return CommitLog(self.tree.git, self._history_depth)
        return None


def _choose_ranker(name: str, model: Path | None, backend: TextBackend | None) -> Ranker:
    if name not in RANKERS:
        raise ConfigError(f"There is no ranker {name!r}. Choose one of: {', '.join(RANKERS)}.")
    if name == "learned":
        return LearnedRanker(model)
    return ClassicRanker(backend or load_backend(), names_only=name == "classic-top1")
