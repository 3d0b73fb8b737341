"""Whether the bot may act on a ticket as it is now. Asked before analysis and before each write."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from bot.config.projects import ProjectConfig
from bot.posting.skip import skip_reason
from bot.store import past_tickets
from bot.store.tables import Record
from bot.store.work import ledger, outbox
from bot.ticket import Ticket
from bot.trackers.errors import TicketGoneError, UnavailableError
from workers.runtime import Runtime


@dataclass(frozen=True, slots=True)
class Exclusion:
    reason: str
    is_confidential: bool = False

    def apply(self, connection: Connection, ticket: int) -> None:
        if self.is_confidential:
            ledger.restrict(connection, ticket)
            past_tickets.forget_entry(connection, ticket)
        outbox.withdraw(connection, ticket, self.reason)


@dataclass(frozen=True, slots=True)
class Watched:
    ticket: Ticket
    project: ProjectConfig
    exclusion: Exclusion | None
    """Set when the ticket is not to be written to, though people's edits to it still count."""


def read(runtime: Runtime, tracker: str, entry: Record) -> Ticket | Exclusion:
    client = runtime.tracker(tracker)
    try:
        ticket = client.read(entry.ticket_id)
    except TicketGoneError:
        client.log_in()  # With a dead token, every ticket looks gone.
        return Exclusion("it was deleted, or the bot may no longer see it", is_confidential=True)
    if runtime.config.trackers[tracker].kind == "folder":
        return replace(ticket, project=entry.project, labels=ticket.labels or frozenset())
    if None in (ticket.project, ticket.labels, ticket.is_open):
        raise UnavailableError("the tracker left out the ticket's project, labels or status")
    filed = ticket.report.created
    if filed and entry.filed_at and abs(filed.timestamp() - entry.filed_at) > 1:
        return Exclusion("its id now belongs to another ticket")
    return ticket


def examine(runtime: Runtime, tracker: str, entry: Record) -> Watched | Exclusion:
    ticket = read(runtime, tracker, entry)
    if isinstance(ticket, Exclusion):
        return ticket
    is_restricted = ticket.is_restricted is not False
    project = runtime.config.project(tracker, ticket.project)
    if project is None:
        return Exclusion("it is no longer in a watched project", is_restricted)
    reason = skip_reason(ticket, project)
    if reason and is_restricted and not project.include_restricted:
        return Exclusion(reason, is_confidential=True)
    return Watched(ticket, project, Exclusion(reason) if reason else None)
