"""Bugzilla's comments, attachments and history, as the bot's own values."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, Literal

from bot.exports.bugzilla import ticket_from_bugzilla, whiteboard_tags
from bot.exports.fields import encodable
from bot.ticket import Ticket
from bot.trackers.additions import Attachment, Remark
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


def is_public(item: dict[str, Any]) -> bool:
    return not item.get("is_private", True)


def ticket(bug: dict[str, Any], comments: list[dict[str, Any]]) -> Ticket:
    first = [{**comment, "text": _typed(comment)} for comment in comments[:1] if is_public(comment)]
    return ticket_from_bugzilla({**bug, "comments": first})


def remark(comment: dict[str, Any]) -> Remark:
    time = datetime.fromisoformat(comment["creation_time"])
    return Remark(str(comment["id"]), comment["creator"], time, _typed(comment), is_public(comment))


def _typed(comment: dict[str, Any]) -> str:
    """Without the "Created attachment" paragraph that Bugzilla puts first."""
    text = encodable(comment["text"])
    return text.partition("\n\n")[2] if comment.get("attachment_id") else text


def attachment(file: dict[str, Any]) -> Attachment:
    return Attachment(
        id=str(file["id"]),
        author=file["creator"],
        time=datetime.fromisoformat(file["creation_time"]),
        name=file["file_name"],
        media_type=file["content_type"],
        size=file["size"],
        is_public=is_public(file),
    )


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
