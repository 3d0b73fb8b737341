"""BM25 for duplicates, and TF-IDF with logistic regression for components."""

import warnings
from collections.abc import Sequence
from typing import Any

import bm25s
import numpy as np
import Stemmer
from scipy.sparse import hstack
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from bot.report import Report
from bot.search.arrays import Array, best
from training.related.corpus import Project

_STRENGTH = 30
"""The best of 1, 3, 10 and 30 on the development projects."""


def bm25_tokens(reports: Sequence[Report], *, as_ids: bool = False) -> Any:
    texts = [f"{report.summary}\n{report.description}" for report in reports]
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stemmer=stemmer, return_ids=as_ids, show_progress=False)


class Bm25:
    """Its word statistics cover all the reports, later ones too, which can only help it."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self._index = bm25s.BM25()
        self._index.index(bm25_tokens(reports, as_ids=True), show_progress=False)

    def search(self, report: Report, before: int, count: int) -> Array:
        [tokens] = bm25_tokens([report])
        return best(self._index.get_scores(tokens or [""])[:before], count)


class Regression:
    """Summary and description each have their own TF-IDF; one class against the rest."""

    def __init__(self, project: Project) -> None:
        self._components = [entry.components for entry in project.entries]
        self._counts = [
            CountVectorizer().fit_transform(getattr(report, part) for report in project.reports)
            for part in ("summary", "description")
        ]

    def predict(self, earlier: Sequence[int], later: Sequence[int]) -> list[str]:
        labels = MultiLabelBinarizer()
        targets = labels.fit_transform([self._components[ticket] for ticket in earlier])
        seen = [counts[:, np.unique(counts[earlier].indices)] for counts in self._counts]
        weighted = [TfidfTransformer(sublinear_tf=True).fit(c[earlier]).transform(c) for c in seen]
        features = hstack(weighted, format="csr")
        solver = LogisticRegression(C=_STRENGTH, solver="liblinear", dual=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # about components with a single ticket
            model = OneVsRestClassifier(solver).fit(features[earlier], targets)
        return list(labels.classes_[model.predict_proba(features[later]).argmax(axis=1)])
