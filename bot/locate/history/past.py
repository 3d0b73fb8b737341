"""What the commits up to a revision say about its files. That revision's time is "now"."""

from functools import cached_property
from typing import Self

import numpy as np

from bot.locate.history.commits import Number
from bot.locate.index import extraction
from bot.locate.index.snapshot import Snapshot
from bot.search.arrays import Array, Ragged, find_sorted, most_by, total_by
from bot.search.view import View, length_damping

_DAY = 86_400
_MOST_MOVES = 6


class Past:
    """Commits are numbered from the newest. A change is one commit's edit of one present file."""

    def __init__(
        self, snapshot: Snapshot, commits: View, times: Array, now: float, ids: Array, moves: Ragged
    ) -> None:
        self.commits = commits
        self.times, self.now = times, now
        self.days = np.maximum(now - times, 0) / _DAY
        self._snapshot, self._ids, self._moves = snapshot, ids, moves
        numbers = commits.numbers(len(Number))
        self.damping = length_damping(numbers[:, Number.LENGTH])
        changed = commits.rows("changed")
        files = self._follow(changed.values, moves)
        self.change_commits = changed.owners[files >= 0]
        self.change_files = files[files >= 0]
        self.change_weights = changed.lengths[self.change_commits] ** -0.5
        self.is_fix = numbers[self.change_commits, Number.IS_FIX]

    @classmethod
    def of_commits(cls, snapshot: Snapshot, commits: View) -> Self:
        times = commits.numbers(len(Number))[:, Number.TIME]
        now = float(times[0]) if len(times) else 0
        return cls(snapshot, commits, times, now, commits.ids, commits.rows("moves"))

    def retold(self, accounts: View, commits: Array) -> Self:
        """Some of the commits, each with another text and list of files in place of its own."""
        times, ids = self.times[commits], self._ids[commits]
        return type(self)(self._snapshot, accounts, times, self.now, ids, self._moves)

    def id_of(self, commit: int) -> str:
        """The first sixteen digits."""
        return f"{int(self._ids[commit]):016x}"

    def _follow(self, changed: Array, moves: Ragged) -> Array:
        """The present file of each path hash, or -1."""
        present = self._snapshot.numbers[extraction.Number.PATH_HASH].astype(np.uint32)
        order = np.argsort(present, kind="stable")
        old, newest = np.unique(
            (moves.values >> np.uint64(32)).astype(np.uint32), return_index=True
        )
        new = moves.values[newest].astype(np.uint32)
        paths, repeats = np.unique(changed, return_inverse=True)
        files, pending = np.full(len(paths), -1), np.arange(len(paths))
        for _ in range(_MOST_MOVES):
            found = find_sorted(present[order], paths)
            files[pending[found >= 0]] = order[found[found >= 0]]
            moved = np.where(found < 0, find_sorted(old, paths), -1)
            pending, paths = pending[moved >= 0], new[moved[moved >= 0]]
        return files[repeats]

    def total_by_file(self, changes: Array) -> Array:
        return total_by(self.change_files, changes, self._snapshot.size)

    def most_by_file(self, changes: Array) -> Array:
        return most_by(self.change_files, changes, self._snapshot.size)

    @cached_property
    def activity(self) -> dict[str, Array]:
        days, weights = self.days[self.change_commits], self.change_weights
        quarter, years = weights * 0.5 ** (days / 90), weights * 0.5 ** (days / 730)
        return {
            "changes_week": self.total_by_file(weights * 0.5 ** (days / 7)),
            "changes_quarter": self.total_by_file(quarter),
            "changes_years": self.total_by_file(years),
            "changes_latest": self.total_by_file(weights / (1 + self.change_commits / 5)),
            "changes_alone": self.total_by_file(years * weights**2),
            "fixes_quarter": self.total_by_file(quarter * self.is_fix),
            "fixes_years": self.total_by_file(years * self.is_fix),
            "changes_ever": self.total_by_file(np.ones(len(days))),
            "last_change": self.most_by_file(1 / np.log2(2 + days)),
            "first_change": self.most_by_file(np.log1p(days) / 8),
        }

    def changed_with(self, weights: Array) -> Array:
        """For each file, the share of the weighted files' commits that changed it too."""
        own = (weights / (self.total_by_file(self.change_weights) + 1))[self.change_files]
        by_commit = total_by(self.change_commits, own, self.commits.size)
        others = np.maximum(by_commit[self.change_commits] - own, 0)
        return self.total_by_file(others * self.change_weights)
