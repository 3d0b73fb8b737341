"""The fixes that came after a verdict, and how its suspect files did."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, select

from bot.config.projects import ProjectConfig
from bot.store.database import insert_missing
from bot.store.project_keys import Places, in_projects
from bot.store.tables import Record, fixes, tickets, verdicts

_WEEK = 7 * 86_400
_FIRST_MONDAY = 4 * 86_400
_KEYS_PER_QUERY = 500
_FILED_AT = func.coalesce(tickets.c.filed_at, tickets.c.created_at).label("filed_at")


class HitRates(NamedTuple):
    """Counts of tickets."""

    tickets: int
    top1: int
    top5: int
    top10: int


def oldest_filing(connection: Connection, project: ProjectConfig, since: float) -> float | None:
    """Of the tickets that have a verdict."""
    triaged = in_projects([(project.tracker, project.name)]) & tickets.c.verdict_id.is_not(None)
    oldest: float | None = connection.scalar(
        select(func.min(_FILED_AT)).where(triaged, since <= _FILED_AT)
    )
    return oldest


def verdicts_on(
    connection: Connection, project: ProjectConfig, keys: Sequence[str]
) -> Iterator[Record]:
    """The bot's own verdicts on the tickets with these keys, oldest first for each ticket."""
    given = (
        select(tickets.c.id, tickets.c.key, _FILED_AT, verdicts.c.created_at, verdicts.c.files)
        .join(verdicts, verdicts.c.ticket == tickets.c.id)
        .where(in_projects([(project.tracker, project.name)]), verdicts.c.corrected_by.is_(None))
        .order_by(verdicts.c.id)
    )
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        part = keys[start : start + _KEYS_PER_QUERY]
        yield from connection.execute(given.where(tickets.c.key.in_(part)))


def record(
    connection: Connection, project: ProjectConfig, rows: Sequence[Mapping[str, Any]]
) -> None:
    """Replaces what was known: a follow-up commit can add to a fix."""
    for row in rows:
        connection.execute(delete(fixes).where(fixes.c.ticket == row["ticket"]))
    place = {"tracker": project.tracker, "project": project.name}
    insert_missing(connection, fixes, [{**r, **place, "week": _week(r["fixed_at"])} for r in rows])


def of_ticket(connection: Connection, ticket: int) -> Record | None:
    return connection.execute(select(fixes).where(fixes.c.ticket == ticket)).first()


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


def _counts(connection: Connection, projects: Places, since: float) -> Sequence[Record]:
    """Rows of week, rank and count."""
    groups = fixes.c["week", "rank"]
    counted = select(*groups, func.count()).where(in_projects(projects, fixes))
    recent = counted.where(fixes.c.week >= _week(since)).group_by(*groups).order_by(*groups)
    return connection.execute(recent).all()


def _rates(counts: Sequence[Record]) -> HitRates:
    within = (sum(n for _, rank, n in counts if rank and rank <= top) for top in (1, 5, 10))
    return HitRates(sum(n for _, _, n in counts), *within)
