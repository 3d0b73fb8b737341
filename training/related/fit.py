"""Fits a `Chooser`, and finds its thresholds on projects that were left out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from bot.related.model import WIDEST_DEVIATION, Chooser
from bot.search.arrays import Array
from training.related.examples import Example

_FOLDS = 3
_UNITS, _STEPS, _BATCH = 24, 1_200, 256
_RATE, _DECAY = 0.02, 0.001
_ABSENT = -1e4


def fit_with_thresholds(examples: Sequence[Example]) -> Chooser:
    """Scores each value by itself. The thresholds are those of the component."""
    projects = sorted({example.project for example in examples})
    outcomes = []
    for left_out in (projects[fold::_FOLDS] for fold in range(_FOLDS)):
        chooser = fit([e for e in examples if e.project not in left_out], is_one_right=False)
        for example in (e for e in examples if e.project in left_out and e.field == "component"):
            chances = chooser.each_probability(example.signals)
            outcomes.append((chances.max(), example.is_right[chances.argmax()], 1))
    precisions, thresholds = precision_curve(*np.array(outcomes).T)
    return replace(fit(examples, is_one_right=False), precisions=precisions, thresholds=thresholds)


def precision_curve(probabilities: Array, is_right: Array, weights: Array) -> tuple[Array, Array]:
    """The lowest threshold for each precision, less two standard errors so that luck is no help."""
    order = np.argsort(-probabilities)
    counts = np.cumsum(weights[order])
    # Agresti and Coull's interval, which stays wide for a short run without a mistake.
    measured = (np.cumsum((weights * is_right)[order]) + 2) / (counts + 4)
    sure = measured - 2 * np.sqrt(measured * (1 - measured) / (counts + 4))
    precisions = np.arange(0.5, sure.max(), 0.01)
    lasts = [np.flatnonzero(sure >= precision)[-1] for precision in precisions]
    return precisions, probabilities[order][lasts]


def fit(examples: Sequence[Example], *, is_one_right: bool = True) -> Chooser:
    examples = [example for example in examples if example.is_known]
    names = list(examples[0].signals)
    values = _padded([np.column_stack(list(e.signals.values())) for e in examples])
    exists = _padded([np.ones(len(e.is_right)) for e in examples]).bool()
    is_right = _padded([e.is_right for e in examples]).bool()
    weights = torch.tensor([e.weight for e in examples])
    mean, deviation = values[exists].mean(0), values[exists].std(0) + 1e-3
    inputs = ((values - mean) / deviation).clamp(-WIDEST_DEVIATION, WIDEST_DEVIATION)
    network = _Network(len(names), float(torch.log(is_right.sum() / exists.sum())))
    optimizer = torch.optim.Adam(network.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, _STEPS)
    losses = _losses_of_choice if is_one_right else _losses_of_each
    for batch in torch.randint(len(examples), (_STEPS, _BATCH)):
        optimizer.zero_grad()
        loss = (
            losses(network.scores(inputs[batch]), exists[batch], is_right[batch]) * weights[batch]
        )
        torch.autograd.backward(loss.mean() + _DECAY * network.penalty())
        optimizer.step()
        schedule.step()
    hidden, output = network.hidden, network.output
    numbers = (
        mean,
        deviation,
        hidden.weight.T,
        hidden.bias,
        torch.cat([output.weight[0], output.bias]),
    )
    arrays = [tensor.detach().double().numpy() for tensor in numbers]
    return Chooser(names, *arrays, *[np.empty(0)] * 2)  # no thresholds yet


def _padded(rows: Sequence[Array]) -> torch.Tensor:
    tensors = [torch.tensor(row, dtype=torch.float32) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True)


def _losses_of_choice(
    scores: torch.Tensor, exists: torch.Tensor, is_right: torch.Tensor
) -> torch.Tensor:
    """Any right candidate will do. With none, the right choice is none, whose score is 0."""
    choices = torch.nn.functional.pad(scores.masked_fill(~exists, _ABSENT), (0, 1))
    is_good = torch.cat([is_right, ~is_right.any(1, keepdim=True)], 1)
    return -choices.log_softmax(1).masked_fill(~is_good, _ABSENT).logsumexp(1)


def _losses_of_each(
    scores: torch.Tensor, exists: torch.Tensor, is_right: torch.Tensor
) -> torch.Tensor:
    return (torch.nn.functional.softplus(torch.where(is_right, -scores, scores)) * exists).sum(1)


class _Network(torch.nn.Module):
    def __init__(self, signals: int, base_rate: float) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.hidden = torch.nn.Linear(signals, _UNITS)
        self.output = torch.nn.Linear(_UNITS + signals, 1)
        torch.nn.init.constant_(self.output.bias, base_rate)

    def scores(self, inputs: torch.Tensor) -> torch.Tensor:
        scores: torch.Tensor = self.output(torch.cat([self.hidden(inputs).relu(), inputs], -1))
        return scores[..., 0]

    def penalty(self) -> torch.Tensor:
        return self.hidden.weight.square().sum() + self.output.weight.square().sum()
