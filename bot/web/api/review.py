"""What a person can do to one ticket. Each action and its record commit together."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel
from sqlalchemy import Connection

from bot.config.projects import LabelPath
from bot.store.learning import feedback, lessons, marks
from bot.store.tables import Record
from bot.store.users import activity_log
from bot.store.work import approvals, decisions, marking, verdicts
from bot.web.access import RowId, Visit, Visiting

router = APIRouter(prefix="/tickets/{ticket}", tags=["review"])


class Decision(BaseModel):
    shown: str | None = None


class Classing(BaseModel):
    label: LabelPath


class Mark(BaseModel):
    repository: str
    path: str
    is_right: bool


@router.post("/approve", status_code=204)
def approve(visit: Visiting, ticket: RowId, decision: Decision) -> None:
    """Posts the writes that await approval, and confirms the label. 409 if they have changed."""
    with _acting(visit, ticket, "approved") as (connection, entry):
        approvals.approve(connection, entry, decision.shown, visit.user.name)


@router.post("/reject", status_code=204)
def reject(visit: Visiting, ticket: RowId, decision: Decision) -> None:
    """Turns the writes down. That says nothing of the class, so it teaches nothing."""
    with _acting(visit, ticket, "rejected") as (connection, entry):
        approvals.reject(connection, entry, decision.shown, visit.user.name)


@router.post("/confirm", status_code=204)
def confirm(visit: Visiting, ticket: RowId, classing: Classing) -> None:
    """Says that the ticket's label is right, and posts nothing. 409 if it has another."""
    with _acting(visit, ticket, "confirmed", classing.label) as (connection, entry):
        if entry.listed_label != classing.label:
            raise HTTPException(409, approvals.CHANGED)
        feedback.record_review(connection, ticket, classing.label, True, visit.user.name)


@router.post("/correct", status_code=204)
def correct(visit: Visiting, ticket: RowId, classing: Classing) -> None:
    """Gives the ticket this class for good. Its writes are planned again, in its project's mode."""
    with _acting(visit, ticket, "corrected", f"to {classing.label}") as (connection, _):
        decisions.correct(connection, ticket, classing.label, visit.user.name)


@router.post("/mark", status_code=204)
def mark_file(visit: Visiting, ticket: RowId, mark: Mark) -> None:
    """Says that a suspect file is right, or wrong. A comment that awaits approval follows."""
    detail = f"{mark.path} as {'right' if mark.is_right else 'wrong'}"
    with _acting(visit, ticket, "marked", detail) as (connection, entry):
        files = verdicts.get(connection, entry.verdict_id).files if entry.verdict_id else ()
        if (mark.repository, mark.path) not in {(f["repository"], f["path"]) for f in files}:
            raise HTTPException(409, "That file is not among the ticket's suspects.")
        marks.record(connection, ticket, mark.repository, mark.path, mark.is_right, visit.user.name)
        marking.redraft_comment(connection, visit.config, entry)


@router.post("/retry", status_code=204)
def retry(visit: Visiting, ticket: RowId) -> None:
    """Queues the ticket's parked analysis and writes again. For admins."""
    with _acting(visit, ticket, "retried") as (connection, entry):
        _require_admin(visit, entry)
        if not decisions.retry(connection, visit.config, entry.tracker, ticket):
            raise HTTPException(409, "Nothing of this ticket is parked.")


@router.post("/feedback/{item}/retract", status_code=204)
def retract(visit: Visiting, ticket: RowId, item: RowId) -> None:
    """Keeps one piece of feedback out of retraining. For admins."""
    with _acting(visit, ticket, "retracted", f"feedback {item}") as (connection, entry):
        _require_admin(visit, entry)
        own = {each.id for each in lessons.recent(connection, visit.user.reviews, ticket=ticket)}
        if item not in own or not lessons.retract(connection, [item], visit.user.name):
            raise HTTPException(409, "The ticket has no such feedback left to retract.")


@contextmanager
def _acting(
    visit: Visit, ticket: int, action: str, detail: str = ""
) -> Iterator[tuple[Connection, Record]]:
    with visit.database.transaction() as connection:
        yield connection, visit.ticket(connection, ticket, lock=True)
        activity_log.record(connection, visit.user.name, action, detail, ticket)


def _require_admin(visit: Visit, entry: Record) -> None:
    if not visit.administers(entry):
        raise HTTPException(403, "This needs the admin role in the ticket's project.")
