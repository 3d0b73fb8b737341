"""The paper's plain method: for each stage, SMOTE and a small CNN over fixed word vectors."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch
from imblearn.over_sampling import SMOTE
from numpy.typing import NDArray
from torch import Tensor, nn

from bot.display import progress
from bot.taxonomy import MODEL_STAGES, Stage
from training.classifier.network import Scorer, Table, pool_and_trace
from training.classifier.samples import Sample, apply
from training.classifier.targets import Matrix

Balance = Literal["smote", "weights", "none"]
Answers = NDArray[np.int64]
_SUMMARY_WORDS, _DESCRIPTION_WORDS = 14, 36
_FILTERS, _WIDTH = 32, 5
_BATCH = 32
_EPOCHS = 4
_FEWEST_STEPS = 120
_NEIGHBOURS = 5


class _StageNetwork(nn.Module):
    def __init__(self, dimensions: int, stage: Stage) -> None:
        super().__init__()
        self.maps = nn.Sequential(
            nn.Conv1d(dimensions, _FILTERS, _WIDTH, padding=_WIDTH // 2),
            nn.Tanh(),
            nn.Conv1d(_FILTERS, _FILTERS, _WIDTH, padding=_WIDTH // 2),
            nn.Tanh(),
        )
        self.dropout = nn.Dropout(0.5)
        self.head = nn.Linear(_FILTERS, len(stage.classes))

    def forward(self, matrices: Tensor) -> Tensor:
        logits: Tensor = self.head(self.dropout(self.maps(matrices).max(2).values))
        return logits


class PaperNetwork(Scorer):
    def __init__(self, vectors: Matrix) -> None:
        super().__init__()
        self.words = Table(torch.from_numpy(vectors))
        self._stages = [_StageNetwork(vectors.shape[1], stage) for stage in MODEL_STAGES]
        self.stages = nn.ModuleList(self._stages)
        self.eval()

    def forward(self, summary: Tensor, description: Tensor) -> Tensor:
        matrices = self.matrices(summary, description)
        return torch.cat([stage(matrices) for stage in self._stages], 1)

    def explained(self, summary: Tensor, description: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        matrices = self.matrices(summary, description)
        traced = [pool_and_trace(each.maps(matrices), each.head.weight.T) for each in self._stages]
        bias = torch.cat([stage.head.bias for stage in self._stages])
        logits, pushes = (torch.cat(parts, -1) for parts in zip(*traced, strict=True))
        return logits + bias, pushes[:, :_SUMMARY_WORDS], pushes[:, _SUMMARY_WORDS:]

    def matrices(self, summary: Tensor, description: Tensor) -> Tensor:
        """Each report as a matrix of one size, with a column for each word."""
        parts = _fitted(summary, _SUMMARY_WORDS), _fitted(description, _DESCRIPTION_WORDS)
        vectors: Tensor = self.words(torch.cat(parts, 1))
        return vectors.transpose(1, 2)

    def learn(self, stage: Stage, samples: Sequence[Sample], balance: Balance) -> None:
        """`samples` is the training fold: nothing that will be scored is oversampled."""
        known = [sample for sample in samples if sample.example.answer(stage) is not None]
        if not known:
            return
        matrices = apply(self.matrices, [sample.encoded for sample in known])
        answers = np.array([sample.example.answer(stage) for sample in known], dtype=np.int64)
        if balance == "smote":
            matrices, answers = oversample(matrices, answers)
        weights = torch.ones(len(stage.classes))
        if balance == "weights":
            weights /= torch.tensor(np.bincount(answers, minlength=len(weights))).clamp(min=1)
        _train(self._stages[MODEL_STAGES.index(stage)], matrices, answers, weights)


def train_paper(vectors: Matrix, samples: Sequence[Sample]) -> PaperNetwork:
    network = PaperNetwork(vectors)
    for stage in progress(MODEL_STAGES, "Stages"):
        network.learn(stage, samples, "smote")
    return network


def oversample(matrices: Matrix, answers: Answers) -> tuple[Matrix, Answers]:
    """SMOTE on the flattened matrices. A class of one has no neighbour, and stays as it is."""
    counts = np.bincount(answers)
    lacking = np.flatnonzero((counts > 1) & (counts < counts.max()))
    if not len(lacking):
        return matrices, answers
    smote = SMOTE(
        sampling_strategy=dict.fromkeys(lacking, counts.max()),
        k_neighbors=min(_NEIGHBOURS, int(counts[lacking].min()) - 1),
        random_state=0,
    )
    flat, answers = smote.fit_resample(matrices.reshape(len(matrices), -1), answers)
    return flat.reshape(-1, *matrices.shape[1:]), answers


def _fitted(numbers: Tensor, length: int) -> Tensor:
    return torch.cat([numbers, torch.zeros_like(numbers[:, :1]).repeat(1, length)], 1)[:, :length]


def _train(network: _StageNetwork, matrices: Matrix, answers: Answers, weights: Tensor) -> None:
    inputs, targets = torch.from_numpy(matrices), torch.from_numpy(answers)
    steps: list[Tensor] = []
    while len(steps) < max(_FEWEST_STEPS, _EPOCHS * len(inputs) / _BATCH):
        steps += torch.split(torch.randperm(len(inputs)), _BATCH)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
    network.train()
    for batch in progress(steps, "CNN"):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(network(inputs[batch]), targets[batch], weights)
        torch.autograd.backward(loss)
        optimizer.step()
    network.eval()
