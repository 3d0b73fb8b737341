"""The queue: tickets by state, class, project and words."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import Connection

from bot.display import one_line
from bot.errors import InputError
from bot.store.overview import browsing
from bot.store.tables import TicketRow
from bot.taxonomy import LABELS
from bot.trackers import ticket_id_in
from bot.web.access import LARGEST_ID, Visit, Visiting
from bot.web.api.shapes import Shape

PAGE = 50
MOST_COUNTED = 1000

router = APIRouter(tags=["tickets"])


class Filters(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    state: Literal["all", "review", "dry-run", "sent", "rejected"] = "all"
    """Tickets with this status."""
    q: str = Field(default="", max_length=300)
    """Words that are all in the summary, or a ticket's key or URL."""
    label: str = ""
    """A label path, with the classes below it, or "unsure"."""
    project: str = ""
    """As TRACKER/PROJECT."""
    before: int | None = Field(default=None, ge=0, le=LARGEST_ID)
    """The last page's `next_before`."""

    @field_validator("q")
    @classmethod
    def _tidied(cls, q: str) -> str:
        return one_line(q).strip()

    @field_validator("label")
    @classmethod
    def _is_a_class(cls, label: str) -> str:
        if label not in ("", browsing.UNSURE, *LABELS):
            raise ValueError(f"use {browsing.UNSURE}, or one of {', '.join(LABELS)}")
        return label


Filtered = Annotated[Filters, Query()]


class Entry(Shape):
    id: int
    key: str
    tracker: str
    project: str
    summary: str | None
    label: str | None
    is_analyzed: bool
    filed_at: datetime
    status: str


class Queue(Shape):
    tickets: list[Entry]
    next_before: int | None
    awaiting_review: int
    """In the chosen projects, whatever the other filters. Counted up to 1,000."""


@router.get("/tickets")
def list_tickets(visit: Visiting, filters: Filtered) -> Queue:
    """Analyzed tickets, newest first, 50 at a time. A whole key also finds one that is not."""
    with visit.database.searching() as connection:
        found = _find(connection, visit, filters, PAGE + 1)
        ids = list(dict.fromkeys([*_named(connection, visit, filters), *found[:PAGE]]))
        awaiting = Filters(state="review", project=filters.project)
        return Queue(
            tickets=browsing.rows(connection, ids),
            next_before=found[PAGE - 1] if found[PAGE:] else None,
            awaiting_review=len(_find(connection, visit, awaiting, MOST_COUNTED)),
        )


def neighbour(visit: Visit, filters: Filters, ticket: int, *, newer: bool = False) -> int | None:
    """The ticket that comes after this one in the filtered queue, or before it."""
    rest = filters.model_copy(update={"before": None if newer else ticket})
    with visit.database.searching() as connection:
        return next(iter(_find(connection, visit, rest, 1, ticket if newer else None)), None)


def _find(
    connection: Connection, visit: Visit, filters: Filters, limit: int, after: int | None = None
) -> list[int]:
    """Newest first, or else upward from `after`."""
    conditions = [*browsing.has_words(filters.q), visit.user.sees(filters.project or None)]
    if filters.label:
        conditions.append(browsing.has_class(filters.label))
    if filters.before is not None:
        conditions.append(TicketRow.id < filters.before)
    if after is not None:
        conditions.append(TicketRow.id > after)
    if filters.state != "all":
        conditions.append(TicketRow.state == filters.state)
    return browsing.find(connection, conditions, limit, oldest_first=after is not None)


def _named(connection: Connection, visit: Visit, filters: Filters) -> list[int]:
    """Someone who types a whole key wants that ticket, whatever the filters say."""
    if filters.q and filters.before is None:
        with suppress(InputError, ValueError):  # Some other URL: its words are searched for.
            return browsing.named(connection, ticket_id_in(filters.q), visit.user.sees())
    return []
