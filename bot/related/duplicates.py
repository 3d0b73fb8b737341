"""Which earlier tickets report the same thing: a search, then a close look at the best."""

from dataclasses import dataclass

import numpy as np

from bot.related.search import Search, leaders
from bot.related.terms import Kind, keys_of, kinds_of, words_of
from bot.search.arrays import Array, find_sorted, most_by, relative, total_by

_CANDIDATES = 30
_FAILURES = keys_of(Kind.TITLE, words_of("broken crash error exception fail failure npe throw"))


@dataclass(frozen=True, slots=True)
class Candidates:
    tickets: Array
    signals: dict[str, Array]


def duplicate_candidates(search: Search) -> Candidates:
    is_open = search.archive.closed_at > search.entry.filed_at
    timeliness = 1 + 0.6 / (1 + search.days / 60) + 0.3 * is_open
    tickets = leaders(search.similarity * timeliness, _CANDIDATES)
    if not len(tickets):
        return Candidates(tickets, {})
    signals = _text_signals(search, tickets) | _age_signals(search, tickets)
    similarity = search.similarity[tickets]
    is_own = find_sorted(search.by_reporter, tickets) >= 0
    signals |= {
        "similarity": np.log(similarity),
        "lead": relative(similarity),
        "stands_out": np.log(similarity / np.median(similarity)),
        "title_lead": relative(signals["title_cosine"]),
        "word_lead": relative(signals["word_cosine"]),
        "rivals": np.full(len(tickets), np.log1p(np.sum(relative(signals["title_cosine"]) ** 4))),
        "margin": similarity - _best_of_others(similarity),
        "title_margin": signals["title_cosine"] - _best_of_others(signals["title_cosine"]),
        "is_failure": np.full(len(tickets), (find_sorted(search.keys, _FAILURES) >= 0).any()),
        "same_reporter": is_own,
        "same_reporter_today": is_own / (1 + search.days[tickets]),
    }
    return Candidates(tickets, signals)


def _best_of_others(scores: Array) -> Array:
    ordered = np.sort(np.append(scores, 0))
    others: Array = ordered[-1 - (scores == ordered[-1])]
    return others


def _text_signals(search: Search, tickets: Array) -> dict[str, Array]:
    overlap = search.overlap(tickets)
    keys, repeats = np.unique(overlap.keys, return_inverse=True)
    rarity = search.rarity_of(search.archive.frequencies(keys))[repeats]
    scale = search.rarity_of(np.zeros(1))[0]
    theirs, ours = overlap.weights * rarity / scale, search.weights * search.rarity / scale
    is_shared = overlap.places >= 0
    shape = len(tickets), len(Kind)
    cells = overlap.owners * len(Kind) + kinds_of(overlap.keys)

    def by_kind(values: Array) -> Array:
        return total_by(cells, values, shape[0] * shape[1]).reshape(shape)

    shared = by_kind(np.minimum(theirs, ours[overlap.places]) * is_shared)
    our_mass, their_mass = total_by(search.kinds, ours, len(Kind)), by_kind(theirs)
    lengths = np.sqrt(by_kind(theirs**2) * total_by(search.kinds, ours**2, len(Kind)))
    measures = {
        "cosine": by_kind(theirs * ours[overlap.places] * is_shared) / (lengths + 1e-6),
        "shared": np.log1p(4 * shared),
        "ours_only": np.log1p(4 * np.maximum(our_mass - shared, 0)),
        "theirs_only": np.log1p(4 * np.maximum(their_mass - shared, 0)),
        "rarest": most_by(cells, rarity * is_shared / scale, shape[0] * shape[1]).reshape(shape),
    }
    signals = {
        f"{kind.name.lower()}_{name}": values[:, kind]
        for name, values in measures.items()
        for kind in Kind
        if kind != Kind.REPORTER
    }
    # "Enable X" and "Disable X": alike, but each has a word of its own.
    ours_only, theirs_only = signals["title_ours_only"], signals["title_theirs_only"]
    return signals | {"title_contrast": np.minimum(ours_only, theirs_only)}


def _age_signals(search: Search, tickets: Array) -> dict[str, Array]:
    days = search.days[tickets]
    closed_days = search.days_closed(tickets)
    return {
        "age": np.log1p(days),
        "same_hour": 1 / (1 + days * 24),
        "is_open": closed_days == 0,
        "closed_for": np.log1p(closed_days),
    }
