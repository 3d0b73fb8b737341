"""How much each label may teach. Feedback is no fair sample, and must not be taken for one."""

from collections.abc import Sequence

import numpy as np

from bot.taxonomy import CLASSES
from training.classifier.targets import COLUMNS, Matrix, targets_of
from training.retraining.labels import Label

FEWEST_OF_A_CLASS = 5
_LOPSIDED = 4
_SPARE_CORRECTIONS = 10
_DOUBT = 0.5


def weighed_targets(labels: Sequence[Label], believed: Matrix) -> Matrix:
    """`believed` holds the base's probabilities. A stage that is not to change stays zero."""
    targets = targets_of([label.example for label in labels])
    doubts = _doubts(labels, believed)
    for columns in COLUMNS.values():
        own = targets[:, columns]
        runner_up = np.sort(own.sum(0))[-2]
        if runner_up < FEWEST_OF_A_CLASS:
            own[:] = 0
            continue
        # A team that labels mostly one class has not made the others that much rarer.
        own *= np.minimum(1, _LOPSIDED * runner_up / np.maximum(own.sum(0), 1))
        agrees = own.any(1) & (own.argmax(1) == believed[:, columns].argmax(1))
        own += doubts[:, columns]
        # People correct what is wrong and pass over what is right. Corrections alone would
        # teach the opposite of whatever the base says.
        allowed = own[agrees].sum() + _SPARE_CORRECTIONS
        own[~agrees] *= allowed / max(own[~agrees].sum(), allowed)
    return targets


def _doubts(labels: Sequence[Label], believed: Matrix) -> Matrix:
    """A removed class is brought down to even odds: not posted, and no other posted instead."""
    doubts = np.zeros_like(believed)
    for row, label in enumerate(labels):
        for column in map(CLASSES.index, label.removed):
            if believed[row, column] > _DOUBT:
                stage = next(each for each in COLUMNS.values() if each.start <= column < each.stop)
                doubts[row, stage] = believed[row, stage] + 1e-6
                doubts[row, column] = 0
                doubts[row, stage] *= (1 - _DOUBT) / doubts[row, stage].sum()
                doubts[row, column] = _DOUBT
    return doubts
