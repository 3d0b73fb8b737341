"""What the networks learn from: each ticket's candidates, and which of them were right."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bot.display import progress
from bot.related.duplicates import duplicate_candidates
from bot.related.votes import Electorate
from bot.search.arrays import Array
from training.related.corpus import Project

_FIRST_TICKETS, _LAST_TICKETS = 400, 3_000
"""Of each project, so that a young one is known too and the largest does not decide alone."""
_CLOSE, _ONE_OF_DISTANT = 0.2, 8


@dataclass(frozen=True, slots=True)
class Example:
    project: str
    signals: dict[str, Array]
    is_right: Array
    weight: float = 1
    is_known: bool = True
    field: str = ""


def field_examples(project: Project) -> Iterator[Example]:
    numbers = range(len(project.entries))
    searches = project.searches([*numbers[:_FIRST_TICKETS], *numbers[-_LAST_TICKETS:]])
    for search in progress(searches, project.name):
        electorate = Electorate(search)
        for field, lesson in search.entry.lessons.items():
            if (found := electorate.candidates(field)).names:
                is_right = np.isin(found.names, lesson.values)
                yield Example(project.name, found.signals, is_right, field=field)


def duplicate_examples(project: Project) -> Iterator[Example]:
    for search in progress(project.searches(), project.name):
        ticket = search.entry.identity
        is_duplicate = len(project.originals(ticket)) or project.lacks_link[ticket]
        weight = 1 if is_duplicate or search.similarity.max() >= _CLOSE else _ONE_OF_DISTANT
        if ticket % weight == 0 and (found := duplicate_candidates(search)).signals:
            is_right = np.array([project.is_duplicate(ticket, other) for other in found.tickets])
            is_known = bool(is_right.any()) or not project.lacks_link[ticket]
            yield Example(project.name, found.signals, is_right, weight, is_known)
