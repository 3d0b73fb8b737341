"""The baseline: BM25 of the whole report against each file, with identifiers split and stemmed."""

from collections.abc import Iterator

import numpy as np

from bot.locate import Locator
from bot.locate.arrays import best, hashes, total_by
from bot.locate.index.extraction import Field
from bot.locate.index.view import inverse_frequency, saturate
from bot.locate.query import count_terms, tokenize
from bot.replay.metrics import RANKING_DEPTH, Outcome
from training.ranker.sets import Project


def bm25_outcomes(project: Project) -> Iterator[Outcome]:
    locator = Locator(project.repo, include=project.include, history_depth=0)
    for case in project.cases:
        report = case.report
        snapshot = locator.at(report.revision).snapshot
        counts = count_terms(tokenize(f"{report.summary}\n{report.description}"))
        found = snapshot.view.postings(hashes(counts))
        in_text = found.fields[:, [Field.CODE, Field.COMMENTS]].sum(axis=1)
        weights = np.array([*counts.values()]) * inverse_frequency(found.frequencies, snapshot.size)
        parts = saturate(in_text, snapshot.text_damping[found.documents]) * weights[found.keys]
        ranking = best(total_by(found.documents, parts, snapshot.size), RANKING_DEPTH)
        yield Outcome.of([snapshot.paths[file] for file in ranking.tolist()], case.fixed_files)
