"""From a search to suggestions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from bot.config.related import RelatedConfig
from bot.related.components import component_candidates
from bot.related.duplicates import duplicate_candidates
from bot.related.model import shipped, shipped_judge
from bot.related.pairs import days_filed, pair_signals
from bot.related.search import Search
from bot.report import Report
from bot.search.arrays import best

MOST_DUPLICATES = 3
RANKED = 5
"""More than are shown, as the tracker may no longer have them all."""
_LEAST_CHANCE, _LEAST_SIMILARITY = 0.05, 0.45
_REASONS = (
    ("frame_cosine", 0.5, "the same stack trace"),
    ("title_cosine", 0.4, "a similar summary"),
    ("quote_cosine", 0.3, "passages in common"),
    ("name_cosine", 0.3, "the same files or names"),
    ("word_cosine", 0.3, "similar wording"),
    ("same_component", 1, "the same component"),
)


@dataclass(frozen=True, slots=True)
class Match:
    ticket: int
    """Its number in the archive."""
    identity: int
    is_close: bool
    """Worth a reviewer's glance."""
    reasons: tuple[str, ...]


def rank_duplicates(search: Search) -> list[Match]:
    found = duplicate_candidates(search)
    if not found.signals:
        return []
    chances = shipped("duplicates").probabilities(found.signals)
    # Several copies of one report share the chance among them.
    is_close = (chances >= _LEAST_CHANCE) | (search.similarity[found.tickets] >= _LEAST_SIMILARITY)
    return [
        Match(
            int(found.tickets[place]),
            int(search.archive.identities[found.tickets[place]]),
            bool(is_close[place]),
            tuple(why for name, least, why in _REASONS if found.signals[name][place] >= least),
        )
        for place in best(chances, RANKED)
    ]


def judge_duplicates(search: Search, ranked: Iterable[Match]) -> list[tuple[Match, float]]:
    """The close matches, each with the probability that it is a duplicate; likeliest first."""
    judge, close = shipped_judge(), (match for match in ranked if match.is_close)
    # A text that comes back day after day is a recurring task. Nobody rewrites a bug word for word.
    recurrences = max(days_filed(search), 1)
    judged = [(m, judge.probability(pair_signals(search, m.ticket)) / recurrences) for m in close]
    return sorted(judged, key=lambda each: -each[1])


def is_likely(report: Report, key: str, probability: float, settings: RelatedConfig) -> bool:
    return probability >= settings.duplicate_probability and not cites(report, key)


def cites(report: Report, key: str) -> bool:
    """A reporter who names the earlier ticket means something else. A bare number names nothing."""
    before = r"(?:bug |#|id=)" if key.isdecimal() else r"\b"
    text = f"{report.summary}\n{report.description}"
    return key in text and bool(re.search(rf"{before}{re.escape(key)}\b", text, re.IGNORECASE))


def best_component(search: Search) -> tuple[str, float] | None:
    """Retired components compete too: the runner-up to one is no safe guess."""
    found = component_candidates(search)
    if not found.signals:
        return None
    probabilities = shipped("components").probabilities(found.signals)
    return found.names[probabilities.argmax()], float(probabilities.max())


def component_threshold(precision: float) -> float:
    return shipped("components").threshold(precision)
