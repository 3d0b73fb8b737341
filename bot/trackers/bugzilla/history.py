"""Bugzilla's history of a bug, as changes of labels and place."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from bot.exports.bugzilla import whiteboard_tags
from bot.trackers.bugzilla.whiteboard import Revision
from bot.trackers.protocol import Change

_WHITEBOARD = ("whiteboard", "status_whiteboard")
_Reading = tuple[Literal["labels", "project", "component"], Callable[[str], Iterable[str]]]
_FIELDS: dict[str, _Reading] = {
    **dict.fromkeys(_WHITEBOARD, ("labels", whiteboard_tags)),
    "keywords": ("labels", lambda names: names.replace(",", " ").split()),
    "product": ("project", lambda name: [name]),
    "component": ("component", lambda name: [name]),
}


def changes(history: list[dict[str, Any]]) -> list[Change]:
    found = []
    for entry, change in _each(history, _FIELDS):
        field, split = _FIELDS[change["field_name"]]
        old, new = frozenset(split(change["removed"])), frozenset(split(change["added"]))
        if old != new:
            time = datetime.fromisoformat(entry["when"])
            found.append(Change(field, entry["who"], time, new - old, old - new))
    return found


def whiteboard_revisions(history: list[dict[str, Any]]) -> list[Revision]:
    edits = _each(history, _WHITEBOARD)
    return [Revision(entry["who"], change["removed"], change["added"]) for entry, change in edits]


def _each(history: list[dict[str, Any]], fields: Iterable[str]) -> Iterator[tuple[Any, Any]]:
    return (
        (e, change) for e in history for change in e["changes"] if change["field_name"] in fields
    )
