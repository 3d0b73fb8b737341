"""All that the model sees of a report and its candidates. Training and serving both come here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bot.locate.arrays import Array, best, relative
from bot.locate.index.extraction import Field, Number
from bot.locate.index.snapshot import Snapshot
from bot.locate.learned.functions import Functions
from bot.locate.learned.messages import Messages
from bot.locate.learned.names import Names
from bot.locate.learned.neighbours import neighbour_signals, surrounding_signals
from bot.locate.learned.places import frame_signals, quote_signals, reference_signals
from bot.locate.learned.words import Words
from bot.locate.query import Query
from bot.locate.revision import Revision

CANDIDATES = 128
_HEADERS = (".h", ".hpp", ".hh", ".d.ts", ".pyi")
_PACKAGE = re.compile(r"/(?:__init__|index|mod)\.")

# The rough score only has to get the right file among the candidates.
_AS_SHARE_OF_BEST = {
    "text": 1.0,
    "declared": 0.3,
    "path": 0.3,
    "commits": 0.3,
    "best_commit": 0.2,
}
_AS_ROOT_OF_SHARE = {"changes_quarter": 0.25, "changes_years": 0.2, "changes_latest": 0.1}
_UP_TO_ONE = {
    "file_named": 0.3,
    "type_named": 0.2,
    "function_named": 0.2,
    "frame": 0.4,
    "in_trace": 0.2,
    "path_in_prose": 0.3,
    "file_name": 0.3,
    "member": 0.2,
    "literal": 0.15,
    "cited_commit": 0.2,
}
_NEIGHBOURS = {
    "used_by_best": 0.15,
    "changed_with_best": 0.1,
    "tested_by_best": 0.2,
    "folder_best": 0.2,
}


@dataclass(frozen=True, slots=True)
class Evidence:
    rough: Array
    """A score for every file."""
    candidates: Array
    tables: Mapping[str, Mapping[str, Array]]
    """The model's inputs, each as named columns."""
    names: Names
    functions: Functions


def gather(query: Query, revision: Revision) -> Evidence:
    snapshot = revision.snapshot
    words, names = Words(query, revision), Names(query, snapshot)
    messages = Messages(query, words, revision.past)
    signals = {
        **words.signals(),
        **names.signals(),
        **frame_signals(query.frames, snapshot),
        **reference_signals(query, snapshot),
        **quote_signals(query, snapshot),
        **messages.signals(),
        **revision.past.activity,
    }
    rough = _rough_scores(signals, snapshot)
    signals |= neighbour_signals(query, revision, rough)
    rough += sum(weight * relative(signals[name]) for name, weight in _NEIGHBOURS.items())
    rough *= 1 - 0.25 * snapshot.numbers[Number.IS_TEST]
    candidates = best(rough, CANDIDATES)
    functions = Functions(words, snapshot, candidates)
    surroundings = surrounding_signals(snapshot, signals | {"rough": rough}, candidates)
    signals = {name: values[candidates] for name, values in signals.items()} | surroundings
    tables = {
        "words": words.features() | messages.features(),
        "word_matches": words.matches(candidates)
        | functions.matches()
        | messages.matches(candidates, snapshot.size),
        "names": names.features(),
        "name_matches": names.matches(candidates),
        "signals": _describe(snapshot, candidates, rough) | signals | functions.signals(),
    }
    return Evidence(rough, candidates, tables, names, functions)


def _rough_scores(signals: Mapping[str, Array], snapshot: Snapshot) -> Array:
    """Change logs and build files match everything and change all the time, so they are damped."""
    damping = 0.4 + 0.6 * snapshot.numbers[Number.IS_CODE]
    scores = np.zeros(snapshot.size)
    for name, weight in _AS_SHARE_OF_BEST.items():
        scores += weight * relative(signals[name] * damping)
    for name, weight in _AS_ROOT_OF_SHARE.items():
        scores += weight * np.sqrt(relative(signals[name] * snapshot.numbers[Number.IS_CODE]))
    for name, weight in _UP_TO_ONE.items():
        scores += weight * np.minimum(signals[name], 1)
    return scores


def _describe(snapshot: Snapshot, candidates: Array, rough: Array) -> dict[str, Array]:
    """The network expects the first two columns where they are."""
    paths = [snapshot.paths[file] for file in candidates.tolist()]
    numbers = snapshot.numbers[:, candidates]
    code, comments = numbers[Number.LENGTHS + Field.CODE], numbers[Number.LENGTHS + Field.COMMENTS]
    return {
        "is_code": numbers[Number.IS_CODE],
        "rough": rough[candidates],
        "is_header": np.array([path.endswith(_HEADERS) for path in paths]),
        "is_package": np.array([bool(_PACKAGE.search(path)) for path in paths]),
        "is_test": numbers[Number.IS_TEST],
        "is_example": numbers[Number.IS_EXAMPLE],
        "length": code / 500,
        "relative_length": snapshot.text_damping[candidates],
        "comment_share": comments / (code + comments + 1),
        "function_count": numbers[Number.FUNCTIONS] / 10,
        "function_length": np.minimum(numbers[Number.FUNCTIONS], 1)
        * code
        / (numbers[Number.FUNCTIONS] + 1)
        / 30,
    }


def stack(columns: Mapping[str, Array]) -> Array:
    """One of the model's inputs, with the columns along its first axis."""
    return np.array(list(columns.values()), np.float32)
