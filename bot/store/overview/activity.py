"""What has been done since a given moment."""

from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, func, select

from bot.store.clock import NOW
from bot.store.rows import all_rows
from bot.store.tables import TicketRow, TicketState, VerdictRow, WriteRow
from bot.writes import WriteState


def mark(connection: Connection) -> tuple[float, int]:
    """The time, and the newest verdict's id."""
    now, newest = connection.execute(select(NOW, func.max(VerdictRow.id))).one()
    return now, newest or 0


def analyzed_after(connection: Connection, verdict_id: int) -> Sequence[TicketRow]:
    analyzed = select(VerdictRow.ticket).where(VerdictRow.id > verdict_id)
    query = select(TicketRow).where(TicketRow.id.in_(analyzed)).order_by(TicketRow.id)
    return all_rows(connection, query)


def last_write_was_dry(connection: Connection) -> bool:
    newest = select(WriteRow.state).order_by(WriteRow.id.desc()).limit(1)
    return connection.scalar(newest) == WriteState.DRY_RUN


def sent_since(connection: Connection, trackers: Collection[str], since: float) -> Counter[str]:
    """By kind of write. One that needed no request does not count."""
    sent = select(WriteRow.kind).where(WriteRow.state == WriteState.SENT, WriteRow.attempts > 0)
    lately = WriteRow.tracker.in_(trackers), WriteRow.finished_at >= since
    return Counter(connection.scalars(sent.where(*lately)))


def skipped_since(connection: Connection, trackers: Collection[str], since: float) -> Counter[str]:
    """By reason."""
    skipped = select(TicketRow.reason).where(TicketRow.state == TicketState.SKIPPED)
    lately = TicketRow.tracker.in_(trackers), TicketRow.finished_at >= since
    return Counter(filter(None, connection.scalars(skipped.where(*lately))))
