"""A bug report: all that the classifier and the localizer read."""

from dataclasses import dataclass
from datetime import datetime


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
