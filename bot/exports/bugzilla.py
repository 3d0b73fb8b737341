"""A bug as Bugzilla's REST API gives it.

https://bugzilla.readthedocs.io/en/5.2/api/core/v1/bug.html#get-bug
"""

import re
from collections.abc import Mapping
from typing import Any

from bot.exports.dates import parse_date
from bot.exports.fields import DateReader, Fields
from bot.report import Report
from bot.ticket import Ticket

_WHITEBOARD_TAG = re.compile(r"\[([^\[\]]++)\]")


def ticket_from_bugzilla(bug: Mapping[str, Any], read_date: DateReader = parse_date) -> Ticket:
    """The description is the first of `bug["comments"]`, where given. Raises InputError."""
    fields = Fields(bug)
    report = Report(
        id=fields.id("id"),
        summary=fields.summary(),
        description=_description(fields),
        created=fields.date("creation_time", read_date),
        reported_type=fields.name("type") or type_from_severity(fields.name("severity")),
    )
    keywords = fields.names("keywords")
    return Ticket(
        id=report.id,
        report=report,
        project=fields.name("product"),
        components=fields.names("component"),
        affected_version=next(iter(fields.names("version") or ()), None),
        reporter=fields.name("creator"),
        assignee=fields.name("assigned_to"),
        labels=_labels(fields),
        updated=fields.date("last_change_time", read_date),
        is_open=fields.flag("is_open"),
        is_restricted=bool(fields.get("groups")) if "groups" in fields else None,
        resolution=fields.name("resolution"),
        priority=fields.name("priority"),
        severity=fields.name("severity"),
        keywords=None if keywords is None else frozenset(keywords),
        resolved=fields.date("cf_last_resolved", read_date),
    )


def whiteboard_tags(whiteboard: str) -> list[str]:
    """The names in square brackets, without the brackets."""
    return _WHITEBOARD_TAG.findall(whiteboard)


def type_from_severity(severity: str | None) -> str | None:
    """Stock Bugzilla has no type: a request is filed under a severity of its own.

    The severity "enhancement" shows nothing by itself: out of the box, it is every bug's default.
    """
    return "enhancement" if (severity or "").lower() == "wishlist" else None


def _description(fields: Fields) -> str:
    for first in fields.children("comments")[:1]:
        # A count above 0 means that the description was private, and so was left out.
        is_readable = not first.get("is_private") and not first.get("count")
        return (first.text("text") or "") if is_readable else ""
    return fields.text("description") or ""


def _labels(fields: Fields) -> frozenset[str] | None:
    if "keywords" not in fields and "whiteboard" not in fields:
        return None
    tags = whiteboard_tags(fields.name("whiteboard") or "")
    return frozenset((*(fields.names("keywords") or ()), *tags))
