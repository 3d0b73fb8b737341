"""The default ranker: a small network over the evidence for each candidate."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bot.errors import ConfigError
from bot.locate.learned.evidence import Evidence, gather, stack
from bot.locate.learned.functions import CLEARLY_NAMED
from bot.locate.learned.reasons import explain
from bot.locate.query import Query
from bot.locate.revision import Revision
from bot.onnx_session import open_session
from bot.search.arrays import Array, best, relative
from bot.verdict import Suspect

SHIPPED_MODEL = Path(__file__).parents[2] / "models/ranker/ranker.onnx"
LISTED = 0.45
COLUMNS_KEY = "columns"


class LearnedRanker:
    def __init__(self, model: Path | None = None) -> None:
        self._model = model or SHIPPED_MODEL

    def rank(self, query: Query, revision: Revision, top: int) -> list[Suspect]:
        evidence = gather(query, revision)
        scores, chances = self._predict(evidence)
        paths, commit = revision.snapshot.paths, revision.snapshot.listing.commit
        stressed = _stressed_functions(query, evidence)
        suspects = []
        order = best(scores, len(scores))
        chances = np.minimum.accumulate(chances[order])  # rounding must not reorder them
        for candidate, chance in zip(order[:top].tolist(), chances.tolist(), strict=False):
            function, line = evidence.functions.best(candidate, stressed) or (None, None)
            is_named = function and stressed.get(function.lower(), 0) >= CLEARLY_NAMED
            reasons = explain(evidence, candidate, function if is_named else None)
            path = paths[evidence.candidates[candidate]]
            signals = evidence.tables["signals"]
            pointers = ("in_trace", "file_name", "path_in_prose", "file_named")
            suspects.append(
                Suspect(
                    *(path, chance, reasons, chance, function, line, commit),
                    is_listed=chance >= LISTED,
                    is_in_report=any(signals[name][candidate] >= 0.5 for name in pointers),
                    is_function_in_report=bool(is_named),
                )
            )
        for file, chance in _also_rans(evidence, top - len(suspects), float(chances[-1])):
            suspects.append(Suspect(paths[file], chance, probability=chance, revision=commit))
        return suspects

    def _predict(self, evidence: Evidence) -> tuple[Array, Array]:
        session, columns = self._session
        if columns != {name: list(table) for name, table in evidence.tables.items()}:
            raise ConfigError(f"{self._model} was trained on other signals: train it again.")
        inputs = {name: _padded(stack(table)) for name, table in evidence.tables.items()}
        scores, chances = session.run(None, inputs)
        return scores, chances

    @cached_property
    def _session(self) -> tuple[Any, object]:
        try:
            session = open_session(self._model)
            return session, json.loads(session.get_modelmeta().custom_metadata_map[COLUMNS_KEY])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ConfigError(f"{self._model} is not a ranker's model: {error}") from error


def _padded(table: Array) -> Array:
    """A report may have no known word or name. The model ignores a row of zeros."""
    return table if table.size else np.zeros((len(table), 1, *table.shape[2:]), np.float32)


def _stressed_functions(query: Query, evidence: Evidence) -> dict[str, float]:
    """A class's name is no mention of its constructor."""
    names = (token.decode().lower() for token in evidence.names.tokens)
    stress = evidence.names.stress * (evidence.tables["names"]["scarce_type"] == 0)
    stressed = dict(zip(names, stress.tolist(), strict=True))
    for frame in query.frames:
        if name := (frame.function or "").lower():
            stressed[name] = max(stressed.get(name, 0), 3 / (1 + frame.depth))
    return stressed


def _also_rans(evidence: Evidence, count: int, ceiling: float) -> Iterator[tuple[int, float]]:
    """Files that were not candidates follow in the order of their rough scores."""
    if count > 0:
        files = best(evidence.rough, len(evidence.candidates) + count)[len(evidence.candidates) :]
        chances = ceiling * relative(evidence.rough)[files]
        yield from zip(files.tolist(), chances.tolist(), strict=True)
