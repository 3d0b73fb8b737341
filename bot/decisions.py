"""What people decide about a ticket. Decisions are kept apart from the model's verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.config.projects import Mode
from bot.writes import WriteKind


@dataclass(frozen=True, slots=True)
class Correction:
    label: str
    wait_seconds: float = 0
    """The time left to take it back, before anything is posted because of it."""
    mode: Mode | None = None
    """The project's, at the time. It applies to the ticket for as long as the correction stands."""
    kind: Literal["correction"] = "correction"


@dataclass(frozen=True, slots=True)
class Confirmation:
    """The label is right, and the flags have been seen."""

    label: str | None
    kind: Literal["confirmation"] = "confirmation"


@dataclass(frozen=True, slots=True)
class Mark:
    """A file that is not among the suspects is added to them."""

    repository: str
    path: str
    is_right: bool
    wait_seconds: float = 0
    kind: Literal["mark"] = "mark"


@dataclass(frozen=True, slots=True)
class Edit:
    text: str
    links: tuple[str, ...] = ()
    kind: Literal["edit"] = "edit"


@dataclass(frozen=True, slots=True)
class Approval:
    digests: Mapping[WriteKind, str]
    wait_seconds: float = 0
    kind: Literal["approval"] = "approval"


@dataclass(frozen=True, slots=True)
class Rejection:
    writes: tuple[WriteKind, ...] = tuple(WriteKind)
    kind: Literal["rejection"] = "rejection"


@dataclass(frozen=True, slots=True)
class Acceptance:
    """Of a suggestion: a field's value, a team's label, an assignee, or a duplicate's key."""

    write: WriteKind
    value: str
    wait_seconds: float = 0
    kind: Literal["acceptance"] = "acceptance"


@dataclass(frozen=True, slots=True)
class Rating:
    is_useful: bool
    kind: Literal["rating"] = "rating"


@dataclass(frozen=True, slots=True)
class Undo:
    deletes_comment: bool = False
    kind: Literal["undo"] = "undo"


Choice = Correction | Confirmation | Mark | Edit | Approval | Rejection | Acceptance | Rating | Undo


@dataclass(frozen=True, slots=True)
class Decision:
    id: int
    choice: Choice
    author: str
    made_at: float
    edition: int
    """Of the ticket's text, which the person had before them."""
    flags: tuple[str, ...] = ()
    """The kinds of flag that the ticket had then."""


@dataclass(frozen=True, slots=True)
class Consent:
    author: str
    from_time: float


@dataclass(slots=True)
class Standing:
    """What a ticket's decisions add up to. Where two disagree, the later one stands."""

    label: str | None = None
    corrected_by: str | None = None
    corrected_in: Mode | None = None
    marks: dict[tuple[str, str], bool] = field(default_factory=dict)
    edit: Edit | None = None
    approved: dict[tuple[WriteKind, str], Consent] = field(default_factory=dict)
    """By kind and digest."""
    rejected: dict[WriteKind, str] = field(default_factory=dict)
    """With the person who did."""
    accepted: dict[WriteKind, dict[str, Consent]] = field(default_factory=dict)
    is_useful: bool | None = None
    undo: Undo | None = None
    undone_by: str | None = None
    seen_flags: set[str] = field(default_factory=set)
    waits_until: float = 0
    """For writes that need no approval."""


def standing_of(decisions: Iterable[Decision], edition: int) -> Standing:
    """Oldest first. An approval is of one edition of the ticket's text, and lapses with it."""
    standing = Standing()
    for decision in decisions:
        author = decision.author
        match decision.choice:
            case Correction(label, mode=mode):
                standing.label, standing.corrected_by = label, author
                standing.corrected_in = mode
                standing.rejected, standing.undo, standing.edit = {}, None, None
            case Mark(repository, path, is_right):
                standing.marks[repository, path] = is_right
            case Edit() as edit:
                standing.edit = edit
            case Approval(digests, wait) if decision.edition == edition:
                consent = Consent(author, decision.made_at + wait)
                standing.approved |= dict.fromkeys(digests.items(), consent)
            case Rejection(kinds):
                standing.rejected |= dict.fromkeys(kinds, author)
                standing.approved = {
                    k: c for k, c in standing.approved.items() if k[0] not in kinds
                }
            case Acceptance(kind, value, wait):
                standing.accepted.setdefault(kind, {}).pop(value, None)
                standing.accepted[kind][value] = Consent(author, decision.made_at + wait)
            case Rating(is_useful):
                standing.is_useful = is_useful
            case Undo() as undo:
                standing.undo, standing.undone_by = undo, author
        if isinstance(decision.choice, Correction | Mark):
            standing.waits_until = decision.made_at + decision.choice.wait_seconds
        if isinstance(decision.choice, Confirmation | Approval | Rejection):
            standing.seen_flags.update(decision.flags)
    return standing
