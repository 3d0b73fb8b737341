"""The baseline: BM25 of the whole report against each file, with identifiers split and stemmed."""

import numpy as np

from bot.locate.index.extraction import Field
from bot.locate.index.snapshot import Snapshot
from bot.locate.query import count_terms, tokenize
from bot.report import Report
from bot.search.arrays import best, hashes, total_by
from bot.search.view import inverse_frequency, saturate


def bm25_ranking(report: Report, snapshot: Snapshot, top: int) -> list[tuple[str, float]]:
    """Paths and their scores, best first."""
    counts = count_terms(tokenize(f"{report.summary}\n{report.description}"))
    found = snapshot.view.postings(hashes(counts))
    in_text = found.fields[:, [Field.CODE, Field.COMMENTS]].sum(axis=1)
    weights = np.array([*counts.values()]) * inverse_frequency(found.frequencies, snapshot.size)
    parts = saturate(in_text, snapshot.text_damping[found.documents]) * weights[found.keys]
    scores = total_by(found.documents, parts, snapshot.size)
    return [(snapshot.paths[file], float(scores[file])) for file in best(scores, top).tolist()]
