"""Counts for plots. Each takes the condition that picks the tickets, and the first day."""

from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from bot.store.overview.browsing import IS_LISTED, Condition, has_class
from bot.store.tables import FeedbackRow, TicketRow, VerdictRow

OVERRIDE_SAMPLE = 1000
_AGING = "bug/mandel/arb"


class Hotspot(NamedTuple):
    file: str
    mandelbugs: int
    aging: int


class Overrides(NamedTuple):
    label: str
    given: int
    overridden: int


def classes_by_day(
    connection: Connection, seen: Condition, since: int
) -> list[tuple[str | None, int, int]]:
    """Rows of label, day and count."""
    groups = (TicketRow.listed_label, TicketRow.listed_day)
    counted = select(*groups, func.count()).where(seen, TicketRow.listed_day >= since)
    return [(label, day or 0, n) for label, day, n in connection.execute(counted.group_by(*groups))]


def mandelbug_files(connection: Connection, seen: Condition, since: int, top: int) -> list[Hotspot]:
    """The files that were most often a Mandelbug's first suspect."""
    file, total = TicketRow.listed_file, func.count().label("mandelbugs")
    aging = func.count().filter(has_class(_AGING)).label("aging")
    counted = select(file.label("file"), total, aging).where(file.is_not(None), seen)
    recent = counted.where(TicketRow.listed_day >= since).group_by(file)
    rows = connection.execute(recent.order_by(total.desc(), file).limit(top))
    return [Hotspot(path or "", *counts) for path, *counts in rows]


def overrides(connection: Connection, seen: Condition, since: int = 0) -> list[Overrides]:
    """Of the latest tickets, by the class that the model gave.

    Corrections on the page count, whether or not a label was ever posted.
    """
    label = select(VerdictRow.label).where(VerdictRow.id == TicketRow.verdict_id)
    latest = (
        select(TicketRow.id, label.scalar_subquery().label("label"))
        .where(IS_LISTED, seen, TicketRow.listed_day >= since)
        .order_by(TicketRow.id.desc())
        .limit(OVERRIDE_SAMPLE)
        .subquery()
    )
    said = FeedbackRow
    denied = exists().where(
        (said.ticket == latest.c.id) & latest.c.label.startswith(said.label),
        ~said.applies & ~said.by_automation & said.retracted_by.is_(None),
    )
    counts = func.count().label("given"), func.count().filter(denied).label("overridden")
    counted = select(latest.c.label, *counts).group_by(latest.c.label).order_by(latest.c.label)
    return [Overrides(*row) for row in connection.execute(counted) if row[0]]
