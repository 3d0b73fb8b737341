"""Finds the ticket that a person means by an id or a URL."""

from urllib.parse import urlsplit

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.errors import InputError
from bot.ticket import Ticket, with_additions
from bot.trackers import connect, ticket_id_in
from bot.trackers.errors import TicketGoneError


def look_up(reference: str, config: Config) -> tuple[Ticket, ProjectConfig]:
    """A URL only chooses among the configured trackers: it is never fetched itself."""
    found = [
        match
        for name in _candidate_trackers(reference, config)
        if (match := _read(name, ticket_id_in(reference), config))
    ]
    if not found:
        raise InputError(f"{reference} is not a file, nor a ticket of a project in the config")
    if len(found) > 1:
        raise InputError(f"several trackers have a ticket {reference}: give its URL")
    return found[0]


def _candidate_trackers(reference: str, config: Config) -> list[str]:
    host = urlsplit(reference).netloc.lower()
    return [
        name
        for name, tracker in config.trackers.items()
        if not host or (tracker.kind != "folder" and urlsplit(tracker.url).netloc.lower() == host)
    ]


def _read(name: str, ticket_id: str, config: Config) -> tuple[Ticket, ProjectConfig] | None:
    tracker = connect(config.trackers[name])
    tracker.log_in()
    try:
        ticket = tracker.read(ticket_id)
    except TicketGoneError:
        return None
    for project in config.projects:
        if project.tracker == name and project.holds(ticket):
            return with_additions(ticket, tracker.read_additions(ticket)), project
    return None
