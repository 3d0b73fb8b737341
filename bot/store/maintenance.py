"""Pruning old rows, and moving a whole installation to PostgreSQL."""

from sqlalchemy import Connection, Table, delete, exists, func, insert, select, text

from bot.errors import InputError
from bot.store.database import Database
from bot.store.tables import (
    TicketState,
    WriteState,
    feedback,
    file_marks,
    metadata,
    outbox,
    tickets,
)
from bot.store.work import gates, ledger

_BATCH = 500
_OVER = (TicketState.DONE, TicketState.SKIPPED, TicketState.DISCARDED)
_NEVER_POSTED = (WriteState.DRY_RUN, WriteState.CANCELLED)
_DECIDED = (*_NEVER_POSTED, WriteState.SENT, WriteState.REJECTED)


def prune(database: Database, before: float) -> int:
    """Erases the text and verdicts of tickets that have been quiet since then. Returns how many.

    Their rows, and those of what was posted, stay. So does whatever people gave feedback on.
    """
    prunable = (
        select(tickets.c.id)
        .where(tickets.c.state.in_(_OVER), tickets.c.finished_at < before)
        .where(tickets.c.due_at.is_(None), tickets.c.summary.is_not(None))
        .where(~exists().where(feedback.c.ticket == tickets.c.id))
        .where(~exists().where(file_marks.c.ticket == tickets.c.id))
        .where(~exists().where(outbox.c.ticket == tickets.c.id, outbox.c.state.not_in(_DECIDED)))
        .order_by(tickets.c.id)
        .limit(_BATCH)
        .with_for_update()
    )
    pruned = last = 0
    while True:  # In short transactions, so that the service goes on meanwhile.
        with database.transaction() as connection:
            ids = list(connection.scalars(prunable.where(tickets.c.id > last)))
            if not ids:
                return pruned
            ledger.erase_content(connection, ids)
            unposted = outbox.c.ticket.in_(ids) & outbox.c.state.in_(_NEVER_POSTED)
            connection.execute(delete(outbox).where(unposted))
        pruned, last = pruned + len(ids), ids[-1]


def move(source: Database, target: Database) -> dict[str, int]:
    """Copies every table, all or nothing, and pauses the source. Returns the rows per table."""
    with source.transaction() as old:
        with target.transaction() as new:
            if new.scalar(select(tickets.c.id).limit(1)):
                raise InputError(f"{target.name} already holds tickets: move to an empty database")
            for table in reversed(metadata.sorted_tables):
                new.execute(delete(table))
            copied = {table.name: _copy(table, old, new) for table in metadata.sorted_tables}
            new.execute(text("ANALYZE"))
        # A process that still runs on the old file must not write beside the new installation.
        gates.pause(old, "`mandelbot database move`")
    return copied


def _copy(table: Table, old: Connection, new: Connection) -> int:
    copied = 0
    for rows in old.execute(select(table)).mappings().partitions(_BATCH):
        new.execute(insert(table), [dict(row) for row in rows])
        copied += len(rows)
    if (serial := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, serial.name)
        new.execute(select(func.setval(sequence, func.max(serial))))
    return copied
