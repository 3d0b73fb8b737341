"""Paging and searching what admins read: parked work, feedback and actions. Also the ratings."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, Select, exists, false, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from bot.store.overview import progress
from bot.store.overview.browsing import IS_LISTED, Condition, terms_of
from bot.store.overview.overrides import SAMPLE
from bot.store.tables import ActionRow, DecisionRow, FeedbackRow, TicketRow, TicketState, WriteRow
from bot.taxonomy import NAMES

_Query = TypeVar("_Query", bound=Select[*tuple[object, ...]])
_TicketId = InstrumentedAttribute[int] | InstrumentedAttribute[int | None]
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
    rows = connection.execute(paged(query, page, size))
    return [progress.Waiting(*row) for row in rows], _count(connection, query)


def feedback(
    connection: Connection, own: Condition, text: str, page: int, size: int
) -> tuple[Sequence[int], int]:
    """The ids on one page, and the number of all. It is searched by author, class and ticket."""
    matching = (
        _in_any(term, FeedbackRow.author)
        | FeedbackRow.label.in_([p for p in NAMES if term.replace(" ", "-") in f"{p} {NAMES[p]}"])
        | _is_of_ticket(FeedbackRow.ticket, term)
        for term in terms_of(text)
    )
    found = select(FeedbackRow.id).where(
        *matching, is_of_listed(connection, FeedbackRow.ticket, own)
    )
    newest_first = found.order_by(FeedbackRow.given_at.desc(), FeedbackRow.id.desc())
    ids = connection.scalars(paged(newest_first, page, size)).all()
    if len(ids) < size and (ids or page == 1):
        return ids, (page - 1) * size + len(ids)
    return ids, _count(connection, found)


def is_of_listed(connection: Connection, column: _TicketId, chosen: Condition) -> Condition:
    """Whether the row is of such an analyzed ticket. It reads an index, and not the wide rows."""
    # Given an equality, SQLite goes to the row, though the index has all that is asked for.
    is_sqlite = connection.dialect.name == "sqlite"
    same = TicketRow.id.between(column, column) if is_sqlite else TicketRow.id == column
    return exists().where(same, IS_LISTED, chosen).correlate_except(TicketRow)


def actions_with(text: str) -> list[Condition]:
    """A number is a ticket's, and no part of a date or an address."""
    columns = ActionRow.actor, ActionRow.action, ActionRow.detail
    return [
        _is_of_ticket(ActionRow.ticket, term)
        | (false() if term.isdecimal() else _in_any(term, *columns))
        for term in terms_of(text)
    ]


def ratings(connection: Connection, seen: Condition, since: float) -> Ratings:
    """Of the latest, as with the rate of overrides."""
    lately = DecisionRow.kind == "rating", DecisionRow.made_at >= since
    given = select(DecisionRow.choice["is_useful"].as_boolean()).where(
        *lately, is_of_listed(connection, DecisionRow.ticket, seen)
    )
    said = connection.scalars(given.order_by(DecisionRow.made_at.desc()).limit(SAMPLE)).all()
    return Ratings(len(said), sum(said))


def _count(connection: Connection, query: _Query) -> int:
    counted = select(func.count()).select_from(query.order_by(None).subquery())
    return connection.execute(counted).scalar_one()


def _in_any(term: str, *columns: _Text) -> Condition:
    return or_(*(column.icontains(term, autoescape=True) for column in columns))


def _is_of_ticket(column: _TicketId, key: str) -> Condition:
    ticket = aliased(TicketRow)
    return column.in_(select(ticket.id).where(ticket.key.in_({key, key.upper()})))
