"""Where the report points: stack frames, paths, qualified names, and text quoted from the code."""

import re
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from bot.locate import paths
from bot.locate.arrays import (
    Array,
    Ragged,
    distinct,
    find_sorted,
    hashes,
    match_sorted,
    most_by,
    total_by,
)
from bot.locate.index.snapshot import Snapshot
from bot.locate.index.view import Postings
from bot.locate.parsing import language_of
from bot.locate.query import Query, Section
from bot.locate.terms import Kind, is_sampled, name_hash, triples
from bot.text.frames import Frame

_MOST_FRAMES = 150
_MOST_REFERENCES = 100
_MOST_SEGMENTS = 12
_MOST_NAMESAKES = 20
_REFERENCE = re.compile(r"(?<![\w-])[\w-]++(?:(?:[./\\#]|::)[\w-]++)++")


def frame_signals(frames: Sequence[Frame], snapshot: Snapshot) -> dict[str, Array]:
    frames = frames[:_MOST_FRAMES]
    found = _longest_matches([_frame_keys(frame) for frame in frames], snapshot)
    shares = 1 / found.frequencies[found.keys]
    depths = np.array([frame.depth for frame in frames], int)
    is_ours = (found.frequencies > 0) & (found.frequencies <= _MOST_NAMESAKES)
    traces = np.cumsum(_trace_starts(depths))
    above = ((traces[:, None] == traces) & (depths[:, None] > depths)) @ is_ours.astype(float)
    below = ((traces[:, None] == traces) & (depths[:, None] < depths)) @ is_ours.astype(float)
    functions = hashes(Kind.FUNCTION | name_hash(frame.function or "") for frame in frames)
    defined = snapshot.view.postings(functions)
    cells = np.sort(defined.keys * snapshot.size + defined.documents)
    confirmed = find_sorted(cells, found.keys * snapshot.size + found.documents) >= 0

    def most(by_frame: Array, weights: Array = shares) -> Array:
        return most_by(found.documents, by_frame[found.keys] * weights, snapshot.size)

    return {
        "in_trace": most(np.ones(len(frames))),
        "frame": most(1 / (1 + above)),
        "frame_depth": most(1 / np.sqrt(1 + depths)),
        "frame_confirmed": most(1 / np.sqrt(1 + above), confirmed * np.sqrt(shares)),
        "frame_outermost": most(1 / (1 + below)),
        "frame_first_trace": most(1 / (1 + above) / np.maximum(traces, 1)),
        "frames": total_by(found.documents, shares, snapshot.size),
    }


def _trace_starts(depths: Array) -> Array:
    """Depths count up or, where the innermost frame is printed last, down."""
    starts = np.ones(len(depths), bool)
    starts[1:] = np.abs(np.diff(depths)) != 1
    return starts


@lru_cache(maxsize=10_000)
def _frame_keys(frame: Frame) -> list[int]:
    """From the vaguest to the most exact."""
    qualifier = paths.segments_of((frame.qualifier or "").partition("$")[0])
    if not frame.path:
        function = [Kind.FUNCTION | name_hash(frame.function)] if frame.function else []
        return paths.suffix_keys(qualifier) or function
    segments = paths.segments_of(f"/{frame.path}")
    return paths.suffix_keys(qualifier[:-1] + segments if len(segments) == 1 else segments)


def _longest_matches(choices: list[list[int]], snapshot: Snapshot) -> Postings:
    """For each list of keys, the files of the last key that has any."""
    keys = Ragged.from_lists(choices, np.uint64)
    found = snapshot.view.postings(keys.values)
    owners = keys.owners[found.keys]
    found = found.where(found.keys == most_by(owners, found.keys, len(choices))[owners])
    return Postings(keys.owners[found.keys], found.documents, found.counts, len(choices))


def reference_signals(query: Query, snapshot: Snapshot) -> dict[str, Array]:
    summary, prose, code, logs = (_references(section) for section in query.sections)
    written = [*summary, *prose]
    names = {re.split(r"[/\\]", r.partition("#")[0])[-1] for r in (*written, *code)}
    file_names = hashes(sorted(paths.path_key([name]) for name in names if "." in name))
    return {
        "path_in_prose": _pointed_at(written, snapshot),
        "path_in_code": _pointed_at(code, snapshot),
        "path_in_logs": _pointed_at(logs, snapshot),
        "file_name": _shares(snapshot.view.postings(file_names), snapshot),
        "member": _members([*written, *code], snapshot),
    }


def _references(section: Section) -> list[str]:
    return list(dict.fromkeys(_REFERENCE.findall(section.text)))[:_MOST_REFERENCES]


def _pointed_at(references: Sequence[str], snapshot: Snapshot) -> Array:
    if not references:
        return np.zeros(snapshot.size)
    return _shares(_longest_matches(list(map(_reference_keys, references)), snapshot), snapshot)


@lru_cache(maxsize=10_000)
def _reference_keys(reference: str) -> list[int]:
    """`shop.cart.Cart.add` points at shop/cart.py, and the address of a file at that file."""
    segments = paths.segments_of(reference.partition("#")[0])[-_MOST_SEGMENTS:]
    ends = range(max(len(segments) - 2, 2), len(segments) + 1)
    return [key for end in ends for key in paths.suffix_keys(segments[:end])[1:]]


def _members(references: Sequence[str], snapshot: Snapshot) -> Array:
    """`Cart.add` points at the file that defines both names."""
    split = (re.split(r"[./\\#:]+", reference) for reference in references)
    pairs = {(s[-2].lower(), s[-1].lower()) for s in split if language_of(f".{s[-1]}") == "text"}
    owners, members = (hashes(name_hash(pair[side]) for pair in sorted(pairs)) for side in (0, 1))

    found = snapshot.view.postings_of_each(
        owners | Kind.TYPE.value,
        owners | Kind.PATH.value,
        members | Kind.FUNCTION.value,
        members | Kind.VARIABLE.value,
    )
    cells = [each.keys * snapshot.size + each.documents for each in found]
    owning, having = distinct(np.concatenate(cells[:2])), distinct(np.concatenate(cells[2:]))
    both = owning[match_sorted(having, owning)[0]]
    pair, files = np.divmod(both, snapshot.size)
    return total_by(files, 1 / np.bincount(pair)[pair], snapshot.size)


def quote_signals(query: Query, snapshot: Snapshot) -> dict[str, Array]:
    summary, prose, code, logs = (
        triples(hashes(map(crc32, map(bytes.lower, section.tokens)))) for section in query.sections
    )
    everything = np.concatenate([summary, prose, code, logs])

    def sampled(runs: Array) -> Array:
        quotes: Array = runs[is_sampled(runs)] | Kind.QUOTE.value
        return quotes

    keys = {
        "literal": everything | Kind.LITERAL.value,
        "literal_in_summary": summary | Kind.LITERAL.value,
        "quote_in_prose": sampled(np.concatenate([summary, prose])),
        "quote_in_code": sampled(code),
        "quote_in_logs": sampled(logs),
    }
    found = snapshot.view.postings_of_each(*map(distinct, keys.values()))
    return {name: _shares(each, snapshot) for name, each in zip(keys, found, strict=True)}


def _shares(found: Postings, snapshot: Snapshot) -> Array:
    """Each key gives one point, shared among the files that have it."""
    return total_by(found.documents, 1 / found.frequencies[found.keys], snapshot.size)
