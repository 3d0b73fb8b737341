"""Tracker -> ledger."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import blake2b

from bot.config.projects import ProjectConfig
from bot.errors import MandelbotError
from bot.store import past_tickets
from bot.store.rows import Changes
from bot.store.snapshots import Snapshots
from bot.store.tables import ProjectRow, TrackerRow
from bot.store.work import gates, ledger, polls
from bot.store.work.leases import LeaseLostError
from bot.store.work.ledger import Sighting
from bot.store.work.polls import Claim
from bot.ticket import Ticket
from bot.trackers.errors import LoginError, UnavailableError
from bot.trackers.protocol import Login
from workers import logs
from workers.jobs.arrivals import hold_flood
from workers.jobs.attempts import heed, is_foreseen, reason_for
from workers.jobs.audit import audit_mentions, audit_stored
from workers.runtime import Runtime

_GLANCE_OVERLAP = 1
"""A hastened poll looks back only this far. The next scheduled one covers the full overlap."""
_CLOCK_JITTER = 60

log = logging.getLogger(__name__)


def poll(runtime: Runtime, tracker: str) -> bool:
    """False if no poll is due, or another process is at it."""
    with runtime.database.connect() as connection:
        held = polls.claim(connection, tracker)
    if held is None:
        return False
    with logs.about(tracker=tracker), suppress(LeaseLostError), _renewing(runtime, held):
        login = _log_in(runtime, held)
        runtime.has_failed |= login is None
        projects = runtime.config.projects_of(tracker)
        went_well = login and _Poll(runtime, held, login).cover(projects)
        if went_well and held.is_scheduled:
            _audit(runtime, held)
        _finish(runtime, held, bool(went_well))
    return True


@contextmanager
def _renewing(runtime: Runtime, held: Claim) -> Iterator[None]:
    """Every request has a deadline, so a poll that lives also ends."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(polls.LEASE_SECONDS / 4):
            with suppress(LeaseLostError, MandelbotError), runtime.database.connect() as connection:
                polls.extend(connection, held)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _log_in(runtime: Runtime, held: Claim) -> Login | None:
    state: Changes
    try:
        client = runtime.tracker(held.tracker.name)
        refused = held.tracker.refused_secret
        if refused and refused == runtime.secret_hash(held.tracker.name):
            # Trying again could lock the account.
            log.error(
                "stopped: %s. Replace the secret, or run `mandelbot retry`", held.tracker.error
            )
            return None
        login = client.log_in()
        state = {
            TrackerRow.account: login.account,
            TrackerRow.error: None,
            TrackerRow.refused_secret: None,
        }
    except Exception as error:
        _report(runtime, held.tracker.name, error)
        login, state = None, {TrackerRow.error: reason_for(error)}
    with runtime.database.connect() as connection:
        polls.extend(connection, held, state)
    return login


def _audit(runtime: Runtime, held: Claim) -> None:
    with runtime.database.connect() as connection:
        rows, following = ledger.with_text(connection, held.tracker.audited_up_to)
        polls.extend(connection, held, {TrackerRow.audited_up_to: following})
    try:
        audit_stored(runtime, held.tracker.name, rows)
    except Exception as error:  # Their turn comes again.
        heed(runtime, held.tracker.name, error)
        reason = reason_for(error)
        log.warning("stored tickets not checked: %s", reason, exc_info=not is_foreseen(error))


def _finish(runtime: Runtime, held: Claim, went_well: bool) -> None:
    interval = runtime.config.trackers[held.tracker.name].poll_seconds
    if not went_well and not held.tracker.refused_secret:
        interval = min(interval, runtime.config.timing.retry_seconds)
    with runtime.database.connect() as connection:
        if held.is_scheduled:
            gates.forget_old_sends(connection, held.tracker.name)
        polls.finish(connection, held, interval if held.is_scheduled or not went_well else None)


def _report(runtime: Runtime, tracker: str, error: Exception) -> None:
    runtime.has_failed = True
    heed(runtime, tracker, error)
    level = logging.WARNING if isinstance(error, UnavailableError) else logging.ERROR
    log.log(level, "poll failed: %s", reason_for(error), exc_info=not is_foreseen(error))


@dataclass(frozen=True)
class _Poll:
    runtime: Runtime
    held: Claim
    login: Login

    def cover(self, projects: list[ProjectConfig]) -> bool:
        """False if it is worth polling again soon. One project's failure spares the others."""
        went_well = True
        for project in projects:
            try:
                with self.runtime.database.connect() as connection:
                    position = polls.position(connection, project)
                self._read_changes(project, position)
                if position.backfill_since is not None:
                    self._read_backlog(project, position.backfill_since)
                if self.held.is_scheduled:
                    audit_mentions(self.runtime, project)
            except LeaseLostError:
                raise
            except Exception as error:
                with self.runtime.database.connect() as connection:
                    polls.fail(connection, project, reason_for(error))
                _report(self.runtime, project.tracker, error)
                if isinstance(error, LoginError) or getattr(error, "retry_after_seconds", None):
                    return False
                went_well = went_well and not isinstance(error, UnavailableError)
        return went_well

    @property
    def _now(self) -> float:
        return self.login.server_time.timestamp()

    def _read_changes(self, project: ProjectConfig, position: ProjectRow) -> None:
        if position.started_at is None:
            # Kept even if the search fails, or tickets filed before the next try would be old.
            with self.runtime.database.transaction() as connection:
                position = polls.start(connection, project, self._now)
        began = started_at = position.started_at or self._now
        step = self._step_back(position)
        cursor, glanced_at = (
            (position.cursor or began) - step,
            (position.glanced_at or began) - step,
        )
        if step and self._now < (position.glanced_at or began):  # Else it may be our own clock.
            started_at = min(began, cursor)
        if step:  # It is underestimated by the time that the last poll took.
            cursor -= self.runtime.config.timing.lease_seconds
        since = glanced_at - _GLANCE_OVERLAP
        if self.held.is_scheduled:
            since, cursor = cursor - self.runtime.config.timing.overlap_seconds, self._now
        since = max(since, started_at)
        times = {
            ProjectRow.started_at: started_at,
            ProjectRow.cursor: cursor,
            ProjectRow.glanced_at: self._now,
        }
        changed = list(self._search(project, since))
        # One filed in what is now the future was filed before the step, by the clock of then.
        seen = [
            self._sighting(ticket, project, began if self._is_ahead(ticket) else started_at, since)
            for ticket in changed
        ]
        edit_wait = 0 if self._is_new_on_sight else project.wait_minutes * 60
        with self.runtime.database.transaction() as connection:
            unknown = ledger.record(connection, project.tracker, project.name, seen, edit_wait)
            arrivals = [s.arrived_at for s in unknown if s.arrived_at and not s.is_vetted]
            hold_flood(connection, self.runtime.config, project, arrivals)
            past_tickets.put(connection, project, changed, terms={})
            if remembered := past_tickets.position(connection, project):
                Snapshots(self.runtime.config, project).discard_before(remembered.purged)
            polls.advance(connection, project, times)
            polls.extend(connection, self.held)
        if new := sum(sighting.arrived_at is not None for sighting in unknown):
            log.info("new in %s: %d", project.name, new)

    def _is_ahead(self, ticket: Ticket) -> bool:
        return (_filed_at(ticket) or 0) > self._now + _CLOCK_JITTER

    def _read_backlog(self, project: ProjectConfig, since: float) -> None:
        seen = [
            _sighting(ticket, self._now, is_vetted=True)
            for ticket in self._search(project, since)
            if ticket.is_open is not False and (_filed_at(ticket) or self._now) >= since
        ]
        with self.runtime.database.transaction() as connection:
            ledger.record_backlog(connection, project.tracker, project.name, seen)
            polls.end_backfill(connection, project, since)
            polls.extend(connection, self.held)
        log.info("backfill of %s: %d open tickets", project.name, len(seen))

    def _search(self, project: ProjectConfig, since: float) -> Iterator[Ticket]:
        client = self.runtime.tracker(project.tracker)
        return client.changed_since(project.name, datetime.fromtimestamp(since, UTC))

    def _step_back(self, position: ProjectRow) -> float:
        """How far the tracker's clock has gone back since the last poll, by the database's."""
        if position.glanced_at is None:
            return 0
        elapsed = max(self.held.now - (position.polled_at or self.held.now), 0)
        step = position.glanced_at + elapsed - self._now
        return step if step > _CLOCK_JITTER else 0

    @property
    def _is_new_on_sight(self) -> bool:
        return self.runtime.tracker(self.held.tracker.name).capabilities.is_new_on_sight

    def _sighting(
        self, ticket: Ticket, project: ProjectConfig, started_at: float, since: float
    ) -> Sighting:
        if self._is_new_on_sight:  # A file is new because someone put it there, whatever its dates.
            return _sighting(ticket, self._now, is_vetted=True)
        filed_at = _filed_at(ticket)
        if filed_at is None or filed_at < started_at:
            return _sighting(ticket, None)
        # Earlier polls would have seen an older ticket, so its last change brought it here.
        arrived_at = ticket.updated.timestamp() if filed_at < since and ticket.updated else filed_at
        waited = max(self._now - arrived_at, 0)
        return _sighting(ticket, arrived_at, wait=max(project.wait_minutes * 60 - waited, 0))


def _filed_at(ticket: Ticket) -> float | None:
    return ticket.report.created.timestamp() if ticket.report.created else None


def _sighting(
    ticket: Ticket, arrived_at: float | None, *, is_vetted: bool = False, wait: float = 0
) -> Sighting:
    is_restricted = ticket.is_restricted is not False
    # Bugzilla's times are whole seconds, so the time alone would miss a second change.
    labels = sorted(ticket.labels or ())
    changing = (ticket.updated, ticket.report.summary, labels, is_restricted, ticket.project)
    return Sighting(
        ticket_id=ticket.id,
        key=ticket.key,
        stamp=blake2b(ascii(changing).encode(), digest_size=8).hexdigest(),
        summary=None if arrived_at is None else ledger.listed_summary(ticket),
        is_restricted=is_restricted,
        filed_at=_filed_at(ticket),
        arrived_at=arrived_at,
        is_vetted=is_vetted,
        wait=wait,
    )
