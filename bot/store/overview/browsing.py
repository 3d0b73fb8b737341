"""Finding analyzed tickets. Even a search that finds nothing reads only narrow indexes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from bot.store.tables import TicketRow
from bot.taxonomy import LABELS, lineage

Condition = ColumnElement[bool]

IS_LISTED = TicketRow.listed_words.is_not(None)
UNSURE = "unsure"


class Listed(NamedTuple):
    id: int
    key: str
    tracker: str
    project: str
    status: str
    summary: str | None
    label: str | None
    filed_at: float
    is_analyzed: bool


def has_words(text: str) -> Iterator[Condition]:
    """In the key or the summary, in any order and any case."""
    words = sorted(set(text.casefold().split()), key=len, reverse=True)
    return (TicketRow.listed_words.contains(word, autoescape=True) for word in words)


def has_class(label: str) -> Condition:
    """That class, or one below it."""
    column = TicketRow.listed_label
    below = [path for path in LABELS if label in lineage(path)]
    return column.is_(None) if label == UNSURE else column.in_(below)


def find(
    connection: Connection, conditions: Sequence[Condition], limit: int, *, oldest_first: bool
) -> list[int]:
    order = TicketRow.id.asc() if oldest_first else TicketRow.id.desc()
    matching = select(TicketRow.id).where(IS_LISTED, *conditions)
    return list(connection.scalars(matching.order_by(order).limit(limit)))


def named(connection: Connection, key: str, seen: Condition) -> list[int]:
    """Analyzed or not."""
    keys = select(TicketRow.id).where(TicketRow.key.in_({key, key.upper()}), seen)
    return list(connection.scalars(keys))


def rows(connection: Connection, ids: Sequence[int]) -> list[Listed]:
    """In the same order."""
    query = select(
        TicketRow.id,
        TicketRow.key,
        TicketRow.tracker,
        TicketRow.project,
        TicketRow.state,
        TicketRow.summary,
        TicketRow.listed_label,
        func.coalesce(TicketRow.filed_at, TicketRow.created_at),
        IS_LISTED,
    )
    found = (Listed(*row) for row in connection.execute(query.where(TicketRow.id.in_(ids))))
    return sorted(found, key=lambda row: ids.index(row.id))
