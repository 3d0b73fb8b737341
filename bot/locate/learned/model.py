"""The network that orders the candidates, as an ONNX graph."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bot.errors import ConfigError
from bot.locate.learned.scorer import SHIPPED
from bot.onnx_session import open_session
from bot.search.arrays import Array

SHIPPED_MODEL = SHIPPED / "ranker.onnx"
COLUMNS_KEY = "columns"

Tables = Mapping[str, Mapping[str, Array]]


class RankingModel:
    """A graph names the columns that it reads, so an older one runs on beside newer signals."""

    def __init__(self, graph: Path | bytes | None = None) -> None:
        self._graph = graph or SHIPPED_MODEL
        self._name = "The ranker" if isinstance(graph, bytes) else self._graph

    def scores(self, tables: Tables) -> Array:
        session, columns = self._session
        try:
            inputs = {
                table: _padded(np.array([tables[table][name] for name in names], np.float32))
                for table, names in columns.items()
            }
        except KeyError as error:
            message = f"{self._name!s} was trained on a signal that this version lacks: {error}."
            raise ConfigError(message) from error
        scores: Array = session.run(["scores"], inputs)[0]
        return scores

    @cached_property
    def _session(self) -> tuple[Any, dict[str, list[str]]]:
        try:
            session = open_session(self._graph)
            return session, json.loads(session.get_modelmeta().custom_metadata_map[COLUMNS_KEY])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ConfigError(f"{self._name!s} is not a ranker's model: {error}") from error


def _padded(table: Array) -> Array:
    """A report may have no known word or name. The model ignores a row of zeros."""
    return table if table.size else np.zeros((len(table), 1, *table.shape[2:]), np.float32)
