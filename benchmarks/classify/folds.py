"""Predictions for human-labelled reports, from bundles that had not seen them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sklearn.model_selection import GroupKFold

from bot.classify import Classifier
from bot.classify.bundle import Bundle
from bot.display import progress
from bot.taxonomy import Stage
from bot.verdict import Classification
from training.classifier.datasets import is_development, is_held_out
from training.classifier.examples import Example
from training.classifier.metrics import StageScore, score_stage
from training.classifier.refitting import Refitter

_FOLDS = 5


@dataclass(frozen=True, slots=True)
class Predictions:
    examples: list[Example]
    results: list[Classification]

    def where(self, wanted: Callable[[Example], bool]) -> Self:
        kept = [at for at, example in enumerate(self.examples) if wanted(example)]
        return type(self)([self.examples[at] for at in kept], [self.results[at] for at in kept])

    def of_set(self, source: str) -> Self:
        return self.where(lambda example: example.source == source)

    def score(self, stage: Stage) -> StageScore:
        return score_stage(stage, self.examples, [result.probabilities for result in self.results])


def predict(classifier: Classifier, examples: list[Example], *, typed: bool = False) -> Predictions:
    reports = [e.report if typed else replace(e.report, reported_type=None) for e in examples]
    return Predictions(examples, classifier.classify(reports, explain=False))


def held_out_bundle(refitter: Refitter) -> Bundle:
    return refitter.bundle(without=is_held_out)


def predict_left_out(refitter: Refitter, human: Sequence[Example]) -> Predictions:
    """Every report outside the development split, by a bundle that never saw its project."""
    names = [example.project for example in human]
    examples, results = [], []
    for _, fold in progress(list(GroupKFold(_FOLDS).split(names, groups=names)), "Projects"):
        bundle = _without_projects(refitter, {names[at] for at in fold})
        scored = [human[at] for at in fold if not is_development(human[at])]
        examples += scored
        results += predict(Classifier(bundle), scored).results
    return Predictions(examples, results)


def _without_projects(refitter: Refitter, projects: set[str]) -> Bundle:
    return refitter.bundle(without=lambda example: example.project in projects)
