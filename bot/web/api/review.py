"""What a person can do to one ticket. Each action and its record commit together."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel
from sqlalchemy import Connection

from bot.config.projects import LabelPath
from bot.decisions import Confirmation, Correction, Mark, Undo
from bot.review import deciding
from bot.store.learning import feedback
from bot.store.tables import TicketRow
from bot.store.users import activity_log
from bot.store.work import ledger, verdicts
from bot.web.access import RowId, Visit, Visiting

router = APIRouter(prefix="/tickets/{ticket}", tags=["review"])


class Decision(BaseModel):
    shown: str | None = None


class Classing(BaseModel):
    label: LabelPath


class FileMark(BaseModel):
    repository: str
    path: str
    is_right: bool | None = None
    """Null clears the mark."""


class Undoing(BaseModel):
    comment: bool = False


@router.post("/approve", status_code=204)
def approve(visit: Visiting, ticket: RowId, decision: Decision) -> None:
    """Posts the writes that await approval, and confirms the label. 409 if they have changed."""
    with _acting(visit, ticket, "approved") as (connection, entry):
        deciding.approve(connection, visit.config, entry, decision.shown, visit.user.name)


@router.post("/reject", status_code=204)
def reject(visit: Visiting, ticket: RowId, decision: Decision) -> None:
    """Turns the writes down. That says nothing of the class, so it teaches nothing."""
    with _acting(visit, ticket, "rejected") as (connection, entry):
        deciding.reject(connection, visit.config, entry, decision.shown, visit.user.name)


@router.post("/confirm", status_code=204)
def confirm(visit: Visiting, ticket: RowId, classing: Classing) -> None:
    """Says that the ticket's label is right, and posts nothing. 409 if it has another."""
    with _acting(visit, ticket, "confirmed", classing.label) as (connection, entry):
        if entry.listed_label != classing.label:
            raise HTTPException(409, deciding.CHANGED)
        deciding.decide(
            connection, visit.config, entry, Confirmation(classing.label), visit.user.name
        )


@router.post("/correct", status_code=204)
def correct(visit: Visiting, ticket: RowId, classing: Classing) -> None:
    """Gives the ticket this class. Its writes are planned again at once, in its project's mode."""
    with _acting(visit, ticket, "corrected", f"to {classing.label}") as (connection, entry):
        deciding.decide(
            connection, visit.config, entry, Correction(classing.label), visit.user.name
        )


@router.post("/mark", status_code=204)
def mark_file(visit: Visiting, ticket: RowId, mark: FileMark) -> None:
    """Says that a suspect file is right, or wrong. A comment that awaits approval follows."""
    said = {True: "as right", False: "as wrong", None: "as neither"}[mark.is_right]
    with _acting(visit, ticket, "marked", f"{mark.path} {said}") as (connection, entry):
        stored, place = verdicts.of_ticket(connection, entry), (mark.repository, mark.path)
        files = verdicts.verdict_of(stored).files if stored else ()
        if place not in {(file.repository, file.path) for file in files}:
            raise HTTPException(409, "That file is not among the ticket's suspects.")
        made = deciding.decide(
            connection, visit.config, entry, Mark(*place, bool(mark.is_right)), visit.user.name
        )
        if mark.is_right is None:
            deciding.take_back(connection, visit.config, entry, made)


@router.post("/decisions/{decision}/take-back", status_code=204)
def take_back(visit: Visiting, ticket: RowId, decision: RowId) -> None:
    """Leaves the ticket as if the decision had not been made. 409 if it has been posted."""
    with visit.database.transaction() as connection:
        entry = visit.ticket(connection, ticket, lock=True)
        choice = deciding.take_back(connection, visit.config, entry, decision)
        activity_log.record(connection, visit.user.name, "took back", f"the {choice.kind}", ticket)


@router.post("/undo", status_code=204)
def undo(visit: Visiting, ticket: RowId, undoing: Undoing) -> None:
    """Takes the bot's labels off the ticket, and can delete its comment where the tracker can."""
    what = "the labels and the comment" if undoing.comment else "the labels"
    with _acting(visit, ticket, "took off", what) as (connection, entry):
        deciding.decide(connection, visit.config, entry, Undo(undoing.comment), visit.user.name)


@router.post("/retry", status_code=204)
def retry(visit: Visiting, ticket: RowId) -> None:
    """Queues the ticket's parked analysis and writes again. For admins."""
    with _acting(visit, ticket, "retried") as (connection, entry):
        _require_admin(visit, entry)
        if not ledger.retry(connection, entry.tracker, ticket):
            raise HTTPException(409, "Nothing of this ticket is parked.")


@router.post("/feedback/{item}/retract", status_code=204)
def retract(visit: Visiting, ticket: RowId, item: RowId) -> None:
    """Keeps one piece of feedback out of retraining. For admins."""
    with _acting(visit, ticket, "retracted", f"feedback {item}") as (connection, entry):
        _require_admin(visit, entry)
        own = {each.id for each in feedback.recent(connection, visit.user.reviews, ticket=ticket)}
        if item not in own or not feedback.retract(connection, [item], visit.user.name):
            raise HTTPException(409, "The ticket has no such feedback left to retract.")


@contextmanager
def _acting(
    visit: Visit, ticket: int, action: str, detail: str = ""
) -> Iterator[tuple[Connection, TicketRow]]:
    with visit.database.transaction() as connection:
        yield connection, visit.ticket(connection, ticket, lock=True)
        activity_log.record(connection, visit.user.name, action, detail, ticket)


def _require_admin(visit: Visit, entry: TicketRow) -> None:
    if not visit.administers(entry):
        raise HTTPException(403, "This needs the admin role in the ticket's project.")
