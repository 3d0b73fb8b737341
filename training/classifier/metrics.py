"""Scores for predictions against labels, some of which stop short of the deepest stage."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.taxonomy import MODEL_STAGES, Stage, lineage
from bot.verdict import Classification
from training.classifier.examples import Example

_STAGE_OF = {label: stage for stage in MODEL_STAGES for label in stage.classes}
_FEWEST_FOR_F1 = 5


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


@dataclass(frozen=True, slots=True)
class StageScore:
    stage: Stage
    confusion: NDArray[np.int64]
    """True classes down, predicted classes across."""

    @property
    def count(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return ratio(self.confusion.trace(), self.count)

    @property
    def majority(self) -> float:
        """The accuracy of always naming the commonest class."""
        return ratio(self.confusion.sum(1).max(), self.count)

    @property
    def macro_f1(self) -> float:
        """Over the classes with five or more examples, or in a tiny set over those with any."""
        supports = self.confusion.sum(1)
        scored = np.flatnonzero(
            supports >= (_FEWEST_FOR_F1 if supports.max() >= _FEWEST_FOR_F1 else 1)
        )
        return ratio(sum(self.f1(at) for at in scored.tolist()), len(scored))

    def precision(self, at: int) -> float:
        return ratio(self.confusion[at, at], self.confusion[:, at].sum())

    def recall(self, at: int) -> float:
        return ratio(self.confusion[at, at], self.confusion[at].sum())

    def f1(self, at: int) -> float:
        both = self.confusion[at].sum() + self.confusion[:, at].sum()
        return ratio(2 * self.confusion[at, at], both)


def score_stage(
    stage: Stage, examples: Sequence[Example], probabilities: Sequence[Mapping[str, float]]
) -> StageScore:
    """On the reports that truly belong to the stage's parent, whatever the cascade made of them."""
    confusion = np.zeros((len(stage.classes), len(stage.classes)), dtype=np.int64)
    for example, given in zip(examples, probabilities, strict=True):
        if (answer := example.answer(stage)) is not None:
            confusion[answer, np.argmax([given[label] for label in stage.classes])] += 1
    return StageScore(stage, confusion)


@dataclass(frozen=True, slots=True)
class PathPrecision:
    precision: float
    count: int
    """The reports behind the step that has the fewest."""


def class_counts(stage: Stage, examples: Sequence[Example]) -> Counter[str]:
    answers = (example.answer(stage) for example in examples)
    return Counter(stage.classes[answer] for answer in answers if answer is not None)


def weights_for_mix(mix: Mapping[str, float], examples: Sequence[Example]) -> dict[str, float]:
    """What a report of each class must weigh for the classes to have the shares in `mix`."""
    return {
        label: ratio(share, class_counts(_STAGE_OF[label], examples)[label])
        for label, share in mix.items()
    }


def path_precision(
    label: str, given_to: Sequence[Example], weights: Mapping[str, float] | None = None
) -> PathPrecision:
    """How often `label` is right for the reports that were given it; a kind, among true bugs.

    Few reports are labelled at all stages. So each step is judged on those whose label
    reaches it, and the shares are multiplied. `weights` gives the precision at another mix
    of classes than the reports have.
    """
    first, *below = lineage(label)
    precision, counts, wrong_above = 1.0, [], 0
    for step in below or [first]:
        stage = _STAGE_OF[step]
        answers = ((example.answer(stage), example.weight) for example in given_to)
        judged = [(stage.classes[at], weight) for at, weight in answers if at is not None]
        weighed = [(name, weight * (weights or {}).get(name, 1)) for name, weight in judged]
        right = sum(weight for name, weight in weighed if name == step)
        precision *= ratio(right, sum(weight for _, weight in weighed))
        counts.append(len(judged) + wrong_above)
        wrong_above += sum(name != step for name, _ in judged)
    return PathPrecision(precision, min(counts))


def given_label(
    label: str, examples: Sequence[Example], results: Sequence[Classification]
) -> list[Example]:
    """The examples that were given `label` or one below it."""
    pairs = zip(examples, results, strict=True)
    return [example for example, result in pairs if label in lineage(result.label or "")]
