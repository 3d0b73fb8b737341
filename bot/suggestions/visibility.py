"""Suggestions come from a copy, so the tracker is asked before any of them is shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.config.projects import ProjectConfig
from bot.store import past_tickets
from bot.store.database import Database
from bot.ticket import Ticket
from bot.trackers.errors import RefusedError, TicketGoneError
from bot.trackers.protocol import Tracker
from bot.verdict import Duplicate, Verdict

_LONGEST_SUMMARY = 300


@dataclass(frozen=True, slots=True)
class Recheck:
    database: Database
    client: Tracker
    project: ProjectConfig

    def verdict(self, verdict: Verdict) -> Verdict:
        """Before a write: only a likely duplicate, or a component that is news, can be in one."""
        checked = (self.duplicate(old) if old.is_likely else [old] for old in verdict.duplicates)
        guess = verdict.component
        return replace(
            verdict,
            duplicates=tuple(found for each in checked for found in each),
            component=None
            if guess and guess.is_news and not self.is_current(guess.name)
            else guess,
        )

    def duplicate(self, duplicate: Duplicate) -> Iterator[Duplicate]:
        """As it is now, or nothing."""
        if ticket := self.public_ticket(duplicate.id):
            yield replace(
                duplicate,
                key=ticket.key,
                summary=ticket.report.summary[:_LONGEST_SUMMARY],
                is_open=ticket.is_open,
                resolution=ticket.resolution,
            )

    def public_ticket(self, ticket_id: str) -> Ticket | None:
        """Forgets the ticket if the project's readers may no longer be told of it."""
        ticket = self._read(ticket_id)
        if ticket and ticket.is_restricted is False and self.project.holds(ticket):
            return ticket
        with self.database.transaction() as connection:
            past_tickets.forget(connection, self.project.tracker, [ticket_id])
        return None

    def is_current(self, component: str) -> bool:
        return component in self.client.components(self.project.name)

    def _read(self, ticket_id: str) -> Ticket | None:
        try:
            return self.client.read(ticket_id)
        except (TicketGoneError, RefusedError):
            self.client.log_in()  # With a dead token, every ticket looks gone.
            return None
