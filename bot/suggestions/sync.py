"""Reads a project's past tickets into the memory. Writes nothing to the tracker."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.display import progress
from bot.store import past_tickets
from bot.store.database import Database
from bot.suggestions.suggester import Memory
from bot.ticket import Ticket
from bot.trackers import connect
from bot.trackers.errors import UnavailableError
from bot.trackers.protocol import Tracker

_BATCH = 200
_FAILURES_IN_A_ROW = 5
_BEGINNING = datetime(1990, 1, 1, tzinfo=UTC)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Synced:
    kept: int
    restricted: int
    removed: int


def sync_project(
    config: Config, database: Database, project: ProjectConfig, since: datetime | None
) -> Synced:
    """Without `since`, it also forgets the tickets that the tracker no longer shows."""
    client, memory = connect(config.trackers[project.tracker]), Memory(config, database)
    client.log_in()
    with database.connect() as connection:
        stored = past_tickets.ids(connection, project)
    public: set[str] = set()
    restricted: set[str] = set()
    found = _persistently(client, project, since or _BEGINNING, config.timing.retry_seconds)
    tickets = iter(progress(found, project.name))
    while batch := list(islice(tickets, _BATCH)):
        memory.remember(project, batch)
        for ticket in batch:
            (public if ticket.is_restricted is False else restricted).add(ticket.id)
    gone = stored & restricted if since else stored - public
    with database.transaction() as connection:
        past_tickets.forget(connection, project.tracker, gone)
        past_tickets.mark_synced(connection, project)
    memory.archive(project)  # indexes now, so that no ticket waits for it
    return Synced(len(public), len(restricted), len(gone))


def _persistently(
    client: Tracker, project: ProjectConfig, since: datetime, retry_seconds: float
) -> Iterator[Ticket]:
    """A thousand requests are likely to meet a rate limit: go on from the last ticket."""
    last, failures = None, 0
    while True:
        try:
            for ticket in client.past_tickets(project.name, since, last):
                last, failures = ticket.id, 0
                yield ticket
            return
        except UnavailableError as error:
            if (failures := failures + 1) > _FAILURES_IN_A_ROW:
                raise
            wait = error.retry_after_seconds or retry_seconds * failures
            log.warning("%s; trying again in %g s", error, wait)
            time.sleep(wait)
