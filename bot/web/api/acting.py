"""The one way to act on a ticket: name what was seen, decide under its lock, and record it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from bot.decisions import Choice
from bot.errors import InputError
from bot.review import deciding
from bot.store.tables import TicketRow
from bot.store.users import activity_log
from bot.store.work import ledger, outbox
from bot.web.access import Visit
from bot.writes import WriteState

_Handler = TypeVar("_Handler", bound=Callable[..., object])


class Seen(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    verdict: int | None = None
    """The `verdict.id` that you read. 409 if the ticket has been analyzed again since."""
    shown: str | None = None
    """The ticket's `shown`. Approving and rejecting need it."""
    wait_seconds: float = Field(default=0, ge=0, le=300)
    """Nothing is posted for this long, so that the decision can be taken back."""


@dataclass
class Outcome:
    """What a page tells of an action. A program reads the ticket again."""

    said: str = ""
    decisions: list[int] = field(default_factory=list)
    wait_seconds: float = 0
    """Until something is posted. It is zero if nothing will be."""
    shown: str | None = None
    """The ticket's, afterwards."""
    was_stale: bool = False
    """Someone else had changed the ticket's writes before."""


@dataclass
class Act:
    visit: Visit
    connection: Connection
    entry: TicketRow
    outcome: Outcome

    def decide(self, choice: Choice, action: str, detail: str = "") -> int:
        visit = self.visit
        made = deciding.decide(self.connection, visit.config, self.entry, choice, visit.user.name)
        self.record(action, detail, made)
        return made

    def take_back(self, decision: int) -> Choice:
        return deciding.take_back(self.connection, self.visit.config, self.entry, decision)

    def record(self, action: str, detail: str = "", decision: int | None = None) -> None:
        """A decision is one that the page offers to undo."""
        activity_log.record(self.connection, self.visit.user.name, action, detail, self.entry.id)
        outcome, done = self.outcome, f"{action} {detail}".strip()
        outcome.said = (
            f"{outcome.said}, and {done}" if outcome.said else f"{self.entry.key}: {done}"
        )
        outcome.decisions += [decision] if decision else []
        self.entry = ledger.lock(self.connection, self.entry.id)


def actions_of(router: APIRouter) -> Callable[[str], Callable[[_Handler], _Handler]]:
    """A decorator for routes that answer a program with 204, and a page with their outcome."""
    return partial(router.post, status_code=204, response_model=None)


@contextmanager
def acting(visit: Visit, ticket: int, seen: Seen) -> Iterator[Act]:
    with visit.database.transaction() as connection:
        entry = visit.ticket(connection, ticket, lock=True)
        if seen.verdict not in (None, entry.verdict_id):
            raise InputError(deciding.CHANGED)
        before = outbox.of_ticket(connection, ticket)
        is_bound, shown = seen.verdict or seen.shown, deciding.shown_token(entry, before)
        outcome = Outcome(was_stale=bool(is_bound) and seen.shown != shown)
        yield Act(visit, connection, entry, outcome)
        after = outbox.of_ticket(connection, ticket)
        outcome.shown = deciding.shown_token(entry, after)
        known = {(row.id, row.state) for row in before}
        for row in (row for row in after if (row.id, row.state) not in known):
            if row.state == WriteState.QUEUED:
                outcome.wait_seconds = seen.wait_seconds
            elif row.state == WriteState.CANCELLED and row.reason:
                outcome.said += f". The {row.kind} will not be posted: {row.reason}"
