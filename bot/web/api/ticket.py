"""One ticket: its report, the verdict on it, and what is or was to be posted."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from fastapi import APIRouter

from bot.decisions import Standing, standing_of
from bot.posting.plan import as_decided
from bot.review import deciding
from bot.store.learning import feedback, fixes
from bot.store.tables import ActionRow, TicketRow, TicketState, VerdictRow, WriteRow
from bot.store.users import activity_log
from bot.store.work import decisions, outbox, ticket_copies, verdicts
from bot.trackers import link_to
from bot.verdict import Suspect
from bot.web.access import RowId, Visit, Visiting
from bot.web.api.shapes import Action, Feedback, Shape
from bot.web.excerpts import Excerpt
from bot.writes import WriteKind, WriteState

_UNPLANNED = ("old", "waiting", "held", "discarded", "parked")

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
    names: list[str]
    """The labels, or the component."""
    text: str | None
    audience: str | None


class Decision(Shape):
    id: int
    kind: str
    author: str
    made_at: datetime
    is_carried_out: bool
    """What it released has been posted, so only an undo can take it back."""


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
    """Its writes are waiting to be sent."""
    verdict: Verdict | None
    writes: list[Write]
    shown: str | None
    """Stands for the writes that await approval. Send it back to approve or reject them."""
    decisions: list[Decision]
    fix: Fix | None
    feedback: list[Feedback]
    actions: list[Action]


@router.get("/tickets/{ticket}")
def show_ticket(visit: Visiting, ticket: RowId) -> Ticket:
    """The report, the verdict, the exact writes, and what people have done about them."""
    with visit.database.connect() as connection:
        entry = visit.ticket(connection, ticket)
        writes, stored = outbox.of_ticket(connection, ticket), verdicts.of_ticket(connection, entry)
        made = decisions.of_ticket(connection, ticket)
        standing = standing_of(made, entry.edition)
        is_excluded = ticket_copies.observation_of(entry).exclusion
        progress = "skipped" if is_excluded else "done"
        return Ticket(
            id=entry.id,
            key=entry.key,
            link=link_to(visit.config.trackers[entry.tracker], entry.key),
            tracker=entry.tracker,
            project=entry.project,
            filed_at=entry.filed_at,
            is_restricted=entry.is_restricted,
            summary=entry.summary,
            description=entry.description,
            additions=entry.additions,
            state=entry.state if entry.state in _UNPLANNED else progress,
            reason=entry.reason,
            setback=entry.setback,
            status=entry.state,
            is_working=entry.state in (TicketState.QUEUED, TicketState.SENDING),
            verdict=_verdict(visit, stored, standing) if stored else None,
            writes=[_write(row, entry) for row in outbox.current(writes)],
            shown=deciding.shown_token(entry, writes),
            decisions=[
                Decision(
                    id=each.id,
                    kind=each.choice.kind,
                    author=each.author,
                    made_at=each.made_at,
                    is_carried_out=deciding.is_carried_out(each.choice, writes),
                )
                for each in made
            ],
            fix=fixes.of_ticket(connection, ticket),
            feedback=feedback.recent(connection, visit.user.reviews, ticket=ticket),
            actions=activity_log.latest(connection, ActionRow.ticket == ticket),
        )


def _write(row: WriteRow, entry: TicketRow) -> Write:
    write, reason = outbox.write_of(row), row.reason
    audience = write.comment.audience if write.comment else None
    is_posted_comment = write.kind == WriteKind.COMMENT and row.state == WriteState.SENT
    if is_posted_comment and not ticket_copies.observation_of(entry).comment_ids:
        reason = "it is no longer on the ticket"
    return Write(
        kind=write.kind,
        state=row.state,
        reason=reason,
        setback=entry.setback if row.due_at else None,
        decided_by=row.decided_by,
        names=write.names,
        text=write.comment.text if write.comment else None,
        audience=" ".join(filter(None, (audience.kind, audience.name))) if audience else None,
    )


def _verdict(visit: Visit, row: VerdictRow, standing: Standing) -> Verdict:
    """The files stay in the model's order, with people's marks beside them."""
    verdict = as_decided(verdicts.verdict_of(row), replace(standing, marks={}))
    excerpts = visit.site.excerpts.of(verdict.files)
    return Verdict(
        label=verdict.label,
        probabilities=verdict.classification.probabilities,
        evidence=verdict.classification.evidence,
        bundle=row.bundle,
        corrected_by=standing.corrected_by,
        files=[_file(visit, file, excerpts.get(file), standing.marks) for file in verdict.files],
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
        link=repository.link_to(file.revision, file.path, file.line)
        if repository and not file.is_in_submodule
        else None,
        excerpt=excerpt,
        is_right=said.get((name, file.path)),
    )
