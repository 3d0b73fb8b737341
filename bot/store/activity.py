"""What has been done since a given moment."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, Table, func, select

from bot.store.clock import NOW
from bot.store.tables import Record, TicketState, WriteState, outbox, tickets, verdicts


def mark(connection: Connection) -> tuple[float, int]:
    """The time, and the newest verdict's id."""
    now, newest = connection.execute(select(NOW, func.max(verdicts.c.id))).one()
    return now, newest or 0


def analyzed_after(connection: Connection, verdict_id: int) -> list[Record]:
    is_current = (tickets.c.id == verdicts.c.ticket) & (tickets.c.verdict_id == verdicts.c.id)
    query = (
        select(*tickets.c["id", "key", "summary", "reason", "verdict_id"], verdicts.c.label)
        .join_from(verdicts, tickets, is_current)
        .where(verdicts.c.id > verdict_id)
        .order_by(tickets.c.id)
    )
    return list(connection.execute(query))


def sent_since(connection: Connection, trackers: Collection[str], since: float) -> Counter[str]:
    """By kind of write."""
    return _tally(connection, outbox, "kind", trackers, WriteState.SENT, since)


def skipped_since(connection: Connection, trackers: Collection[str], since: float) -> Counter[str]:
    """By reason."""
    return _tally(connection, tickets, "reason", trackers, TicketState.SKIPPED, since)


def _tally(
    connection: Connection, table: Table, by: str, names: Collection[str], state: str, since: float
) -> Counter[str]:
    row = table.c
    query = (
        select(row[by], func.count())
        .where(row.tracker.in_(names), row.state == state, row.finished_at >= since)
        .group_by(row[by])
    )
    return Counter({value: number for value, number in connection.execute(query)})  # noqa: C416
