"""A ticket's fields as the project's people would set them, and how often that was right before."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from bot.config.projects import ProjectConfig
from bot.config.related import FieldConfig
from bot.related.archive import Entry
from bot.related.lessons import SEVERAL_VALUES, Evidence, is_news
from bot.related.model import shipped
from bot.related.search import Search, replay
from bot.related.votes import Electorate
from bot.search.arrays import Array

TRIED_TICKETS = 4_000
"""Thresholds come from so many of the newest tickets."""
_LEAST_PERCENT = 50
_FEWEST_TRIALS = 10
_DOUBT = 0.25
"""Standard errors taken off a measured precision, as the best of many thresholds has had luck."""
_LATEST_TRIALS, _MOST_TRIALS = 15, 300
_SHARE_OF_EXPECTED = 0.6
_FORM_TICKETS = 200
_RENEWAL = 50
_IDENTITY = attrgetter("identity")
_ALWAYS_FILED = ("priority", "severity", "type")


class Guess(NamedTuple):
    field: str
    value: str
    probability: float


class Trial(NamedTuple):
    """A guess for a past ticket, as of its filing, which would have been news."""

    guess: Guess
    is_right: bool
    known_at: float
    identity: int


@dataclass(frozen=True, slots=True)
class Standing:
    """How one value fared: from its threshold on if it has one, or else in all its trials."""

    field: str
    value: str
    threshold: float | None
    suggested: int
    right: int

    @property
    def is_live(self) -> bool:
        return self.threshold is not None


def guesses(search: Search, fields: Mapping[str, FieldConfig]) -> Iterator[Guess]:
    """Those that are more likely than not; one at most for a field with a single value."""
    electorate = Electorate(search)
    for field, settings in fields.items():
        # An unwanted or a retired value competes too: the runner-up to one is no safe guess.
        is_single = field not in SEVERAL_VALUES
        names = tuple(search.archive.values[field].names)
        allowed = None if is_single or not settings.values else _allowed(names, settings)
        if not (found := electorate.candidates(field, allowed)).names:
            continue
        chances = shipped("fields").each_probability(found.signals)
        for place in np.argsort(-chances)[: 1 if is_single else None]:
            if 100 * chances[place] >= _LEAST_PERCENT and settings.wants(found.names[place]):
                yield Guess(field, found.names[place], float(chances[place]))


def is_sure(guess: Guess, evidence: Evidence, project: ProjectConfig) -> bool:
    least = standing(guess.field, guess.value, evidence, project).threshold
    return least is not None and guess.probability >= least


def standings(evidence: Evidence, project: ProjectConfig) -> list[Standing]:
    """Of the learned values that were ever guessed or are listed; the most suggested first."""
    found = []
    for field, settings in project.related.learned.items():
        tried = {value.casefold(): value for value in evidence.get(field, ())}
        values = [tried.get(value.casefold(), value) for value in settings.values] or tried.values()
        own = (standing(field, value, evidence, project) for value in values)
        found += sorted(own, key=lambda each: (not each.is_live, -each.suggested, each.value))
    return found


def standing(field: str, value: str, evidence: Evidence, project: ProjectConfig) -> Standing:
    """The lowest threshold from which the value's trials reached the field's precision."""
    precision = project.related.learned[field].precision
    percents, counts, rights = np.array(evidence.get(field, {}).get(value, ())).reshape(-1, 3).T
    counts, rights = counts.cumsum(), rights.cumsum()
    measured = (rights + 0.5) / (counts + 1)
    sure = measured - _DOUBT * np.sqrt(measured * (1 - measured) / (counts + 1))
    passing = percents[(sure >= precision) & (counts >= _FEWEST_TRIALS)]
    threshold = float(passing[-1] / 100) if len(passing) else None
    if threshold is None and field == "component":
        # It starts from what other projects showed, as few of a team's own tickets are unsorted.
        usual = shipped("fields").threshold(precision)
        is_untried = counts[percents >= 100 * usual].max(initial=0) < 2 * _FEWEST_TRIALS
        threshold = usual if is_untried and usual <= 1 else None
    counted = percents / 100 >= (threshold or 0)
    suggested, right = (int(each[counted].max(initial=0)) for each in (counts, rights))
    return Standing(field, value, threshold, suggested, right)


def trials(
    entries: Sequence[Entry], project: ProjectConfig, first: int = -TRIED_TICKETS
) -> Iterator[Trial]:
    """Replays the tickets from the `first` on. `entries` are in the order of filing."""
    learned, entries = project.related.learned, with_defaults_as_filed(entries)
    untold = {entry.identity: _untold(entry, project) for entry in entries[first:]}
    for search in replay(entries, lambda entry: bool(untold.get(entry.identity))):
        fields = {field: learned[field] for field in untold[search.entry.identity]}
        yield from trials_of(search.entry, guesses(search, fields), project)


def trials_of(entry: Entry, guessed: Iterable[Guess], project: ProjectConfig) -> Iterator[Trial]:
    """A guess that repeats what the reporter chose is right for nothing, so it is no trial."""
    for guess in guessed:
        lesson = entry.lessons.get(guess.field)
        if lesson and is_news(guess.field, guess.value, lesson.had or (), project):
            yield Trial(guess, guess.value in lesson.values, lesson.known_at, entry.identity)


def with_defaults_as_filed(entries: Sequence[Entry]) -> list[Entry]:
    """With no history, the commonest value of its time counts as the one that a form filled in."""
    filled: list[Entry] = []
    for start in range(0, len(entries), _FORM_TICKETS):
        some = entries[start : start + _FORM_TICKETS]
        lessons = [dict(entry.lessons) for entry in some]
        for field in _ALWAYS_FILED:
            told = [own for own in lessons if field in own]
            counts = Counter(value for own in told for value in own[field].values)
            usual = tuple(value for value, _ in counts.most_common(1))
            for own in (own for own in told if own[field].had is None):
                own[field] = own[field]._replace(had=usual)
        filled += (replace(entry, lessons=own) for entry, own in zip(some, lessons, strict=True))
    return filled


def evidence_of(tried: Iterable[Trial]) -> Evidence:
    """`tried` are in the order of filing."""
    by_value: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    for trial in tried:
        by_value[trial.guess[:2]].append(trial)
    evidence: dict[str, dict[str, list[list[int]]]] = {}
    for (field, value), own in by_value.items():
        outcomes: dict[int, list[bool]] = defaultdict(list)
        for trial in _still_telling(own):
            outcomes[int(100 * trial.guess.probability)].append(trial.is_right)
        rows = ([percent, len(each), sum(each)] for percent, each in outcomes.items())
        evidence.setdefault(field, {})[value] = sorted(rows, reverse=True)
    return evidence


def _still_telling(own: Sequence[Trial]) -> Sequence[Trial]:
    """Teams drop a habit overnight. If the latest guesses mostly failed, older ones are void."""
    latest = own[-_LATEST_TRIALS:]
    expected = sum(trial.guess.probability for trial in latest)
    has_changed = sum(trial.is_right for trial in latest) < _SHARE_OF_EXPECTED * expected
    return latest if has_changed else own[-_MOST_TRIALS:]


def evidence_before(tried: Sequence[Trial], number: int, moment: float) -> Evidence:
    """What a sync at that moment would have found. A ticket's identity is its place in order."""
    first, end = (bisect_left(tried, n, key=_IDENTITY) for n in (number - TRIED_TICKETS, number))
    return evidence_of(trial for trial in tried[first:end] if trial.known_at < moment)


def suggested(
    tried: Sequence[Trial], entries: Sequence[Entry], project: ProjectConfig
) -> Iterator[Trial]:
    """The trials that passed the thresholds of their day, which are renewed every few tickets."""
    for first, some in groupby(tried, lambda trial: trial.identity - trial.identity % _RENEWAL):
        evidence = evidence_before(tried, first, entries[first].filed_at)
        yield from (trial for trial in some if is_sure(trial.guess, evidence, project))


def _untold(entry: Entry, project: ProjectConfig) -> list[str]:
    """The learned fields in which the ticket can be a trial."""
    return [
        field
        for field in project.related.learned
        if field in entry.lessons and is_news(field, "", entry.lessons[field].had or (), project)
    ]


@lru_cache(maxsize=32)
def _allowed(names: tuple[str, ...], settings: FieldConfig) -> Array:
    return np.array([settings.wants(name) for name in names])
