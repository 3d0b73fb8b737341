"""Examples in the form that the networks read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from bot.classify.classifier import why_unreadable
from bot.classify.inputs import Encoded, batches_by_length, encode, graph_inputs
from bot.classify.report_words import read_words
from bot.classify.vocabulary import Vocabulary
from bot.text.backend import TextBackend
from training.classifier.examples import Example
from training.classifier.targets import Matrix

_BATCH = 64


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    example: Example
    encoded: Encoded
    is_readable: bool


def samples_of(
    examples: Sequence[Example], vocabulary: Vocabulary, backend: TextBackend
) -> list[Sample]:
    all_words = read_words([example.report for example in examples], backend)
    return [
        Sample(
            example,
            encode(words, example.report.reported_type, vocabulary),
            not why_unreadable(words, vocabulary),
        )
        for example, words in zip(examples, all_words, strict=True)
    ]


def channels(batch: Sequence[Encoded]) -> tuple[Tensor, Tensor]:
    inputs = graph_inputs(batch)
    return torch.from_numpy(inputs["summary"]), torch.from_numpy(inputs["description"])


@torch.no_grad()
def apply(function: Callable[[Tensor, Tensor], Tensor], reports: Sequence[Encoded]) -> Matrix:
    """A network's row for each report, in order."""
    batches = list(batches_by_length(reports, _BATCH))
    rows = torch.cat([function(*channels([reports[at] for at in batch])) for batch in batches])
    return rows.numpy()[np.argsort(np.concatenate(batches))]
