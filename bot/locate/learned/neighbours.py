"""What a file gains from the likeliest files: by invocation, shared commits, folder or tests."""

import posixpath
import re
from collections.abc import Mapping

import numpy as np

from bot.locate.index.extraction import Number
from bot.locate.index.snapshot import Snapshot
from bot.locate.paths import path_key
from bot.locate.revision import Revision
from bot.search.arrays import Array, best, hashes, most_by, relative, total_by

_SEEDS = 4
_TEST_SEEDS = 5
_CALLING_TESTS = 2
_NEAR = 100
_TEST_AFFIX = re.compile(r"^[Tt]ests?_?|[._-]?(?:[Tt]ests?(?:Case)?|[Ss]pec)$")


def neighbour_signals(revision: Revision, rough: Array) -> dict[str, Array]:
    snapshot, invocations = revision.snapshot, revision.invocations
    seeds, shares = best(rough, _SEEDS), relative(rough)
    weights = np.zeros(snapshot.size)
    weights[seeds] = shares[seeds] ** 3
    used, using = np.zeros((2, snapshot.size))
    for seed in seeds.tolist():
        used += weights[seed] * np.add(*invocations.callees(seed))
        using += weights[seed] * np.add(*invocations.callers(seed))
    is_test = snapshot.numbers[Number.IS_TEST]
    tests = best(shares * is_test, min(_TEST_SEEDS, int(is_test.sum())))
    test_weights = np.zeros(snapshot.size)
    test_weights[tests] = shares[tests] ** 2
    tested = sum(
        (
            test_weights[t] * np.add(*invocations.callees(t))
            for t in tests[:_CALLING_TESTS].tolist()
        ),
        np.zeros(snapshot.size),
    )
    return {
        "used_by_tests": np.log1p(tested),
        "used_by_best": np.log1p(used),
        "uses_best": np.log1p(using),
        "changed_with_best": revision.past.changed_with(weights),
        "changed_with_tests": revision.past.changed_with(test_weights),
        "tested_by_best": _subjects(tests, test_weights[tests], snapshot),
        "folder_best": most_by(snapshot.folders, rough, snapshot.size)[snapshot.folders],
    }


def surrounding_signals(
    snapshot: Snapshot, signals: Mapping[str, Array], candidates: Array
) -> dict[str, Array]:
    """How the other files do in a candidate's folder, and in its part of the tree."""
    folders = snapshot.folders[candidates]
    crowds = np.sqrt(np.bincount(snapshot.folders)[folders])
    # Files are in the order of their paths, so those near each other share their upper folders.
    starts, ends = (np.clip(candidates + step, 0, snapshot.size) for step in (-_NEAR, _NEAR + 1))
    surroundings = {}
    for name, values in {
        "matches": np.square(np.square(relative(signals["rough"]))),
        "commits": signals["commits"],
        "changes": signals["changes_quarter"],
        "changes_week": signals["changes_week"],
    }.items():
        own, running = values[candidates], np.append(0, values.cumsum())
        in_folder = total_by(snapshot.folders, values, snapshot.size)[folders]
        surroundings[f"folder_{name}"] = np.maximum(in_folder - own, 0) / crowds
        surroundings[f"area_{name}"] = np.maximum(running[ends] - running[starts] - own, 0) / 10
    return surroundings


def _subjects(tests: Array, weights: Array, snapshot: Snapshot) -> Array:
    """The files that these tests are named after."""
    stems = (posixpath.splitext(posixpath.basename(snapshot.paths[t]))[0] for t in tests.tolist())
    found = snapshot.view.postings(hashes(path_key([_TEST_AFFIX.sub("", s)]) for s in stems))
    shares = weights[found.keys] / np.sqrt(found.frequencies[found.keys])
    return total_by(found.documents, shares, snapshot.size)
