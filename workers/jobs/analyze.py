"""Ledger -> verdict -> outbox. Runs again after each change to a ticket."""

import logging
from typing import Any

from bot.posting.proposal import propose
from bot.store import past_tickets
from bot.store.learning import feedback
from bot.store.tables import Record, TicketState
from bot.store.work import ledger, listing, marking, outbox, polls, verdicts
from bot.ticket import with_additions
from bot.trackers.errors import TicketGoneError
from workers.jobs import scope
from workers.jobs.arrivals import admit_if_moved_in
from workers.jobs.attempts import attempt
from workers.jobs.edits import is_substantial
from workers.jobs.label_history import LabelHistory
from workers.jobs.scope import Exclusion, Watched
from workers.runtime import Runtime

_FRESH_SECONDS = 7 * 24 * 3600
"""How long after its arrival an edit can bring a ticket a new verdict."""

log = logging.getLogger(__name__)


def analyze(runtime: Runtime, row_id: int) -> list[int]:
    """Returns the outbox rows that it made due."""
    return attempt(runtime, ledger.QUEUE, row_id, _analyze) or []


def _analyze(runtime: Runtime, entry: Record) -> list[int]:
    if entry.arrived_at is None:
        try:
            admit_if_moved_in(runtime, entry)
            return []
        except TicketGoneError:
            runtime.tracker(entry.tracker).log_in()
            return _skip(runtime, entry, Exclusion("it is gone", is_confidential=True))
    found = scope.examine(runtime, entry.tracker, entry)
    if isinstance(found, Exclusion):
        return _skip(runtime, entry, found)
    _record_feedback(runtime, entry, found)
    if entry.outcome is None:  # Before the slow part: its twin may be with another worker.
        runtime.memory.remember(found.project, [found.ticket])
    if found.exclusion:
        return _skip(runtime, entry, found.exclusion)
    if _is_settled(entry, found):
        return _leave(runtime, entry, found)
    additions = runtime.tracker(entry.tracker).read_additions(found.ticket)
    with runtime.database.connect() as connection:
        last = verdicts.get(connection, entry.verdict_id) if entry.verdict_id else None
    if last and not _needs_new_plan(entry, found, additions, last):
        return _leave(runtime, entry, found)
    return _triage(runtime, entry, found, additions, last)


def _record_feedback(runtime: Runtime, entry: Record, found: Watched) -> None:
    history = runtime.tracker(entry.tracker).history(entry.ticket_id)
    if not any(change.field == "labels" for change in history):
        return
    with runtime.database.connect() as connection:
        labels = LabelHistory(history, polls.account(connection, entry.tracker), ())
        edits, is_automation = labels.edits_by_others(), runtime.config.retraining.is_automation
        feedback.record_edits(connection, entry.id, edits, found.project.labels, is_automation)


def _is_settled(entry: Record, found: Watched) -> bool:
    if entry.is_requested or entry.outcome is None:
        return False
    updated = found.ticket.updated
    is_stale = updated is not None and updated.timestamp() - entry.arrived_at > _FRESH_SECONDS
    return bool(entry.is_undone or is_stale)


def _needs_new_plan(entry: Record, found: Watched, additions: str, last: Record) -> bool:
    ticket, project = found.ticket, found.project
    if entry.is_requested or entry.outcome != TicketState.DONE or entry.project != project.name:
        return True
    if last.corrected_by:
        return False
    if project.repositories_for(entry.components) != project.repositories_for(ticket.components):
        return True
    before = f"{entry.summary}\n{entry.description}\n{entry.additions}"
    after = "\n".join(ledger.kept_text(ticket.report, additions).values())
    return is_substantial(before, after, last.evidence)


def _triage(
    runtime: Runtime, entry: Record, found: Watched, additions: str, last: Record | None
) -> list[int]:
    ticket, project = with_additions(found.ticket, additions), found.project
    correction = last if last and last.corrected_by else None
    runtime.follow_promotions()
    analyst = runtime.analyst
    verdict = verdicts.verdict_of(correction) if correction else analyst.analyze(ticket, project)
    runtime.memory.remember(project, [found.ticket], verdict.files)
    if not correction:
        verdict = runtime.memory.advise(
            found.ticket, verdict, project, runtime.tracker(entry.tracker)
        )
    marked = verdict
    if last:
        with runtime.database.connect() as connection:
            marked = marking.as_marked(connection, entry.id, verdict)
    intended = propose(ticket, marked, project, runtime.config)
    with runtime.database.transaction(is_repeatable=True) as connection:
        verdict_id = (
            correction.id
            if correction
            else verdicts.add(connection, entry.id, verdict, analyst.bundle)
        )
        analyzed = {
            **_facts(found),
            **ledger.kept_text(found.ticket.report, additions),
            **listing.columns(entry, ticket.key, ticket.report.summary, verdict),
            "reported_type": ticket.report.reported_type,
            "reason": intended.no_comment_because,
            "outcome": TicketState.DONE,
            "verdict_id": verdict_id,
            "is_requested": False,
            "is_undone": False,
        }
        ledger.QUEUE.finish(connection, entry, TicketState.DONE, **analyzed)
        due = outbox.add_plan(
            connection,
            entry,
            verdict_id,
            intended,
            project.mode,
            is_correction=bool(correction),
            is_labelled=set(intended.labels) <= (ticket.labels or set()),
        )
        past_tickets.note_mentions(connection, entry.tracker, {d.id for d in verdict.duplicates})
    log.info("analyzed: %s, %d files", verdict.label or "unsure", len(verdict.files))
    return due


def _leave(runtime: Runtime, entry: Record, found: Watched) -> list[int]:
    with runtime.database.connect() as connection:
        if entry.project != found.project.name:
            outbox.withdraw(connection, entry.id, "it moved to another project")
        ledger.QUEUE.finish(connection, entry, entry.outcome, reason=entry.reason, **_facts(found))
    return []


def _skip(runtime: Runtime, entry: Record, exclusion: Exclusion) -> list[int]:
    skipped = {"outcome": TicketState.SKIPPED, "reason": exclusion.reason, "is_requested": False}
    with runtime.database.transaction() as connection:
        ledger.QUEUE.finish(connection, entry, TicketState.SKIPPED, **skipped)
        exclusion.apply(connection, entry.id)
    log.info("skipped: %s", exclusion.reason)
    return []


def _facts(found: Watched) -> dict[str, Any]:
    return {
        "key": found.ticket.key,
        "project": found.project.name,
        "components": found.ticket.components,
        "is_restricted": found.ticket.is_restricted is not False,
    }
