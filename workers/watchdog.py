"""Ends a worker that has stopped taking work, so that its supervisor starts a new one.

After a lost connection, Celery can stay alive and never read its queues again.
"""

import logging
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import psutil
from celery.worker import state

from bot.setup.broker import Broker, BrokerUnavailableError, reaching_the_broker

PATIENCE_SECONDS = 60.0  # Celery waits up to 30 between its attempts to reconnect.
_LOOKS = 12

log = logging.getLogger(__name__)


def start_watchdog(broker: Broker, queues: Sequence[str], processes: int) -> None:
    threading.Thread(target=_watch, args=(broker, queues, processes), daemon=True).start()


def _watch(broker: Broker, queues: Sequence[str], processes: int) -> None:
    started, since = 0, time.monotonic()
    while True:
        time.sleep(PATIENCE_SECONDS / _LOOKS)
        if state.should_stop is not None:
            return
        before, started = started, state.all_total_count[0]
        if started != before or _is_busy(processes) or not _has_messages(broker, queues):
            since = time.monotonic()
        elif time.monotonic() - since > PATIENCE_SECONDS:
            _give_up()


def _is_busy(processes: int) -> bool:
    """Whether each process has a job that is still within its time limit."""
    try:
        jobs = list(state.active_requests)
    except RuntimeError:  # One began or ended just now.
        return True
    ends = ((job.time_start or time.time()) + job.task.time_limit for job in jobs)
    return sum(end > time.time() for end in ends) >= processes


def _has_messages(broker: Broker, queues: Sequence[str]) -> bool:
    """On a new connection: the worker's own may be the trouble."""
    with suppress(BrokerUnavailableError), reaching_the_broker(), broker.connection() as connection:
        return any(connection.default_channel.queue_declare(name).message_count for name in queues)
    return False


def _give_up() -> NoReturn:
    log.error(
        "work has waited %g seconds for this worker: exiting to be restarted", PATIENCE_SECONDS
    )
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)
