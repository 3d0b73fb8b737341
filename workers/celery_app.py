"""The jobs as Celery tasks. A message holds only ids, so losing or repeating it is harmless."""

import logging
import multiprocessing
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from celery import Celery, signals
from celery.app.trace import setup_worker_optimizations

from bot.config.settings import Config
from bot.errors import MandelbotError
from bot.setup.broker import broker_of, reaching_the_broker
from bot.store.tables import Stage
from workers import logs
from workers.jobs.learn import learn
from workers.jobs.reconcile import reconcile
from workers.runner import prepare
from workers.runtime import Runtime

_MESSAGE_SECONDS = 2
_INDEXING_SECONDS = 4 * 3600

log = logging.getLogger(__name__)


class _App(Celery):  # type: ignore[misc]
    config: Config

    def __reduce__(self) -> tuple[object, ...]:
        """Where the pool spawns its processes, as on macOS, each makes the tasks anew."""
        return _in_a_spawned_process, (self.config,)


def _in_a_spawned_process(config: Config) -> Celery:
    logs.configure(config.log_format)
    app = create_app(config)
    setup_worker_optimizations(app)
    return app


def queue_name(queue: str) -> str:
    return f"mandelbot.{queue}"


def create_app(config: Config) -> Celery:
    app = _App("mandelbot", set_as_current=False)
    app.config = config
    app.conf.update(_settings(config))
    runtime = cache(lambda: Runtime(config))  # First called by a task, so after the fork.

    def reconcile_task(stage: str, *ids: int) -> None:
        with _left_to_the_sweeper():
            for row_id in _in_time(ids, config):
                reconcile(runtime(), row_id, Stage(stage))

    def index_task() -> None:
        with _left_to_the_sweeper():
            prepare(runtime())
            learn(runtime(), threading.Event())

    app.task(reconcile_task, name="reconcile", shared=False)
    app.task(index_task, name="index", shared=False, time_limit=_INDEXING_SECONDS)
    return app


def enqueue(app: Celery, queue: str, messages: Iterable[Sequence[int]]) -> None:
    with reaching_the_broker():
        for ids in messages:
            task, arguments = ("index", ()) if queue == "slow" else ("reconcile", (queue, *ids))
            app.tasks[task].apply_async(arguments, queue=queue_name(queue))


def is_empty(app: Celery, queue: str) -> bool:
    with reaching_the_broker(), app.pool.acquire(block=True) as connection:
        return not connection.default_channel.queue_declare(queue_name(queue)).message_count


def _in_time(ids: Sequence[int], config: Config) -> Iterator[int]:
    """Stops while the next job could still use its whole time limit. The rest stay due."""
    spare = (config.timing.kill_seconds - config.timing.job_seconds) / 2
    deadline = time.monotonic() + min(spare, _MESSAGE_SECONDS)
    for row_id in ids:
        yield row_id
        if time.monotonic() > deadline:
            return


def _settings(config: Config) -> dict[str, Any]:
    broker = broker_of(config)
    return {
        "broker_url": broker.url,
        "broker_use_ssl": broker.tls,
        "broker_transport_options": broker.options,
        "broker_channel_error_retry": True,  # A server that is full, or has become a replica.
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "task_publish_retry": False,
        "task_ignore_result": True,
        "task_time_limit": config.timing.kill_seconds,
        "worker_prefetch_multiplier": 1,
        "worker_enable_prefetch_count_reduction": False,
        "worker_enable_remote_control": False,
        "worker_redirect_stdouts": False,
    }


@contextmanager
def _left_to_the_sweeper() -> Iterator[None]:
    """While the database or the broker is away, the row stays due or falls due again."""
    try:
        yield
    except (MandelbotError, OSError) as error:
        log.warning("%s", error)


def _keep_our_logging(**_: object) -> None:
    """With a receiver for this signal, Celery sets up no handlers, which would not redact."""


def _allow_children(**_: object) -> None:
    """Indexing parses in a pool of processes, which a daemon may not start."""
    multiprocessing.current_process().daemon = False


signals.setup_logging.connect(_keep_our_logging)
signals.worker_process_init.connect(_allow_children)
