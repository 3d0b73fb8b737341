"""Everything the CNN learns before it sees a human label of a project that is scored."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from bot.classify.inputs import Encoded, FiledAs
from bot.classify.vocabulary import PADDING, UNKNOWN
from bot.progress import progress
from bot.taxonomy import LABELS, NONBUG
from training.classifier.distillation import Opinions, soft_targets
from training.classifier.network import SharedNetwork
from training.classifier.samples import Sample, channels
from training.classifier.targets import Matrix, cascade_loss, targets_of

Positions = NDArray[np.int64]
_BATCH = 64
_EPOCHS = 3
_RATE = 2e-3
_VECTOR_RATE = 2.0
_WARM_UP_STEPS = 30
_WORD_DROPOUT = 0.07
_DESCRIPTION_DROPOUT = 0.1  # so that having no description is no cue
_WEAK_LABELS = {FiledAs.BUG: "bug", FiledAs.REQUEST: NONBUG}


def pretrain(
    network: SharedNetwork,
    corpus: Mapping[str, Encoded],
    opinions: Opinions,
    labelled: Sequence[Sample],
) -> None:
    """First the trackers' types, then the teacher's opinions together with the model labels."""
    reports = list(corpus.values())
    positions, targets = _weak_lesson(reports)
    _teach(network, reports, targets, [positions], "Weak labels")

    judged = [key for key in corpus if key in opinions]
    reports = [sample.encoded for sample in labelled] + [corpus[key] for key in judged]
    hard = targets_of([sample.example for sample in labelled])
    targets = np.vstack([hard, soft_targets([opinions[key] for key in judged])])
    epochs = [np.arange(len(reports))] * _EPOCHS
    _teach(network, reports, targets, epochs, "Model and teacher's labels")


def _weak_lesson(corpus: Sequence[Encoded]) -> tuple[Positions, Matrix]:
    """The trackers' own types, on as many bugs as requests.

    That holds with and without a description: the sets that have descriptions were mostly
    collected as bugs, and the network would learn just that.
    """
    targets = np.zeros((len(corpus), len(LABELS)), dtype=np.float32)
    groups = Counter((bool(report.description), report.filed_as) for report in corpus)
    chances = np.zeros(len(corpus))
    for at, report in enumerate(corpus):
        if label := _WEAK_LABELS.get(report.filed_as):
            targets[at, LABELS.index(label)] = 1
            rarest = min(groups[bool(report.description), filed] for filed in _WEAK_LABELS)
            chances[at] = rarest / groups[bool(report.description), report.filed_as]
    return np.flatnonzero(np.random.default_rng(0).random(len(corpus)) < chances), targets


def _teach(
    network: SharedNetwork,
    reports: Sequence[Encoded],
    targets: Matrix,
    epochs: Sequence[Positions],
    title: str,
) -> None:
    """Train the vectors, the convolutions and the head. Each epoch lists the reports it reads."""
    random = np.random.default_rng(0)
    steps = [batch for epoch in epochs for batch in _batches(reports, epoch, random)]
    layers = torch.nn.ModuleList([network.first, network.second, network.head])
    optimizers = (
        torch.optim.AdamW(layers.parameters(), _RATE, weight_decay=0.05, fused=True),
        torch.optim.SGD(network.words.parameters(), _VECTOR_RATE),
    )
    network.train()
    for step, batch in enumerate(progress(steps, title)):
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


def _batches(
    reports: Sequence[Encoded], epoch: Positions, random: np.random.Generator
) -> list[Positions]:
    shuffled = random.permutation(epoch)
    lengths = [len(reports[at].description) // 4 for at in shuffled]
    order = shuffled[np.argsort(lengths, kind="stable")]
    return [order[at : at + _BATCH] for at in random.permutation(range(0, len(order), _BATCH))]


def _drop_words(numbers: Tensor) -> Tensor:
    dropped = (torch.rand(numbers.shape) < _WORD_DROPOUT) & (numbers != PADDING)
    return numbers.masked_fill(dropped, UNKNOWN)
