"""A fixed weighted sum of the main signals. It picks the candidates, and the model refines it."""

from collections.abc import Mapping

import numpy as np

from bot.search.arrays import Array, relative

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


def own_scores(signals: Mapping[str, Array], is_code: Array) -> Array:
    """Change logs and build files match everything and change all the time, so they are damped."""
    damping = 0.4 + 0.6 * is_code
    scores = np.zeros(len(is_code))
    for name, weight in _AS_SHARE_OF_BEST.items():
        scores += weight * relative(signals[name] * damping)
    for name, weight in _AS_ROOT_OF_SHARE.items():
        scores += weight * np.sqrt(relative(signals[name] * is_code))
    for name, weight in _UP_TO_ONE.items():
        scores += weight * np.minimum(signals[name], 1)
    return scores


def with_neighbours(own: Array, signals: Mapping[str, Array], is_test: Array) -> Array:
    gains = sum(weight * relative(signals[name]) for name, weight in _NEIGHBOURS.items())
    scores: Array = (own + gains) * (1 - 0.25 * is_test)
    return scores
