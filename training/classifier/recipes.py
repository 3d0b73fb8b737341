"""The two ways to build a bundle from scratch."""

from collections import Counter
from functools import partial

import numpy as np
import torch

from bot.classify.bundle import Bundle
from bot.classify.inputs import encode
from bot.classify.words import read_words
from bot.text.backend import TextBackend
from training.classifier.datasets import BaseData, is_development
from training.classifier.finishing import finish
from training.classifier.network import SharedNetwork
from training.classifier.paper import train_paper
from training.classifier.pretraining import teach, weak_lesson
from training.classifier.refitting import Refitter
from training.classifier.samples import samples_of
from training.classifier.targets import targets_of
from training.classifier.vectors import train_vectors


def build_paper(data: BaseData, backend: TextBackend) -> Bundle:
    torch.manual_seed(0)
    vectors = train_vectors(read_words(data.corpus, backend))
    samples = samples_of([*data.human, *data.others], vectors.vocabulary, backend)
    finished = finish(partial(train_paper, vectors.table), samples)
    return finished.bundle("paper", vectors.vocabulary, _counts(data))


def build_shared(data: BaseData, backend: TextBackend) -> Bundle:
    torch.manual_seed(0)
    words = read_words(data.corpus, backend)
    vectors = train_vectors(words)
    corpus = [
        encode(each, report.reported_type, vectors.vocabulary)
        for each, report in zip(words, data.corpus, strict=True)
    ]
    network = SharedNetwork(torch.from_numpy(vectors.table))
    examples = [example for example in data.others if not is_development(example)]
    labelled = [sample.encoded for sample in samples_of(examples, vectors.vocabulary, backend)]
    positions, targets = weak_lesson(corpus)
    teach(network, corpus, targets, [positions], "Weak labels")
    teach(network, labelled, targets_of(examples), [np.arange(len(examples))] * 2, "Model labels")
    return Refitter(network, vectors.vocabulary, _counts(data), data, backend).bundle()


def _counts(data: BaseData) -> dict[str, int]:
    labels = Counter(f"{example.origin}_labels" for example in data.others)
    return {"corpus_reports": len(data.corpus), **labels}
