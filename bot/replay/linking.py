"""Tickets with their fixes, in all of a project's repositories."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from bot.replay.timeline import Fix, Timeline

Place = tuple[str | None, str]
"""A repository's name and a path in it."""


@dataclass(frozen=True, slots=True)
class Link:
    fixes: Mapping[str, Fix]
    """By repository."""

    @property
    def first(self) -> Fix:
        return min(self.fixes.values(), key=lambda fix: fix.time)

    @property
    def places(self) -> set[Place]:
        return {(name, path) for name, fix in self.fixes.items() for path in fix.files}

    def rank_in(self, ranking: Iterable[Place]) -> int | None:
        """Of the first file that the fix changed, from 1."""
        fixed = self.places
        return next((rank for rank, place in enumerate(ranking, 1) if place in fixed), None)


def link(timelines: Mapping[str, Timeline], filed: Mapping[str, float]) -> dict[str, Link]:
    """`filed` gives each ticket's key and time of filing. Those without a fix are left out."""
    fixes: dict[str, dict[str, Fix]] = defaultdict(dict)
    for name, timeline in timelines.items():
        for key, fix in timeline.fixes(filed).items():
            fixes[key][name] = fix
    return {key: Link(own) for key, own in fixes.items()}
