"""Reports as the arrays that the graph takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.classify.report_words import Words
from bot.classify.vocabulary import PADDING, Vocabulary, heading_row
from bot.report import FiledAs, filed_as


@dataclass(frozen=True, slots=True)
class Encoded:
    summary: list[int]
    description: list[int]
    filed_as: FiledAs


def encode(words: Words, reported_type: str | None, vocabulary: Vocabulary) -> Encoded:
    return Encoded(
        vocabulary.encode(words.summary),
        [*vocabulary.encode(words.description), *map(heading_row, words.headings)],
        filed_as(reported_type),
    )


def batches_by_length(reports: Sequence[Encoded], size: int) -> Iterator[list[int]]:
    """Positions in `reports`, grouped so that little of a batch is padding."""
    lengths = [(len(report.description), len(report.summary)) for report in reports]
    order = sorted(range(len(reports)), key=lengths.__getitem__)
    for start in range(0, len(order), size):
        yield order[start : start + size]


def graph_inputs(batch: Sequence[Encoded]) -> dict[str, NDArray[np.int64]]:
    return {
        "summary": _padded([report.summary for report in batch]),
        "description": _padded([report.description for report in batch]),
        "filed_as": np.array([report.filed_as for report in batch], dtype=np.int64),
    }


def _padded(rows: Sequence[list[int]]) -> NDArray[np.int64]:
    matrix = np.full((len(rows), max(1, *map(len, rows))), PADDING, dtype=np.int64)
    for line, row in zip(matrix, rows, strict=True):
        line[: len(row)] = row
    return matrix
