"""BM25 for duplicates, and TF-IDF with logistic regression for fields."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import bm25s
import numpy as np
import Stemmer
from scipy.sparse import hstack
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from bot.config.projects import ProjectConfig
from bot.config.related import FieldConfig
from bot.related import fields
from bot.related.archive import Entry
from bot.related.lessons import SEVERAL_VALUES
from bot.report import Report
from bot.search.arrays import Array, best
from training.related.corpus import Project

_STRENGTH = 30
"""The best of 1, 3, 10 and 30 on the development projects."""
_SHORTEST_STRETCH, _LONGEST_STRETCH, _STRETCHES = 100, 400, 10
"""The regression is refitted whenever the project has grown by a tenth, within these bounds."""
_MOST_EXAMPLES, _FEWEST_USES = 10_000, 5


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


def regression_trials(
    project: Project, settings: ProjectConfig, first: int
) -> Iterator[fields.Trial]:
    """Each value against the rest, refitted as the project grows on what was known by then."""
    entries = fields.with_defaults_as_filed(project.entries)
    counts = [
        CountVectorizer().fit_transform(getattr(report, part) for report in project.reports)
        for part in ("summary", "description")
    ]
    first = max(first, _SHORTEST_STRETCH)
    while first < len(entries):
        end = min(
            first + max(_SHORTEST_STRETCH, min(first // _STRETCHES, _LONGEST_STRETCH)), len(entries)
        )
        features = _tf_idf(counts, first, end)
        guessed: dict[int, list[fields.Guess]] = defaultdict(list)
        for field, wanted in settings.related.learned.items():
            names, chances = _predict(entries[: first + 1], features, field, wanted)
            for number, row in enumerate(chances, first):
                places = np.argsort(-row)[: None if field in SEVERAL_VALUES else 1]
                likely = (place for place in places if row[place] >= 0.5)
                guessed[number] += (fields.Guess(field, names[at], row[at]) for at in likely)
        for number in sorted(guessed):
            yield from fields.trials_of(entries[number], guessed[number], settings)
        first = end


def _tf_idf(counts: Sequence[Any], first: int, end: int) -> Any:
    """Summary and description each have their own, from the tickets before the first."""
    seen = [each[:end, np.unique(each[:first].indices)] for each in counts]
    weighted = [TfidfTransformer(sublinear_tf=True).fit(c[:first]).transform(c) for c in seen]
    return hstack(weighted, format="csr")


def _predict(
    entries: Sequence[Entry], features: Any, field: str, wanted: FieldConfig
) -> tuple[list[str], Array]:
    """For the last of the entries and the rows after it."""
    *earlier, first = entries
    known = {
        entry.identity: lesson.values
        for entry in earlier[-_MOST_EXAMPLES:]
        if (lesson := entry.lessons.get(field)) and lesson.known_at < first.filed_at
    }
    uses = Counter(value for values in known.values() for value in values)
    names = [v for v, n in uses.items() if _FEWEST_USES <= n < len(known) and wanted.wants(v)]
    examples, later = features[list(known)], features[first.identity :]
    chances = np.zeros((later.shape[0], len(names)))
    for column, name in zip(chances.T, names, strict=True):
        model = LogisticRegression(C=_STRENGTH, solver="liblinear", dual=True, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # about a fit that has not quite converged
            model.fit(examples, [name in values for values in known.values()])
        column[:] = model.predict_proba(later)[:, 1]
    return names, chances
