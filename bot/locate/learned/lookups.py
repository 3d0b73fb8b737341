"""From keys to files: what traces, references and quotes share."""

import numpy as np

from bot.locate.index.snapshot import Snapshot
from bot.search.arrays import Array, Ragged, most_by, total_by
from bot.search.view import Postings


def longest_matches(choices: list[list[int]], snapshot: Snapshot) -> Postings:
    """For each list of keys, the files of the last key that has any."""
    keys = Ragged.from_lists(choices, np.uint64)
    found = snapshot.view.postings(keys.values)
    owners = keys.owners[found.keys]
    found = found.where(found.keys == most_by(owners, found.keys, len(choices))[owners])
    return Postings(keys.owners[found.keys], found.documents, found.counts, len(choices))


def points(found: Postings, snapshot: Snapshot) -> Array:
    """Each key gives one point, shared among the files that have it."""
    return total_by(found.documents, 1 / found.frequencies[found.keys], snapshot.size)
