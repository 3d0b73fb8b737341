"""What a past ticket teaches about each field: the values that people gave it, and when."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from bot.config.projects import ProjectConfig
from bot.ticket import Ticket
from bot.ticket_history import as_filed

SEVERAL_VALUES = ("labels", "keywords")
"""The fields in which one value does not rule out another."""
_BLANKS = {"", "--", "---", "n/a", "none", "undefined", "unspecified", "unprioritized"}
_RESOLUTIONS = {
    "invalid": "invalid|not a bug|notabug|not a problem|not our bug|works as designed|as designed",
    "question": "question|answered|information provided|support|support request",
    "not-reproducible": "cannot reproduce|can't reproduce|not reproducible|worksforme|works for me",
}
_OUTCOMES = {name: outcome for outcome, names in _RESOLUTIONS.items() for name in names.split("|")}

Evidence = Mapping[str, Mapping[str, Sequence[Sequence[int]]]]
"""By field and value, highest first: a probability in percent, its guesses, and the right ones."""
Values = Set[tuple[str, str]]
"""Fields' names, each with a value."""


class Lesson(NamedTuple):
    values: tuple[str, ...]
    """Empty where people left the ticket without any, as most tickets have no label."""
    known_at: float
    """A replay learns nothing from it before then."""
    had: tuple[str, ...] | None = None
    """The values that it would have been no news to suggest. None without the ticket's history."""


def values_of(ticket: Ticket, project: ProjectConfig) -> dict[str, tuple[str, ...]]:
    """Of each field that the tracker told of. The bot's classes are not the team's labels."""
    classes = {name.casefold() for name in project.labels.all_names()}
    outcome = _OUTCOMES.get((ticket.resolution or "").casefold())
    named = {
        "component": ticket.components,
        "labels": _sorted(ticket.labels and ticket.labels - (ticket.keywords or set())),
        "keywords": _sorted(ticket.keywords),
        "priority": _single(ticket.priority),
        "severity": _single(ticket.severity),
        "type": _single(ticket.report.reported_type),
        "outcome": _single(outcome or "") if ticket.is_open is False else None,
    }
    return {
        field: tuple(
            v for v in values if field not in SEVERAL_VALUES or v.casefold() not in classes
        )
        for field, values in named.items()
        if values is not None
    }


def is_news(field: str, value: str, had: tuple[str, ...], project: ProjectConfig) -> bool:
    return project.related.is_unsorted(had) if field == "component" else value not in had


def lessons_of(
    ticket: Ticket,
    project: ProjectConfig,
    *,
    account: str | None = None,
    unreviewed: Values = frozenset(),
    approved: Values = frozenset(),
) -> dict[str, Lesson]:
    """The bot writes as `account`. A person stands behind its `approved` values alone."""
    automatic = set(_set_by(ticket, None))
    by_bot = (unreviewed | set(_set_by(ticket, account) if account else ())) - approved
    filed = None if ticket.changes is None else values_of(as_filed(ticket), project)
    lessons = {}
    for field, values in values_of(ticket, project).items():
        kept = tuple(value for value in values if (field, value) not in automatic)
        if any((field, value) in by_bot for value in values):
            continue
        if not (kept or field in (*SEVERAL_VALUES, "outcome")):
            continue
        if (
            field == "component"
            and project.related.is_unsorted(kept)
            and ticket.is_open is not False
        ):
            continue
        had = None if filed is None else filed.get(field, ())
        # With the bot's right guesses left out, its wrong ones must not count against it alone.
        if guessed := tuple(sorted(value for name, value in by_bot if name == field)):
            had = (*(had or ()), *guessed)
        lessons[field] = Lesson(kept, _known_at(ticket, field), had)
    return lessons


def closed_at(ticket: Ticket) -> float:
    """Infinite while it is open, or if nobody said."""
    moment = ticket.resolved or ticket.updated or ticket.report.created
    return moment.timestamp() if moment and ticket.is_open is False else math.inf


def _known_at(ticket: Ticket, field: str) -> float:
    """Without a history, a value is only sure to have been there by the time of closing."""
    if field == "outcome" or ticket.changes is None:
        moments = [ticket.resolved or ticket.updated or ticket.report.created]
    else:
        moments = [ticket.report.created, *(c.time for c in ticket.changes if c.field == field)]
    return max((moment.timestamp() for moment in moments if moment), default=0)


def _set_by(ticket: Ticket, account: str | None) -> Iterator[tuple[str, str]]:
    """The values that the account, or without one any automation, was the last to add."""
    last: Mapping[tuple[str, str], bool] = {
        (change.field, value): change.author == account if account else change.by_automation
        for change in ticket.changes or ()
        for value in change.added
    }
    return (value for value, is_theirs in last.items() if is_theirs)


def _sorted(values: Set[str] | None) -> tuple[str, ...] | None:
    return None if values is None else tuple(sorted(values))


def _single(value: str | None) -> tuple[str, ...] | None:
    if value is None:
        return None
    return () if value.casefold() in _BLANKS else (value,)
