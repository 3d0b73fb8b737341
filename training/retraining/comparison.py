"""Whether a candidate may take the current bundle's place, by labels that neither has seen."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from bot.display import count
from bot.taxonomy import STAGES, Stage, lineage
from bot.verdict import Classification
from training.classifier.metrics import StageScore, ratio, score_stage
from training.retraining.labels import FEWEST_TO_COMPARE, Label

_FEWEST_CONFIRMED = 15
_BEYOND_CHANCE = 2.33  # standard deviations: one in a hundred
_CLEARLY_WORSE = 1.64
_TOLERATED_SHARE_WRONG = 0.08


@dataclass(frozen=True, slots=True)
class Performance:
    """A choice is one stage's likeliest class, for a report whose label reaches that stage."""

    stages: list[StageScore]
    is_right: dict[tuple[Stage, int], bool]
    """For each choice, by its stage and its label's position."""
    posted: int
    posted_wrongly: int

    @classmethod
    def of(cls, labels: Sequence[Label], results: Sequence[Classification]) -> Self:
        examples, chances = [each.example for each in labels], [r.probabilities for r in results]
        is_right = {
            (stage, at): max(stage.classes, key=chances[at].__getitem__) == stage.classes[answer]
            for stage in STAGES
            for at, example in enumerate(examples)
            if (answer := example.answer(stage)) is not None
        }
        posted = [(each, r.label) for each, r in zip(labels, results, strict=True) if r.label]
        wrongly = sum(_contradicts(each, given) for each, given in posted)
        return cls(
            [score_stage(s, examples, chances) for s in STAGES], is_right, len(posted), wrongly
        )

    @property
    def posted_rightly(self) -> int:
        return self.posted - self.posted_wrongly

    @property
    def errors(self) -> int:
        return len(self.is_right) - sum(self.is_right.values())

    @property
    def skill(self) -> float:
        """By how many standard deviations it beats its own answers dealt out at random."""
        surplus = variance = 0.0
        for score in self.stages:
            by_chance = ratio(score.confusion.sum(0) @ score.confusion.sum(1), score.count**2)
            surplus += score.count * (score.accuracy - by_chance)
            true, given = score.confusion.sum(1), score.confusion.sum(0)
            cubes = ratio((true * given * (true + given)).sum(), score.count**3)
            variance += score.count * (by_chance + by_chance**2 - cubes)
        return ratio(surplus, math.sqrt(max(round(variance, 9), 0)))


@dataclass(frozen=True, slots=True)
class Comparison:
    labels: int
    current: Performance
    candidate: Performance

    def __str__(self) -> str:
        if not self.labels:
            return (
                "No label is left to compare on, because training holds labels back only once "
                f"there are {2 * FEWEST_TO_COMPARE}."
            )
        rows = (
            f"  The {name} makes {count(each.errors, 'error')}. It would post "
            f"{count(each.posted, 'label')}, {each.posted_wrongly:,} of them wrong."
            for name, each in (("current bundle", self.current), ("candidate", self.candidate))
        )
        return "\n".join([f"On {count(self.labels, 'label')} that neither bundle learned:", *rows])

    @property
    def objection(self) -> str | None:
        if self.labels < FEWEST_TO_COMPARE:
            return (
                f"There is too little evidence: a comparison needs {FEWEST_TO_COMPARE} labels. "
                "Review more tickets, or give more labels with `models promote --labels FILE`."
            )
        if sum(self.current.is_right.values()) < _FEWEST_CONFIRMED:
            return (
                "There is too little evidence, because the labels are mostly corrections. "
                "Confirm some labels that were right, too."
            )
        if worse := self._how_it_is_worse():
            return f"It is worse than the current bundle: {worse}."
        if self.candidate.skill < _BEYOND_CHANCE:
            return "There is too little evidence that it tells classes apart better than chance."
        return None

    @property
    def is_tie(self) -> bool:
        return self.candidate.errors == self.current.errors

    def _how_it_is_worse(self) -> str | None:
        old, new = self.current, self.candidate
        changed = [
            (key[0], is_right)
            for key, is_right in new.is_right.items()
            if is_right != old.is_right[key]
        ]
        gained = Counter(stage for stage, is_right in changed if is_right)
        lost = Counter(stage for stage, is_right in changed if not is_right)
        if new.errors > old.errors:
            return "it makes more errors"
        # People report errors more readily than they confirm. So corrections, which any other
        # bundle does better on, count for no more than a third of the whole.
        if lost.total() * 2 * old.errors > gained.total() * (len(old.is_right) - old.errors):
            return "it gets too many confirmed labels wrong"
        for stage in lost:
            if lost[stage] - gained[stage] > _CLEARLY_WORSE * math.sqrt(
                lost[stage] + gained[stage]
            ):
                return f'it makes more errors on the question "{stage.question}"'
        share = max(ratio(old.posted_wrongly, old.posted), _TOLERATED_SHARE_WRONG)
        if new.posted_wrongly > max(old.posted_wrongly, _most_wrong(new.posted, share)):
            return "it would post more wrong labels"
        # Senseless labels can leave the likeliest classes as they were, and no confidence in any.
        # But to say less is right where the current bundle is too often wrong.
        dropped = max(old.posted - new.posted, 0)
        were_sound = old.posted_wrongly - new.posted_wrongly <= _most_wrong(dropped)
        least, name = (1 / 2, "half") if were_sound else (1 / 4, "a quarter")
        if new.posted_rightly < least * old.posted_rightly:
            return f"it would post fewer than {name} as many right labels"
        return None


def _most_wrong(posted: int, share: float = _TOLERATED_SHARE_WRONG) -> float:
    """With one standard deviation for luck."""
    return share * posted + math.sqrt(share * posted)


def _contradicts(label: Label, given: str) -> bool:
    path = lineage(given)
    steps = zip(path, lineage(label.path) if label.path else (), strict=False)
    return not label.removed.isdisjoint(path) or any(ours != theirs for ours, theirs in steps)
