"""Commits as a segment: the terms of their messages, and the files they changed and moved."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum

import numpy as np

from bot.git.objects import Change, Commit
from bot.locate.paths import path_hash
from bot.search.arrays import Array, Ragged, hashes
from bot.search.segment import Occurrences, Segment
from bot.search.terms import Kind, Lexicon, name_hash

SHORT_ID = 7
_MESSAGE_BYTES = 1_000
_MOST_CHANGES = 100  # beyond that it is an import or a clean-up, and says nothing of any one file
_FIX = re.compile(rb"\b(?:fix|bug|regress|crash|npe\b|issue|resolve)|#\d|\b\d{4,7}\b|[a-z]-\d+\b")


class Number(IntEnum):
    TIME = 0
    IS_FIX = 1
    LENGTH = 2


def commit_id(commit: str) -> int:
    return int(commit[:16], 16)


def short_id_key(commit: str) -> int:
    return Kind.PATH | name_hash(commit[:SHORT_ID])


def message_postings(messages: Sequence[bytes], lexicon: Lexicon) -> tuple[Occurrences, Array]:
    """Their terms and pairs of words, and their lengths."""
    tokens = lexicon.number_texts(messages)
    numbers, owners = tokens.values, tokens.owners
    occurrences = Occurrences()
    for keys, positions in lexicon.terms(numbers), lexicon.pairs(numbers, owners):
        occurrences.add(keys, owners[positions])
    return occurrences, tokens.lengths


def extract(commits: Sequence[Commit], lexicon: Lexicon) -> Segment:
    messages = [commit.message[:_MESSAGE_BYTES] for commit in commits]
    occurrences, lengths = message_postings(messages, lexicon)
    occurrences.add(hashes(short_id_key(c.id) for c in commits), np.arange(len(commits)))
    is_fix = [bool(_FIX.search(message.lower())) for message in messages]
    lists = {
        "parents": Ragged.from_lists([[*map(commit_id, c.parents)] for c in commits], np.uint64),
        "changed": Ragged.from_lists([_changed(c.changes) for c in commits], np.uint32),
        "moves": Ragged.from_lists([[*_moves(c.changes)] for c in commits], np.uint64),
    }
    return Segment.build(
        hashes(commit_id(commit.id) for commit in commits),
        np.column_stack([[c.time for c in commits], is_fix, lengths]).astype(float),
        lists,
        occurrences.count(),
    )


def _changed(changes: Sequence[Change]) -> list[int]:
    if len(changes) > _MOST_CHANGES:
        return []
    return [path_hash(change.path) for change in changes if change.after]


def _extension(change: Change) -> str:
    return posixpath.splitext(change.path)[1]


_LIKENESSES: tuple[Callable[[Change], object], ...] = (
    lambda change: change.before or change.after,
    lambda change: tuple(change.path.split("/")[-3:]),
    lambda change: posixpath.basename(change.path),
    lambda change: posixpath.splitext(change.path)[0],
    lambda change: (posixpath.dirname(change.path), _extension(change)),
)


def _moves(changes: Sequence[Change]) -> Iterator[int]:
    """Old and new path hashes in one number.

    A removed and an added file are a move if they alone share a content, a name or a folder.
    git's own detection reads every blob, which is slow and fails in a partial clone.
    """
    removed = [change for change in changes if change.before and not change.after]
    added = [change for change in changes if change.after and not change.before]
    for likeness in _LIKENESSES:
        if not (removed and added):
            return
        old, new = _unique_by(likeness, removed), _unique_by(likeness, added)
        shared = old.keys() & new.keys()
        yield from sorted(path_hash(old[k].path) << 32 | path_hash(new[k].path) for k in shared)
        removed = [change for change in removed if likeness(change) not in shared]
        added = [change for change in added if likeness(change) not in shared]


def _unique_by(key: Callable[[Change], object], changes: Sequence[Change]) -> dict[object, Change]:
    counts = Counter(map(key, changes))
    return {key(change): change for change in changes if counts[key(change)] == 1}
