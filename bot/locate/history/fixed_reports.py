"""A project's fixed tickets, indexed as if each were the message of its fix."""

from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from bot.locate.history.commits import Number, commit_id, message_postings
from bot.locate.history.past import Past
from bot.locate.paths import path_hash
from bot.report import FixedReport
from bot.search.arrays import Ragged, find_sorted, hashes
from bot.search.segment import Segment
from bot.search.terms import Lexicon
from bot.search.view import View

MOST_REPORTS = 20_000
_DESCRIPTION_CHARACTERS = 3_000
_MOST_SEGMENTS = 8


class FixedReports:
    """Held in memory only: the index on disk keeps nothing of any ticket."""

    def __init__(self) -> None:
        self._ids: dict[FixedReport, int] = {}
        self._next_id = count()
        self._segments: list[Segment] = []

    def replace(self, fixed: Iterable[FixedReport]) -> bool:
        """Whether anything changed. Only the new ones are read."""
        wanted = dict.fromkeys(list(fixed)[-MOST_REPORTS:])
        if wanted.keys() == self._ids.keys():
            return False
        new = {report: next(self._next_id) for report in wanted if report not in self._ids}
        self._ids = {report: id_ for report, id_ in self._ids.items() if report in wanted} | new
        if len(self._segments) >= _MOST_SEGMENTS:
            self._segments = [Segment.merge(self._segments, hashes(self._ids.values()))]
        if new:
            self._segments.append(_extract(list(new), new.values()))
        self._commits = hashes(commit_id(report.commit) for report in self._ids)
        return True

    def before(self, history: Past) -> Past:
        """Those whose fixes are among the history's commits, newest first."""
        ids, places = hashes([]), np.empty(0, np.int64)
        if self._ids:
            order = np.argsort(history.commits.ids)
            found = find_sorted(history.commits.ids[order], self._commits)
            ids, places = hashes(self._ids.values())[found >= 0], order[found[found >= 0]]
        newest = np.argsort(places, kind="stable")
        return history.retold(View(self._segments, ids[newest]), places[newest])


def _extract(reports: Sequence[FixedReport], ids: Iterable[int]) -> Segment:
    texts = [
        f"{r.summary}\n{r.summary}\n{r.description[:_DESCRIPTION_CHARACTERS]}" for r in reports
    ]
    occurrences, lengths = message_postings([t.encode(errors="replace") for t in texts], Lexicon())
    numbers = np.ones((len(reports), len(Number)))
    numbers[:, Number.LENGTH] = lengths
    changed = Ragged.from_lists([sorted(map(path_hash, r.paths)) for r in reports], np.uint32)
    return Segment.build(hashes(ids), numbers, {"changed": changed}, occurrences.count())
