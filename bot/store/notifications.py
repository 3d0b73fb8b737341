"""The outbox of notifications. A row names an occasion, and its text is written when it is sent."""

from collections.abc import Iterable
from typing import cast

from sqlalchemy import Connection, delete, func, select, update

from bot.store.clock import NOW
from bot.store.database import insert_missing
from bot.store.rows import Changes, first_row
from bot.store.tables import NotificationRow
from bot.writes import WriteState

_HOUR = 3600


def add(
    connection: Connection, channels: Iterable[str], event: str, occasion: str, wait: float = 0
) -> None:
    """Adding an occasion again does nothing."""
    now = connection.execute(select(NOW)).scalar_one()
    rows: list[Changes] = [
        {
            NotificationRow.channel: channel,
            NotificationRow.event: event,
            NotificationRow.occasion: occasion,
            NotificationRow.state: WriteState.QUEUED,
            NotificationRow.due_at: now + wait,
        }
        for channel in channels
    ]
    insert_missing(connection, NotificationRow, rows)


def claim(connection: Connection, channel: str, per_hour: int) -> NotificationRow | None:
    """Commits `sending` first. A row that stays so is never repeated, as it may have arrived."""
    row, own = NotificationRow, NotificationRow.channel == channel
    due = select(row.id).where(own, row.due_at <= NOW).order_by(row.due_at).limit(1)
    if (row_id := connection.scalar(due)) is None:
        return None
    lately = select(func.count()).where(own, row.tried_at > NOW - _HOUR).scalar_subquery()
    sending: Changes = {
        row.state: WriteState.SENDING,
        row.due_at: None,
        row.tried_at: NOW,
        row.attempts: row.attempts + 1,
    }
    taken = update(row).where(row.id == row_id, row.due_at <= NOW, lately < per_hour)
    claimed = connection.execute(taken.values(sending).returning(row)).first()
    return cast(NotificationRow | None, claimed)


def end(
    connection: Connection,
    claimed: NotificationRow,
    state: WriteState,
    reason: str | None = None,
    again_in: float | None = None,
) -> None:
    row = NotificationRow
    due_at = None if again_in is None else NOW + again_in
    changes: Changes = {row.state: state, row.reason: reason, row.due_at: due_at}
    if state == WriteState.CANCELLED:  # Nothing went out, so it counts toward no cap.
        changes = {**changes, row.tried_at: None}
    connection.execute(update(row).where(row.id == claimed.id).values(changes))


def withdraw(connection: Connection, claimed: NotificationRow) -> None:
    """The occasion has passed, and may come again."""
    connection.execute(delete(NotificationRow).where(NotificationRow.id == claimed.id))


def last_failure(connection: Connection, channel: str) -> str | None:
    """Why the channel's last notification failed, if that was within a day."""
    row = NotificationRow
    tried = select(row).where(row.channel == channel, row.tried_at > NOW - 24 * _HOUR)
    last = first_row(connection, tried.order_by(row.tried_at.desc()).limit(1))
    return last.reason if last else None
