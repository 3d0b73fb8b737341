"""Paging and searching what admins read: parked work, feedback and actions. Also the ratings."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, Select, false, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from bot.store.overview import progress
from bot.store.overview.browsing import Condition, terms_of
from bot.store.project_keys import Places, in_projects
from bot.store.tables import ActionRow, DecisionRow, FeedbackRow, TicketRow, TicketState, WriteRow
from bot.taxonomy import NAMES

_Query = TypeVar("_Query", bound=Select[*tuple[object, ...]])
_Text = InstrumentedAttribute[str] | InstrumentedAttribute[str | None]


class Ratings(NamedTuple):
    rated: int
    useful: int


def paged(query: _Query, page: int, size: int) -> _Query:
    return query.limit(size).offset((page - 1) * size)


def parked(
    connection: Connection, own: Condition, text: str, page: int, size: int
) -> tuple[list[progress.Waiting], int]:
    """One page, and the number of all."""
    columns = TicketRow.key, TicketRow.summary, TicketRow.reason, WriteRow.reason, WriteRow.kind
    matching = (_in_any(term, *columns) for term in terms_of(text))
    query = progress.waiting_in(TicketState.PARKED, own, *matching)
    total = connection.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
    rows = connection.execute(paged(query, page, size))
    return [progress.Waiting(*row) for row in rows], total or 0


def feedback_with(text: str) -> list[Condition]:
    """By author, class or ticket."""
    return [
        _in_any(term, FeedbackRow.author)
        | FeedbackRow.label.in_([p for p in NAMES if term.replace(" ", "-") in f"{p} {NAMES[p]}"])
        | _is_of_ticket(FeedbackRow.ticket, term)
        for term in terms_of(text)
    ]


def count_feedback(connection: Connection, places: Places, matching: Sequence[Condition]) -> int:
    # Only analyzed tickets have feedback, and their index is narrow.
    own = select(TicketRow.id).where(TicketRow.listed_words.is_not(None), in_projects(places))
    counted = select(func.count()).where(FeedbackRow.ticket.in_(own), *matching)
    return connection.scalar(counted) or 0


def actions_with(text: str) -> list[Condition]:
    """A number is a ticket's, and no part of a date or an address."""
    columns = ActionRow.actor, ActionRow.action, ActionRow.detail
    return [
        _is_of_ticket(ActionRow.ticket, term)
        | (false() if term.isdecimal() else _in_any(term, *columns))
        for term in terms_of(text)
    ]


def ratings(connection: Connection, seen: Condition, since: float) -> Ratings:
    useful = func.count().filter(DecisionRow.choice["is_useful"].as_boolean())
    given = select(func.count(), useful).join_from(DecisionRow, TicketRow)
    lately = DecisionRow.kind == "rating", DecisionRow.made_at >= since
    return Ratings(*connection.execute(given.where(seen, *lately)).one())


def _in_any(term: str, *columns: _Text) -> Condition:
    return or_(*(column.icontains(term, autoescape=True) for column in columns))


def _is_of_ticket(
    column: InstrumentedAttribute[int] | InstrumentedAttribute[int | None], key: str
) -> Condition:
    ticket = aliased(TicketRow)
    return column.in_(select(ticket.id).where(ticket.key.in_({key, key.upper()})))
