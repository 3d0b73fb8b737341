"""Holds a burst of new tickets in one project, such as a bulk import, until an admin decides."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select, update

from bot.errors import InputError
from bot.store.clock import NOW
from bot.store.project_keys import Place
from bot.store.rows import Changes
from bot.store.tables import TicketRow, TicketState
from bot.store.work.leases import AFRESH

WINDOW_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Flood:
    """The tickets that were held when it was listed. Later ones are no part of it."""

    place: Place
    began_at: float
    ended_at: float
    first_row: int
    last_row: int
    tickets: int

    @property
    def name(self) -> str:
        """Stands for these very tickets, so that a decision covers only what was shown."""
        return f"{self.first_row}-{self.last_row}-{self.tickets}"

    @property
    def rows(self) -> ColumnElement[bool]:
        arrived = TicketRow.arrived_at.between(self.began_at, self.ended_at)
        return _held_in(self.place) & arrived & TicketRow.id.between(self.first_row, self.last_row)


def hold(connection: Connection, place: Place, limit: int, earliest: float, latest: float) -> int:
    """Holds what waits in any window, around these arrivals, with over `limit` tickets in it.

    Windows go by when tickets arrived, so those that piled up during an outage are no flood.
    """
    counted = _of(place) & ~TicketRow.is_vetted
    nearby = TicketRow.arrived_at.between(earliest - WINDOW_SECONDS, latest + WINDOW_SECONDS)
    if (connection.scalar(select(func.count()).where(counted, nearby)) or 0) <= limit:
        return 0
    arrivals = connection.scalars(select(TicketRow.arrived_at).where(counted, nearby))
    times = sorted(time for time in arrivals if time is not None)
    holding = (
        update(TicketRow)
        .where(counted, TicketRow.state == TicketState.WAITING)
        .values({TicketRow.state: TicketState.HELD, TicketRow.due_at: None, **AFRESH})
    )
    return sum(
        connection.execute(holding.where(TicketRow.arrived_at.between(*span))).rowcount
        for span in _crowded_spans(times, limit)
    )


def held(
    connection: Connection, places: Iterable[Place], last_row: int | None = None
) -> list[Flood]:
    """Oldest first. A quiet window ends a flood."""
    floods: list[Flood] = []
    for place in places:
        query = select(TicketRow.id, TicketRow.arrived_at).where(_held_in(place))
        query = query if last_row is None else query.where(TicketRow.id <= last_row)
        for row, arrived_at in connection.execute(query.order_by(TicketRow.arrived_at)):
            time, last = arrived_at or 0, floods[-1] if floods else None
            if last and last.place == place and time - last.ended_at <= WINDOW_SECONDS:
                rows = min(last.first_row, row), max(last.last_row, row)
                floods[-1] = Flood(place, last.began_at, time, *rows, last.tickets + 1)
            else:
                floods.append(Flood(place, time, time, row, row, 1))
    return floods


def named(connection: Connection, places: Iterable[Place], name: str) -> Flood:
    last_row = name.split("-")[1:2]
    if last_row and last_row[0].isdecimal() and len(last_row[0]) < 19:
        for flood in held(connection, places, int(last_row[0])):
            if flood.name == name:
                return flood
    raise InputError("That flood has been decided or has changed. List the floods again.")


def release(connection: Connection, flood: Flood) -> int:
    return _decide(connection, flood, {TicketRow.state: TicketState.WAITING, TicketRow.due_at: NOW})


def discard(connection: Connection, flood: Flood) -> int:
    discarded: Changes = {TicketRow.state: TicketState.DISCARDED, TicketRow.finished_at: NOW}
    return _decide(connection, flood, discarded)


def _decide(connection: Connection, flood: Flood, changes: Changes) -> int:
    decided = update(TicketRow).where(flood.rows).values({TicketRow.is_vetted: True, **changes})
    return connection.execute(decided).rowcount


def _of(place: Place) -> ColumnElement[bool]:
    return (TicketRow.tracker == place[0]) & (TicketRow.project == place[1])


def _held_in(place: Place) -> ColumnElement[bool]:
    return _of(place) & (TicketRow.state == TicketState.HELD)


def _crowded_spans(times: list[float], limit: int) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for first, last in zip(times, times[limit:], strict=False):
        if last - first <= WINDOW_SECONDS:
            start = spans.pop()[0] if spans and first <= spans[-1][1] else first
            spans.append((start, last))
    return spans
