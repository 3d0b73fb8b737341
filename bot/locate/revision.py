"""Everything that is known at one revision."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Self

from bot.git.releases import Release, releases, versions_in
from bot.locate.history.fixed_reports import FixedReports
from bot.locate.history.log import CommitLog
from bot.locate.history.past import Past
from bot.locate.index.snapshot import Snapshot
from bot.locate.invocations import Invocations
from bot.locate.query import Query
from bot.locate.trees import File, GitTree, Tree
from bot.search.arrays import hashes
from bot.search.view import View

_MOST_RELEASES = 4


class Revision:
    def __init__(
        self,
        tree: Tree,
        snapshot: Snapshot,
        log: CommitLog | None = None,
        fixed: FixedReports | None = None,
    ) -> None:
        self.tree = tree
        self.snapshot = snapshot
        self.invocations = Invocations(snapshot)
        commit = snapshot.listing.commit
        commits = log.ancestors(commit) if log and commit else View([], hashes([]))
        self.past = Past.of_commits(snapshot, commits)
        self.fixes = (fixed or FixedReports()).before(self.past)

    @cached_property
    def releases(self) -> list[Release]:
        """Those made by now, lowest version first."""
        return releases(self.tree.git, self.past.now) if isinstance(self.tree, GitTree) else []

    def releases_in(self, query: Query) -> list[Release]:
        """The ticket's own version first, then those in its text."""
        text = " ".join([query.version or "", query.summary.text, query.prose.text])
        if not (named := dict.fromkeys(versions_in(text))):
            return []
        known = {release.numbers: release for release in self.releases}
        return [known[numbers] for numbers in named if numbers in known][:_MOST_RELEASES]

    def knowing(self, fixed: FixedReports) -> Self:
        """The same, with other earlier tickets."""
        other = copy(self)
        other.fixes = fixed.before(self.past)
        return other

    def read(self, files: Sequence[int]) -> dict[int, bytes]:
        """The contents of those that can still be read."""
        paths, versions = self.snapshot.paths, self.snapshot.listing.versions
        numbers = {File(paths[file], versions[paths[file]]): file for file in files}
        return {numbers[f]: text for f, text in self.tree.read(list(numbers))} if files else {}
