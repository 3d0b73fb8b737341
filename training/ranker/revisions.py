"""A repository at many commits, at a fraction of what indexing each of them costs."""

from bot.locate import HISTORY_DEPTH
from bot.locate.history.fixed_reports import FixedReports
from bot.locate.history.log import CommitLog
from bot.locate.index.snapshot import CodeIndex
from bot.locate.revision import Revision
from bot.locate.selection import Selection
from bot.locate.trees import GitTree, Listing
from training.ranker.sets import Project

_SMALL_CHANGE = 0.2


class RoughRevisions:
    """A file keeps its earlier version until its size has changed by a fifth. The history is exact.

    Ask for commits in the order of their times, so that no version is later than the commit.
    """

    def __init__(self, project: Project, small_change: float = _SMALL_CHANGE) -> None:
        self._small_change = small_change
        self._tree = GitTree(project.git, Selection(project.include, project.exclude))
        self._index, self._log = CodeIndex(self._tree), CommitLog(self._tree.git, HISTORY_DEPTH)
        self._fixed = FixedReports()
        self._fixed.replace(project.fixed_reports)
        self._sizes: dict[str, int] = {}
        self._last: Revision | None = None

    def at(self, commit: str | None) -> Revision:
        listing = self._tree.listing(commit)
        if self._last and self._last.snapshot.listing.commit == listing.commit:
            return self._last
        held = self._last.snapshot.listing.versions if self._last else {}
        if unknown := [blob for blob in listing.versions.values() if blob not in self._sizes]:
            self._sizes |= dict.fromkeys(unknown, 0) | self._tree.git.sizes(unknown)
        versions = dict(listing.versions)
        for path, blob in listing.versions.items() - held.items():
            before = self._sizes[held[path]] if path in held else 0
            if abs(self._sizes[blob] - before) < self._small_change * before:
                versions[path] = held[path]
        snapshot = self._index.snapshot(Listing(listing.commit, versions))
        self._last = Revision(self._tree, snapshot, self._log, self._fixed)
        return self._last
