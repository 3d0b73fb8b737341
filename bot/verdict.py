"""What the bot concludes about one report."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Classification:
    label: str | None
    """The deepest label path that the thresholds allow, or None when no stage is sure."""
    probabilities: Mapping[str, float]
    """Every label path's probability, given its parent."""
    evidence: tuple[str, ...] = ()
    """The phrases of the report that drove the label."""


@dataclass(frozen=True, slots=True)
class Suspect:
    path: str
    score: float
    reasons: tuple[str, ...] = ()
    probability: float | None = None
    """The chance that the fix changes this file. Only the learned ranker knows it."""
    function: str | None = None
    line: int | None = None
    revision: str | None = None
    """The commit that was searched, or None for a plain folder."""
    repository: str | None = None
    """The repository's name in the config."""


@dataclass(frozen=True, slots=True)
class Verdict:
    classification: Classification
    files: tuple[Suspect, ...] = ()

    @property
    def label(self) -> str | None:
        return self.classification.label
