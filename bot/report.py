"""A bug report: all that the classifier and the localizer read."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from bot.taxonomy import NONBUG


@dataclass(frozen=True, slots=True)
class Report:
    summary: str
    description: str = ""
    id: str = ""
    created: datetime | None = None
    reported_type: str | None = None
    """The type that the reporter chose in the tracker, such as "Bug" or "enhancement"."""
    revision: str | None = None
    """The commit to rank files at, instead of the branch's newest."""


@dataclass(frozen=True, slots=True)
class FixedReport:
    """An earlier ticket with its fix, which teaches the localizer where such reports lead."""

    summary: str
    description: str
    commit: str
    """The fix's full id. The report counts only at revisions that hold this commit."""
    paths: frozenset[str]
    """The files that the fix changed, as they were named then."""


class FiledAs(IntEnum):
    """What the reporter's choice of type amounts to."""

    UNKNOWN = 0
    BUG = 1
    REQUEST = 2
    CHORE = 3


_TYPE_NAMES = {
    FiledAs.BUG: ("bug", "defect"),
    FiledAs.REQUEST: (
        *("enhancement", "improvement", "feature", "new feature", "feature request"),
        *("rfe", "wish", "suggestion", "question", "documentation"),
    ),
    FiledAs.CHORE: ("task", "sub-task", "subtask", "technical task", "story", "epic", "test"),
}
_FILED_AS = {name: filed for filed, names in _TYPE_NAMES.items() for name in names}


SAID_BY_TYPE = {FiledAs.BUG: "bug", FiledAs.REQUEST: NONBUG, FiledAs.CHORE: NONBUG}
"""The class that each type says by itself."""


def filed_as(reported_type: str | None) -> FiledAs:
    return _FILED_AS.get((reported_type or "").strip().lower(), FiledAs.UNKNOWN)
