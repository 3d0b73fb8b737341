"""The web server beside the service, or alone."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bot.config.settings import Config
from bot.errors import MandelbotError
from bot.repositories import Repository
from bot.store.database import Database
from bot.store.work import polls
from bot.web.server import CannotListenError, serving
from workers.runtime import Runtime
from workers.scheduler import stop_on_signal

_REFRESH_SECONDS = 60

log = logging.getLogger(__name__)


def serve(config: Config) -> None:
    """Starts without a tracker's secret, which only reading a duplicate's report needs."""
    database, stop = Database.open(config), stop_on_signal()
    with database.connect() as connection:
        polls.register(connection, config)
    with serving(config, database) as address:
        log.info("review page: %s", config.web.public_url or address)
        # A daemon, so that a long first clone does not hold up a shutdown.
        threading.Thread(target=_keep_clones, args=(config, stop), daemon=True).start()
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


def _keep_clones(config: Config, stop: threading.Event) -> None:
    """Code excerpts are read from this machine's clones, and it may have no worker to keep them."""
    cloned = {name: settings for name, settings in config.repositories.items() if settings.url}
    clones = [Repository(name, settings, config.state_folder) for name, settings in cloned.items()]
    while not stop.is_set():
        for clone in clones:
            try:
                clone.refresh()
            except (MandelbotError, OSError) as error:
                log.warning("no code excerpts: %s", error)
        stop.wait(_REFRESH_SECONDS)
