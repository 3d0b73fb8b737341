"""Trains the network to put a fixed file first."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from bot.locate.learned.names import MOST_NAMES
from bot.locate.learned.term_matches import MOST_WORDS
from bot.search.arrays import Array
from training.ranker.examples import Example, kept_without_fixes
from training.ranker.network import INPUTS, Network

_EPOCHS = 3
_BATCH = 32
_LEARNING_RATE = 6e-3
_WEIGHT_DECAY = 0.1
_LEADING = 24
_SAMPLED = 16
_WITHOUT_FIXES = 0.5
_ANY = 0.7


@dataclass(frozen=True, slots=True)
class _Samples:
    inputs: list[Tensor]
    is_wanted: Tensor
    offsets: Tensor
    """Added to a score: the logarithm of how many candidates it stands for."""


def fit(
    examples: Sequence[Example],
    seed: int,
    start: Network | None = None,
    rate: float = _LEARNING_RATE,
) -> Network:
    """A new network, or a copy of `start` trained further."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)  # tiny gradients are slow
    samples = _sample([e for e in examples if e.is_fixed.any()], np.random.default_rng(seed))
    widths = {name: len(examples[0].columns[name]) for name in INPUTS}
    network = deepcopy(start).train() if start else Network(widths)
    without_fixes = [
        torch.from_numpy(kept_without_fixes(examples[0].columns[name], table.ndim - 1))
        for name, table in zip(INPUTS, samples.inputs, strict=True)
    ]
    count = len(samples.is_wanted)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    steps = _EPOCHS * math.ceil(count / _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.15)
    for _ in range(_EPOCHS):
        for batch in torch.split(torch.randperm(count), _BATCH):
            lacks_fixes = torch.rand(len(batch)) < _WITHOUT_FIXES
            inputs = [table[batch].float() for table in samples.inputs]
            for table, kept in zip(inputs, without_fixes, strict=True):
                table[lacks_fixes] *= kept
            scores = network(*inputs)
            optimizer.zero_grad()
            torch.autograd.backward(
                _loss(scores + samples.offsets[batch], samples.is_wanted[batch])
            )
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
    return network.eval()


def _loss(scores: Tensor, is_wanted: Tensor) -> Tensor:
    """Mostly that some fixed file comes first, and partly that each comes early."""
    chances = scores.log_softmax(dim=1)
    any_of_them = chances.masked_fill(~is_wanted, -1e4).logsumexp(dim=1)
    each_of_them = (chances * is_wanted).sum(dim=1) / is_wanted.sum(dim=1)
    return -(_ANY * any_of_them + (1 - _ANY) * each_of_them).mean()


def _sample(examples: Sequence[Example], random: np.random.Generator) -> _Samples:
    """Keeps the leading candidates, the fixed files and a few others, which trains much faster."""
    width = _LEADING + _SAMPLED
    rows = {"words": [MOST_WORDS], "names": [MOST_NAMES], "signals": [width]}
    rows |= {"word_matches": [MOST_WORDS, width], "name_matches": [MOST_NAMES, width]}
    tables = {
        name: np.zeros((len(examples), len(examples[0].columns[name]), *rows[name]), np.float16)
        for name in INPUTS
    }
    is_wanted = np.zeros((len(examples), width), bool)
    offsets = np.full((len(examples), width), -1e4, np.float32)
    for row, example in enumerate(examples):
        wanted = _wanted(example)
        is_certain = (np.arange(len(wanted)) < _LEADING) | wanted
        kept = np.argsort(random.random(len(wanted)) - is_certain - wanted)[:width]
        for name in INPUTS:
            table = example.inputs[name]
            table = table if name in ("words", "names") else table[..., kept]
            tables[name][row][tuple(map(slice, table.shape))] = table
        stands_for = max((~is_certain).sum(), 1) / max((~is_certain[kept]).sum(), 1)
        is_wanted[row, : len(kept)] = wanted[kept]
        offsets[row, : len(kept)] = np.where(is_certain[kept], 0, np.log(stands_for))
        # The sets record fixes to source files only, which is no evidence against the others.
        is_unjudged = (example.inputs["signals"][0, kept] == 0) & ~wanted[kept]
        offsets[row, : len(kept)][is_unjudged] = -1e4
    inputs = [torch.from_numpy(tables[name]) for name in INPUTS]
    return _Samples(inputs, torch.from_numpy(is_wanted), torch.from_numpy(offsets))


def _wanted(example: Example) -> Array:
    """A test that came with a fix is not where the fault was."""
    is_test = example.inputs["signals"][example.columns["signals"].index("is_test")] > 0
    fixed_source: Array = example.is_fixed & ~is_test
    return fixed_source if fixed_source.any() else example.is_fixed
