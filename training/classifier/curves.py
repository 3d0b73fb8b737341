"""Each class's precision at each threshold, from predictions for reports that were left out."""

from collections.abc import Mapping, Sequence

from bot.classify.thresholds import CurvePoint, likeliest_below, sureness
from bot.taxonomy import CLASSES, NONBUG, lineage
from training.classifier.examples import Example, Origin
from training.classifier.metrics import PathPrecision, path_precision, weights_for_mix, wilson

EVEN_MIX = {"bug": 0.5, NONBUG: 0.5}
"""The labelled sets hold from a third to two thirds bugs, by how they were collected."""
_THRESHOLDS = (*(step / 100 for step in range(50, 100)), 0.995)
_ONE_SIDED_90_PERCENT = 1.28
_ENOUGH_HUMAN_LABELS = 200
_FEWEST_REPORTS = 20  # among so many thresholds, a short run of right answers is often luck

_Prediction = tuple[Example, Mapping[str, float]]


def precision_curves(
    examples: Sequence[Example], probabilities: Sequence[Mapping[str, float]]
) -> dict[str, list[CurvePoint]]:
    everyone = list(zip(examples, probabilities, strict=True))
    people = [prediction for prediction in everyone if prediction[0].origin is Origin.HUMAN]
    return {label: _curve(label, everyone, people) for label in CLASSES}


def _curve(
    label: str, everyone: Sequence[_Prediction], people: Sequence[_Prediction]
) -> list[CurvePoint]:
    """Model labels make up the numbers for a rare class, but people's must bear them out."""
    is_rare = sum(label in lineage(example.label) for example, _ in people) < _ENOUGH_HUMAN_LABELS
    by_people = _precisions(label, people)
    by_all = _precisions(label, everyone) if is_rare else by_people
    curve: list[CurvePoint] = []
    for threshold, found, human in zip(_THRESHOLDS, by_all, by_people, strict=True):
        bound = wilson(found.precision, found.count, _ONE_SIDED_90_PERCENT)[0]
        assured = min(bound, human.precision)
        point = CurvePoint(threshold, found.count, round(found.precision, 3), round(assured, 3))
        # No target would choose a threshold that assures no more than a lower one.
        if point.reports >= _FEWEST_REPORTS and point.assured > (curve[-1].assured if curve else 0):
            curve.append(point)
    return curve


def _precisions(label: str, predictions: Sequence[_Prediction]) -> list[PathPrecision]:
    weights = weights_for_mix(EVEN_MIX, [example for example, _ in predictions])
    parent = label.partition("/")[0] if "/" in label else None
    scored = [
        (sureness(label, given), example)
        for example, given in predictions
        if label in likeliest_below(parent, given)
    ]
    return [
        path_precision(label, [example for score, example in scored if score >= least], weights)
        for least in _THRESHOLDS
    ]
