"""The shipped CNN: two convolutions that all stages share, over summary and description."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from bot.classify.vocabulary import FIRST_HEADING, FIRST_WORD, PADDING
from bot.taxonomy import CLASSES

FILTERS = 112
GRAM_BUCKETS = 131_071
_GRAM_MULTIPLIER = 40_503
_HEADING_SHARE = 0.2


class Scorer(nn.Module, ABC):
    """A network that can be served. Calling it gives a logit for each class."""

    @abstractmethod
    def explained(self, summary: Tensor, description: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, and what each word of the summary and of the description adds to them."""


class Table(nn.Module):
    """Rows that are looked up by number, and may be kept at half precision."""

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        self.rows = nn.Parameter(rows)

    def forward(self, numbers: Tensor) -> Tensor:
        found = nn.functional.embedding(numbers, self.rows, PADDING, sparse=self.training)
        return found.float()


class SharedNetwork(Scorer):
    """`head` is pre-trained. Human labels change only `adjustment` and `grams`."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.words = Table(vectors)
        self.first = nn.Conv1d(vectors.shape[1], FILTERS, 3, padding=1)
        self.second = nn.Conv1d(FILTERS, FILTERS, 3, padding=1)
        self.dropout = nn.Dropout(0.05)
        self.head = nn.Linear(2 * FILTERS, len(CLASSES))
        self.adjustment = nn.Linear(2 * FILTERS, len(CLASSES))
        self.grams = Table(torch.zeros(GRAM_BUCKETS, len(CLASSES)))
        self.forget_adjustments()
        self.eval()

    def forget_adjustments(self) -> None:
        for parameter in (*self.adjustment.parameters(), self.grams.rows):
            nn.init.zeros_(parameter)

    def forward(self, summary: Tensor, description: Tensor) -> Tensor:
        return self.explained(summary, description)[0]

    def pretrained(self, summary: Tensor, description: Tensor) -> Tensor:
        logits: Tensor = self.head(self.dropout(self.features(summary, description)))
        return logits

    def features(self, summary: Tensor, description: Tensor) -> Tensor:
        return torch.cat([self._maps(part).max(2).values for part in (summary, description)], 1)

    def explained(self, summary: Tensor, description: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits = self.head.bias + self.adjustment.bias
        weights = (self.head.weight + self.adjustment.weight).T
        pushes = []
        for channel, numbers in enumerate((summary, description)):
            own = weights[channel * FILTERS : (channel + 1) * FILTERS]
            pooled, by_filters = pool_and_trace(self._maps(numbers), own)
            single, pair, share = grams_of(numbers, channel)
            by_grams = (self.grams(single) + self.grams(pair)) * share.unsqueeze(2)
            logits = logits + pooled + by_grams.sum(1)
            pushes.append(by_filters + by_grams)
        return logits, pushes[0], pushes[1]

    def _maps(self, numbers: Tensor) -> Tensor:
        # Padding is held at zero, so a report scores the same in any batch.
        present = (numbers != PADDING).unsqueeze(1).float()
        first = self.first(self.words(numbers).transpose(1, 2)).relu() * present
        maps: Tensor = (first + self.second(first)).relu() * present
        return maps


def pool_and_trace(maps: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Max-over-time logits, and the same split among the positions where each filter peaked."""
    pooled = maps.amax(2, keepdim=True)
    peaks = (maps == pooled).float() * maps
    return pooled[:, :, 0] @ weights, peaks.transpose(1, 2) @ weights


def grams_of(numbers: Tensor, channel: int) -> tuple[Tensor, Tensor, Tensor]:
    """For each word, its bucket, that of its pair with the word before, and their weight."""
    before = torch.cat([torch.zeros_like(numbers[:, :1]), numbers[:, :-1]], 1)
    single = (2 * numbers + channel) % GRAM_BUCKETS
    pair = (single + (before + 1) * _GRAM_MULTIPLIER) % GRAM_BUCKETS
    present = (numbers != PADDING).float()
    share = present / (2 * present.sum(1, keepdim=True) + 4).sqrt()
    is_heading = (numbers >= FIRST_HEADING) & (numbers < FIRST_WORD)
    return single, pair, share.masked_fill(is_heading, _HEADING_SHARE)
