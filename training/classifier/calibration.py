"""From logits to probabilities that mean what they say, given the type the reporter chose."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bot.classify.inputs import FiledAs
from bot.taxonomy import LABELS, STAGES
from training.classifier.targets import COLUMNS, Matrix, cascade_loss, log_probabilities

_PENALTY = 2.0
_STAGE_OF_COLUMN = [at for at, stage in enumerate(STAGES) for _ in stage.classes]


class Calibration(nn.Module):
    """A temperature for each stage and a bias for each class, by what a report was filed as."""

    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(len(FiledAs), len(LABELS)))
        self.bias = nn.Parameter(torch.zeros(len(FiledAs), len(LABELS)))

    def forward(self, logits: Tensor, filed_as: Tensor) -> Tensor:
        return log_probabilities(logits * self.scale[filed_as] + self.bias[filed_as]).exp()


def calibrate(logits: Matrix, targets: Matrix, filed_as: NDArray[np.int64]) -> Calibration:
    """`logits` must come from networks that had not seen these reports."""
    calibration = Calibration().requires_grad_(False)
    calibration.scale[:], calibration.bias[:] = _fit(logits, targets)
    first = COLUMNS[STAGES[0]]  # the reporter's type says nothing about the trigger
    for filed in set(filed_as.tolist()) - {FiledAs.UNKNOWN}:
        scale, bias = _fit(logits[filed_as == filed], targets[filed_as == filed])
        calibration.scale[filed, first], calibration.bias[filed, first] = scale[first], bias[first]
    return calibration


def _fit(logits: Matrix, targets: Matrix) -> tuple[Tensor, Tensor]:
    log_scale = torch.zeros(len(STAGES), requires_grad=True)
    bias = torch.zeros(len(LABELS), requires_grad=True)
    optimizer = torch.optim.LBFGS([log_scale, bias], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        scaled = torch.from_numpy(logits) * log_scale.exp()[_STAGE_OF_COLUMN] + bias
        penalty = _PENALTY * (log_scale.square().sum() + bias.square().sum())
        total = cascade_loss(scaled, torch.from_numpy(targets)) * len(logits) + penalty
        torch.autograd.backward(total)
        return total

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return log_scale.detach().exp()[_STAGE_OF_COLUMN], bias.detach()
