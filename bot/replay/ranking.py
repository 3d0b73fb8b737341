"""Ranking reports whose fixes are known, as if those fixes had not been made yet."""

from collections.abc import Iterable, Iterator

from bot.errors import InputError
from bot.locate import Locator
from bot.replay.cases import Case
from bot.replay.metrics import RANKING_DEPTH, Outcome


def replay(
    locator: Locator, cases: Iterable[Case], revision: str | None = None
) -> Iterator[Outcome]:
    """`revision` is for the reports that have none of their own."""
    for case in cases:
        try:
            suspects = locator.locate(case.report, top=RANKING_DEPTH, revision=revision)
        except InputError as error:
            raise InputError(f"Report {case.report.id}: {error}") from error
        yield Outcome.of([suspect.path for suspect in suspects], case.fixed_files)
