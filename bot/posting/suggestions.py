"""Which of a verdict's suggestions go into the comment, and whether the component is set."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.config.projects import ProjectConfig
from bot.ticket import Ticket
from bot.verdict import Duplicate, Person, Suspect, Verdict


@dataclass(frozen=True, slots=True)
class Suggestions:
    duplicates: Sequence[Duplicate] = ()
    component: str | None = None
    people: Sequence[Person] = ()


def suggestions(
    ticket: Ticket, verdict: Verdict, project: ProjectConfig, files: Sequence[Suspect]
) -> Suggestions:
    """`files` are those that the comment lists: who knows a hidden file is hidden too."""
    wanted = project.related.in_comment
    duplicates = [d for d in verdict.duplicates if d.is_likely and not _is_cited(d.key, ticket)]
    repositories = {file.repository for file in files}
    people = [person for person in verdict.people if person.repository in repositories]
    return Suggestions(
        duplicates if "duplicates" in wanted else (),
        _new_component(ticket, verdict, project) if "component" in wanted else None,
        people if "people" in wanted else (),
    )


def component_to_set(ticket: Ticket, verdict: Verdict, project: ProjectConfig) -> str | None:
    is_allowed = project.related.set_component and ticket.components is not None
    return _new_component(ticket, verdict, project) if is_allowed else None


def _new_component(ticket: Ticket, verdict: Verdict, project: ProjectConfig) -> str | None:
    """It stays once the ticket has it, so that setting it does not change an approved comment."""
    guess, is_unsorted = verdict.component, project.related.is_unsorted
    if guess is None or not guess.is_news or is_unsorted((guess.name,)):
        return None
    return (
        guess.name if is_unsorted(ticket.components) or ticket.components == (guess.name,) else None
    )


def _is_cited(key: str, ticket: Ticket) -> bool:
    """A reporter who names the earlier ticket knows of it. A bare number names nothing."""
    before = r"(?:bug |#|id=)" if key.isdecimal() else r"\b"
    text = f"{ticket.report.summary}\n{ticket.report.description}"
    return key in text and bool(re.search(rf"{before}{re.escape(key)}\b", text, re.IGNORECASE))
