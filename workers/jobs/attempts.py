"""One attempt at a row: claim it, work within the time limit, and sort out any failure."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from bot.errors import MandelbotError
from bot.redaction import redact
from bot.store.rows import Changes
from bot.store.tables import Stage, TicketRow, TicketState
from bot.store.work import gates, leases
from bot.store.work.leases import LeaseLostError
from bot.trackers.errors import (
    LoginError,
    RefusedError,
    TicketGoneError,
    UnavailableError,
)
from workers import logs
from workers.runtime import Runtime

ATTEMPTS = 3
"""Crashes, hangs and unexpected errors before a row is parked."""
DEFERRALS = 30
"""Failures of a tracker, a repository or a disk before a row is parked: about a day's worth."""
_LONGEST_WAIT = 3600
_LONGEST_REST = 6 * 3600  # Whatever Retry-After says: nothing else ends a rest.
_LONGEST_REASON = 1000

log = logging.getLogger(__name__)


def attempt(runtime: Runtime, stage: Stage, row_id: int, work: Callable[[TicketRow], None]) -> None:
    """Does nothing unless the row is due, so a message may arrive any number of times."""
    timing = runtime.config.timing
    with runtime.database.connect() as connection:
        claim = leases.claim(connection, stage, row_id, timing.lease_seconds)
    if claim is None:
        return
    with logs.about(tracker=claim.tracker, ticket=claim.key), suppress(LeaseLostError):
        if claim.attempts > ATTEMPTS:
            runtime.has_failed = True
            _park(runtime, claim, f"its worker died or hung {ATTEMPTS} times")
            return
        try:
            with _time_limit(timing.job_seconds):
                work(claim)
        except LeaseLostError:
            log.info("dropped: it changed, or went to another worker, meanwhile")
        except Exception as error:
            runtime.has_failed = True
            _record_failure(runtime, claim, error)


def is_foreseen(error: Exception) -> bool:
    """A fault of the surroundings, such as a full disk, and no defect that needs a traceback."""
    return isinstance(error, MandelbotError | OSError)


def reason_for(error: Exception) -> str:
    text = str(error) if is_foreseen(error) else f"{type(error).__name__}: {error}"
    return redact(text)[:_LONGEST_REASON]


def heed(runtime: Runtime, tracker: str, error: Exception) -> bool:
    """Stops all work on the tracker, in every process, if the error calls for that."""
    with runtime.database.connect() as connection:
        if isinstance(error, LoginError):
            gates.refuse_login(connection, tracker, reason_for(error), runtime.secret_hash(tracker))
        elif isinstance(error, UnavailableError) and error.retry_after_seconds:
            gates.block(connection, tracker, min(error.retry_after_seconds, _LONGEST_REST))
        else:
            return False
    return True


def _record_failure(runtime: Runtime, claim: TicketRow, error: Exception) -> None:
    timing, reason = runtime.config.timing, reason_for(error)
    attempts, deferrals = claim.attempts, claim.deferrals
    if heed(runtime, claim.tracker, error):
        attempts -= 1
    elif is_foreseen(error):
        attempts, deferrals = attempts - 1, deferrals + 1
    is_final = isinstance(error, RefusedError | TicketGoneError)  # The fault is this ticket's own.
    if is_final or attempts >= ATTEMPTS or deferrals > DEFERRALS:
        _park(runtime, claim, reason)
        return
    wait = min(timing.retry_seconds * 2 ** max(attempts + deferrals - 1, 0), _LONGEST_WAIT)
    counts: Changes = {TicketRow.attempts: attempts, TicketRow.deferrals: deferrals}
    with runtime.database.connect() as connection:
        leases.put_back(connection, claim, wait, {TicketRow.setback: reason, **counts})
    log.warning("trying again in %g s: %s", wait, reason, exc_info=not is_foreseen(error))


def _park(runtime: Runtime, claim: TicketRow, reason: str) -> None:
    with runtime.database.connect() as connection:
        leases.finish(
            connection, claim, {TicketRow.state: TicketState.PARKED, TicketRow.reason: reason}
        )
    log.error("parked: %s", reason)


class TimeLimitError(Exception):
    pass


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Signals reach only the main thread, where analysis runs. HTTP timeouts bound the others."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> NoReturn:
        raise TimeLimitError(f"not finished after {seconds:g} s (timing.job_seconds)")

    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
