"""Counts for plots. Each takes the condition that picks the tickets, and the first day."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from bot.store.overview.browsing import Condition, has_class
from bot.store.tables import TicketRow

_AGING = "bug/mandel/arb"


class Hotspot(NamedTuple):
    file: str
    mandelbugs: int
    aging: int


def classes_by_period(
    connection: Connection, seen: Condition, since: int, days: int
) -> list[tuple[str | None, int, int]]:
    """Rows of label, the period's number and count."""
    groups = (TicketRow.listed_label.label("label"), TicketRow.listed_day.label("day"))
    counted = select(*groups, func.count().label("tickets")).where(seen, groups[1] >= since)
    daily = counted.group_by(*groups).subquery()  # In the index's order, so nothing is sorted.
    period = ((daily.c.day - since) // days).label("period")
    summed = select(daily.c.label, period, func.sum(daily.c.tickets))
    rows = connection.execute(summed.group_by(daily.c.label, period))
    return [(label, at, int(number)) for label, at, number in rows]


def mandelbug_files(connection: Connection, seen: Condition, since: int, top: int) -> list[Hotspot]:
    """The files that were most often a Mandelbug's first suspect."""
    file, total = TicketRow.listed_file, func.count().label("mandelbugs")
    aging = func.count().filter(has_class(_AGING)).label("aging")
    counted = select(file.label("file"), total, aging).where(file.is_not(None), seen)
    recent = counted.where(TicketRow.listed_day >= since).group_by(file)
    rows = connection.execute(recent.order_by(total.desc(), file).limit(top))
    return [Hotspot(path or "", *counts) for path, *counts in rows]
