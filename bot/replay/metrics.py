"""Top N, mean reciprocal rank and mean average precision."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

RANKING_DEPTH = 1_000
"""How many files to rank. A file further down would add less than .001 to a score."""


class Outcome(NamedTuple):
    ranks: tuple[int, ...]
    """Of the fixed files that the ranking holds, from 1."""
    fixed: int

    @classmethod
    def of(cls, ranking: Sequence[str], fixed_files: Set[str]) -> Self:
        ranks = tuple(rank for rank, path in enumerate(ranking, 1) if path in fixed_files)
        return cls(ranks, len(fixed_files))

    @property
    def reciprocal_rank(self) -> float:
        return 1 / self.ranks[0] if self.ranks else 0

    @property
    def average_precision(self) -> float:
        return sum(found / rank for found, rank in enumerate(self.ranks, 1)) / self.fixed


@dataclass(frozen=True, slots=True)
class Scores:
    reports: int
    top1: float
    top5: float
    top10: float
    """Percentages of the reports."""
    mrr: float
    map: float

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        def within(top: int) -> float:
            return 100 * fmean(bool(o.ranks) and o.ranks[0] <= top for o in outcomes)

        return cls(
            len(outcomes),
            within(1),
            within(5),
            within(10),
            fmean(outcome.reciprocal_rank for outcome in outcomes),
            fmean(outcome.average_precision for outcome in outcomes),
        )

    def __str__(self) -> str:
        return (
            f"{self.reports:5} reports  Top-1 {self.top1:5.1f}  Top-5 {self.top5:5.1f}  "
            f"Top-10 {self.top10:5.1f}  MRR {self.mrr:.3f}  MAP {self.map:.3f}"
        )
