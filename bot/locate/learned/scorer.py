"""A small calibrated network that judges some rivals together: files, functions or commits."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from bot.search.arrays import Array

SHIPPED = Path(__file__).parents[2] / "models/ranker"
FARTHEST = 5
"""In standard deviations. A value beyond all that training saw counts no more than this."""


@dataclass(frozen=True)
class Scorer:
    columns: Sequence[str]
    weights: Mapping[str, Array]

    def chances(self, columns: Mapping[str, Array]) -> Array:
        """For each row, the chance that it is right. Several can be, or none."""
        w = self.weights
        values = np.arcsinh(np.array([columns[name] for name in self.columns], float).T)
        values = np.clip((values - w["mean"]) / w["deviation"], -FARTHEST, FARTHEST)
        own = np.maximum(values @ w["own.weight"].T + w["own.bias"], 0)
        rivals = own.max(axis=0) @ w["rivals.weight"].T
        hidden = np.maximum(own @ w["hidden.weight"].T + w["hidden.bias"] + rivals, 0)
        return chance_of(
            hidden @ w["last.weight"][0] + values @ w["direct.weight"][0] + w["last.bias"]
        )

    def as_json(self) -> str:
        weights = {name: w.astype(float).round(5).tolist() for name, w in self.weights.items()}
        return json.dumps({"columns": list(self.columns), "weights": weights}) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        return cls(stored["columns"], {name: np.array(w) for name, w in stored["weights"].items()})


@cache
def shipped_scorer(name: str) -> Scorer:
    return Scorer.from_json((SHIPPED / f"{name}.json").read_text())


def chance_of(odds: Array) -> Array:
    """The inverse of `log_odds`."""
    chances: Array = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    return chances


def log_odds(chances: Array) -> Array:
    within = np.clip(chances, 1e-6, 1 - 1e-4)
    odds: Array = np.log(within / (1 - within))
    return odds
