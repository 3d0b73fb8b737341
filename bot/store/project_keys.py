"""Projects as the store names them: by their tracker's name and their own."""

from collections.abc import Collection, Iterable
from itertools import groupby
from operator import itemgetter

from sqlalchemy import ColumnElement, Text, cast, false, or_

from bot.config.projects import ProjectConfig
from bot.store.tables import FixRow, TicketRow

Place = tuple[str, str]
Places = Collection[Place]


def places_of(projects: Iterable[ProjectConfig]) -> list[Place]:
    return [(project.tracker, project.name) for project in projects]


def place_name(place: Place) -> str:
    return "/".join(place)


def in_projects(
    projects: Places, table: type[TicketRow | FixRow] = TicketRow
) -> ColumnElement[bool]:
    # The cast keeps SQLite from the indexes by tracker, which lead through every one of its rows.
    tracker, by_tracker = cast(table.tracker, Text), groupby(sorted(projects), itemgetter(0))
    parts = (table.project.in_([p for _, p in own]) & (tracker == t) for t, own in by_tracker)
    return or_(false(), *parts)
