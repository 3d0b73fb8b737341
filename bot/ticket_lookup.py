"""Finds the ticket that a person means by an id or a URL."""

from urllib.parse import urlsplit

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.errors import InputError
from bot.ticket import Ticket, with_additions
from bot.trackers import connect, ticket_id_in
from bot.trackers.errors import TicketGoneError
from bot.trackers.protocol import Tracker


def look_up(reference: str, config: Config) -> tuple[Ticket, ProjectConfig]:
    """A URL only chooses among the configured trackers: it is never fetched itself."""
    trackers = {name: connect(settings) for name, settings in config.trackers.items()}
    found = [
        match
        for name, tracker in _candidates(reference, trackers).items()
        if (match := _read(name, tracker, ticket_id_in(reference), config))
    ]
    if not found:
        raise InputError(f"{reference} is not a file, nor a ticket of a project in the config.")
    if len(found) > 1:
        raise InputError(f"Several trackers have a ticket {reference}. Give its URL.")
    return found[0]


def _candidates(reference: str, trackers: dict[str, Tracker]) -> dict[str, Tracker]:
    if not (host := urlsplit(reference).netloc.lower()):
        return trackers
    return {
        name: tracker
        for name, tracker in trackers.items()
        if urlsplit(tracker.front_page() or "").netloc.lower() == host
    }


def _read(
    name: str, tracker: Tracker, ticket_id: str, config: Config
) -> tuple[Ticket, ProjectConfig] | None:
    tracker.log_in()
    try:
        seen = tracker.inspect(ticket_id)
    except TicketGoneError:
        return None
    for project in config.projects_of(name):
        if project.holds(seen.ticket):
            return with_additions(seen.ticket, seen.additions), project
    return None
