"""What the networks learn from: each ticket's candidates, and which of them were right."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bot.display import progress
from bot.related.components import component_candidates
from bot.related.duplicates import duplicate_candidates
from bot.related.search import Search
from bot.search.arrays import Array
from training.related.corpus import Project

_COMPONENT_EXAMPLES = 2_500
"""For each project, so that the largest does not decide alone."""
_CLOSE, _CLOSER = 0.35, 0.5
_SHARE_OF_DISTANT = 0.12
_FRESH_STARTS, _FRESH_TICKETS = 6, 120


@dataclass(frozen=True, slots=True)
class Example:
    project: str
    signals: dict[str, Array]
    is_right: Array
    weight: float = 1
    is_known: bool = True


def collect(projects: Iterable[Project]) -> tuple[list[Example], list[Example]]:
    """The examples of duplicates, and those of components."""
    duplicates: list[Example] = []
    components: list[Example] = []
    random = np.random.default_rng(0)
    for project in projects:
        share = _COMPONENT_EXAMPLES / sum(bool(entry.components) for entry in project.entries)
        has_links = len(np.unique(project.groups)) < len(project.groups)
        for search in progress(_searches(project), project.name):
            if has_links:
                duplicates += _duplicate_example(project, search, random.random())
            if search.entry.components and random.random() < share:
                components += _component_example(project, search)
    return duplicates, components


def _searches(project: Project) -> Iterator[Search]:
    """The whole history, then short parts of it, as a team with few tickets would have."""
    yield from project.replay()
    for start in np.linspace(0, len(project.entries), _FRESH_STARTS + 2, dtype=int)[1:-1]:
        yield from project.replay(start, start + _FRESH_TICKETS)


def _duplicate_example(project: Project, search: Search, luck: float) -> Iterator[Example]:
    ticket = search.entry.identity
    is_telling = len(project.originals(ticket)) or search.similarity.max(initial=0) > _CLOSE
    if not (is_telling or luck < _SHARE_OF_DISTANT):
        return
    found = duplicate_candidates(search)
    if found.signals:
        earlier, similarity = search.archive.identities[found.tickets], search.similarity
        confirmed = project.confirms(ticket, earlier)
        # Where the link is missing, a ticket that is by far the closest stands in for it.
        is_closest = similarity[found.tickets] >= max(similarity.max(), _CLOSER)
        is_right = np.isin(earlier, project.originals(ticket)) | (confirmed & is_closest)
        weight = 1 if is_telling else 1 / _SHARE_OF_DISTANT
        is_known = bool(is_right.any()) or not project.lacks_link[ticket]
        yield Example(project.name, found.signals, is_right, weight, is_known)


def _component_example(project: Project, search: Search) -> Iterator[Example]:
    found = component_candidates(search)
    if found.signals:
        is_right = np.isin(found.names, search.entry.components)
        yield Example(project.name, found.signals, is_right)
