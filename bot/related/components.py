"""Which component a ticket belongs to, by where similar tickets and its words went before."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bot.related.archive import Archive
from bot.related.search import Search, leaders
from bot.related.terms import Kind, keys_of, words_of
from bot.search.arrays import Array, best, find_sorted, hashes, total_by

_CANDIDATES = 10
_NEIGHBOURS = 100
_FEWEST_VOTES = 50


@dataclass(frozen=True, slots=True)
class Candidates:
    names: list[str]
    signals: dict[str, Array]


class _Ballots:
    """Some tickets' votes for their components. A ticket with two gives each a half."""

    def __init__(self, archive: Archive, tickets: Array) -> None:
        self.width = len(archive.component_numbers)
        self.first, self.second = (row.take(tickets) for row in archive.components)
        self._split = np.flatnonzero(self.first != self.second)

    def count(self, weights: Array) -> Array:
        return self.count_by(0, 1, weights).ravel()

    def count_by(self, groups: Array | int, group_count: int, weights: Array) -> Array:
        """A row for each group of tickets, and a column for each component."""
        cells, size, split = groups * self.width + self.first, group_count * self.width, self._split
        counts = total_by(cells, weights, size)
        np.subtract.at(counts, cells[split], halves := weights[split].astype(float) / 2)
        np.add.at(counts, cells[split] - self.first[split] + self.second[split], halves)
        return counts.reshape(group_count, self.width)


def component_candidates(search: Search) -> Candidates:
    archive, names = search.archive, list(search.archive.component_numbers)
    has_vote = search.is_earlier & (archive.components[0] >= 0)
    voters = np.flatnonzero(has_vote)
    days = search.days.take(voters)
    neighbours = voters[leaders(search.similarity.take(voters) * _recency(days), _NEIGHBOURS)]
    if not len(neighbours) or len(names) < 2 or len(voters) < _FEWEST_VOTES:
        return Candidates([], {})
    votes = _Ballots(archive, voters)
    prior = _shares(votes.count(_say(days)) + 0.1)
    signals = _neighbour_signals(search, neighbours) | _history_signals(votes, days)
    signals |= _term_signals(search, has_vote, prior) | _name_signals(search, names)
    rough = ("near", "ridge", "prior_year", "all_vote", "named_title")
    chosen = best(sum((signals[name] for name in rough), np.zeros(len(names))), _CANDIDATES)
    return Candidates([names[c] for c in chosen], {n: s[chosen] for n, s in signals.items()})


def _recency(days: Array) -> Array:
    recency: Array = 1 + 0.6 / (1 + days / 180)
    return recency


def _say(days: Array) -> Array:
    """How much a ticket of this age says of a word's component."""
    say: Array = 1 / (1 + days / 365)
    return say


def _shares(counts: Array, doubt: float = 1e-9) -> Array:
    shares: Array = counts / (counts.sum() + doubt)
    return shares


def _neighbour_signals(search: Search, neighbours: Array) -> dict[str, Array]:
    votes = _Ballots(search.archive, neighbours)
    similarity, days = search.similarity[neighbours], search.days[neighbours]
    closeness = similarity / similarity.max()
    near = _shares(votes.count(closeness**2))
    nearest = np.zeros(votes.width)
    for column in votes.first, votes.second:
        np.maximum.at(nearest, column, similarity)
    blend = _blend(search, neighbours)
    blended = votes.count(blend)
    return {
        "near": near,
        "near_log": np.log(near + 0.003),
        "nearer": _shares(votes.count(closeness**6)),
        "near_lately": _shares(votes.count(closeness**3 / (1 + days / 60))),
        "near_today": np.log1p(50 * votes.count(similarity**2 / (1 + days))),
        "nearest": np.sqrt(nearest),
        "nearest_lead": nearest / similarity.max(),
        "ridge": blended / (np.maximum(blend, 0).sum() + 1e-9),
        "ridge_mass": blended,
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


def _history_signals(votes: _Ballots, days: Array) -> dict[str, Array]:
    # From the newest vote, so that a quiet project's history does not fade away.
    squares = (days - days.min()) ** 2
    today, month, year = (votes.count(span**2 / (span**2 + squares)) for span in (1, 30, 365))
    return {
        "prior_today": _shares(today, 1),
        "prior_month": np.log(_shares(month + 3 * _shares(year)) + 0.001),
        "prior_year": _shares(year),
        "prior_log": np.log(_shares(year) + 0.001),
        "examples": np.log1p(year),
    }


def _term_signals(search: Search, has_vote: Array, prior: Array) -> dict[str, Array]:
    matches, searched = search.matches, search.searched
    voting = np.flatnonzero(has_vote.take(matches.tickets))
    tickets = matches.tickets.take(voting)
    weights = _say(search.days.take(tickets)) * matches.weights.take(voting) / 128
    votes = _Ballots(search.archive, tickets)
    counts = votes.count_by(matches.keys.take(voting), len(searched), weights)
    chances = (counts + prior) / (counts.sum(axis=1, keepdims=True) + 1)
    lift = np.log(chances * (0.9 / prior) + 0.1)
    telling = np.maximum((chances * lift).sum(axis=1), 0)
    kinds = search.kinds[searched]
    signals: dict[str, Array] = {}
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
            f"{name}_surest": chances[chosen].max(axis=0, initial=0),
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
