"""All that the model sees of a report and its candidates. Training and serving both come here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bot.locate.index.extraction import Field, Number
from bot.locate.index.snapshot import Snapshot
from bot.locate.learned.candidates import own_scores, with_neighbours
from bot.locate.learned.functions import Functions
from bot.locate.learned.messages import Messages
from bot.locate.learned.names import Names
from bot.locate.learned.neighbours import neighbour_signals, surrounding_signals
from bot.locate.learned.quotes import quote_signals
from bot.locate.learned.references import reference_signals
from bot.locate.learned.term_matches import Words
from bot.locate.learned.traces import frame_signals
from bot.locate.query import Query
from bot.locate.revision import Revision
from bot.search.arrays import Array, best

CANDIDATES = 128
_HEADERS = (".h", ".hpp", ".hh", ".d.ts", ".pyi")
_PACKAGE = re.compile(r"/(?:__init__|index|mod)\.")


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
    own = own_scores(signals, snapshot.numbers[Number.IS_CODE])
    signals |= neighbour_signals(revision, own)
    rough = with_neighbours(own, signals, snapshot.numbers[Number.IS_TEST])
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
