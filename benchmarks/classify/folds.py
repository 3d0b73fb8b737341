"""Predictions for labelled reports, from bundles that had not seen them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from sklearn.model_selection import GroupKFold

from bot.classify import Classifier
from bot.classify.bundle import WHOLE_PATH_FORMAT, Bundle
from bot.display import progress
from bot.taxonomy import Stage, lineage
from bot.text.backend import load_backend
from bot.verdict import Classification
from training.classifier.datasets import BaseData, is_development
from training.classifier.examples import Example
from training.classifier.metrics import StageScore, score_stage
from training.classifier.refitting import Refitter

_FOLDS = 5


@dataclass(frozen=True, slots=True)
class Predictions:
    examples: list[Example] = field(default_factory=list)
    results: list[Classification] = field(default_factory=list)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.examples + other.examples, self.results + other.results)

    def where(self, wanted: Callable[[Example], bool]) -> Self:
        kept = [at for at, example in enumerate(self.examples) if wanted(example)]
        return type(self)([self.examples[at] for at in kept], [self.results[at] for at in kept])

    def truly(self, label: str) -> Self:
        return self.where(lambda example: label in lineage(example.label))

    def by_set(self) -> Iterator[tuple[str, Self]]:
        for source in sorted({example.source for example in self.examples}):
            yield source, self._of_set(source)

    def score(self, stage: Stage) -> StageScore:
        return score_stage(stage, self.examples, [result.probabilities for result in self.results])

    def _of_set(self, source: str) -> Self:
        return self.where(lambda example: example.source == source)


def predict(bundle: Bundle, examples: Sequence[Example], *, typed: bool) -> Predictions:
    reports = [e.report if typed else replace(e.report, reported_type=None) for e in examples]
    return Predictions(list(examples), Classifier(bundle).classify(reports, explain=False))


def predict_left_out(bundle: Bundle, data: BaseData) -> tuple[Predictions, Predictions]:
    """Every human label outside the development split, by a bundle that never saw its project.

    The first predictions are without the reporters' types; the second, for reports that have one.
    """
    is_old = bundle.manifest.format == WHOLE_PATH_FORMAT
    learned = replace(data, hindsight=[]) if is_old else data
    refitter = Refitter.from_bundle(bundle, learned, load_backend())
    names = [example.project for example in data.human]
    untyped = typed = Predictions()
    for _, fold in progress(list(GroupKFold(_FOLDS).split(names, groups=names)), "Projects"):
        refitted = _without_projects(refitter, {names[at] for at in fold})
        if is_old:  # such curves are no longer made, so it keeps its own
            manifest = replace(bundle.manifest, classes=refitted.manifest.classes)
            refitted = replace(refitted, manifest=manifest)
        scored = [data.human[at] for at in fold if not is_development(data.human[at])]
        untyped += predict(refitted, scored, typed=False)
        typed += predict(refitted, [e for e in scored if e.report.reported_type], typed=True)
    return untyped, typed


def _without_projects(refitter: Refitter, projects: set[str]) -> Bundle:
    return refitter.bundle(without=lambda example: example.project in projects)
