"""Ranking many reports on all cores, in copies of a process that has its index ready."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, repeat

from bot.errors import InputError
from bot.processes import CAN_FORK, HelperLostError, helpers_for, in_parallel
from bot.report import Report
from bot.verdict import Suspect

Suspects = tuple[Suspect, ...]
Locate = Callable[[Report], Suspects]

_REPORTS_FOR_A_HELPER = 12  # with fewer, starting it takes as long as it saves
_REPORTS_AT_A_TIME = 4


def ranked_ahead(locate: Locate, reports: Sequence[Report]) -> Iterator[Suspects | None]:
    """For each report its suspects, or None if the caller is to rank it. Needs a lone thread.

    The caller gets the first, which builds the index, and any that fail in a helper.
    """
    yield None
    if CAN_FORK and (helpers := helpers_for(len(reports) // _REPORTS_FOR_A_HELPER)) > 1:
        starts = range(1, len(reports), _REPORTS_AT_A_TIME)
        rank = partial(_rank_some, locate, reports)
        with suppress(HelperLostError), in_parallel(rank, starts, helpers, forks=True) as ranked:
            yield from chain.from_iterable(ranked)
    yield from repeat(None)


def _rank_some(locate: Locate, reports: Sequence[Report], start: int) -> list[Suspects | None]:
    ranked: list[Suspects | None] = []
    for report in reports[start : start + _REPORTS_AT_A_TIME]:
        try:
            ranked.append(locate(report))
        except InputError:
            ranked.append(None)
    return ranked
