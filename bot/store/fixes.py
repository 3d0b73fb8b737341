"""The fixes that came after a verdict, and how its suspect files did."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, Select, cast, delete, func, select
from sqlalchemy import tuple_ as row_of

from bot.config.projects import ProjectConfig
from bot.store.database import insert_missing
from bot.store.tables import Record, fixes, tickets, verdicts

_WEEK = 7 * 86_400
_FIRST_MONDAY = 4 * 86_400
_KEYS_PER_QUERY = 500
_FILED_AT = func.coalesce(tickets.c.filed_at, tickets.c.created_at).label("filed_at")

Projects = Collection[tuple[str, str]]
"""Each is a tracker's name and a project's."""


class HitRates(NamedTuple):
    """Counts of tickets."""

    tickets: int
    top1: int
    top5: int
    top10: int


def in_projects(projects: Projects) -> ColumnElement[bool]:
    return row_of(tickets.c.tracker, tickets.c.project).in_(list(projects))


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


def record(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Replaces what was known: a follow-up commit can add to a fix."""
    for row in rows:
        connection.execute(delete(fixes).where(fixes.c.ticket == row["ticket"]))
    insert_missing(connection, fixes, rows)


def of_ticket(connection: Connection, ticket: int) -> Record | None:
    return connection.execute(select(fixes).where(fixes.c.ticket == ticket)).first()


def hit_rates(connection: Connection, projects: Projects, since: float = 0) -> HitRates:
    return HitRates(*connection.execute(_counts(projects, since)).one())


def hit_rates_by_week(
    connection: Connection, projects: Projects, since: float
) -> list[tuple[float, HitRates]]:
    """Weeks start on Monday, in UTC. Those without a fix are left out."""
    # SQLite may have no floor(), and its casts round down where PostgreSQL's round to nearest.
    weeks = (fixes.c.fixed_at - _FIRST_MONDAY) / _WEEK
    rounded = weeks if connection.dialect.name == "sqlite" else func.floor(weeks)
    week = cast(rounded, Integer).label("week")
    rows = connection.execute(
        _counts(projects, since).add_columns(week).group_by(week).order_by(week)
    )
    return [(_FIRST_MONDAY + _WEEK * row.week, HitRates(*row[:-1])) for row in rows]


def _counts(projects: Projects, since: float) -> Select[*tuple[Any, ...]]:
    within = (func.count().filter(fixes.c.rank <= top) for top in (1, 5, 10))
    counted = select(func.count(), *within).select_from(fixes.join(tickets))
    return counted.where(in_projects(projects), fixes.c.fixed_at >= since)
