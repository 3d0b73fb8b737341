"""What the replayed tickets add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bot.backtest.replaying import DEPTH, Ending, Replayed
from bot.classify.inputs import FiledAs, filed_as
from bot.taxonomy import LABELS, NONBUG, lineage

_EXAMPLES = 5
_TYPES_SHOWN = 8
_EXPECTED = {FiledAs.BUG: "bug", FiledAs.REQUEST: NONBUG}


class Share(NamedTuple):
    part: int
    whole: int

    @property
    def percent(self) -> float:
        return 100 * self.part / self.whole if self.whole else 0

    def __str__(self) -> str:
        return f"{self.percent:.0f}% ({self.part:,} of {self.whole:,})"


@dataclass(frozen=True)
class Findings:
    replayed: Sequence[Replayed]

    @cached_property
    def scored(self) -> list[Replayed]:
        return [each for each in self.replayed if each.ending is Ending.SCORED]

    @property
    def endings(self) -> list[tuple[Ending, int]]:
        return Counter(each.ending for each in self.replayed).most_common()

    def hits(self, top: int) -> Share:
        return _within(top, [each.rank for each in self.scored])

    def bm25_hits(self, top: int) -> Share:
        return _within(top, [each.bm25_rank for each in self.scored])

    @property
    def posted(self) -> Share:
        return Share(sum(bool(each.posted) for each in self.scored), len(self.scored))

    @property
    def posted_rightly(self) -> Share:
        return Share(sum(map(_lists_a_fixed_file, self.scored)), self.posted.part)

    @property
    def posted_needlessly(self) -> Share:
        unchanged = [each for each in self.replayed if each.ending is Ending.NO_CHANGE]
        return Share(sum(bool(each.posted) for each in unchanged), len(unchanged))

    @property
    def label_mix(self) -> dict[str | None, int]:
        counts = Counter(each.label for each in self.replayed)
        return {label: counts[label] for label in (*sorted(LABELS), None) if counts[label]}

    @property
    def kinds_by_type(self) -> dict[str, Counter[str | None]]:
        """For the tracker's commonest types, how often the bot said bug, nonbug or nothing."""
        types = Counter(filter(None, map(_type_of, self.replayed))).most_common(_TYPES_SHOWN)
        return {
            name: Counter(_kind_of(each) for each in self.replayed if _type_of(each) == name)
            for name, _ in types
        }

    @property
    def agreement(self) -> Share:
        """Where the bot was sure, and the tracker's type plainly means a bug or a request."""
        pairs = ((_EXPECTED.get(filed_as(_type_of(e))), _kind_of(e)) for e in self.replayed)
        agreed = [theirs == ours for theirs, ours in pairs if theirs and ours]
        return Share(sum(agreed), len(agreed))

    @property
    def best(self) -> list[Replayed]:
        """Right at the first try, those first where a text search was furthest off."""
        first = (each for each in self.scored if each.rank == 1)
        ordered = sorted(first, key=lambda e: (e.bm25_rank or DEPTH + 1, e.suspects[0].score))
        return ordered[::-1][:_EXAMPLES]

    @property
    def worst(self) -> list[Replayed]:
        """The most confident of the comments that would have listed only wrong files."""
        wrong = (each for each in self.scored if each.posted and not _lists_a_fixed_file(each))
        return sorted(wrong, key=lambda each: -each.posted[0].score)[:_EXAMPLES]


def _within(top: int, ranks: Sequence[int | None]) -> Share:
    return Share(sum(rank is not None and rank <= top for rank in ranks), len(ranks))


def _lists_a_fixed_file(each: Replayed) -> bool:
    return bool(each.fix and each.fix.rank_in((s.repository, s.path) for s in each.posted))


def _type_of(each: Replayed) -> str | None:
    return each.ticket.report.reported_type


def _kind_of(each: Replayed) -> str | None:
    return each.label and lineage(each.label)[0]
