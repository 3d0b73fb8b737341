"""What each group of signals adds: the same training with its columns set to zero."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import click
import numpy as np

from bot.locate.learned.candidates import own_scores, with_neighbours
from bot.locate.learned.evidence import stack
from bot.search.arrays import best
from training.ranker.examples import Example
from training.ranker.validation import cross_validate

_FOLDS = 2
GROUPS = {
    "commit messages": r"\..*commit|\.message",
    "change counts": r"\.(changes|fixes|last_change|first_change|(folder|area)_changes)",
    "changed together": r"\.changed_with",
    "names defined and used": r"^name_matches|_named$|\.member",
    "paths": r"\.(path|file_name)|word_matches\.(folder|name)$",
    "stack traces": r"\.(frame|in_trace)",
    "best function": r"\.function(s|_summary)?$(?<!name_matches\.function)",
    "quoted messages and code": r"\.(literal|quote)",
    "invocations and imports": r"\.use[ds]_",
    "tests and folders": r"\.(tested_by|folder_best|(folder|area)_matches)",
}


def ablate(examples: Sequence[Example]) -> None:
    """The candidates stay as every signal chose them, so each loss is understated."""
    baseline = held_out_mrr(examples)
    click.echo(f"MRR with every signal: {baseline:.3f}")
    for group, pattern in GROUPS.items():
        change = held_out_mrr([without(pattern, example) for example in examples]) - baseline
        click.echo(f"{change:+.3f} without {group}")


def without(pattern: str, example: Example) -> Example:
    inputs = dict(example.inputs)
    for table, columns in example.columns.items():
        if dropped := [
            n for n, name in enumerate(columns) if re.search(pattern, f"{table}.{name}")
        ]:
            inputs[table] = inputs[table].copy()
            inputs[table][dropped] = 0
    signals = dict(zip(example.columns["signals"], inputs["signals"].astype(float), strict=True))
    own = own_scores(signals, signals["is_code"])
    signals["rough"] = with_neighbours(own, signals, signals["is_test"])
    return replace(example, inputs=inputs | {"signals": stack(signals).astype(np.float16)})


def held_out_mrr(examples: Sequence[Example]) -> float:
    ranks = (
        np.flatnonzero(example.is_fixed[best(scores, len(scores))]) + 1
        for fold in cross_validate(examples, _FOLDS, networks=1)
        for example, scores in zip(fold.examples, fold.scores, strict=True)
        if not example.is_blanked
    )
    return fmean(1 / found[0] if len(found) else 0 for found in ranks)
