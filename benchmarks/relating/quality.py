"""Replays a project in the order of filing, and counts what was right."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from benchmarks.relating.baselines import Bm25, Regression
from bot.config.related import RelatedConfig
from bot.progress import progress
from bot.related import advice
from bot.related.archive import Archive
from bot.related.memory import SIMILAR
from bot.related.search import Search
from training.related.corpus import Project

RECALL_AT = 5
_REFITS = (0.4, 0.55, 0.7, 0.85)
_AFTER_REFIT, _SHARE_AFTER_REFIT = 250, 0.15


def count_outcomes(project: Project) -> Counter[str]:
    counts: Counter[str] = Counter()
    bm25, is_right = Bm25(project.reports), {}
    threshold = advice.component_threshold(RelatedConfig().component_precision)
    for ticket, search in enumerate(progress(project.replay(), project.name, len(project.entries))):
        counts.update(_duplicate_outcomes(project, search, bm25))
        if search.entry.components:
            name, probability = advice.best_component(search) or ("", 0)
            is_right[ticket] = name in search.entry.components
            counts["sorted"] += 1
            counts["guessed"] += probability >= threshold
            counts["guessed right"] += probability >= threshold and is_right[ticket]
    counts.update(_component_outcomes(project, is_right))
    return counts


def _duplicate_outcomes(project: Project, search: Search, bm25: Bm25) -> Iterator[str]:
    ticket = search.entry.identity
    matches, originals = advice.rank_duplicates(search, RECALL_AT), project.originals(ticket)
    yield "tickets"
    if len(originals):
        yield "duplicates"
        if any(match.identity in originals for match in matches):
            yield "found"
        if np.isin(bm25.search(project.reports[ticket], ticket, RECALL_AT), originals).any():
            yield "found by BM25"
    shown = [match for match in matches[: advice.MOST_DUPLICATES] if match.probability >= SIMILAR]
    if shown:
        yield "shown"
    if any(match.identity in originals for match in shown):
        yield "shown right"
    for match in (match for match in shown if match.probability >= advice.duplicate_threshold()):
        yield "suggested"
        if match.identity in originals:
            yield "linked"
        if project.confirms(ticket, np.array([match.identity]))[0]:
            yield "confirmed"


def _component_outcomes(project: Project, is_right: dict[int, bool]) -> Counter[str]:
    """On the tickets just after each refit. "Frozen" knows no more tickets than the baseline."""
    counts: Counter[str] = Counter()
    labelled = list(is_right)
    regression = Regression(project)
    for share in _REFITS if labelled else ():
        cut = int(len(labelled) * share)
        later = labelled[cut : cut + min(_AFTER_REFIT, int(len(labelled) * _SHARE_AFTER_REFIT))]
        frozen = Archive()
        frozen.add(project.entries[: later[0]])
        for ticket, predicted in zip(later, regression.predict(labelled[:cut], later), strict=True):
            entry = project.entries[ticket]
            name, _ = advice.best_component(Search(frozen, entry)) or ("", 0)
            counts["compared"] += 1
            counts["right"] += is_right[ticket]
            counts["right when frozen"] += name in entry.components
            counts["right by regression"] += predicted in entry.components
    return counts
