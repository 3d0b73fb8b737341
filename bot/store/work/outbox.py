"""Every write to a tracker is a row here first."""

from typing import Any

from sqlalchemy import Connection, Double, bindparam, insert, select, update

from bot.config.projects import Mode
from bot.posting.proposal import Proposal
from bot.store.clock import NOW
from bot.store.tables import Record, WriteKind, WriteState, outbox, tickets, trackers, verdicts
from bot.store.work import gates
from bot.store.work.contents import contents_of
from bot.store.work.leases import AFRESH, Queue

QUEUE = Queue(outbox, gates.MAY_WRITE)

# A row that is being sent is never withdrawn from outside: only publishing can learn its fate.
_UNSENT = (WriteState.DRY_RUN, WriteState.REVIEW, WriteState.QUEUED, WriteState.PARKED)
_POSTED = (WriteState.SENDING, WriteState.SENT)
_INSERT = insert(outbox).values(due_at=NOW + bindparam("wait", type_=Double)).returning(outbox.c.id)
_OF_TICKET = select(outbox).where(outbox.c.ticket == bindparam("ticket")).order_by(outbox.c.id)
_SUBJECT = (
    select(
        *tickets.c["ticket_id", "project", "filed_at", "is_undone", "additions"],
        *verdicts.c["label", "probabilities", "evidence", "files", "related"],
        tickets.c.verdict_id,
        trackers.c.account,
    )
    .join_from(tickets, trackers, trackers.c.name == tickets.c.tracker)
    .outerjoin(verdicts, verdicts.c.id == tickets.c.verdict_id)
    .where(tickets.c.id == bindparam("ticket"))
)


def state_for(plan: Proposal, mode: Mode) -> WriteState:
    if mode == "dry-run":
        return WriteState.DRY_RUN
    needs_person = mode == "review" or plan.needs_approval_because
    return WriteState.REVIEW if needs_person else WriteState.QUEUED


def add_plan(
    connection: Connection,
    entry: Record,
    verdict_id: int,
    plan: Proposal,
    mode: Mode,
    *,
    is_correction: bool,
    is_labelled: bool,
) -> list[int]:
    """Replaces the ticket's unsent rows. Returns the new rows that are due.

    `is_labelled` says that the ticket has the plan's labels now.
    """
    contents = contents_of(plan)
    if entry.finished_at is not None:
        withdraw(connection, entry.id, "replaced by a newer verdict")
        earlier = [
            row
            for row in of_ticket(connection, entry.id)
            if _stands(row, verdict_id if is_correction else None)
        ]
        relabel = entry.is_requested and (entry.is_undone or not is_labelled)
        contents = {k: c for k, c in contents.items() if not _is_settled(k, c, earlier, relabel)}
    state = state_for(plan, mode)
    shared = {"verdict_id": verdict_id, "key": entry.key, "reason": plan.needs_approval_because}
    ids = [
        add(connection, entry.tracker, entry.id, state, kind=kind, content=content, **shared)
        for kind, content in contents.items()
    ]
    return ids if state == WriteState.QUEUED else []


def add(connection: Connection, tracker: str, ticket: int, state: WriteState, **values: Any) -> int:
    wait = 0 if state == WriteState.QUEUED else None
    row = {"tracker": tracker, "ticket": ticket, "state": state, "wait": wait, **values}
    write_id: int = connection.execute(_INSERT, row).scalar_one()
    return write_id


def withdraw(connection: Connection, ticket: int, reason: str) -> None:
    unsent = outbox.c.state.in_(_UNSENT) & (outbox.c.kind != WriteKind.UNDO)
    cancelled = {"state": WriteState.CANCELLED, "reason": reason, "finished_at": NOW, **AFRESH}
    connection.execute(
        update(outbox).where(outbox.c.ticket == ticket, unsent).values(due_at=None, **cancelled)
    )


def of_ticket(connection: Connection, ticket: int) -> list[Record]:
    return list(connection.execute(_OF_TICKET, {"ticket": ticket}))


def subject(connection: Connection, write: Record) -> Record:
    """The write's ticket, its newest verdict and the bot's account."""
    return connection.execute(_SUBJECT, {"ticket": write.ticket}).one()


def labels_taken_off(connection: Connection, ticket: int) -> set[str]:
    return {label for write in of_ticket(connection, ticket) for label in write.removed or ()}


def _stands(row: Record, correction: int | None) -> bool:
    """A rejection holds until a person corrects the label."""
    if row.state == WriteState.REJECTED:
        return correction is None or row.verdict_id == correction
    return row.state in _POSTED


def _is_settled(kind: str, content: Any, earlier: list[Record], relabel: bool) -> bool:
    """Whether an earlier row leaves no room for this write. `relabel` repeats sent labels."""
    last = next((row for row in reversed(earlier) if row.kind == kind), None)
    if last is None or kind != WriteKind.LABELS:
        return last is not None
    return last.content == content and (last.state == WriteState.REJECTED or not relabel)
