"""From logits to probabilities that mean what they say, given the type the reporter chose."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from torch import Tensor, nn

from bot.report import FiledAs
from bot.taxonomy import CLASSES, MODEL_STAGES
from training.classifier.targets import COLUMNS, Matrix, cascade_loss, log_probabilities

_PENALTY = 2.0
_STAGE_OF_COLUMN = [at for at, stage in enumerate(MODEL_STAGES) for _ in stage.classes]


class Calibration(nn.Module):
    """A temperature for each stage and a bias for each class, by what a report was filed as."""

    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(len(FiledAs), len(CLASSES)))
        self.bias = nn.Parameter(torch.zeros(len(FiledAs), len(CLASSES)))

    def forward(self, logits: Tensor, filed_as: Tensor) -> Tensor:
        return log_probabilities(logits * self.scale[filed_as] + self.bias[filed_as]).exp()


def calibrate(logits: Matrix, targets: Matrix, filed_as: NDArray[np.int64]) -> Calibration:
    """`logits` must come from networks that had not seen these reports."""
    calibration = Calibration().requires_grad_(False)
    calibration.scale[:], calibration.bias[:] = _fit(logits, targets)
    first = COLUMNS[MODEL_STAGES[0]]  # the reporter's type says nothing about the trigger
    for filed in set(filed_as[targets[:, first].any(1)].tolist()) - {FiledAs.UNKNOWN}:
        scale, bias = _fit(logits[filed_as == filed], targets[filed_as == filed])
        calibration.scale[filed, first], calibration.bias[filed, first] = scale[first], bias[first]
    return calibration


def _fit(logits: Matrix, targets: Matrix) -> tuple[Tensor, Tensor]:
    def scale_and_bias(parameters: Tensor) -> tuple[Tensor, Tensor]:
        return parameters[: len(MODEL_STAGES)].exp()[_STAGE_OF_COLUMN], parameters[
            len(MODEL_STAGES) :
        ]

    def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = torch.tensor(flat, requires_grad=True)
        scale, bias = scale_and_bias(parameters)
        fit = cascade_loss(torch.from_numpy(logits) * scale + bias, torch.from_numpy(targets))
        loss = fit * len(logits) + _PENALTY * parameters.square().sum()
        return loss.item(), torch.autograd.grad(loss, parameters)[0].numpy()

    # torch's own optimizers take seconds to import.
    start = np.zeros(len(MODEL_STAGES) + len(CLASSES))
    best = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return scale_and_bias(torch.tensor(best.x).float())
