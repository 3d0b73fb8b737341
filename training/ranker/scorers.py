"""Trains the networks that give probabilities: to files, to functions and to commits."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bot.locate.learned.scorer import FARTHEST, Scorer
from training.ranker.examples import Group

_BATCH = 64
_LEARNING_RATE = 5e-3
_WEIGHT_DECAY = 0.3


class _Network(nn.Module):
    """`Scorer.chances` for a batch of padded groups, as log odds."""

    def __init__(self, columns: int, width: int) -> None:
        super().__init__()
        self.own, self.hidden = nn.Linear(columns, width), nn.Linear(width, width)
        self.rivals = nn.Linear(width, width, bias=False)
        self.last, self.direct = nn.Linear(width, 1), nn.Linear(columns, 1, bias=False)
        nn.init.zeros_(self.direct.weight)
        nn.init.constant_(self.last.bias, -2)

    def forward(self, values: Tensor, is_real: Tensor) -> Tensor:
        own = self.own(values).relu() * is_real[..., None]
        hidden = (self.hidden(own) + self.rivals(own.amax(dim=1, keepdim=True))).relu()
        odds: Tensor = self.last(hidden) + self.direct(values)
        return odds.squeeze(-1)


def fit_scorer(
    groups: Sequence[Group],
    weights: Sequence[float] | None = None,
    *,
    width: int = 24,
    epochs: int = 8,
) -> Scorer:
    """By cross-entropy, so that its answers are probabilities. `weights` has one for each group."""
    torch.manual_seed(0)
    names = list(groups[0].columns)
    rows = [np.arcsinh(np.array([g.columns[name] for name in names], float).T) for g in groups]
    mean, deviation = np.concatenate(rows).mean(axis=0), np.concatenate(rows).std(axis=0) + 0.05

    def padded(arrays: Sequence[np.ndarray]) -> Tensor:
        return nn.utils.rnn.pad_sequence([torch.tensor(a).float() for a in arrays], True)

    values = padded([np.clip((own - mean) / deviation, -FARTHEST, FARTHEST) for own in rows])
    is_right = padded([group.is_right for group in groups])
    is_real = padded([np.ones(len(own)) for own in rows])
    shares = is_real * torch.tensor(weights or [1.0] * len(groups))[:, None]
    network = _Network(len(names), width)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
    steps = epochs * math.ceil(len(groups) / _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, max(steps, 10))
    for _ in range(epochs):
        for batch in torch.split(torch.randperm(len(groups)), _BATCH):
            odds = network(values[batch], is_real[batch])
            loss = nn.functional.binary_cross_entropy_with_logits(
                odds, is_right[batch], shares[batch]
            )
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
    learned = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    return Scorer(names, {"mean": mean, "deviation": deviation, **learned})
