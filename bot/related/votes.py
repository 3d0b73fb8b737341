"""The signals for a field's values: what similar, recent and the reporter's own tickets were given.

No signal says which field it is, so one network weighs them for all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from bot.related.lessons import SEVERAL_VALUES
from bot.related.search import Search, leaders
from bot.related.terms import Kind, keys_of, words_of
from bot.search.arrays import Array, best, find_sorted, hashes, total_by

_CANDIDATES = 7
_HELD = (np.arange(1 << _CANDIDATES)[:, None] >> np.arange(_CANDIDATES) & 1).astype(float)
"""For each mask of candidates, which of them it holds."""
_LEADERS, _NEIGHBOURS = 600, 80
_RECENT = 4_000
_MATCHES_PER_KEY = 600
_FEWEST_VOTERS = 50
_TERM_GROUPS = {
    "all": tuple(Kind),
    "title": (Kind.TITLE,),
    "word": (Kind.WORD,),
    "name": (Kind.NAME, Kind.FRAME),
}
_IN_GROUP = np.array([[kind in kinds for kind in Kind] for kinds in _TERM_GROUPS.values()])


@dataclass(frozen=True, slots=True)
class Candidates:
    names: list[str]
    signals: dict[str, Array]


class Electorate:
    """The tickets that vote on one ticket's fields. What the fields share is found once."""

    def __init__(self, search: Search) -> None:
        self.search = search

    def candidates(self, field: str, allowed: Array | None = None) -> Candidates:
        """`allowed` says of each of the field's values whether it may be one."""
        search, values = self.search, self.search.archive.values[field]
        sets, known_at = search.archive.column(field)
        is_single = field not in SEVERAL_VALUES
        if len(values.names) < 1 + (is_single and field != "outcome"):  # there is no choice
            return Candidates([], {})
        has_vote = search.is_earlier & (known_at < search.now)
        recent = np.flatnonzero(has_vote)[-_RECENT:]
        near = np.flatnonzero(has_vote[self.leaders])[:_NEIGHBOURS]
        if len(recent) < _FEWEST_VOTERS or not len(near):
            return Candidates([], {})
        own = search.by_reporter[has_vote[search.by_reporter]]
        groups = (self.leaders[near], recent, own)
        ballots = (
            self._near_ballots(groups[0]),
            self._recent_ballots(recent),
            self._own_ballots(own),
        )
        names = list(values.names)
        signals = self._name_signals(names)
        rough = 0.3 * signals["named_title"]
        for tickets, weights, say in zip(groups, ballots, (1, 0.3, 0.5), strict=True):
            rough += say * values.tally(sets[tickets], weights[0]) / (weights[0].sum() + 1e-9)
        chosen = leaders(rough if allowed is None else rough * allowed, _CANDIDATES, least=0)
        if not len(chosen):
            return Candidates([], {})
        masks, held = values.masks(chosen), _HELD[:, : len(chosen)]
        has_near, has_recent, has_own = (held[masks[sets[tickets]]] for tickets in groups)
        prior = _rates(ballots[1][:1], has_recent, 0.01, 1)[0]
        signals = {name: signal[chosen] for name, signal in signals.items()}
        signals |= _history_signals(ballots[1], has_recent, prior)
        signals |= self._neighbour_signals(near, ballots[0], has_near, prior)
        signals |= _reporter_signals(ballots[2], has_own, prior)
        signals |= self._term_signals(has_vote, masks, sets, prior)
        signals["is_single"] = np.full(len(chosen), float(is_single))
        for name in "near", "ridge", "all_vote", "all_lift", "own_lately":
            signals[f"{name}_lead"] = (signals[name] - signals[name].max()) * is_single
        return Candidates([names[value] for value in chosen], signals)

    @cached_property
    def leaders(self) -> Array:
        """The most similar tickets, best first."""
        scores = self.search.similarity * _recency(self.search.days)
        found = leaders(scores, _LEADERS)
        ordered: Array = found[best(scores[found], len(found))]
        return ordered

    def _near_ballots(self, tickets: Array) -> Array:
        """Each row is one way to weigh the tickets."""
        similarity, days = self.search.similarity[tickets], self.search.days[tickets]
        closeness = similarity / similarity.max()
        lately, today = closeness**3 / (1 + days / 60), 50 * similarity**2 / (1 + days)
        return np.array([closeness**2, closeness**6, lately, today])

    def _recent_ballots(self, tickets: Array) -> Array:
        # From the newest vote, so that a quiet project's history does not fade away.
        days = self.search.days[tickets]
        spans = np.array([[365], [30], [1]], np.float32) ** 2
        ballots: Array = spans / (spans + (days - days.min()) ** 2)
        return ballots

    def _own_ballots(self, tickets: Array) -> Array:
        days, similarity = self.search.days[tickets], self.search.similarity[tickets]
        later = np.argsort(np.argsort(days, kind="stable"))
        return np.array([1 / (1 + days / 365), 0.7**later, 1 / (1 + days), 30 * similarity**2])

    def _neighbour_signals(
        self, near: Array, ballots: Array, has: Array, prior: Array
    ) -> dict[str, Array]:
        similarity = self.search.similarity[self.leaders[near]]
        shares = _rates(ballots, has, prior, 0.1)
        nearest, other = (np.sqrt((similarity[:, None] * h).max(axis=0)) for h in (has, 1 - has))
        blend = self._blend(self.leaders[near])
        return {
            "near": shares[0],
            "near_odds": _logit(shares[0]),
            "nearer": shares[1],
            "near_lately": shares[2],
            "near_today": np.log1p(ballots[3] @ has),
            "near_today_other": np.log1p(ballots[3] @ (1 - has)),
            "nearest": nearest,
            "nearest_other": other,
            "ridge": blend @ has / (np.maximum(blend, 0).sum() + 1e-9),
            "ridge_mass": blend @ (has - prior),
        }

    def _blend(self, neighbours: Array) -> Array:
        """The mix of neighbours that best rebuilds the ticket: ten alike count little over one."""
        search, (known, all_vectors, own) = self.search, self._vectors
        places = find_sorted(known, neighbours)
        vectors = all_vectors[places] * (places >= 0)[:, None]
        ridge = 0.3 * (own @ own) * (1.6 / _recency(search.days[neighbours])) ** 2
        blend: Array = np.linalg.solve(vectors @ vectors.T + np.diag(ridge), vectors @ own)
        return blend

    @cached_property
    def _vectors(self) -> tuple[Array, Array, Array]:
        """The nearest tickets, their weights for this ticket's keys, and its own."""
        search, tickets = self.search, np.sort(self.leaders[: 2 * _NEIGHBOURS])
        overlap = search.overlap(tickets)
        is_shared = overlap.places >= 0
        scale = np.sqrt(search.importance * search.rarity / search.weights)
        vectors = np.zeros((len(tickets), len(search.keys)))
        vectors[overlap.owners[is_shared], overlap.places[is_shared]] = overlap.weights[is_shared]
        return tickets, vectors * scale, search.weights * scale

    @cached_property
    def _occurrences(self) -> tuple[Array, Array, Array]:
        """Each searched key's first cell, a ticket that has the key, and that ticket's say."""
        search = self.search
        found = search.archive.newest_matches(search.keys[search.searched], _MATCHES_PER_KEY)
        says = found.weights / (128 + search.days.take(found.tickets) * (128 / 365))
        return found.keys << _CANDIDATES, found.tickets, says

    def _term_signals(
        self, has_vote: Array, masks: Array, sets: Array, prior: Array
    ) -> dict[str, Array]:
        search, (cells, tickets, says) = self.search, self._occurrences
        keys, size = search.searched, len(search.searched) << _CANDIDATES
        counts = total_by(
            cells + masks.take(sets.take(tickets)), says * has_vote.take(tickets), size
        )
        counts = counts.reshape(len(keys), -1)
        chances = (counts @ _HELD[:, : len(prior)] + prior) / (counts.sum(axis=1)[:, None] + 1)
        lift = _logit(0.9 * chances + 0.1 * prior) - _logit(prior)
        telling = np.maximum(((chances - prior) * lift).sum(axis=1), 0)
        chosen = _IN_GROUP[:, search.kinds[keys]]
        weights = chosen * search.weights[keys]
        measures = {
            "vote": _rates(weights * telling**2, chances, prior, 0.01),
            "lift": weights @ lift / np.sqrt(weights.sum(axis=1)[:, None] + 1),
            "surest": (chosen[:, :, None] * chances).max(axis=1),
            "against": (chosen[:, :, None] * lift).min(axis=1),
        }
        return {
            f"{group}_{name}": rows[row]
            for name, rows in measures.items()
            for row, group in enumerate(_TERM_GROUPS)
        }

    def _name_signals(self, names: Sequence[str]) -> dict[str, Array]:
        """The share of each value's name that the ticket spells out."""
        keys, owners, shares = _name_words(tuple(names))
        return {
            name: total_by(owners, (find_sorted(self.search.keys, each) >= 0) * shares, len(names))
            for name, each in zip(("named_title", "named_word"), keys, strict=True)
        }


def _history_signals(ballots: Array, has: Array, prior: Array) -> dict[str, Array]:
    return {
        "prior": prior,
        "prior_odds": _logit(prior),
        "prior_month": _logit(_rates(ballots[1:2], has, prior, 3)[0]),
        "prior_today": _rates(ballots[2:], has, prior, 1)[0],
        "examples": np.log1p(ballots[0] @ has),
    }


def _reporter_signals(ballots: Array, has: Array, prior: Array) -> dict[str, Array]:
    rates = _rates(ballots, has, prior, 0.5)
    return {
        "own": _logit(rates[0]) - _logit(prior),
        "own_share": rates[0],
        "own_lately": rates[1],
        "own_today": rates[2] - prior,
        "own_similar": rates[3] - prior,
        "own_count": np.full(len(prior), np.log1p(ballots[0].sum())),
    }


def _rates(ballots: Array, has: Array, prior: Array | float, doubt: float) -> Array:
    """A row for each weighing, and a column for each candidate. Few votes leave the prior."""
    rates: Array = (ballots @ has + doubt * prior) / (ballots.sum(axis=1)[:, None] + doubt)
    return rates


def _logit(chances: Array) -> Array:
    odds: Array = np.log((chances + 0.002) / (1.002 - chances))
    return odds


def _recency(days: Array) -> Array:
    recency: Array = 1 + 0.6 / (1 + days / 180)
    return recency


@lru_cache(maxsize=32)
def _name_words(names: tuple[str, ...]) -> tuple[list[Array], Array, Array]:
    """The names' words as keys of a summary and of a text, whose each is, and its share."""
    words = [words_of(name) for name in names]
    lengths = np.array(list(map(len, words)))
    owners = np.repeat(np.arange(len(names)), lengths)
    hashed = hashes(word for of_name in words for word in of_name)
    return [keys_of(kind, hashed) for kind in (Kind.TITLE, Kind.WORD)], owners, 1 / lengths[owners]
