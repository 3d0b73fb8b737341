"""What a person can decide about one ticket. Doing any of it twice does no more than once."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field

from bot.comment import MARKER
from bot.config.projects import LabelPath
from bot.decisions import Confirmation, Correction, Edit, Mark, Rating, Rejection, Undo
from bot.errors import InputError, MandelbotError
from bot.review import deciding
from bot.store.learning import feedback
from bot.store.rows import storable
from bot.store.tables import FeedbackRow
from bot.store.work import decisions, ledger, outbox, verdicts
from bot.taxonomy import NAMES
from bot.verdict import Suspect
from bot.web.access import RowId, Visit, Visiting
from bot.web.api.acting import Act, Outcome, Seen, acting, actions_of
from bot.web.api.ticket import Proposal, proposals_of
from bot.writes import WriteKind, WriteState

LONGEST_COMMENT = 6000
NOTHING_SEEN = Seen()

router = APIRouter(prefix="/tickets/{ticket}", tags=["review"])
action = actions_of(router)


class Decision(Seen):
    kinds: list[WriteKind] = Field(default_factory=list)
    """Only these writes. The others go on waiting."""


class Confirming(Seen):
    label: LabelPath | None = None


class Correcting(Seen):
    label: LabelPath
    approve: str | None = None
    """The `shown` of the correction's preview, to approve its writes in the same step."""


class FileMark(Seen):
    repository: str
    path: str
    is_right: bool | None = None
    """Null clears the mark."""


class Editing(Seen):
    text: str = Field(max_length=LONGEST_COMMENT)


class Rated(Seen):
    is_useful: bool | None = None
    """Null clears the rating."""


class Undoing(Seen):
    comment: bool = False


@action("/approve")
def approve(visit: Visiting, ticket: RowId, decision: Decision) -> Outcome:
    """Posts the writes that await approval, and confirms the label. 409 if they have changed."""
    _check_folder(visit, ticket)
    with acting(visit, ticket, decision) as act:
        _approve(act, decision)
    return act.outcome


@action("/reject")
def reject(visit: Visiting, ticket: RowId, decision: Decision) -> Outcome:
    """Turns the writes down. That says nothing of the class, so it teaches nothing."""
    with acting(visit, ticket, decision) as act:
        kinds, by = decision.kinds or [*WriteKind], visit.user.name
        made = deciding.reject(
            act.connection, visit.config, act.entry, decision.shown, by, kinds=kinds
        )
        act.record("rejected", _named(decision.kinds), made)
    return act.outcome


@action("/reopen")
def reopen(visit: Visiting, ticket: RowId, seen: Seen = NOTHING_SEEN) -> Outcome:
    """Takes back every rejection, so that the writes await approval again."""
    with acting(visit, ticket, seen) as act:
        for each in decisions.of_ticket(act.connection, ticket):
            if isinstance(each.choice, Rejection):
                act.take_back(each.id)
        act.record("returned it", "to review")
    return act.outcome


@action("/confirm")
def confirm(visit: Visiting, ticket: RowId, confirming: Confirming) -> Outcome:
    """Says that the label is right and the flags are seen, and posts nothing. 409 if it differs."""
    with acting(visit, ticket, confirming) as act:
        if (label := confirming.label) != act.entry.listed_label:
            raise InputError(deciding.CHANGED)
        act.decide(Confirmation(label), "confirmed", _spelled(label) if label else "the flags")
    return act.outcome


@router.get("/correction")
def preview_correction(
    visit: Visiting, ticket: RowId, label: Annotated[LabelPath, Query()]
) -> Proposal:
    """What the ticket would post with this class. It changes nothing."""
    with visit.database.transaction(is_repeatable=True) as connection:
        entry = visit.ticket(connection, ticket, lock=True)
        deciding.decide(connection, visit.config, entry, Correction(label), visit.user.name)
        [proposal] = proposals_of(connection, visit, [ticket])
        connection.rollback()
    return proposal


@action("/correct")
def correct(visit: Visiting, ticket: RowId, correcting: Correcting) -> Outcome:
    """Gives the ticket this class. Its writes are planned again at once, in its project's mode."""
    label, wait = correcting.label, correcting.wait_seconds
    if correcting.approve:
        _check_folder(visit, ticket)
    with acting(visit, ticket, correcting) as act:
        act.decide(Correction(label, wait), "corrected", f"to {_spelled(label)}")
        if correcting.approve:
            _approve(act, Decision(shown=correcting.approve, wait_seconds=wait))
    return act.outcome


@action("/mark")
def mark_file(visit: Visiting, ticket: RowId, mark: FileMark) -> Outcome:
    """Says that a suspect is right or wrong, or adds a file that is right. The comment follows."""
    said = {True: "as right", False: "as wrong", None: "as neither"}[mark.is_right]
    with acting(visit, ticket, mark) as act:
        path = _markable_path(act, mark)
        choice = Mark(mark.repository, path, bool(mark.is_right), mark.wait_seconds)
        act.decide(choice, "marked", f"{path} {said}")
        if mark.is_right is None:
            act.take_back(act.outcome.decisions.pop())
    return act.outcome


@action("/edit")
def edit_comment(visit: Visiting, ticket: RowId, editing: Editing) -> Outcome:
    """Replaces the comment's text, which then awaits approval."""
    text = storable(editing.text).replace("\r\n", "\n").strip().removesuffix(MARKER).strip()
    if not text:
        raise HTTPException(422, "The comment is empty. To post none, reject it.")
    with acting(visit, ticket, editing) as act:
        rows = outbox.current(outbox.of_ticket(act.connection, ticket))
        row = next((row for row in rows if row.kind == WriteKind.COMMENT), None)
        if row is None or row.state in (WriteState.SENDING, WriteState.SENT):
            raise InputError(f"{act.entry.key} has no comment that is still to be posted.")
        if editing.shown and act.outcome.was_stale:
            raise InputError(deciding.CHANGED)
        comment = outbox.write_of(row).comment
        links = tuple(link for link in (comment.links if comment else ()) if link in text)
        act.decide(Edit(f"{text}\n{MARKER}", links), "edited", "the comment")
    return act.outcome


@action("/rate")
def rate_comment(visit: Visiting, ticket: RowId, rated: Rated) -> Outcome:
    """Says whether the comment is useful. Insights counts the ratings."""
    said = {True: "as useful", False: "as not useful", None: "as neither"}[rated.is_useful]
    with acting(visit, ticket, rated) as act:
        act.decide(Rating(bool(rated.is_useful)), "rated", f"the comment {said}")
        if rated.is_useful is None:
            act.take_back(act.outcome.decisions.pop())
    return act.outcome


@action("/decisions/{decision}/take-back")
def take_back(visit: Visiting, ticket: RowId, decision: RowId) -> Outcome:
    """Leaves the ticket as if the decision had not been made. 409 if it has been posted."""
    return take_back_all(visit, ticket, [decision])


def take_back_all(visit: Visit, ticket: int, made: list[int]) -> Outcome:
    with acting(visit, ticket, NOTHING_SEEN) as act:
        kinds = [act.take_back(decision).kind for decision in sorted(made, reverse=True)]
        act.record("took back", _named(kinds))
    return act.outcome


@action("/undo")
def undo(visit: Visiting, ticket: RowId, undoing: Undoing) -> Outcome:
    """Takes the bot's labels off the ticket, and can delete its comment where the tracker can."""
    what = "the labels and the comment" if undoing.comment else "the labels"
    with acting(visit, ticket, undoing) as act:
        act.decide(Undo(undoing.comment), "took off", what)
    return Outcome(act.outcome.said)


@action("/retry")
def retry(visit: Visiting, ticket: RowId) -> Outcome:
    """Queues the ticket's parked analysis and writes again. For admins."""
    with acting(visit, ticket, NOTHING_SEEN) as act:
        _require_admin(act)
        if not ledger.retry(act.connection, act.entry.tracker, ticket):
            raise InputError("Nothing of this ticket is parked.")
        act.record("retried")
    return act.outcome


@action("/feedback/{item}/retract")
def retract(visit: Visiting, ticket: RowId, item: RowId) -> Outcome:
    """Keeps feedback out of retraining, with all else that the same edit said. For admins."""
    with acting(visit, ticket, NOTHING_SEEN) as act:
        _require_admin(act)
        connection, this = act.connection, FeedbackRow.id == item
        own = feedback.recent(connection, visit.user.reviews, this, ticket=ticket)
        if not (own and feedback.retract(connection, [item], visit.user.name)):
            raise InputError("The ticket has no such feedback left to retract.")
        said = f"{'is' if own[0].applies else 'is not'} {_spelled(own[0].label)}"
        act.record("retracted", f"{own[0].author}'s feedback that it {said}")
    return act.outcome


def _approve(act: Act, decision: Decision) -> None:
    made = deciding.approve(
        act.connection,
        act.visit.config,
        act.entry,
        decision.shown,
        act.visit.user.name,
        kinds=decision.kinds or [*WriteKind],
        wait_seconds=decision.wait_seconds,
    )
    act.record("approved", _named(decision.kinds), made)


def _check_folder(visit: Visit, ticket: int) -> None:
    """No poll notices that a report has left its folder, and a look costs no request."""
    with visit.database.connect() as connection:
        entry, is_gone = visit.ticket(connection, ticket), False
        if visit.config.trackers[entry.tracker].kind == "folder":
            with suppress(MandelbotError):  # This machine need not have the folder.
                is_gone = not any(visit.site.tracker(entry.tracker).look_up([entry.ticket_id]))
        if is_gone:
            ledger.request_look(connection, [ticket])
            raise InputError(f"{entry.key} was removed from its folder, so nothing was posted.")


def _markable_path(act: Act, mark: FileMark) -> str:
    stored = verdicts.of_ticket(act.connection, act.entry)
    files = verdicts.verdict_of(stored).files if stored else ()
    made = (each.choice for each in decisions.of_ticket(act.connection, act.entry.id))
    known: list[Suspect | Mark] = [*files, *(choice for choice in made if isinstance(choice, Mark))]
    if any((each.repository, each.path) == (mark.repository, mark.path) for each in known):
        return mark.path
    if not (mark.is_right and stored and mark.repository in stored.repositories):
        raise InputError("That file is not among the ticket's suspects.")
    path = mark.path.strip().replace("\\", "/").removeprefix("./")
    act.visit.site.excerpts.check(mark.repository, path, files)
    return path


def _require_admin(act: Act) -> None:
    if not act.visit.administers(act.entry):
        raise HTTPException(403, "This needs the admin role in the ticket's project.")


def _named(kinds: Sequence[str]) -> str:
    return " and ".join(f"the {kind.replace('-', ' ')}" for kind in kinds)


def _spelled(label: str) -> str:
    return NAMES[label].replace("-", " ")
