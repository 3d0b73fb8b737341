"""Reads a project's past tickets into the memory. Writes nothing to the tracker."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.display import progress
from bot.errors import MandelbotError
from bot.related import fields
from bot.related.lessons import Evidence
from bot.replay.history import filed_at
from bot.replay.linking import link
from bot.replay.timeline import Timeline, timelines
from bot.store import past_fixes, past_tickets
from bot.store.database import Database
from bot.suggestions.index_cache import entries_of
from bot.suggestions.suggester import Memory, terms_of
from bot.ticket import Ticket, means_fixed
from bot.trackers import connect
from bot.trackers.errors import UnavailableError
from bot.trackers.protocol import Tracker

_BATCH = 200
_FAILURES_IN_A_ROW = 5
_BEGINNING = datetime(1990, 1, 1, tzinfo=UTC)
_REPLAYED_TICKETS = 30_000
"""The past that the trials can see. Older tickets have next to no say."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Synced:
    kept: int
    restricted: int
    removed: int
    linked: int


def sync_project(
    config: Config, database: Database, project: ProjectConfig, since: datetime | None
) -> Synced:
    """Without `since`, it also forgets the tickets that the tracker no longer shows."""
    client = connect(config.trackers[project.tracker])
    account, branches = client.log_in().account, fetch_repositories(config, project)
    with database.connect() as connection:
        stored = past_tickets.ids(connection, project)
    public: set[str] = set()
    restricted: set[str] = set()
    linked, tickets = 0, _persistently(config, client, project, since)
    while batch := list(islice(tickets, _BATCH)):
        # The service has stored its tickets with their suspect files, which a sync does not know.
        unread = (ticket for ticket in batch if not (since and ticket.id in stored))
        terms = {ticket.id: terms_of(ticket).to_bytes() for ticket in unread}
        fixes = _fixes_of(batch, branches)
        with database.transaction(is_repeatable=True) as connection:
            past_tickets.put(connection, project, batch, terms, account)
            past_fixes.put(connection, project.tracker, batch, branches.keys(), fixes)
        linked += len({fix.ticket.id for fix in fixes})
        for ticket in batch:
            (public if ticket.is_restricted is False else restricted).add(ticket.id)
    gone = stored & restricted if since else stored - public
    with database.transaction() as connection:
        past_tickets.forget(connection, project.tracker, gone)
    evidence = _evidence(database, project)
    with database.transaction() as connection:
        past_tickets.mark_synced(connection, project, evidence)
    Memory(config, database).archive(project)  # indexes now, so that no ticket waits for it
    return Synced(len(public), len(restricted), len(gone), linked)


def public_tickets(config: Config, project: ProjectConfig) -> Iterator[Ticket]:
    client = connect(config.trackers[project.tracker])
    client.log_in()
    return (t for t in _persistently(config, client, project, None) if t.is_restricted is False)


def fetch_repositories(config: Config, project: ProjectConfig) -> dict[str, Timeline]:
    """The tickets are worth reading without their fixes, so a failure is only a warning."""
    found: dict[str, Timeline] = {}
    for name in project.all_repositories:
        try:
            found |= timelines(config, [name], 0)
        except (MandelbotError, OSError) as error:
            log.warning("No fixes are linked in %s. %s", name, error)
    return found


def _fixes_of(tickets: Sequence[Ticket], branches: Mapping[str, Timeline]) -> list[past_fixes.Fix]:
    fixed = {t.key: t for t in tickets if t.is_restricted is False and means_fixed(t.resolution)}
    links = link(branches, {key: filed_at(ticket) for key, ticket in fixed.items()})
    return [
        past_fixes.Fix(fixed[key], repository, fix.commit, fix.time, fix.files)
        for key, linked in links.items()
        for repository, fix in linked.fixes.items()
        if fix.files
    ]


def _evidence(database: Database, project: ProjectConfig) -> Evidence:
    with database.connect() as connection:
        entries = entries_of(past_tickets.newest(connection, project, _REPLAYED_TICKETS))
    return fields.evidence_of(progress(fields.trials(entries, project), "Setting thresholds"))


def _persistently(
    config: Config, client: Tracker, project: ProjectConfig, since: datetime | None
) -> Iterator[Ticket]:
    """A thousand requests are likely to meet a rate limit: go on from the last ticket."""
    last, failures = None, 0
    while True:
        try:
            found = client.past_tickets(project.name, since or _BEGINNING, last)
            for ticket in progress(found, project.name):
                last, failures = ticket.id, 0
                yield ticket
            return
        except UnavailableError as error:
            if (failures := failures + 1) > _FAILURES_IN_A_ROW:
                raise
            wait = error.retry_after_seconds or config.timing.retry_seconds * failures
            log.warning("%s; trying again in %g s", error, wait)
            time.sleep(wait)
