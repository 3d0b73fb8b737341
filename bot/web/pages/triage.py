"""The queue and the ticket. The queue's filters travel along, so that "next" keeps to them."""

from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response

from bot.web.access import LARGEST_ID, RowId, Visit, Visiting
from bot.web.api import review
from bot.web.api.queue import MOST_COUNTED, Filtered, Filters, list_tickets, neighbour
from bot.web.api.ticket import show_ticket
from bot.web.pages.drawing import go_to, page

router = APIRouter()

Decided = Annotated[review.Decision, Form()]
Classed = Annotated[review.Classing, Form()]


@router.get("/")
def home(visit: Visiting) -> Response:
    is_waiting = neighbour(visit, Filters(state="review"), LARGEST_ID) is not None
    return go_to("/tickets?state=review" if is_waiting else "/tickets")


@router.get("/tickets")
def queue_page(request: Request, visit: Visiting, filters: Filtered) -> Response:
    queue, query = list_tickets(visit, filters), partial(_query, filters)
    return page(request, "queue", queue=queue, filters=filters, query=query, most=MOST_COUNTED)


@router.get("/tickets/{ticket}")
def ticket_page(request: Request, visit: Visiting, ticket: RowId, filters: Filtered) -> Response:
    return page(request, "ticket", ticket=show_ticket(visit, ticket), query=_query(filters))


@router.get("/tickets/{ticket}/{way}")
def step(
    visit: Visiting, ticket: RowId, way: Literal["next", "previous"], filters: Filtered
) -> Response:
    other = neighbour(visit, filters, ticket, newer=way == "previous")
    return _to_ticket(ticket, filters, "end") if other is None else _to_ticket(other, filters)


@router.post("/tickets/{ticket}/approve")
def approve(visit: Visiting, ticket: RowId, decision: Decided, filters: Filtered) -> Response:
    review.approve(visit, ticket, decision)
    return _onward(visit, ticket, filters, "approved")


@router.post("/tickets/{ticket}/reject")
def reject(visit: Visiting, ticket: RowId, decision: Decided, filters: Filtered) -> Response:
    review.reject(visit, ticket, decision)
    return _onward(visit, ticket, filters, "rejected")


@router.post("/tickets/{ticket}/confirm")
def confirm(visit: Visiting, ticket: RowId, classing: Classed, filters: Filtered) -> Response:
    review.confirm(visit, ticket, classing)
    return _onward(visit, ticket, filters, "confirmed")


@router.post("/tickets/{ticket}/correct")
def correct(visit: Visiting, ticket: RowId, classing: Classed, filters: Filtered) -> Response:
    review.correct(visit, ticket, classing)
    return _to_ticket(ticket, filters, "corrected")


@router.post("/tickets/{ticket}/mark")
def mark_file(
    visit: Visiting, ticket: RowId, mark: Annotated[review.FileMark, Form()], filters: Filtered
) -> Response:
    review.mark_file(visit, ticket, mark)
    return _to_ticket(ticket, filters)


@router.post("/tickets/{ticket}/decisions/{decision}/take-back")
def take_back(visit: Visiting, ticket: RowId, decision: RowId, filters: Filtered) -> Response:
    review.take_back(visit, ticket, decision)
    return _to_ticket(ticket, filters)


@router.post("/tickets/{ticket}/undo")
def undo(
    visit: Visiting, ticket: RowId, undoing: Annotated[review.Undoing, Form()], filters: Filtered
) -> Response:
    review.undo(visit, ticket, undoing)
    return _to_ticket(ticket, filters)


def _onward(visit: Visit, ticket: int, filters: Filters, note: str) -> Response:
    following = neighbour(visit, filters, ticket)
    if following is None:
        return go_to(f"/tickets{_query(filters)}", note)
    return _to_ticket(following, filters, note)


def _to_ticket(ticket: int, filters: Filters, note: str | None = None) -> Response:
    return go_to(f"/tickets/{ticket}{_query(filters)}", note)


def _query(filters: Filters, **changes: object) -> str:
    changed = filters.model_copy(update={"before": None, **changes})
    query = urlencode(changed.model_dump(exclude_defaults=True))
    return query and f"?{query}"
