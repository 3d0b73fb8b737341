"""Blends the score of a report's best passage with that of its outline.

By passage, a late comment weighs as much as the description, and no long log dilutes it.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool1d, max_pool1d

from bot.flags.model import BLOCK, KINDS, OUTPUTS, PADDING

_PASSAGE_FLAGS = len(KINDS) - 1
_FILTERS = 96
_GRAM_BUCKETS = 131_071
_GRAM_MULTIPLIER = 40_503
_STEPS_PER_UNIT = 24


class FlagNetwork(nn.Module):
    """Three readers, trained apart and averaged: of phrases, of the topic, and of word pairs."""

    vectors: Tensor
    enough_alone: Tensor
    """A passage with this logit holds a ticket, though the rest of it is ordinary."""

    def __init__(self, vectors: Tensor, features: int) -> None:
        super().__init__()
        self.register_buffer("vectors", (vectors * _STEPS_PER_UNIT).round().clamp(-127, 127).char())
        self.register_buffer("enough_alone", torch.zeros(1))
        width = vectors.shape[1]
        self.dropout = nn.Dropout(0.25)
        self.narrow = nn.Conv1d(width, _FILTERS, 1)
        self.convolution = nn.Conv1d(_FILTERS, _FILTERS, 5, padding=2)
        self.by_phrases = nn.Conv1d(_FILTERS, _PASSAGE_FLAGS, 1)
        self.by_topic = nn.Sequential(
            nn.Conv1d(width, _FILTERS, 1),
            nn.ReLU(),
            self.dropout,
            nn.Conv1d(_FILTERS, _PASSAGE_FLAGS, 1),
        )
        self.grams = nn.Embedding.from_pretrained(  # type: ignore[no-untyped-call]
            torch.zeros(_GRAM_BUCKETS, _PASSAGE_FLAGS), freeze=False
        )
        self.gram_bias = nn.Parameter(torch.full((_PASSAGE_FLAGS, 1), -2.0))
        self.by_outline = nn.Linear(width + features, len(KINDS))
        self.blend = nn.Linear(_PASSAGE_FLAGS + len(KINDS), len(OUTPUTS))

    def forward(self, words: Tensor, features: Tensor) -> Tensor:
        opinions = self.opinions(words, features)
        margins = self.blend(opinions)
        held = torch.maximum(margins[:, :1], opinions[:, :1] - self.enough_alone)
        return torch.cat([held, margins[:, 1:]], 1)

    def opinions(self, words: Tensor, features: Tensor) -> Tensor:
        """The logits of the best passage, then those of the report's outline."""
        by_passage = self.by_passage(words).mean(0).amax(2)
        return torch.cat([by_passage, self.by_outline(self.outline(words, features))], 1)

    def by_passage(self, words: Tensor) -> Tensor:
        """Logits by reader, report, flag and passage. A passage is a block and both neighbours."""
        present = (words != PADDING).unsqueeze(1).float()
        vectors = self._vectors(words)
        counts = _sums(present)
        root = (counts + 8).sqrt()

        narrowed = self.narrow(vectors) * present
        maps = (narrowed + self.convolution(narrowed)).relu() * present
        peaks = max_pool1d(max_pool1d(maps, BLOCK), 3, 1, 1)
        before = torch.cat([torch.zeros_like(words[:, :1]), words[:, :-1]], 1)
        pairs = (words + (before + 1) * _GRAM_MULTIPLIER) % _GRAM_BUCKETS
        grams = (self.grams(words) + self.grams(pairs)).float().transpose(1, 2) * present
        logits = [
            self.by_phrases(self.dropout(peaks)),
            self.by_topic(self.dropout(_sums(vectors) / root)),
            _sums(grams) / root + self.gram_bias,
        ]
        is_padding = max_pool1d(present, BLOCK) == 0
        return torch.stack(logits).masked_fill(is_padding, -30.0)

    def outline(self, words: Tensor, features: Tensor) -> Tensor:
        """What the whole report is about, how much it says, and its cues."""
        count = (words != PADDING).sum(1, keepdim=True).float()
        return torch.cat([self._vectors(words).sum(2) / (count + 2), features], 1)

    def _vectors(self, words: Tensor) -> Tensor:
        return self.vectors[words].float().transpose(1, 2) / _STEPS_PER_UNIT


def _sums(values: Tensor) -> Tensor:
    return avg_pool1d(avg_pool1d(values, BLOCK), 3, 1, 1) * 3 * BLOCK
