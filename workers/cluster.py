"""The service on several machines: one process schedules, any number work."""

import logging
import threading
import warnings
from collections.abc import Sequence
from functools import partial

from bot.config.settings import Config
from bot.errors import ConfigError
from bot.processes import CAN_FORK, in_parallel
from bot.setup.broker import broker_of
from bot.store.tables import Stage
from workers import logs
from workers.jobs.sweep import sweep
from workers.runner import prepare
from workers.runtime import Runtime
from workers.scheduler import TICK_SECONDS, scheduled, stop_on_signal

try:
    from workers.celery_app import create_app, enqueue, is_empty, queue_name
    from workers.watchdog import start_watchdog
except ModuleNotFoundError as error:
    raise ConfigError(f"{error.name} is missing: pip install 'mandelbot[cluster]'") from None

_BATCH = 200
_MESSAGES = 25
_INDEX_EVERY_SECONDS = 300

log = logging.getLogger(__name__)


def run_scheduler(config: Config) -> None:
    app, runtime = create_app(config), Runtime(config)
    stop, dispatching = stop_on_signal(), threading.Lock()

    def dispatch() -> None:
        # Only an empty queue is refilled. Redis then stays small however long workers are away,
        # and needs no record of what it was given: after a flush it is simply empty again.
        with dispatching:
            for stage in Stage:
                if sweep(runtime, stage, 1) and is_empty(app, stage.value):
                    enqueue(app, stage.value, _dealt(sweep(runtime, stage, _BATCH)))

    def refresh_indexes() -> None:
        if is_empty(app, "slow"):
            enqueue(app, "slow", [()])

    jobs = (dispatch, TICK_SECONDS), (refresh_indexes, _INDEX_EVERY_SECONDS)
    with scheduled(runtime, stop, dispatch, *jobs):
        log.info("scheduling")
        stop.wait()


def _dealt(ids: list[int]) -> list[list[int]]:
    """A message costs as much as a row's database work, so a backlog's rows share messages."""
    return [ids[first::_MESSAGES] for first in range(min(len(ids), _MESSAGES))]


def run_worker(config: Config, queues: Sequence[str], concurrency: int) -> int:
    """Returns the exit status."""
    app = create_app(config)
    # In a process of its own, so that the one that forks holds no connection and no model.
    with in_parallel(partial(_get_ready, config), [queues], 1, forks=CAN_FORK) as ready:
        next(ready)
    names = [queue_name(queue) for queue in queues]
    warnings.filterwarnings("ignore", module="celery", category=PendingDeprecationWarning)
    worker = app.Worker(
        queues=names,
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    log.info("working on: %s", ", ".join(queues))
    start_watchdog(broker_of(config), names, concurrency)
    worker.start()
    return int(worker.exitcode or 0)


def _get_ready(config: Config, queues: Sequence[str]) -> None:
    logs.configure(config.log_format)
    runtime = Runtime(config)
    if "analysis" in queues:
        prepare(runtime)
    runtime.database.close()
