"""Suggestions for `mandelbot triage`, which answers without them rather than not at all."""

import logging
from collections.abc import Sequence
from functools import cached_property

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.errors import InputError
from bot.report import FixedReport
from bot.store import past_tickets
from bot.store.database import Database
from bot.suggestions.suggester import Memory
from bot.ticket import Ticket
from bot.trackers import connect
from bot.trackers.errors import TrackerError
from bot.trackers.protocol import Tracker
from bot.verdict import Verdict

log = logging.getLogger(__name__)


class Consultant:
    def __init__(self, config: Config, project_name: str | None) -> None:
        self._config = config
        self._clients: dict[tuple[str, str], Tracker | None] = {}
        self._warnings: set[str] = set()
        self._projects = [
            project
            for project in config.projects
            if project_name is None or project.name.casefold() == project_name.casefold()
        ]
        if project_name and not self._projects:
            raise InputError(f"The config has no project {project_name}.")

    def advise(self, ticket: Ticket, verdict: Verdict, project: ProjectConfig) -> Verdict:
        if (client := self._client(project)) is None:
            return verdict
        try:
            return self._memory.advise(ticket, verdict, project, client)
        except TrackerError as error:
            self._clients[project.tracker, project.name] = None
            self._warn(f"the tracker must confirm them, but {error}")
            return verdict

    def fixed_reports(self, repository: str) -> Sequence[FixedReport]:
        return self._memory.fixed_reports(repository)

    def project_of(self, ticket: Ticket) -> ProjectConfig | None:
        named = [project for project in self._projects if project.holds(ticket)]
        candidates = named or self._projects
        if len(candidates) > 1:
            self._warn("the config has several projects: choose one with --project")
        return candidates[0] if len(candidates) == 1 else None

    def _client(self, project: ProjectConfig) -> Tracker | None:
        if (key := (project.tracker, project.name)) not in self._clients:
            with self._database.connect() as connection:
                position = past_tickets.position(connection, project)
            if not (position and position.synced_at):
                log.warning(
                    "To compare with %s's past tickets, run `mandelbot sync`.", project.name
                )
            self._clients[key] = (
                connect(self._config.trackers[project.tracker]) if position else None
            )
        return self._clients[key]

    def _warn(self, reason: str) -> None:
        if reason not in self._warnings:
            self._warnings.add(reason)
            log.warning("No duplicates or fields are suggested: %s.", reason)

    @cached_property
    def _database(self) -> Database:
        return Database.open(self._config)

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self._config, self._database)
