"""The web server beside the service, or alone."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bot.config.settings import Config
from bot.store import polls
from bot.store.database import Database
from bot.web.server import CannotListenError, serving
from workers.runtime import Runtime
from workers.scheduler import stop_on_signal

log = logging.getLogger(__name__)


def serve(config: Config) -> None:
    """Never talks to a tracker, so it needs no tracker's secret."""
    database, stop = Database.open(config), stop_on_signal()
    with database.connect() as connection:
        polls.register(connection, config)
    with serving(config, database) as address:
        log.info("review page: %s", config.web.public_url or address)
        stop.wait()


@contextmanager
def page_beside(runtime: Runtime) -> Iterator[None]:
    """Triage matters more than its page, so it goes on when the port is taken."""
    with ExitStack() as stack:
        try:
            address = stack.enter_context(serving(runtime.config, runtime.database))
            log.info("review page: %s", runtime.config.web.public_url or address)
        except CannotListenError as error:
            log.error("%s. Triage goes on, without the review page, probes and webhooks", error)
        yield
