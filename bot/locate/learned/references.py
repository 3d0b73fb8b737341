"""The files that the report points at by a path or a qualified name."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bot.locate import paths
from bot.locate.index.snapshot import Snapshot
from bot.locate.learned.lookups import longest_matches, points
from bot.locate.parsing import language_of
from bot.locate.query import Query, Section
from bot.search.arrays import Array, distinct, hashes, match_sorted, total_by
from bot.search.terms import Kind, name_hash

_MOST_REFERENCES = 100
_MOST_SEGMENTS = 12
_REFERENCE = re.compile(r"(?<![\w-])[\w-]++(?:(?:[./\\#]|::)[\w-]++)++")


def reference_signals(query: Query, snapshot: Snapshot) -> dict[str, Array]:
    summary, prose, code, logs = (_references(section) for section in query.sections)
    written = [*summary, *prose]
    names = {re.split(r"[/\\]", r.partition("#")[0])[-1] for r in (*written, *code)}
    file_names = hashes(sorted(paths.path_key([name]) for name in names if "." in name))
    return {
        "path_in_prose": _pointed_at(written, snapshot),
        "path_in_code": _pointed_at(code, snapshot),
        "path_in_logs": _pointed_at(logs, snapshot),
        "file_name": points(snapshot.view.postings(file_names), snapshot),
        "member": _members([*written, *code], snapshot),
    }


def _references(section: Section) -> list[str]:
    return list(dict.fromkeys(_REFERENCE.findall(section.text)))[:_MOST_REFERENCES]


def _pointed_at(references: Sequence[str], snapshot: Snapshot) -> Array:
    if not references:
        return np.zeros(snapshot.size)
    return points(longest_matches(list(map(_reference_keys, references)), snapshot), snapshot)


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
