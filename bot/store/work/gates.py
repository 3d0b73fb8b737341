"""What stops work on a tracker: a failed login, Retry-After, the write cap and the pause."""

from sqlalchemy import (
    BigInteger,
    Connection,
    Text,
    bindparam,
    delete,
    exists,
    insert,
    select,
    update,
)

from bot.store.clock import NOW
from bot.store.rows import NO_CHANGES, Changes, by_name, first_row
from bot.store.tables import PauseRow, SendRow, TrackerRow

_HOUR = 3600

MAY_READ = TrackerRow.error.is_(None) & (TrackerRow.blocked_until <= NOW)
MAY_WRITE = MAY_READ & (TrackerRow.capped_until <= NOW) & ~exists(select(PauseRow.id))

_THIS_TRACKER = TrackerRow.name == bindparam("tracker_name")
_NEXT_NUMBER = (
    update(TrackerRow)
    .where(_THIS_TRACKER, MAY_WRITE)
    .values({TrackerRow.sends: TrackerRow.sends + 1})
    .returning(TrackerRow.sends)
)
# The cap holds if the send that came `cap` sends ago is over an hour old: no counting needed.
_CAP_AGO = (SendRow.tracker == bindparam("tracker_name")) & (SendRow.number == bindparam("ago"))
_RECORD_SEND = (
    insert(SendRow)
    .from_select(
        [SendRow.tracker, SendRow.number, SendRow.sent_at],
        select(
            bindparam("tracker_name", type_=Text), bindparam("next", type_=BigInteger), NOW
        ).where(~exists().where(_CAP_AGO, SendRow.sent_at > NOW - _HOUR)),
    )
    .execution_options(preserve_rowcount=True)
)
_REACH_CAP = (
    update(TrackerRow)
    .where(_THIS_TRACKER)
    .values(
        {
            TrackerRow.sends: TrackerRow.sends - 1,
            TrackerRow.capped_until: select(SendRow.sent_at + _HOUR)
            .where(_CAP_AGO)
            .scalar_subquery(),
        }
    )
)


def reserve_write(
    connection: Connection, tracker: str, writes_per_hour: int, changes: Changes = NO_CHANGES
) -> bool:
    """Whether one write may go out now. Call it in a transaction: workers queue on its lock."""
    number = connection.scalar(_NEXT_NUMBER, {"tracker_name": tracker, **by_name(changes)})
    if number is None:
        return False
    cap_ago = {"tracker_name": tracker, "ago": number - writes_per_hour}
    if connection.execute(_RECORD_SEND, {**cap_ago, "next": number}).rowcount:
        return True
    connection.execute(_REACH_CAP, cap_ago)
    return False


def forget_old_sends(connection: Connection, tracker: str) -> None:
    ours = SendRow.tracker == tracker
    connection.execute(delete(SendRow).where(ours, SendRow.sent_at < NOW - 2 * _HOUR))


def block(connection: Connection, tracker: str, seconds: float) -> None:
    sooner = (TrackerRow.name == tracker) & (TrackerRow.blocked_until < NOW + seconds)
    connection.execute(
        update(TrackerRow).where(sooner).values({TrackerRow.blocked_until: NOW + seconds})
    )


def refuse_login(connection: Connection, tracker: str, error: str, secret_hash: str) -> None:
    this = TrackerRow.name == tracker
    connection.execute(
        update(TrackerRow)
        .where(this)
        .values({TrackerRow.error: error, TrackerRow.refused_secret: secret_hash})
    )


def retry_login(connection: Connection, tracker: str) -> bool:
    """Allows one more try, at once, with a secret that was refused."""
    refused = (TrackerRow.name == tracker) & TrackerRow.refused_secret.is_not(None)
    retried = (
        update(TrackerRow)
        .where(refused)
        .values({TrackerRow.refused_secret: None, TrackerRow.poll_due_at: 0})
    )
    return bool(connection.execute(retried).rowcount)


def pause(connection: Connection, by: str) -> None:
    connection.execute(insert(PauseRow).values({PauseRow.paused_by: by}))


def resume(connection: Connection) -> bool:
    return connection.execute(delete(PauseRow)).rowcount > 0


def current_pause(connection: Connection) -> PauseRow | None:
    return first_row(connection, select(PauseRow).order_by(PauseRow.id))
