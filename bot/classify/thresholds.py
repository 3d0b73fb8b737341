"""From a target precision to a threshold for each class, and from probabilities to a label.

"Is it a fault?" and "of what kind?" are two questions. A kind is given when it is sure for a
fault, and the report is not likely to be something else.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

from bot.errors import InputError
from bot.report import FiledAs
from bot.taxonomy import CLASSES, MODEL_STAGES, NONBUG, NONBUG_STAGE, lineage
from bot.verdict import NonbugKind

Probabilities = Mapping[str, float]
"""Of each class, given its parent."""

# A wrong "nonbug" costs more than a wrong "bug": it buries the report.
_FORMAT_2_PRECISION = dict.fromkeys(CLASSES, 0.80) | {"bug": 0.90, NONBUG: 0.94}
# Seven bugs in ten are Bohrbugs, so .80 would say little.
_DEFAULT_PRECISION = _FORMAT_2_PRECISION | {"bug/bohr": 0.86}
# Requests have no trigger, so nearly all of them would pass for Bohrbugs.
_LEAST_CHANCE_OF_A_BUG = {"bug/bohr": 0.72, "bug/mandel": 0.55}
_TO_CONTRADICT_THE_REPORTER = 0.97
_CHILDREN = {stage.parent: stage.classes for stage in MODEL_STAGES}
_CHORE = f"{NONBUG}/chore"


class CurvePoint(NamedTuple):
    """How a class did on reports that the model had not seen, at one threshold."""

    threshold: float
    """On the class's `sureness`."""
    reports: int
    precision: float
    assured: float
    """The precision that this much evidence vouches for: a lower confidence bound."""


def thresholds_for(
    curves: Mapping[str, Sequence[CurvePoint]],
    precision: float | None,
    defaults: Mapping[str, float] = _DEFAULT_PRECISION,
) -> dict[str, float]:
    """The lowest threshold that assures the target. A class that has none is left out."""
    if precision is not None and not 0.5 <= precision < 1:
        raise InputError(f"The target precision must be from 0.5 to below 1, not {precision:g}.")
    thresholds = {}
    for label in CLASSES:
        target = precision or defaults[label]
        if enough := [p.threshold for p in curves.get(label, ()) if p.assured >= target]:
            thresholds[label] = min(enough)
    return thresholds


def sureness(label: str, probabilities: Probabilities) -> float:
    """A kind's probability, were the report a fault; or that of `bug` or `nonbug` itself."""
    first, *below = lineage(label)
    return math.prod(probabilities[step] for step in below or [first])


def likeliest_below(parent: str | None, probabilities: Probabilities) -> Iterator[str]:
    """The likeliest class at each stage on the way down."""
    while parent in _CHILDREN and _CHILDREN[parent][0] in probabilities:
        parent = max(_CHILDREN[parent], key=probabilities.__getitem__)
        yield parent


@dataclass(frozen=True, slots=True)
class Rule:
    thresholds: Mapping[str, float]

    @classmethod
    def of(cls, curves: Mapping[str, Sequence[CurvePoint]], precision: float | None) -> Self:
        return cls(thresholds_for(curves, precision))

    def label(self, probabilities: Probabilities, filed: FiledAs = FiledAs.UNKNOWN) -> str | None:
        if self._is_sure(NONBUG, probabilities):
            # A broken build is fairly filed as a bug, though the code has no fault.
            is_chore = _CHORE in likeliest_below(NONBUG, probabilities)
            is_plain = probabilities[NONBUG] >= _TO_CONTRADICT_THE_REPORTER and not is_chore
            return NONBUG if is_plain or filed is not FiledAs.BUG else None
        if filed is FiledAs.REQUEST and probabilities["bug"] < _TO_CONTRADICT_THE_REPORTER:
            return None
        kinds = list(likeliest_below("bug", probabilities))
        is_bug = self._is_sure("bug", probabilities)
        if not is_bug and probabilities["bug"] < _LEAST_CHANCE_OF_A_BUG[kinds[0]]:
            return None
        sure = (kind for kind in reversed(kinds) if self._is_sure(kind, probabilities))
        return next(sure, "bug" if is_bug else None)

    def first_stage(self, probabilities: Probabilities) -> str | None:
        return next((each for each in _CHILDREN[None] if self._is_sure(each, probabilities)), None)

    def nonbug_kind(self, probabilities: Probabilities) -> NonbugKind | None:
        sure = (each for each in NONBUG_STAGE.classes if self._is_sure(each, probabilities))
        return next((cast(NonbugKind, each.rpartition("/")[2]) for each in sure), None)

    def _is_sure(self, label: str, probabilities: Probabilities) -> bool:
        least = self.thresholds.get(label)
        return least is not None and sureness(label, probabilities) >= least


@dataclass(frozen=True, slots=True)
class WholePathRule(Rule):
    """For format 2 bundles, whose curves were measured on the probability of the whole path."""

    @classmethod
    def of(cls, curves: Mapping[str, Sequence[CurvePoint]], precision: float | None) -> Self:
        thresholds = thresholds_for(curves, precision, _FORMAT_2_PRECISION)
        for kind in thresholds.keys() - _CHILDREN[None]:
            thresholds[kind] = max(thresholds[kind], precision or _FORMAT_2_PRECISION[kind])
        return cls(thresholds)

    def _is_sure(self, label: str, probabilities: Probabilities) -> bool:
        chance = 1.0
        for step in lineage(label):
            chance *= probabilities.get(step, 0)
            if chance < self.thresholds.get(step, math.inf):
                return False
        return True
