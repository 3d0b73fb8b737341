"""Rankers that have never seen the codebases that they are scored on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bot.display import progress
from bot.search.arrays import Array
from training.ranker.examples import Example
from training.ranker.export import Calibration, Ranker, calibrate, export
from training.ranker.fitting import fit

FOLDS = 5
NETWORKS = 3


class Fold(NamedTuple):
    codebases: frozenset[str]
    ranker: Ranker
    """Trained on all the other codebases."""
    examples: list[Example]
    scores: list[Array]


def train_ranker(examples: Sequence[Example], networks: int = NETWORKS) -> Ranker:
    return Ranker([fit(examples, seed) for seed in range(networks)])


def cross_validate(
    examples: Sequence[Example], folds: int = FOLDS, networks: int = NETWORKS
) -> Iterator[Fold]:
    for codebases in progress(split_codebases(examples, folds), "Folds"):
        ranker = train_ranker([e for e in examples if e.codebase not in codebases], networks)
        held_out = [example for example in examples if example.codebase in codebases]
        yield Fold(codebases, ranker, held_out, list(map(ranker.score, held_out)))


def calibrate_on(folds: Sequence[Fold]) -> Calibration:
    examples = [example for fold in folds for example in fold.examples]
    return calibrate(examples, [scores for fold in folds for scores in fold.scores])


def write_held_out(folds: Sequence[Fold], folder: Path) -> None:
    """A model for each codebase, neither trained nor calibrated on it."""
    folder.mkdir(parents=True, exist_ok=True)
    for fold in folds:
        fold.ranker.calibration = calibrate_on([other for other in folds if other is not fold])
        graph = export(fold.ranker, fold.examples)
        for codebase in fold.codebases:
            held_out_model(folder, codebase).write_bytes(graph)


def held_out_model(folder: Path, codebase: str) -> Path:
    return folder / f"without-{codebase.replace('/', '+')}.onnx"


def split_codebases(examples: Sequence[Example], folds: int) -> list[frozenset[str]]:
    """Each set's codebases are dealt out by size, so that no fold holds a whole language."""
    sizes = Counter(example.codebase for example in examples)
    sets = {example.codebase: example.set_name for example in examples}
    shared = Counter(sets.values())
    order = sorted(sizes, key=lambda c: (sets[c] if shared[sets[c]] > 1 else "", -sizes[c], c))
    return [frozenset(order[fold::folds]) for fold in range(min(folds, len(order)))]
