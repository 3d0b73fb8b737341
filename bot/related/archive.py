"""One project's past tickets, as an inverted index that takes new ones at any time."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from bot.related.terms import Terms
from bot.search.arrays import Array, Ragged, find_sorted, ranges
from bot.search.segment import MOST_DOCUMENTS, Segment

_GROWTH = 8
"""A segment takes in the next one unless it is this many times larger."""
_SMALL = 24


@dataclass(frozen=True, slots=True)
class Entry:
    """A ticket as the archive knows it."""

    identity: int
    filed_at: float
    components: Sequence[str]
    terms: Terms


@dataclass(frozen=True, slots=True)
class Matches:
    """Each occurrence of some keys in a ticket."""

    keys: Array
    """Positions among the keys that were looked up."""
    tickets: Array
    weights: Array


def build_segment(entries: Sequence[Entry], first: int) -> Segment:
    lengths = [len(entry.terms.keys) for entry in entries]
    keys = Ragged.from_lengths(np.concatenate([entry.terms.keys for entry in entries]), lengths)
    weights = Ragged(np.concatenate([entry.terms.weights for entry in entries]), keys.offsets)
    components = [json.dumps(entry.components).encode() for entry in entries]
    numbers = [
        (e.identity, int(e.filed_at), crc32(c)) for e, c in zip(entries, components, strict=True)
    ]
    # One plain sort of packed numbers is several times faster than an argsort.
    packed = keys.values.astype(np.uint64) << np.uint64(24)
    packed |= np.repeat(np.arange(len(entries), dtype=np.uint32) << 8, lengths) | weights.values
    packed.sort()
    return Segment.build(
        np.arange(first, first + len(entries)),
        np.array(numbers, np.int64),
        {"keys": keys, "weights": weights, "components": Ragged.from_bytes(components)},
        (
            (packed >> 24).astype(np.uint32),
            (packed >> 8).astype(np.uint16),
            packed.astype(np.uint8),
        ),
    )


class Archive:
    """Tickets are numbered as they were added. A newer copy of a ticket hides the older."""

    def __init__(self, segments: Iterable[Segment] = ()) -> None:
        self._segments: list[Segment] = []
        self._fixed = 0
        self.identities = np.empty(0, np.int64)
        self.filed_at = np.empty(0, np.int64)
        self.is_current = np.empty(0, bool)
        self.component_numbers: dict[str, int] = {}
        self.components = np.empty((2, 0), np.int64)
        """The number of each ticket's first component, and of its last; or -1."""
        for segment in segments:
            self._append(segment)
        self._fixed = len(self._segments)  # mapped from disk, and shared between processes

    @property
    def size(self) -> int:
        return len(self.identities)

    def add(self, entries: Sequence[Entry]) -> None:
        for start in range(0, len(entries), MOST_DOCUMENTS):
            segment = build_segment(entries[start : start + MOST_DOCUMENTS], self.size)
            self.is_current[np.isin(self.identities, segment.numbers[:, 0])] = False
            self._append(segment)
            while self._should_merge():
                self._segments[-2:] = [Segment.merge(self._segments[-2:])]

    def frequencies(self, keys: Array) -> Array:
        """How many tickets have each key."""
        return sum((self._spans(s, keys)[1] for s in self._segments), np.zeros(len(keys), np.int64))

    def newest_matches(self, keys: Array, most: int) -> Matches:
        """At most `most` for each key, so that a search takes no longer as the archive grows."""
        room = np.full(len(keys), most)
        matched, tickets, weights = ([np.empty(0, kind)] for kind in (np.intp, np.intp, np.uint8))
        for segment in reversed(self._segments):
            ends, lengths = self._spans(segment, keys)
            lengths = np.minimum(lengths, room)
            room -= lengths
            positions = ranges(ends - lengths, lengths)
            matched.append(np.repeat(np.arange(len(keys)), lengths))
            tickets.append(segment.documents.take(positions) + segment.ids[0])
            weights.append(segment.counts.take(positions))
        return Matches(*map(np.concatenate, (matched, tickets, weights)))

    def terms_of(self, tickets: Array) -> tuple[Ragged, Array]:
        """The keys of tickets given in rising order, and the weight of each key."""
        keys, weights = [], []
        for segment in self._segments:
            first, end = tickets.searchsorted([segment.ids[0], segment.ids[-1] + 1])
            if first < end:
                rows = tickets[first:end] - segment.ids[0]
                keys.append(segment.lists["keys"].take(rows))
                weights.append(segment.lists["weights"].take(rows).values)
        return Ragged.join(keys), np.concatenate(weights)

    @staticmethod
    def _spans(segment: Segment, keys: Array) -> tuple[Array, Array]:
        """Where each key's postings end, and their number."""
        places = find_sorted(segment.keys, keys)
        ends = segment.starts[places + 1]
        return ends, np.where(places < 0, 0, ends - segment.starts[places])

    def _append(self, segment: Segment) -> None:
        self._segments.append(segment)
        self.identities = np.append(self.identities, segment.numbers[:, 0])
        self.filed_at = np.append(self.filed_at, segment.numbers[:, 1])
        self.is_current = np.append(self.is_current, np.ones(len(segment.ids), bool))
        self.components = np.concatenate([self.components, self._components(segment)], axis=1)

    def _components(self, segment: Segment) -> Array:
        """Few tickets have a set of components of their own, so few names are decoded."""
        _, firsts, sets = np.unique(segment.numbers[:, 2], True, True)
        numbers = np.full((len(firsts), 2), -1)
        for row, first in zip(numbers, firsts, strict=True):
            if names := json.loads(segment.lists["components"].row(first).tobytes()):
                known = self.component_numbers
                row[:] = [known.setdefault(name, len(known)) for name in (names[0], names[-1])]
        components: Array = numbers.T.take(sets, axis=1)
        return components

    def _should_merge(self) -> bool:
        if len(self._segments) < self._fixed + 2:
            return False
        older, newer = (len(segment.ids) for segment in self._segments[-2:])
        is_due = older < _SMALL or (newer >= _SMALL and older < _GROWTH * newer)
        return is_due and older + newer <= MOST_DOCUMENTS
