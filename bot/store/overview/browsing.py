"""Finding analyzed tickets. Even a search that finds nothing reads only narrow indexes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, true

from bot.store.tables import TicketRow
from bot.taxonomy import LABELS, lineage

Condition = ColumnElement[bool]
Tiers = Sequence[Condition]
"""Every ticket meets exactly one of them."""

IS_LISTED = TicketRow.listed_words.is_not(None)
UNSURE = "unsure"
QUOTES = "\"\u201c\u201d\u201e'"
_TERM = re.compile(r"[\"\u201c\u201e][^\"\u201c\u201d]+[\"\u201c\u201d]|\S+")
_IS_FLAGGED = TicketRow.listed_flags.is_not(None)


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
    listed_flags: str | None

    @property
    def flags(self) -> list[str]:
        return (self.listed_flags or "").split()


def has_words(text: str) -> Iterator[Condition]:
    """In the key or the summary, in any order and any case."""
    return (TicketRow.listed_words.contains(term, autoescape=True) for term in terms_of(text))


def terms_of(text: str) -> list[str]:
    """Its words, and its phrases in quotes, the longest first."""
    terms = {term.strip(QUOTES).strip() for term in _TERM.findall(text.casefold())}
    return sorted(terms - {""}, key=len, reverse=True)


def has_class(label: str) -> Condition:
    """That class, or one below it."""
    column = TicketRow.listed_label
    below = [path for path in LABELS if label in lineage(path)]
    return column.is_(None) if label == UNSURE else column.in_(below)


def has_flag(kind: str) -> Condition:
    return _IS_FLAGGED if kind == "any" else _IS_FLAGGED & TicketRow.listed_flags.contains(kind)


_IS_URGENT = has_flag("vulnerability") | has_flag("data-loss")
ALL_ALIKE: Tiers = (true(),)
BY_URGENCY: Tiers = (
    _IS_URGENT,
    has_flag("regression") & ~_IS_URGENT,
    ~(has_flag("regression") | _IS_URGENT),
)


def find(
    connection: Connection,
    seen: Condition,
    conditions: Sequence[Condition],
    tiers: Tiers,
    start: int | None,
    limit: int,
    *,
    backward: bool = False,
) -> list[int]:
    """The tickets that follow `start`: tier by tier, and in each the newest first."""
    tiers, order = (tiers[::-1], TicketRow.id.asc()) if backward else (tiers, TicketRow.id.desc())
    if start is not None:
        own = connection.execute(select(*tiers).where(TicketRow.id == start, seen)).first()
        first, *rest = tiers[[*map(bool, own)].index(True) if own else -1 :]
        tiers = (first & (TicketRow.id > start if backward else TicketRow.id < start), *rest)
    found: list[int] = []
    for tier in tiers:
        if len(found) < limit:
            matching = (
                select(TicketRow.id).where(IS_LISTED, tier, *conditions, seen).order_by(order)
            )
            found += connection.scalars(matching.limit(limit - len(found)))
    return found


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
        TicketRow.listed_flags,
    )
    found = (Listed._make(row) for row in connection.execute(query.where(TicketRow.id.in_(ids))))
    return sorted(found, key=lambda row: ids.index(row.id))
