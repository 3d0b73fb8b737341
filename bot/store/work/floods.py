"""Holds a burst of new tickets, such as a bulk import, until an admin decides."""

from sqlalchemy import Connection, func, select, update

from bot.store.clock import NOW
from bot.store.rows import Changes
from bot.store.tables import TicketRow, TicketState
from bot.store.work.leases import AFRESH

WINDOW_SECONDS = 600


def hold(connection: Connection, tracker: str, limit: int, earliest: float, latest: float) -> int:
    """Holds what waits in any window, around these arrivals, with over `limit` tickets in it.

    Windows go by when tickets arrived, so those that piled up during an outage are no flood.
    """
    counted = (TicketRow.tracker == tracker) & ~TicketRow.is_vetted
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


def release(connection: Connection, tracker: str) -> int:
    return _decide(
        connection, tracker, {TicketRow.state: TicketState.WAITING, TicketRow.due_at: NOW}
    )


def discard(connection: Connection, tracker: str) -> int:
    return _decide(
        connection, tracker, {TicketRow.state: TicketState.DISCARDED, TicketRow.finished_at: NOW}
    )


def _decide(connection: Connection, tracker: str, changes: Changes) -> int:
    held = (TicketRow.tracker == tracker) & (TicketRow.state == TicketState.HELD)
    return connection.execute(
        update(TicketRow).where(held).values({TicketRow.is_vetted: True, **changes})
    ).rowcount


def _crowded_spans(times: list[float], limit: int) -> list[tuple[float, float]]:
    spans: list[tuple[float, float]] = []
    for first, last in zip(times, times[limit:], strict=False):
        if last - first <= WINDOW_SECONDS:
            start = spans.pop()[0] if spans and first <= spans[-1][1] else first
            spans.append((start, last))
    return spans
