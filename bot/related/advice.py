"""From a search to suggestions."""

from dataclasses import dataclass

from bot.locate.arrays import best
from bot.related.components import component_candidates
from bot.related.duplicates import duplicate_candidates
from bot.related.model import shipped
from bot.related.search import Search

MOST_DUPLICATES = 3
DUPLICATE_PRECISION = 0.6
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
    identity: int
    probability: float
    reasons: tuple[str, ...]


def rank_duplicates(search: Search, count: int) -> list[Match]:
    found = duplicate_candidates(search)
    if not found.signals:
        return []
    probabilities = shipped("duplicates").probabilities(found.signals)
    return [
        Match(
            int(search.archive.identities[found.tickets[place]]),
            float(probabilities[place]),
            tuple(why for name, least, why in _REASONS if found.signals[name][place] >= least),
        )
        for place in best(probabilities, count)
    ]


def duplicate_threshold() -> float:
    return shipped("duplicates").threshold(DUPLICATE_PRECISION)


def best_component(search: Search) -> tuple[str, float] | None:
    """Retired components compete too: the runner-up to one is no safe guess."""
    found = component_candidates(search)
    if not found.signals:
        return None
    probabilities = shipped("components").probabilities(found.signals)
    return found.names[probabilities.argmax()], float(probabilities.max())


def component_threshold(precision: float) -> float:
    return shipped("components").threshold(precision)
