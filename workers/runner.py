"""The whole service in one process, with no broker."""

import logging
import threading
import time
from collections.abc import Callable, Iterator

from bot.display import progress
from bot.errors import ConfigError, MandelbotError
from bot.store.tables import Stage
from bot.store.work import polls
from workers.jobs.learn import learn
from workers.jobs.notify import note_occasions, send_notifications
from workers.jobs.poll import poll
from workers.jobs.reconcile import reconcile
from workers.jobs.sweep import sweep
from workers.runtime import Runtime
from workers.scheduler import TICK_SECONDS, make_polls_due, outlasting, scheduled

_BATCH = 20
_LEARN_EVERY_SECONDS = 600

log = logging.getLogger(__name__)


def run_once(runtime: Runtime, stop: threading.Event) -> None:
    """One poll of each tracker, then all that is due. What is put off waits for the next run."""
    make_polls_due(runtime)
    for tracker in runtime.trackers:
        _poll_when_free(runtime, tracker, stop)
    has_changes = False
    while not stop.is_set():  # A look before a write can call for a new analysis.
        if is_due := bool(sweep(runtime, Stage.ANALYSIS, 1)):
            if not has_changes:
                prepare(runtime)
            has_changes = True
        elif not sweep(runtime, Stage.PUBLISH, 1):
            break
        stage = Stage.ANALYSIS if is_due else Stage.PUBLISH
        for ticket in progress(_due(runtime, stage, stop), "Analyzing" if is_due else "Posting"):
            reconcile(runtime, ticket, stage)
    note_occasions(runtime)
    send_notifications(runtime)
    learn(runtime, stop, has_changes=has_changes)  # Closing a ticket is one.


def run(runtime: Runtime, stop: threading.Event, after_ticket: Callable[[], None]) -> None:
    """Polling and publishing get threads of their own, so a slow analysis holds up neither."""
    polled = threading.Event()

    def publish_due() -> None:
        for ticket in _due(runtime, Stage.PUBLISH, stop):
            reconcile(runtime, ticket, Stage.PUBLISH)

    def analyze_due() -> None:
        for ticket in _due(runtime, Stage.ANALYSIS, stop):
            reconcile(runtime, ticket)
            after_ticket()

    jobs = (publish_due, TICK_SECONDS), (lambda: learn(runtime, stop), _LEARN_EVERY_SECONDS)
    with scheduled(runtime, stop, polled.set, *jobs):
        prepare(runtime)
        log.info("running")
        while not stop.is_set():
            polled.clear()
            outlasting(analyze_due, stop)
            polled.wait(TICK_SECONDS)


def _poll_when_free(runtime: Runtime, tracker: str, stop: threading.Event) -> None:
    """The lease of a run that was killed soon ends. A run that lives does the poll for both."""
    deadline = time.monotonic() + polls.LEASE_SECONDS + 1
    while not poll(runtime, tracker) and time.monotonic() < deadline:
        with runtime.database.connect() as connection:
            is_taken = polls.is_under_way(connection, tracker)
        if not is_taken:
            poll(runtime, tracker)
            return
        if stop.wait(TICK_SECONDS):
            return


def prepare(runtime: Runtime) -> None:
    """Cloning and the first indexing may take longer than a job is allowed."""
    runtime.follow_promotions()
    log.info("classifier bundle %s", runtime.analyst.bundle)  # A broken one stops the start.
    try:
        runtime.analyst.prepare()
    except ConfigError:
        raise
    except (MandelbotError, OSError) as error:
        log.error("%s", error)  # Its tickets are put off; other projects go on.


def _due(runtime: Runtime, stage: Stage, stop: threading.Event) -> Iterator[int]:
    """Row after row, until none is due."""
    while not stop.is_set() and (batch := sweep(runtime, stage, _BATCH)):
        yield from (row_id for row_id in batch if not stop.is_set())
