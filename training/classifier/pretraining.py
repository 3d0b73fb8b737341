"""Everything the CNN learns before it sees a human label of a project that is scored."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bot.classify.inputs import Encoded
from bot.classify.vocabulary import PADDING, UNKNOWN
from bot.display import progress
from training.classifier.distillation import Opinions, soft_targets
from training.classifier.network import SharedNetwork
from training.classifier.samples import Sample, channels
from training.classifier.tagged import QUESTION
from training.classifier.targets import Matrix, cascade_loss, targets_of

Positions = NDArray[np.int64]
_BATCH = 64
_EPOCHS = 5
_RATE = 2.5e-3
_VECTOR_RATE = 8.0
_WARM_UP_STEPS = 30
_WORD_DROPOUT = 0.12
_DESCRIPTION_DROPOUT = 0.1  # so that having no description is no cue
_QUESTION_WEIGHT = 3  # they are few, and the nonbugs that read most like bugs


def pretrain(
    network: SharedNetwork,
    corpus: Mapping[str, Encoded],
    opinions: Opinions,
    labelled: Sequence[Sample],
) -> None:
    """The teacher's opinions of the corpus, together with the labels."""
    judged = [key for key in corpus if key in opinions]
    reports = [sample.encoded for sample in labelled] + [corpus[key] for key in judged]
    hard = targets_of([sample.example for sample in labelled])
    hard[[sample.example.source == QUESTION for sample in labelled]] *= _QUESTION_WEIGHT
    _teach(network, reports, np.vstack([hard, soft_targets([opinions[key] for key in judged])]))


def _teach(network: SharedNetwork, reports: Sequence[Encoded], targets: Matrix) -> None:
    """Train the vectors, the convolutions and the head."""
    random = np.random.default_rng(0)
    steps = [batch for _ in range(_EPOCHS) for batch in _batches(reports, random)]
    layers = torch.nn.ModuleList([network.first, network.second, network.head])
    optimizers = (
        torch.optim.AdamW(layers.parameters(), _RATE, weight_decay=0.05, fused=True),
        torch.optim.SGD(network.words.parameters(), _VECTOR_RATE),
    )
    network.train()
    for step, batch in enumerate(progress(steps, "Pre-training")):
        summary, description = channels([reports[at] for at in batch])
        if random.random() < _DESCRIPTION_DROPOUT:
            description = torch.full_like(description[:, :1], PADDING)
        logits = network.pretrained(_drop_words(summary), _drop_words(description))
        torch.autograd.backward(cascade_loss(logits, torch.from_numpy(targets[batch])))
        pace = min((step + 1) / _WARM_UP_STEPS, 1 - step / len(steps))
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * pace
            optimizer.step()
            optimizer.zero_grad()
    network.eval()


def _batches(reports: Sequence[Encoded], random: np.random.Generator) -> list[Positions]:
    shuffled = random.permutation(len(reports))
    lengths = [len(reports[at].description) // 4 for at in shuffled]
    order = shuffled[np.argsort(lengths, kind="stable")]
    return [order[at : at + _BATCH] for at in random.permutation(range(0, len(order), _BATCH))]


def _drop_words(numbers: Tensor) -> Tensor:
    dropped = (torch.rand(numbers.shape) < _WORD_DROPOUT) & (numbers != PADDING)
    return numbers.masked_fill(dropped, UNKNOWN)
