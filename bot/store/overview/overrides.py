"""How the model's labels have fared with people, and whether that is evidence enough for `auto`."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select
from sqlalchemy.orm import aliased

from bot.intervals import wilson
from bot.store.overview.browsing import IS_LISTED
from bot.store.tables import DecisionRow, FeedbackRow, TicketRow, TicketState, VerdictRow

SAMPLE = 1000
FEWEST_SEEN = 30
TOLERATED = 0.15
_ONE_SIDED_95 = 1.645


class Rate(NamedTuple):
    label: str
    given: int
    """Only the labels that a person has seen."""
    overridden: int
    rejected: int
    """Of those that were not overridden."""


class Evidence(NamedTuple):
    seen: int
    refused: int

    @property
    def worst_share(self) -> float:
        return wilson(self.refused / self.seen, self.seen, _ONE_SIDED_95)[1]

    @property
    def is_enough(self) -> bool:
        return self.seen >= FEWEST_SEEN and self.worst_share < TOLERATED


def evidence(rates: Sequence[Rate]) -> Evidence:
    return Evidence(sum(r.given for r in rates), sum(r.overridden + r.rejected for r in rates))


def by_label(connection: Connection, chosen: ColumnElement[bool], since_day: int = 0) -> list[Rate]:
    """Of the latest tickets, by the class that the model gave.

    A person has seen a label if they decided on it, edited it, or closed the ticket that has it.
    """
    newest = select(TicketRow.id).where(IS_LISTED, chosen, TicketRow.listed_day >= since_day)
    latest = newest.order_by(TicketRow.id.desc()).limit(SAMPLE).subquery()
    said, later = FeedbackRow, aliased(FeedbackRow)
    by_person = (said.ticket == TicketRow.id) & ~said.by_automation & said.retracted_by.is_(None)
    restored = exists().where(
        (later.ticket == said.ticket) & (later.label == said.label),
        later.applies & (later.given_at > said.given_at),
    )
    denies = by_person, VerdictRow.label.startswith(said.label), ~said.applies, ~restored
    denied = exists().where(*denies).correlate(TicketRow, VerdictRow)
    rejection = (DecisionRow.ticket == TicketRow.id) & (DecisionRow.kind == "rejection")
    rejected = exists().where(rejection).correlate(TicketRow)
    was_closed = (TicketRow.state == TicketState.SENT) & (TicketRow.reason == "it is closed")
    counted = (
        select(VerdictRow.label, func.count(), func.count().filter(denied))
        .add_columns(func.count().filter(rejected, ~denied))
        .select_from(latest)
        .join(TicketRow, TicketRow.id == latest.c.id)
        .join(VerdictRow, VerdictRow.id == TicketRow.verdict_id)
        .where(exists().where(by_person).correlate(TicketRow) | rejected | was_closed)
        .group_by(VerdictRow.label)
    )
    return sorted(Rate(label, *counts) for label, *counts in connection.execute(counted) if label)
