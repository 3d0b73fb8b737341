"""The paper's methods, each trained on four fifths of the human labels and scored on the rest."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch

from benchmarks.classify.baselines import CLASSICAL, mean_vectors, uses_b
from bot.taxonomy import STAGES, Stage
from training.classifier.adaptation import Adapter
from training.classifier.datasets import is_development, is_held_out
from training.classifier.metrics import StageScore
from training.classifier.network import SharedNetwork
from training.classifier.paper import Answers, Balance, PaperNetwork
from training.classifier.samples import Sample, apply
from training.classifier.targets import COLUMNS, Matrix, targets_of

Method = Callable[[Stage, Sequence[Sample], Sequence[Sample]], Answers]
"""From a stage, its training samples and the samples to score, to the classes predicted."""


def score(method: Method, stage: Stage, samples: Sequence[Sample]) -> StageScore:
    confusion = np.zeros((len(stage.classes), len(stage.classes)), dtype=np.int64)
    for training, scored in _splits(stage, samples):
        np.add.at(confusion, (_answers(stage, scored), method(stage, training, scored)), 1)
    return StageScore(stage, confusion)


def paper_methods(vectors: Matrix) -> dict[str, Method]:
    return {
        **{name: partial(_classical, name, vectors) for name in CLASSICAL},
        "USES-B": lambda stage, training, scored: uses_b(
            training, _answers(stage, training), scored
        ),
        "CNN, SMOTE": partial(paper_cnn, "smote", vectors),
        "CNN, class weights": partial(paper_cnn, "weights", vectors),
        "CNN, unbalanced": partial(paper_cnn, "none", vectors),
    }


def paper_cnn(
    balance: Balance,
    vectors: Matrix,
    stage: Stage,
    training: Sequence[Sample],
    scored: Sequence[Sample],
) -> Answers:
    torch.manual_seed(0)
    network = PaperNetwork(vectors)
    network.learn(stage, training, balance)
    return _likeliest(network, stage, scored)


def shipped(
    pretrained: SharedNetwork, stage: Stage, training: Sequence[Sample], scored: Sequence[Sample]
) -> Answers:
    adapter = Adapter(pretrained, training, targets_of([each.example for each in training]))
    return _likeliest(adapter(training), stage, scored)


def _splits(stage: Stage, samples: Sequence[Sample]) -> Iterator[tuple[list[Sample], list[Sample]]]:
    """The held-out fifth for the first stage. The others have so few labels that all take turns."""
    known = [sample for sample in samples if sample.example.answer(stage) is not None]
    for fifth in range(5):
        scored = [s for s in known if s.example.fifth == fifth and not is_development(s.example)]
        if scored and (stage is not STAGES[0] or is_held_out(scored[0].example)):
            yield [sample for sample in known if sample.example.fifth != fifth], scored


def _classical(
    name: str, vectors: Matrix, stage: Stage, training: Sequence[Sample], scored: Sequence[Sample]
) -> Answers:
    model = CLASSICAL[name]().fit(mean_vectors(training, vectors), _answers(stage, training))
    return np.asarray(model.predict(mean_vectors(scored, vectors)))


def _likeliest(network: torch.nn.Module, stage: Stage, scored: Sequence[Sample]) -> Answers:
    logits = apply(network, [sample.encoded for sample in scored])
    return np.asarray(logits[:, COLUMNS[stage]].argmax(1))


def _answers(stage: Stage, samples: Sequence[Sample]) -> Answers:
    return np.array([sample.example.answer(stage) for sample in samples], dtype=np.int64)
