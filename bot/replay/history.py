"""A project's past tickets, from its tracker or from exports. Restricted ones are never given."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.display import one_line, progress
from bot.exports import BadRow, ColumnChoices, read_rows
from bot.ticket import Ticket
from bot.trackers import connect

log = logging.getLogger(__name__)


def from_tracker(config: Config, project: ProjectConfig, since: datetime) -> Iterator[Ticket]:
    """Those that changed since then. Only reads."""
    tracker = connect(config.trackers[project.tracker])
    tracker.log_in()
    past = progress(tracker.past_tickets(project.name, since), f"Reading {project.name}")
    return (ticket for ticket in past if ticket.is_restricted is False)


def from_exports(files: Iterable[Path], columns: ColumnChoices = ()) -> Iterator[Ticket]:
    """Most exports do not say what is restricted: whoever made one chose what it holds."""
    for file in files:
        for row in read_rows(file, columns):
            if isinstance(row, BadRow):
                log.warning("%s", one_line(f"{file}, line {row.line} is left out: {row.error}"))
            elif not row.ticket.is_restricted:
                # A row's number in a table is no id that a commit could name.
                key = row.ticket.key if row.has_own_id else f"{file.name}, line {row.line}"
                report = replace(row.ticket.report, id=key)
                yield replace(row.ticket, report=report, is_restricted=False)


def filed_at(ticket: Ticket) -> float:
    """0 where the ticket has no date."""
    return ticket.report.created.timestamp() if ticket.report.created else 0
