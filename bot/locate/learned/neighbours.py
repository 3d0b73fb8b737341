"""What a file gains from the likeliest files: by invocation, shared commits, folder or tests."""

import posixpath
import re
from collections.abc import Mapping

import numpy as np

from bot.locate.arrays import Array, best, hashes, most_by, relative, total_by
from bot.locate.classic import calibrate, hitting_file
from bot.locate.index.extraction import Number
from bot.locate.index.snapshot import Snapshot
from bot.locate.paths import path_key
from bot.locate.query import Query
from bot.locate.revision import Revision

_SEEDS = 4
_TEST_SEEDS = 5
_TEST_AFFIX = re.compile(r"^[Tt]ests?_?|[._-]?(?:[Tt]ests?(?:Case)?|[Ss]pec)$")


def neighbour_signals(
    query: Query, revision: Revision, rough: Array, signals: Mapping[str, Array]
) -> dict[str, Array]:
    snapshot, invocations = revision.snapshot, revision.invocations
    seeds = best(rough, _SEEDS)
    weights = np.zeros(snapshot.size)
    weights[seeds] = relative(rough)[seeds] ** 3
    used, using = np.zeros((2, snapshot.size))
    for seed in seeds.tolist():
        used += weights[seed] * np.log1p(np.add(*invocations.callees(seed)))
        using += weights[seed] * np.log1p(np.add(*invocations.callers(seed)))
    hit = hitting_file(query.sections, snapshot, rough)
    is_test = snapshot.numbers[Number.IS_TEST]
    tests = best(rough * is_test, min(_TEST_SEEDS, int(is_test.sum())))
    test_weights = np.zeros(snapshot.size)
    test_weights[tests] = relative(rough)[tests] ** 2
    return {
        "used_by_best": used,
        "uses_best": using,
        "is_hit": (np.arange(snapshot.size) == hit).astype(float),
        "calibration": calibrate(relative(rough), hit, revision)[0] - relative(rough),
        "changed_with_best": revision.past.changed_with(weights),
        "changed_with_tests": revision.past.changed_with(test_weights),
        "tested_by_best": _subjects(tests, test_weights[tests], snapshot),
        "folder_best": most_by(snapshot.folders, rough, snapshot.size)[snapshot.folders],
        "folder_matches": _by_folder(relative(rough) ** 4, snapshot),
        "folder_commits": _by_folder(signals["commits"], snapshot),
        "folder_changes": _by_folder(signals["changes_quarter"], snapshot),
        "folder_changes_week": _by_folder(signals["changes_week"], snapshot),
    }


def _subjects(tests: Array, weights: Array, snapshot: Snapshot) -> Array:
    """The files that these tests are named after."""
    stems = (posixpath.splitext(posixpath.basename(snapshot.paths[t]))[0] for t in tests.tolist())
    found = snapshot.view.postings(hashes(path_key([_TEST_AFFIX.sub("", s)]) for s in stems))
    shares = weights[found.keys] / np.sqrt(found.frequencies[found.keys])
    return total_by(found.documents, shares, snapshot.size)


def _by_folder(values: Array, snapshot: Snapshot) -> Array:
    """The total of the other files in each file's folder, damped by their number."""
    folders = snapshot.folders
    others = np.maximum(total_by(folders, values, snapshot.size)[folders] - values, 0)
    damped: Array = others / np.sqrt(np.bincount(folders)[folders])
    return damped
