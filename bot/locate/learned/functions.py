"""The function of each candidate that matches the report best."""

from collections.abc import Mapping
from itertools import repeat

import numpy as np

from bot.locate.index.snapshot import Snapshot
from bot.locate.learned.term_matches import Words
from bot.search.arrays import Array, Ragged, match_sorted, most_by, total_by
from bot.search.terms import Kind

_USUAL_TERMS = 30
_NAMED_BONUS = 0.5
CLEARLY_NAMED = 0.5
_LEAST_SHARE = 0.6  # of the best function of all: a weaker match is hardly ever the one fixed


class Functions:
    def __init__(self, words: Words, snapshot: Snapshot, candidates: Array) -> None:
        self._view, self._words, self._candidates = snapshot.view, words, candidates
        rows = [self._view.row("function_sizes", file) for file in candidates.tolist()]
        self._sizes = Ragged.from_lengths(np.concatenate(rows), list(map(len, rows)))
        terms = np.concatenate([self._view.row("function_terms", f) for f in candidates.tolist()])
        positions, self._matched = _look_up(terms, words.keys)
        self._matching = np.cumsum(self._sizes.values).searchsorted(positions, side="right")
        self._files = self._sizes.owners
        self._scores = self._score(words.weights)

    def _score(self, weights: Array) -> Array:
        sizes = self._sizes.values
        totals = total_by(self._matching, weights[self._matched], len(sizes))
        scores: Array = totals / np.sqrt(1 + sizes / _USUAL_TERMS)
        return scores

    def signals(self) -> dict[str, Array]:
        words, count = self._words, len(self._candidates)
        by_summary = self._score(words.weights * words.facts["in_summary"])
        sharp = (self._scores / (self._scores.max(initial=0) or 1)) ** 4
        return {
            "function": most_by(self._files, self._scores, count) / 10,
            "function_summary": most_by(self._files, by_summary, count) / 10,
            "functions": total_by(self._files, sharp, count),
        }

    def matches(self) -> dict[str, Array]:
        """Words by candidates: whether the best function has the word."""
        is_best = (
            self._scores == most_by(self._files, self._scores, len(self._candidates))[self._files]
        )
        chosen = is_best[self._matching]
        table = np.zeros((len(self._words.keys), len(self._candidates)))
        table[self._matched[chosen], self._files[self._matching[chosen]]] = 1
        return {"function": table}

    def best(self, candidate: int, named: Mapping[str, float]) -> tuple[str, int] | None:
        """Its name and line, if it matches well. `named` is the stress on each lower-case name."""
        scores = Ragged(self._scores, self._sizes.offsets).row(candidate)
        if not scores.any():
            return None
        file = self._candidates[candidate]
        names = self._view.row("function_names", file).tobytes().decode()
        stress = np.fromiter(map(named.get, names.lower().split("\0"), repeat(0)), float)
        best = int((scores / scores.max() + _NAMED_BONUS * stress).argmax())
        if stress[best] < CLEARLY_NAMED and scores.max() < _LEAST_SHARE * self._scores.max():
            return None
        return names.split("\0")[best], int(self._view.row("function_lines", file)[best])


def _look_up(terms: Array, keys: Array) -> tuple[Array, Array]:
    """Which terms are among the keys, and which key each is. A table on 16 bits screens them."""
    order = np.argsort(keys)[: np.count_nonzero(keys < Kind.PAIR.value)]
    wanted = keys[order].astype(np.uint32)
    is_possible = np.zeros(1 << 16, bool)
    is_possible[wanted.astype(np.uint16)] = True
    possible = np.flatnonzero(is_possible.take(terms.astype(np.uint16)))
    found, places = match_sorted(wanted, terms[possible])
    return possible[found], order[places]
