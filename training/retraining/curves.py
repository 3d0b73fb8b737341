"""The precision curves of a retrained bundle."""

from collections.abc import Mapping, Sequence

from bot.classify.thresholds import CurvePoint, sureness
from bot.intervals import wilson
from training.classifier.curves import precision_curves
from training.classifier.examples import Example
from training.classifier.metrics import path_precision

Curves = dict[str, list[CurvePoint]]


def revise(
    base: Curves, examples: Sequence[Example], probabilities: Sequence[Mapping[str, float]]
) -> Curves:
    """A few labels vouch for little, so the base's thresholds stay unless the labels refute them.

    `probabilities` are from networks that had not seen the examples.
    """
    revised = {}
    for label, own in precision_curves(examples, probabilities).items():
        chances = [sureness(label, given) for given in probabilities]
        inherited = [_capped(point, label, examples, chances) for point in base.get(label, ())]
        revised[label] = sorted([*own, *inherited])
    return revised


def _capped(
    point: CurvePoint, label: str, examples: Sequence[Example], chances: Sequence[float]
) -> CurvePoint:
    given_to = [e for e, chance in zip(examples, chances, strict=True) if chance >= point.threshold]
    found = path_precision(label, given_to)
    at_best = round(wilson(found.precision, found.count, z=1.28)[1], 3)
    return point._replace(assured=min(point.assured, at_best))
