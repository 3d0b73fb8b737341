"""One ticket: its report, the verdict on it, and what is or was to be posted."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from sqlalchemy import Connection

from bot.store.learning import fixes, lessons, marks
from bot.store.tables import Record, WriteKind, WriteState, actions
from bot.store.users import activity_log
from bot.store.work import approvals, outbox, verdicts
from bot.store.work.contents import comment_of
from bot.verdict import Suspect
from bot.web.access import RowId, Visit, Visiting
from bot.web.api.shapes import Action, Feedback, Shape, status_of
from bot.web.excerpts import Excerpt

router = APIRouter(tags=["tickets"])


class Code(Shape):
    first_line: int
    lines: list[str]


class File(Shape):
    repository: str
    path: str
    probability: float | None
    reasons: list[str]
    function: str | None
    line: int | None
    link: str | None
    excerpt: Code | None
    is_right: bool | None
    """What a person said of it."""


class Duplicate(Shape):
    key: str
    summary: str
    probability: float
    is_likely: bool
    state: str
    reasons: list[str]
    link: str | None


class Component(Shape):
    name: str
    probability: float


class Person(Shape):
    name: str
    reason: str


class Verdict(Shape):
    label: str | None
    probabilities: dict[str, float]
    """Each label path's, given its parent. A correction leaves them as the model gave them."""
    evidence: list[str]
    bundle: str
    corrected_by: str | None
    files: list[File]
    duplicates: list[Duplicate]
    component: Component | None
    people: list[Person]


class Write(Shape):
    kind: WriteKind
    state: WriteState
    reason: str | None
    setback: str | None
    """Why the last try failed, while another is to come."""
    decided_by: str | None
    names: list[str] = []  # noqa: RUF012 (pydantic copies it)
    """The labels, or the component."""
    text: str | None = None
    audience: str | None = None


class Fix(Shape):
    commit: str
    rank: int | None
    """Of the first suspect that it changed."""


class Ticket(Shape):
    id: int
    key: str
    link: str | None
    tracker: str
    project: str
    filed_at: datetime | None
    is_restricted: bool
    summary: str | None
    description: str | None
    additions: str | None
    """What the reporter added in comments and attachments."""
    state: str
    reason: str | None
    """Why it was skipped or parked, or else why it gets no comment."""
    setback: str | None
    """Why the last analysis failed, while another is to come."""
    status: str
    is_working: bool
    """Its writes are being planned again, or sent."""
    verdict: Verdict | None
    writes: list[Write]
    shown: str | None
    """Stands for the writes that await approval. Send it back to approve or reject them."""
    fix: Fix | None
    feedback: list[Feedback]
    actions: list[Action]


@router.get("/tickets/{ticket}")
def show_ticket(visit: Visiting, ticket: RowId) -> Ticket:
    """The report, the verdict, the exact writes, and what people have done about them."""
    with visit.database.connect() as connection:
        entry = visit.ticket(connection, ticket)
        writes = outbox.of_ticket(connection, ticket)
        states = {write.state for write in writes}
        is_planning = approvals.is_being_planned(entry)
        return Ticket(
            **entry._asdict(),
            link=visit.config.trackers[entry.tracker].link_to(entry.key),
            status=status_of(entry.state, states),
            is_working=is_planning or bool(states & {WriteState.QUEUED, WriteState.SENDING}),
            verdict=_verdict(connection, visit, entry) if entry.verdict_id else None,
            writes=[_write(write) for write in writes if _is_current(write, entry)],
            shown=approvals.digest(writes),
            fix=fixes.of_ticket(connection, ticket),
            feedback=lessons.recent(connection, visit.user.reviews, ticket=ticket),
            actions=activity_log.latest(connection, actions.c.ticket == ticket),
        )


def _is_current(write: Record, entry: Record) -> bool:
    return bool(write.state != WriteState.CANCELLED or write.verdict_id == entry.verdict_id)


def _write(row: Record) -> Write:
    content: dict[str, Any] = {}
    if row.kind != WriteKind.COMMENT:
        content = {"names": row.content or []}
    elif row.content:
        comment = comment_of(row.content)
        readers = filter(None, (comment.audience.kind, comment.audience.name))
        content = {"text": comment.text, "audience": " ".join(readers)}
    return Write(**row._asdict(), **content)


def _verdict(connection: Connection, visit: Visit, entry: Record) -> Verdict:
    row = verdicts.get(connection, entry.verdict_id)
    verdict = verdicts.verdict_of(row)
    excerpts, said = visit.site.excerpts.of(verdict.files), marks.of_ticket(connection, entry.id)
    return Verdict(
        label=verdict.label,
        probabilities=row.probabilities,
        evidence=row.evidence,
        bundle=row.bundle,
        corrected_by=row.corrected_by,
        files=[_file(visit, file, excerpts.get(file), said) for file in verdict.files],
        duplicates=verdict.duplicates,
        component=verdict.component,
        people=verdict.people,
    )


def _file(
    visit: Visit, file: Suspect, excerpt: Excerpt | None, said: Mapping[tuple[str, str], bool]
) -> File:
    name = file.repository or ""
    repository = visit.config.repositories.get(name)
    return File(
        repository=name,
        path=file.path,
        probability=file.probability,
        reasons=file.reasons,
        function=file.function,
        line=file.line,
        link=repository.link_to(file.revision, file.path, file.line) if repository else None,
        excerpt=excerpt,
        is_right=said.get((name, file.path)),
    )
