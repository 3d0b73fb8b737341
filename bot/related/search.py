"""One ticket's view of the archive: what came before it, and how similar each ticket is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bot.related.archive import NEVER, Archive, Entry, Matches
from bot.related.terms import FULL_WEIGHT, Kind, kinds_of
from bot.search.arrays import Array, best, find_sorted
from bot.search.view import inverse_frequency

_DAY = 86_400
_KIND_WEIGHTS = np.array([1, 0.5, 0.7, 0.15, 0.1, 0.4, 0, 0])
_MOST_KEYS = 120
_MOST_MATCHES = 2_500
_MOST_BY_REPORTER = 300
_AHEAD = 24
_FEWEST_TICKETS = 100
"""For rarity: in a smaller archive, one new word would outweigh all that two tickets share."""


@dataclass(frozen=True, slots=True)
class Overlap:
    """Every term of some tickets."""

    owners: Array
    keys: Array
    weights: Array
    places: Array
    """Among the searching ticket's keys, or -1."""


class Search:
    def __init__(self, archive: Archive, entry: Entry, *, is_replay: bool = False) -> None:
        """A replay knows of other tickets only what was known when this one was filed."""
        self.archive, self.entry = archive, entry
        self.now = int(entry.filed_at) if is_replay else NEVER
        self.keys = entry.terms.keys
        self.kinds = kinds_of(self.keys)
        self.weights = entry.terms.weights / FULL_WEIGHT
        self.is_earlier = (
            archive.is_current
            & (archive.filed_at <= entry.filed_at)
            & (archive.identities != entry.identity)
        )
        self.frequencies = archive.frequencies(self.keys)
        self.rarity = self.rarity_of(self.frequencies)
        self.importance = self.weights * self.rarity * _KIND_WEIGHTS[self.kinds]

    def rarity_of(self, frequencies: Array) -> Array:
        return inverse_frequency(frequencies, max(self.archive.size, _FEWEST_TICKETS))

    @cached_property
    def days(self) -> Array:
        """How long before this ticket each one was filed, or after."""
        seconds = (self.entry.filed_at - self.archive.filed_at).astype(np.float32)
        days: Array = np.abs(seconds) / _DAY
        return days

    def days_closed(self, tickets: Array) -> Array:
        """How long before this ticket each one was closed; 0 if it was still open."""
        days: Array = np.maximum(self.entry.filed_at - self.archive.closed_at[tickets], 0) / _DAY
        return days

    @cached_property
    def searched(self) -> Array:
        """The positions of the keys that are worth looking up."""
        known = np.flatnonzero(self.frequencies * self.importance)
        return np.sort(known[best(self.importance[known], _MOST_KEYS)])

    @cached_property
    def matches(self) -> Matches:
        return self.archive.newest_matches(self.keys[self.searched], _MOST_MATCHES)

    @cached_property
    def similarity(self) -> Array:
        """BM25 over all kinds of term, as a share of what the ticket scores against itself."""
        matches = self.matches
        shares = (
            self.importance[self.searched] / FULL_WEIGHT / (self.importance @ self.weights or 1)
        )
        scores = shares.take(matches.keys) * matches.weights
        similarity: Array = (
            np.bincount(matches.tickets, scores, self.archive.size) * self.is_earlier
        )
        return similarity

    @cached_property
    def by_reporter(self) -> Array:
        """The latest of the earlier tickets that the same person filed, in rising order."""
        own = self.archive.newest_matches(self.keys[self.kinds == Kind.REPORTER], _MOST_BY_REPORTER)
        return np.sort(own.tickets[self.is_earlier[own.tickets]])

    def overlap(self, tickets: Array) -> Overlap:
        keys, weights = self.archive.terms_of(tickets)
        places = find_sorted(self.keys, keys.values)
        return Overlap(keys.owners, keys.values, weights / FULL_WEIGHT, places)


def leaders(scores: Array, count: int, least: float = 0.05) -> Array:
    """The positions of the highest scores above `least` of the best, in rising order."""
    positive = np.flatnonzero(scores > scores.max(initial=0) * least)
    return np.sort(positive[best(scores[positive], count)])


def replay(entries: Sequence[Entry], is_wanted: Callable[[Entry], bool]) -> Iterator[Search]:
    """The searches of the wanted tickets. `entries` are in the order of filing."""
    archive = Archive()
    wanted = (number for number, entry in enumerate(entries) if is_wanted(entry))
    return (search_as_filed(archive, entries, number) for number in wanted)


def search_as_filed(archive: Archive, entries: Sequence[Entry], number: int) -> Search:
    """`archive` holds the first of the entries, and is given more as needed."""
    if number >= archive.size:  # adding one at a time would take longer than searching
        archive.add(entries[archive.size : number + _AHEAD])
    search = Search(archive, entries[number], is_replay=True)
    search.is_earlier[number:] = False
    return search
