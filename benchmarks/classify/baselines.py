"""What the paper compares its CNN with: seven classical classifiers, and USES-B."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import f1_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.tree import DecisionTreeClassifier

from training.classifier.paper import Answers
from training.classifier.samples import Sample
from training.classifier.targets import Matrix

CLASSICAL: dict[str, Callable[[], Any]] = {
    "SGD": lambda: SGDClassifier(random_state=0),
    "LR": lambda: LogisticRegression(max_iter=500),
    "GNB": GaussianNB,
    "GBC": lambda: GradientBoostingClassifier(max_features="sqrt", random_state=0),
    "DTC": lambda: DecisionTreeClassifier(random_state=0),
    "RFC": lambda: RandomForestClassifier(random_state=0),
    "LDA": LinearDiscriminantAnalysis,
}
_CANDIDATE_SHARE = 0.3
_SELECTED_SHARE = 0.15
_SUBSETS_TRIED = 30


def mean_vectors(samples: Sequence[Sample], vectors: Matrix) -> Matrix:
    """The classical methods read a report as the mean of its words' vectors."""
    return np.array([vectors[_words(sample) or [0]].mean(0) for sample in samples])


def uses_b(training: Sequence[Sample], answers: Answers, scored: Sequence[Sample]) -> Answers:
    """Naive Bayes on the presence of words, chosen by their fuzzy-set affinity to the classes.

    Of the words whose affinities differ most, random subsets are tried, and the one with the
    best F-measure on the training reports is kept.
    """
    vectorizer = CountVectorizer(analyzer=_words, binary=True)
    present = vectorizer.fit_transform(training).tocsc()
    random = np.random.default_rng(0)
    ranked = np.argsort(-_affinity_gaps(present, answers), kind="stable")
    candidates = ranked[: round(_CANDIDATE_SHARE * len(ranked))]
    size = round(_SELECTED_SHARE * len(ranked))
    subsets = [
        ranked[:size],
        *(random.permutation(candidates)[:size] for _ in range(_SUBSETS_TRIED)),
    ]

    def fitness(words: NDArray[np.int64]) -> float:
        fitted = MultinomialNB().fit(present[:, words], answers).predict(present[:, words])
        return float(f1_score(answers, fitted, average="macro"))

    best = max(subsets, key=fitness)
    model = MultinomialNB().fit(present[:, best], answers)
    return np.asarray(model.predict(vectorizer.transform(scored)[:, best]))


def _affinity_gaps(present: Any, answers: Answers) -> NDArray[np.float64]:
    """A word's affinity to a class is the Jaccard index of their sets of reports."""
    members = np.equal.outer(answers, np.unique(answers)).astype(float)
    both = present.T @ members
    affinities = both / (np.asarray(present.sum(0)).T + members.sum(0) - both)
    return np.asarray(np.ptp(affinities, axis=1))


def _words(sample: Sample) -> list[int]:
    return sample.encoded.summary + sample.encoded.description
