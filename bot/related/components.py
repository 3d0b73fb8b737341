"""Which component a ticket belongs to, by where similar tickets and its words went before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bot.locate.arrays import Array, best, find_sorted, hashes, total_by
from bot.related.search import Search, leaders
from bot.related.terms import Kind, keys_of, words_of

_CANDIDATES = 10
_NEIGHBOURS = 100
_FEWEST_VOTES = 50


@dataclass(frozen=True, slots=True)
class Candidates:
    names: list[str]
    signals: dict[str, Array]


class _Votes:
    """Each earlier ticket votes for its components. The last column is for those with none."""

    def __init__(self, search: Search) -> None:
        components = search.archive.components
        self.width = len(search.archive.component_numbers) + 1
        self.first, self.second = np.where(components < 0, self.width - 1, components)
        self.has_vote = search.is_earlier & (components[0] >= 0)

    def count(self, weights: Array, tickets: Array | slice = slice(None)) -> Array:
        both = (total_by(c[tickets], weights, self.width) for c in (self.first, self.second))
        counts: Array = np.add(*both)[:-1] / 2
        return counts


def component_candidates(search: Search) -> Candidates:
    votes, names = _Votes(search), list(search.archive.component_numbers)
    neighbours = leaders(search.similarity * votes.has_vote * _recency(search.days), _NEIGHBOURS)
    if not len(neighbours) or len(names) < 2 or np.count_nonzero(votes.has_vote) < _FEWEST_VOTES:
        return Candidates([], {})
    signals = _neighbour_signals(search, votes, neighbours) | _history_signals(search, votes)
    signals |= _term_signals(search, votes) | _name_signals(search, names)
    rough = ("near", "ridge", "prior_year", "all_vote", "named_title")
    chosen = best(sum((signals[name] for name in rough), np.zeros(len(names))), _CANDIDATES)
    return Candidates([names[c] for c in chosen], {n: s[chosen] for n, s in signals.items()})


def _recency(days: Array) -> Array:
    recency: Array = 1 + 0.6 / (1 + days / 180)
    return recency


def _shares(counts: Array, doubt: float = 1e-9) -> Array:
    shares: Array = counts / (counts.sum() + doubt)
    return shares


def _neighbour_signals(search: Search, votes: _Votes, neighbours: Array) -> dict[str, Array]:
    similarity, days = search.similarity[neighbours], search.days[neighbours]
    closeness = similarity / similarity.max()
    near = _shares(votes.count(closeness**2, neighbours))
    nearest = np.zeros(votes.width)
    for column in votes.first, votes.second:
        np.maximum.at(nearest, column[neighbours], similarity)
    blend = _blend(search, neighbours)
    return {
        "near": near,
        "near_log": np.log(near + 0.003),
        "nearer": _shares(votes.count(closeness**6, neighbours)),
        "near_lately": _shares(votes.count(closeness**3 / (1 + days / 60), neighbours)),
        "near_today": np.log1p(50 * votes.count(similarity**2 / (1 + days), neighbours)),
        "nearest": np.sqrt(nearest[:-1]),
        "nearest_lead": nearest[:-1] / similarity.max(),
        "ridge": votes.count(blend, neighbours) / (np.maximum(blend, 0).sum() + 1e-9),
        "ridge_mass": votes.count(blend, neighbours),
    }


def _blend(search: Search, neighbours: Array) -> Array:
    """The mix of neighbours that best rebuilds the ticket: ten alike count little more than one."""
    overlap = search.overlap(neighbours)
    is_shared = overlap.places >= 0
    scale = np.sqrt(search.importance * search.rarity / search.weights)
    vectors = np.zeros((len(neighbours), len(search.keys)))
    vectors[overlap.owners[is_shared], overlap.places[is_shared]] = overlap.weights[is_shared]
    vectors *= scale
    kernel = vectors @ vectors.T
    own = search.weights * scale
    ridge = 0.3 * (own @ own) * (1.6 / _recency(search.days[neighbours])) ** 2
    blend: Array = np.linalg.solve(kernel + np.diag(ridge), vectors @ own)
    return blend


def _history_signals(search: Search, votes: _Votes) -> dict[str, Array]:
    # From the newest vote, so that a quiet project's history does not fade away.
    days = np.maximum(search.days - search.days[votes.has_vote].min(), 0)
    today, month, year = (
        votes.count(votes.has_vote / (1 + (days / span) ** 2)) for span in (1, 30, 365)
    )
    return {
        "prior_today": _shares(today, 1),
        "prior_month": np.log(_shares(month + 3 * _shares(year)) + 0.001),
        "prior_year": _shares(year),
        "prior_log": np.log(_shares(year) + 0.001),
        "examples": np.log1p(year),
    }


def _term_signals(search: Search, votes: _Votes) -> dict[str, Array]:
    matches, searched = search.matches, search.searched
    say = votes.has_vote / (1 + search.days / 365)
    weights = say.take(matches.tickets) * matches.weights / 128
    cells, size = matches.keys * votes.width, len(searched) * votes.width
    both = (
        total_by(cells + column.take(matches.tickets), weights, size)
        for column in (votes.first, votes.second)
    )
    counts = np.add(*both).reshape(-1, votes.width)[:, :-1] / 2
    prior = _shares(votes.count(say) + 0.1)
    chances = (counts + prior) / (counts.sum(axis=1, keepdims=True) + 1)
    lift = np.log((0.9 * chances + 0.1 * prior) / prior)
    telling = np.maximum((chances * lift).sum(axis=1), 0)
    kinds = search.kinds[searched]
    signals = {}
    for name, chosen in (
        ("all", np.ones(len(kinds), bool)),
        ("title", kinds == Kind.TITLE),
        ("word", kinds == Kind.WORD),
        ("name", (kinds == Kind.NAME) | (kinds == Kind.FRAME)),
    ):
        weight = search.weights[searched] * chosen
        signals |= {
            f"{name}_vote": _shares(weight * telling**2, 0.01) @ chances,
            f"{name}_lift": weight @ lift / np.sqrt(weight.sum() + 1),
            f"{name}_surest": (chances * chosen[:, None]).max(axis=0),
        }
    return signals


@lru_cache(maxsize=16)
def _name_words(names: tuple[str, ...]) -> tuple[Array, Array]:
    words = [words_of(name) for name in names]
    owners = np.repeat(np.arange(len(names)), list(map(len, words)))
    return hashes(word for of_name in words for word in of_name), owners


def _name_signals(search: Search, names: Sequence[str]) -> dict[str, Array]:
    """The share of each component's name that the ticket spells out."""
    words, owners = _name_words(tuple(names))
    lengths = np.maximum(np.bincount(owners, minlength=len(names)), 1)
    return {
        f"named_{kind.name.lower()}": total_by(
            owners, find_sorted(search.keys, keys_of(kind, words)) >= 0, len(names)
        )
        / lengths
        for kind in (Kind.TITLE, Kind.WORD)
    }
