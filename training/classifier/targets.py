"""Labels as rows of numbers, and the loss that every network here is trained on."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bot.taxonomy import CLASSES, MODEL_STAGES
from training.classifier.examples import Example

Matrix = NDArray[np.float32]
COLUMNS = {
    stage: slice(CLASSES.index(stage.classes[0]), CLASSES.index(stage.classes[-1]) + 1)
    for stage in MODEL_STAGES
}
_UNSURE_WEIGHT = 0.6


def targets_of(examples: Sequence[Example]) -> Matrix:
    """An example's weight at each class on its path. Stages that it is silent on stay zero."""
    targets = np.zeros((len(examples), len(CLASSES)), dtype=np.float32)
    for row, example in zip(targets, examples, strict=True):
        for stage, columns in COLUMNS.items():
            if (answer := example.answer(stage)) is not None:
                row[columns][answer] = _UNSURE_WEIGHT if example.unsure else 1
    return targets


def log_probabilities(logits: Tensor) -> Tensor:
    """Each class given its parent."""
    return torch.cat([logits[:, columns].log_softmax(1) for columns in COLUMNS.values()], dim=1)


def cascade_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return -(targets * log_probabilities(logits)).sum() / len(logits)
