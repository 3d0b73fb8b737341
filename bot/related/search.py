"""One ticket's view of the archive: what came before it, and how similar each ticket is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bot.related.archive import Archive, Entry, Matches
from bot.related.terms import FULL_WEIGHT, kinds_of
from bot.search.arrays import Array, best, find_sorted
from bot.search.view import inverse_frequency

_DAY = 86_400
_KIND_WEIGHTS = np.array([1, 0.5, 0.7, 0.15, 0.1, 0.4, 0])
_MOST_KEYS = 120
_MOST_MATCHES = 2_500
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
    def __init__(self, archive: Archive, entry: Entry) -> None:
        self.archive, self.entry = archive, entry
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
        """How long before this ticket each one was filed."""
        seconds = (self.entry.filed_at - self.archive.filed_at).astype(np.float32)
        days: Array = np.maximum(seconds / _DAY, 0)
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

    def overlap(self, tickets: Array) -> Overlap:
        keys, weights = self.archive.terms_of(tickets)
        places = find_sorted(self.keys, keys.values)
        return Overlap(keys.owners, keys.values, weights / FULL_WEIGHT, places)


def leaders(scores: Array, count: int) -> Array:
    """The positions of the highest scores above zero, in rising order."""
    positive = np.flatnonzero(scores > scores.max(initial=0) / 20)
    return np.sort(positive[best(scores[positive], count)])
