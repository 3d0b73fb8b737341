"""Outbox -> tracker. Everything is read again, and every rule checked again, before a write."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.posting.proposal import Proposal, propose
from bot.store.tables import Record, WriteKind, WriteState
from bot.store.work import gates, ledger, marking, outbox, verdicts
from bot.store.work.contents import comment_of, contents_of
from bot.store.work.leases import LeaseLostError
from bot.suggestions.visibility import Recheck
from bot.ticket import Ticket, with_additions
from bot.trackers.errors import TrackerError, UnknownOutcomeError
from bot.trackers.protocol import Change, Tracker
from workers.jobs import scope
from workers.jobs.attempts import attempt, reason_for
from workers.jobs.label_history import LabelHistory
from workers.jobs.scope import Exclusion, Watched
from workers.runtime import Runtime

_OVERRULED = "a person has changed its labels"
_WHY_NOT = {
    WriteKind.LABELS: "its class is muted",
    WriteKind.COMPONENT: "it has a component now, or this one may no longer be set",
}

log = logging.getLogger(__name__)


def publish(runtime: Runtime, write_id: int) -> None:
    attempt(runtime, outbox.QUEUE, write_id, _publish)


def _publish(runtime: Runtime, write: Record) -> None:
    with runtime.database.connect() as connection:
        subject = outbox.subject(connection, write)
    publication = _Publication(runtime, runtime.tracker(write.tracker), write, subject)
    if write.kind == WriteKind.UNDO:
        publication.undo()
    else:
        publication.carry_out()


@dataclass(frozen=True)
class _Publication:
    runtime: Runtime
    client: Tracker
    write: Record
    subject: Record

    def carry_out(self) -> None:
        found = scope.examine(self.runtime, self.write.tracker, self.subject)
        if isinstance(found, Exclusion):
            self._exclude(found)
        elif comment_id := self._comment_already_there():
            self._finish(WriteState.SENT, "it was already there", comment_id=comment_id)
        elif exclusion := found.exclusion or self._why_outdated(found):
            self._exclude(exclusion)
        else:
            self._carry_out_plan(found)

    def undo(self) -> None:
        if not self.subject.is_undone:
            self._finish(WriteState.CANCELLED, "the ticket has been triaged again since")
            return
        ticket = scope.read(self.runtime, self.write.tracker, self.subject)
        if isinstance(ticket, Exclusion):
            self._exclude(ticket)
            return
        history = self._history(ticket.labels)
        project = self.runtime.config.project(self.write.tracker, self.subject.project)
        if history.was_revised(project.labels.all_names() if project else self.write.content):
            self._finish(WriteState.CANCELLED, _OVERRULED)
        else:
            self._change_labels([], history.put_on_by_bot(self.write.content))

    def _comment_already_there(self) -> str | None:
        is_comment = self.write.kind == WriteKind.COMMENT
        return self.client.find_comment(self.subject.ticket_id) if is_comment else None

    def _why_outdated(self, found: Watched) -> Exclusion | None:
        if self.subject.is_undone:
            return Exclusion("it was undone")
        if found.project.name != self.subject.project:
            return Exclusion("it moved to another project")
        return Exclusion("its verdict was erased") if self.subject.verdict_id is None else None

    def _carry_out_plan(self, found: Watched) -> None:
        """The plan is made again: the ticket, the verdict or the config may have changed."""
        ticket, project = with_additions(found.ticket, self.subject.additions), found.project
        verdict = verdicts.verdict_of(self.subject)
        if self.write.kind != WriteKind.LABELS:
            verdict = Recheck(self.runtime.database, self.client, project).verdict(verdict)
        if self.write.kind == WriteKind.COMMENT:
            with self.runtime.database.connect() as connection:
                verdict = marking.as_marked(connection, self.write.ticket, verdict)
        intended = propose(ticket, verdict, project, self.runtime.config)
        content = contents_of(intended).get(self.write.kind)
        if content is None:
            reason = _WHY_NOT.get(self.write.kind, intended.no_comment_because)
            self._finish(WriteState.CANCELLED, reason)
            return
        current = {"content": content, "verdict_id": self.subject.verdict_id}
        changes = self.client.history(self.subject.ticket_id)
        history = LabelHistory(changes, self.subject.account, ticket.labels or ())
        if history.overrules(intended.labels, project.labels, self._took_off(history, found)):
            self._finish(WriteState.CANCELLED, _OVERRULED)
        elif (state := self._state(intended, found, content)) != WriteState.QUEUED:
            self._finish(state, intended.needs_approval_because, decided_by=None, **current)
        elif self.write.kind == WriteKind.COMMENT:
            comment = comment_of(content)
            self._send(lambda: self.client.post_comment(self.subject.ticket_id, comment), **current)
        elif self.write.kind == WriteKind.COMPONENT:
            self._set_component(ticket, changes, current)
        else:
            stale = history.put_on_by_bot(project.labels.all_names(), but=content)
            # Repeating a write whose outcome was lost lets the tracker's client repair it.
            add = content if self.write.state == WriteState.SENDING else history.missing(content)
            self._change_labels(add, stale, **current)

    def _state(self, intended: Proposal, found: Watched, content: Any) -> WriteState:
        state = outbox.state_for(intended, found.project.mode)
        if state == WriteState.DRY_RUN or self.write.decided_by is None:
            return state
        return WriteState.QUEUED if content == self.write.content else WriteState.REVIEW

    def _history(self, present: frozenset[str] | None) -> LabelHistory:
        changes = self.client.history(self.subject.ticket_id)
        return LabelHistory(changes, self.subject.account, present or ())

    def _took_off(self, history: LabelHistory, found: Watched) -> set[str]:
        if not history.taken_off(found.project.labels.all_names()):
            return set()
        with self.runtime.database.connect() as connection:
            return outbox.labels_taken_off(connection, self.write.ticket)

    def _change_labels(self, add: list[str], remove: list[str], **values: Any) -> None:
        if not add and not remove:
            self._finish(WriteState.SENT, "there was nothing to change", **values)
            return
        removed = sorted({*remove, *(self.write.removed or ())})
        ticket_id = self.subject.ticket_id
        self._send(
            lambda: self.client.change_labels(ticket_id, add, remove), removed=removed, **values
        )

    def _set_component(self, ticket: Ticket, changes: list[Change], values: dict[str, Any]) -> None:
        """Only the first change that a ticket's component ever sees, whoever made the others."""
        [name] = values["content"]
        moves = [change for change in changes if change.field == "component"]
        is_ours = bool(moves) and moves[-1].author.casefold() == self.subject.account.casefold()
        if ticket.components == (name,) and is_ours:
            self._finish(WriteState.SENT, "it was already there", **values)
        elif moves or ticket.components == (name,):
            self._finish(WriteState.CANCELLED, "its component has been changed before")
        else:
            self._send(lambda: self.client.set_component(ticket.id, name), **values)

    def _send(self, request: Callable[[], str | None], **values: Any) -> None:
        if not self._announce(values):
            return
        try:
            self._finish(WriteState.SENT, None, comment_id=request())
        except (TrackerError, LeaseLostError):
            raise
        except Exception as error:  # Such as the time limit, or the database going away.
            raise UnknownOutcomeError(reason_for(error)) from error

    def _announce(self, values: dict[str, Any]) -> bool:
        """Commits `sending` first, so that after a crash the row waits out the settling period."""
        config, write = self.runtime.config, self.write
        cap = config.trackers[write.tracker].writes_per_hour
        with self.runtime.database.transaction() as connection:
            if gates.reserve_write(connection, write.tracker, cap):
                seconds = config.timing.lease_seconds + config.timing.settle_seconds
                outbox.QUEUE.extend(connection, write, seconds, state=WriteState.SENDING, **values)
                return True
            outbox.QUEUE.put_back(connection, write, 0, attempts=write.attempts - 1)
        log.info("%s deferred: writes are paused or at their cap", write.kind)
        return False

    def _exclude(self, exclusion: Exclusion) -> None:
        write, reason = self.write, exclusion.reason
        with self.runtime.database.transaction() as connection:
            if exclusion.is_confidential:
                ledger.set_aside(connection, write.ticket, reason)
            outbox.QUEUE.finish(connection, write, WriteState.CANCELLED, reason=reason)
            if exclusion.is_confidential:
                exclusion.apply(connection, write.ticket)
        log.info("%s cancelled: %s", write.kind, reason)

    def _finish(self, state: WriteState, reason: str | None, **values: Any) -> None:
        with self.runtime.database.connect() as connection:
            outbox.QUEUE.finish(connection, self.write, state, reason=reason, **values)
        log.info("%s %s%s", self.write.kind, state, f": {reason}" if reason else "")
