"""What an installation's database holds for training: its bundles, feedback and tickets."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, select

from bot.classify.bundle import SHIPPED
from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.report import Report
from bot.store.learning import bundles, lessons
from bot.store.learning.unpacking import folder_of
from bot.store.project_keys import in_projects, places_of
from bot.store.tables import Record, feedback, tickets
from bot.ticket import Ticket, with_additions
from training.retraining.labels import Label
from training.retraining.provenance import Memory

_MOST_TICKETS = 20_000


@dataclass(frozen=True, slots=True)
class Installed:
    folder: Path
    checksum: str | None = None
    """None for the base bundle, which is not stored."""
    base: str | None = None
    memory: Memory = field(default_factory=Memory)


def base_folder(config: Config) -> Path:
    return config.classifier.model or SHIPPED


def installed(connection: Connection, config: Config, checksum: str | None) -> Installed:
    if checksum is None:
        return Installed(base_folder(config))
    row, folder = bundles.get(connection, checksum), folder_of(connection, checksum, config)
    return Installed(folder, checksum, row.base, Memory.from_bytes(row.memory))


def feedback_labels(connection: Connection, config: Config) -> Iterator[Label]:
    projects = [(project.tracker, project.name) for project in config.projects]
    taught = lessons.lessons_of(lessons.everything(connection, projects))
    rows = _readable(connection, tickets.c.id.in_(select(feedback.c.ticket)), limit=None)
    reports = {row.id: _ticket(row).report for row in rows}
    for each in taught:
        if each.ticket in reports and (each.label or each.removed):
            yield Label(reports[each.ticket], each.label, each.removed, each.given_at, each.ticket)


def stored_tickets(
    connection: Connection, project: ProjectConfig, most: int = _MOST_TICKETS
) -> list[Ticket]:
    """Newest first."""
    own = in_projects(places_of([project]))
    return [*map(_ticket, _readable(connection, own, most))]


def _readable(
    connection: Connection, chosen: ColumnElement[bool], limit: int | None
) -> Iterator[Record]:
    analyzed = select(tickets).where(~tickets.c.is_restricted, tickets.c.description.is_not(None))
    yield from connection.execute(analyzed.where(chosen).order_by(tickets.c.id.desc()).limit(limit))


def _ticket(row: Record) -> Ticket:
    filed = datetime.fromtimestamp(row.filed_at or row.created_at, UTC)
    report = Report(row.summary or "", row.description, row.key, filed, row.reported_type)
    return with_additions(Ticket(row.ticket_id, report, row.project), row.additions)
