"""Looks again, a few at each poll, at the tickets of which something is stored.

A ticket that is deleted, or hidden from the bot's own account, shows up in no poll.
"""

import logging
from collections.abc import Sequence

from bot.config.projects import ProjectConfig
from bot.store import past_tickets
from bot.store.tables import Record
from bot.store.work import ledger
from bot.suggestions.visibility import Recheck
from bot.ticket import Ticket
from workers.jobs import scope
from workers.jobs.scope import Exclusion
from workers.runtime import Runtime

_TICKETS_PER_POLL = 3
_PAUSE_SECONDS = 3600

log = logging.getLogger(__name__)


def audit_stored(runtime: Runtime, tracker: str, rows: Sequence[Record]) -> None:
    """Erases those of the tracker's rows whose tickets have become confidential."""
    config, client = runtime.config, runtime.tracker(tracker)
    own = {
        r.ticket_id: r for r in rows if r.tracker == tracker and config.project(tracker, r.project)
    }
    seen = {ticket.id: ticket for ticket in client.look_up(own)} if own else {}
    doubtful = [entry for id_, entry in own.items() if _is_doubtful(entry, seen.get(id_))]
    for project in {entry.project for entry in doubtful}:
        client.components(project)  # Raises if a slip in permissions hides the whole project.
    for entry in doubtful:
        _erase_if_confidential(runtime, entry)


def _is_doubtful(entry: Record, ticket: Ticket | None) -> bool:
    return ticket is None or (ticket.is_restricted is not False and not entry.is_restricted)


def _erase_if_confidential(runtime: Runtime, entry: Record) -> None:
    found = scope.examine(runtime, entry.tracker, entry)
    if isinstance(found, Exclusion) and found.is_confidential:
        with runtime.database.transaction() as connection:
            ledger.set_aside(connection, entry.id, found.reason)
            found.apply(connection, entry.id)
        log.info("erased %s: %s", entry.key, found.reason)


def audit_mentions(runtime: Runtime, project: ProjectConfig) -> None:
    """The tickets that stored verdicts name as duplicates."""
    with runtime.database.connect() as connection:
        due = past_tickets.take_unchecked(connection, project, _PAUSE_SECONDS, _TICKETS_PER_POLL)
    recheck = Recheck(runtime.database, runtime.tracker(project.tracker), project)
    for ticket_id in due:
        recheck.public_ticket(ticket_id)
