"""The whole service in one process, with no broker."""

import logging
import threading
from collections.abc import Callable, Iterator

from bot.display import progress
from bot.errors import ConfigError, MandelbotError
from bot.store.work import ledger, outbox
from bot.store.work.leases import Queue
from workers.jobs.analyze import analyze
from workers.jobs.link_fixes import link_fixes
from workers.jobs.poll import poll
from workers.jobs.publish import publish
from workers.jobs.retrain import retrain_if_due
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
        poll(runtime, tracker)
    if has_changes := bool(sweep(runtime, ledger.QUEUE, 1)):
        prepare(runtime)
    for ticket in progress(_due(runtime, ledger.QUEUE, stop), "Analyzing"):
        analyze(runtime, ticket)
    for write in progress(_due(runtime, outbox.QUEUE, stop), "Posting"):
        publish(runtime, write)
    if has_changes:  # Closing a ticket is one.
        link_fixes(runtime)
    retrain_if_due(runtime, stop)


def run(runtime: Runtime, stop: threading.Event, after_ticket: Callable[[], None]) -> None:
    """Polling and publishing get threads of their own, so a slow analysis holds up neither."""
    polled = threading.Event()

    def publish_due() -> None:
        for write in _due(runtime, outbox.QUEUE, stop):
            publish(runtime, write)

    def analyze_due() -> None:
        for ticket in _due(runtime, ledger.QUEUE, stop):
            analyze(runtime, ticket)
            after_ticket()

    def learn() -> None:
        link_fixes(runtime)
        retrain_if_due(runtime, stop)

    jobs = (publish_due, TICK_SECONDS), (learn, _LEARN_EVERY_SECONDS)
    with scheduled(runtime, stop, polled.set, *jobs):
        prepare(runtime)
        log.info("running")
        while not stop.is_set():
            polled.clear()
            outlasting(analyze_due, stop)
            polled.wait(TICK_SECONDS)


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


def _due(runtime: Runtime, queue: Queue, stop: threading.Event) -> Iterator[int]:
    """Row after row, until none is due."""
    while not stop.is_set() and (batch := sweep(runtime, queue, _BATCH)):
        yield from (row_id for row_id in batch if not stop.is_set())
