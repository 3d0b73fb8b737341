"""The fixes that came after a verdict, and how its suspect files did."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, cast

from sqlalchemy import Connection, delete, func, select

from bot.config.projects import ProjectConfig
from bot.store.database import insert_missing
from bot.store.project_keys import Places, in_projects
from bot.store.rows import Changes, first_row, in_parts
from bot.store.tables import FixRow, TicketRow, VerdictRow
from bot.store.work.verdicts import verdict_of
from bot.verdict import Verdict

_WEEK = 7 * 86_400
_FIRST_MONDAY = 4 * 86_400
_FILED_AT = func.coalesce(TicketRow.filed_at, TicketRow.created_at).label("filed_at")


class Given(NamedTuple):
    ticket: int
    key: str
    filed_at: float
    given_at: float
    verdict: Verdict


class Fix(NamedTuple):
    ticket: int
    commit: str
    fixed_at: float
    rank: int | None


class HitRates(NamedTuple):
    """Counts of tickets."""

    tickets: int
    top1: int
    top5: int
    top10: int


def oldest_filing(connection: Connection, project: ProjectConfig, since: float) -> float | None:
    """Of the tickets that have a verdict."""
    triaged = in_projects([(project.tracker, project.name)]) & TicketRow.verdict_id.is_not(None)
    oldest: float | None = connection.scalar(
        select(func.min(_FILED_AT)).where(triaged, since <= _FILED_AT)
    )
    return oldest


def verdicts_on(
    connection: Connection, project: ProjectConfig, keys: Sequence[str]
) -> Iterator[Given]:
    """The verdicts on the tickets with these keys, oldest first for each ticket."""
    given = (
        select(VerdictRow, TicketRow.key, _FILED_AT)
        .join_from(VerdictRow, TicketRow)
        .where(in_projects([(project.tracker, project.name)]))
        .order_by(VerdictRow.id)
    )
    for part in in_parts(keys):
        for row in connection.execute(given.where(TicketRow.key.in_(part))):
            stored = cast(VerdictRow, row)
            yield Given(stored.ticket, row[-2], row[-1], stored.created_at, verdict_of(stored))


def record(connection: Connection, project: ProjectConfig, found: Sequence[Fix]) -> None:
    """Replaces what was known: a follow-up commit can add to a fix."""
    for fix in found:
        connection.execute(delete(FixRow).where(FixRow.ticket == fix.ticket))
    rows: list[Changes] = [
        {
            FixRow.ticket: fix.ticket,
            FixRow.commit: fix.commit,
            FixRow.fixed_at: fix.fixed_at,
            FixRow.rank: fix.rank,
            FixRow.tracker: project.tracker,
            FixRow.project: project.name,
            FixRow.week: _week(fix.fixed_at),
        }
        for fix in found
    ]
    insert_missing(connection, FixRow, rows)


def of_ticket(connection: Connection, ticket: int) -> FixRow | None:
    return first_row(connection, select(FixRow).where(FixRow.ticket == ticket))


def hit_rates(connection: Connection, projects: Places) -> HitRates:
    return _rates(_counts(connection, projects, 0))


def hit_rates_by_week(
    connection: Connection, projects: Places, since: float
) -> list[tuple[float, HitRates]]:
    """Whole weeks, which start on Monday, in UTC. Those without a fix are left out."""
    weeks = groupby(_counts(connection, projects, since), itemgetter(0))
    return [(_FIRST_MONDAY + _WEEK * week, _rates(list(own))) for week, own in weeks]


def _week(time: float) -> int:
    return int((time - _FIRST_MONDAY) // _WEEK)


def _counts(
    connection: Connection, projects: Places, since: float
) -> Sequence[tuple[int, int | None, int]]:
    """Rows of week, rank and count."""
    groups = (FixRow.week, FixRow.rank)
    counted = select(*groups, func.count()).where(in_projects(projects, FixRow))
    recent = counted.where(FixRow.week >= _week(since)).group_by(*groups).order_by(*groups)
    return list(connection.execute(recent))


def _rates(counts: Sequence[tuple[int, int | None, int]]) -> HitRates:
    within = (sum(n for _, rank, n in counts if rank and rank <= top) for top in (1, 5, 10))
    return HitRates(sum(n for _, _, n in counts), *within)
