"""Looks again, a few at each poll, at the tickets of which something is stored.

A ticket that is deleted, moved away, or hidden from the bot's own account shows up in no poll.
"""

from collections.abc import Sequence

from bot.config.projects import ProjectConfig
from bot.store import past_tickets
from bot.store.tables import TicketState
from bot.store.work import ledger
from bot.store.work.ledger import Known
from bot.suggestions.visibility import Recheck
from bot.ticket import Ticket
from workers.runtime import Runtime

_TICKETS_PER_POLL = 3
_PAUSE_SECONDS = 3600


def audit_stored(runtime: Runtime, tracker: str, rows: Sequence[Known]) -> None:
    """Asks for a look at the tracker's rows whose tickets are gone, moved or restricted."""
    config, client = runtime.config, runtime.tracker(tracker)
    # Clearing out an inbox hides nothing. It only leaves nowhere to post what still waits.
    is_of_interest = client.capabilities.can_hide_tickets
    own = {
        row.ticket_id: row
        for row in rows
        if row.tracker == tracker and config.project(tracker, row.project)
        if is_of_interest or row.state == TicketState.REVIEW
    }
    seen = {ticket.id: ticket for ticket in client.look_up(own)} if own else {}
    doubtful = [entry for id_, entry in own.items() if _is_doubtful(entry, seen.get(id_))]
    for project in {entry.project for entry in doubtful}:
        client.components(project)  # Raises if a slip in permissions hides the whole project.
    if doubtful:
        with runtime.database.connect() as connection:
            ledger.request_look(connection, [entry.id for entry in doubtful])
            ledger.forget_summaries(connection, [entry.id for entry in doubtful])


def _is_doubtful(entry: Known, ticket: Ticket | None) -> bool:
    if ticket is None or (ticket.is_restricted is not False and not entry.is_restricted):
        return True
    return (ticket.project or entry.project).casefold() != entry.project.casefold()


def audit_mentions(runtime: Runtime, project: ProjectConfig) -> None:
    """The tickets that stored verdicts name as duplicates."""
    with runtime.database.connect() as connection:
        due = past_tickets.take_unchecked(connection, project, _PAUSE_SECONDS, _TICKETS_PER_POLL)
    Recheck(runtime.database, runtime.tracker(project.tracker), project).public_tickets(due)
