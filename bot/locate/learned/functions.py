"""The function of each candidate that matches the report best."""

import numpy as np

from bot.locate.index.snapshot import Snapshot
from bot.locate.learned.term_matches import Words
from bot.search.arrays import Array, Ragged, match_sorted, most_by, total_by
from bot.search.terms import Kind

_USUAL_TERMS = 30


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

    def holds(self, candidate: int) -> Array:
        """The candidate's functions by the report's words: whether the function has the word."""
        first, end = self._sizes.offsets[candidate : candidate + 2]
        own = slice(*self._matching.searchsorted([first, end]))
        table = np.zeros((end - first, len(self._words.keys)))
        table[self._matching[own] - first, self._matched[own]] = 1
        return table

    def terms(self, candidate: int, function: int) -> Array:
        terms = self._view.row("function_terms", self._candidates[candidate])
        return Ragged.from_lengths(terms, self._sizes.row(candidate)).row(function)


def _look_up(terms: Array, keys: Array) -> tuple[Array, Array]:
    """Which terms are among the keys, and which key each is. A table on 16 bits screens them."""
    order = np.argsort(keys)[: np.count_nonzero(keys < Kind.PAIR.value)]
    wanted = keys[order].astype(np.uint32)
    is_possible = np.zeros(1 << 16, bool)
    is_possible[wanted.astype(np.uint16)] = True
    possible = np.flatnonzero(is_possible.take(terms.astype(np.uint16)))
    found, places = match_sorted(wanted, terms[possible])
    return possible[found], order[places]
