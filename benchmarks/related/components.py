"""Replays a project in the order of filing, and counts the components that were right."""

from collections import Counter

from benchmarks.related.baselines import Regression
from bot.config.related import RelatedConfig
from bot.display import progress
from bot.related import advice
from bot.related.archive import Archive
from bot.related.search import Search
from training.related.corpus import Project

_REFITS = (0.4, 0.55, 0.7, 0.85)
_AFTER_REFIT, _SHARE_AFTER_REFIT = 250, 0.15


def count_components(project: Project) -> Counter[str]:
    counts: Counter[str] = Counter()
    is_right = {}
    threshold = advice.component_threshold(RelatedConfig().component_precision)
    labelled = [entry.identity for entry in project.entries if entry.components]
    for search in progress(project.searches(labelled), project.name, len(labelled)):
        name, probability = advice.best_component(search) or ("", 0)
        is_right[search.entry.identity] = name in search.entry.components
        counts["sorted"] += 1
        counts["guessed"] += probability >= threshold
        counts["guessed right"] += probability >= threshold and name in search.entry.components
    return counts + _compare(project, is_right)


def _compare(project: Project, is_right: dict[int, bool]) -> Counter[str]:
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
