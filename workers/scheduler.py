"""APScheduler ticks. Whether anything is due is the database's to say, so no tick matters."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from bot.errors import MandelbotError
from bot.store.work import polls
from workers.jobs.notify import note_occasions, send_notifications
from workers.jobs.poll import poll
from workers.runtime import Runtime

TICK_SECONDS = 0.2
_REST_SECONDS = 2

log = logging.getLogger(__name__)


def stop_on_signal() -> threading.Event:
    """The first SIGTERM or Ctrl-C lets the work in hand finish. A second ends the process."""
    stop, signals = threading.Event(), (signal.SIGTERM, signal.SIGINT)

    def ask_to_stop(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        # Not set here: the interrupted thread may be holding the event's own lock.
        threading.Thread(target=stop.set).start()

    for number in signals:
        signal.signal(number, ask_to_stop)
    return stop


def make_polls_due(runtime: Runtime) -> None:
    with runtime.database.connect() as connection:
        for tracker in runtime.trackers:
            polls.make_due(connection, tracker)


@contextmanager
def scheduled(
    runtime: Runtime,
    stop: threading.Event,
    after_poll: Callable[[], object],
    *jobs: tuple[Callable[[], object], float],
) -> Iterator[None]:
    """Polls each tracker, and runs each job at its interval in seconds, while the block lasts."""

    def poll_once(tracker: str) -> None:
        if poll(runtime, tracker):
            after_poll()

    every = [*((partial(poll_once, name), TICK_SECONDS) for name in runtime.trackers), *jobs]
    if runtime.config.notifications:
        every += [(partial(send_notifications, runtime), 1), (partial(note_occasions, runtime), 30)]
    scheduler = BackgroundScheduler(
        executors={"default": ThreadPoolExecutor(len(every))},
        job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
        timezone=UTC,
    )
    for job, seconds in every:
        now = datetime.now(UTC)
        scheduler.add_job(outlasting, "interval", (job, stop), seconds=seconds, next_run_time=now)
    make_polls_due(runtime)
    scheduler.start()
    try:
        yield
    finally:
        stop.set()
        scheduler.shutdown()


def outlasting(job: Callable[[], object], stop: threading.Event) -> None:
    """Runs a job that recurs, and so can sit out a full disk or a server's restart."""
    try:
        job()
    except (MandelbotError, OSError) as error:
        log.warning("%s", error)
        stop.wait(_REST_SECONDS)
