"""Labelled reports, and the fixed split that decides what each may be used for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from zlib import crc32

from bot.errors import InputError
from bot.exports import BadRow, ColumnChoices, Row, read_rows
from bot.report import Report
from bot.taxonomy import (
    CLASSES,
    LABELS,
    MODEL_STAGES,
    NONBUG,
    STAGES,
    Stage,
    label_spelled,
    lineage,
)

_ANSWERS = {
    (label, stage.name): at
    for label in CLASSES
    for stage in MODEL_STAGES
    for at, step in enumerate(stage.classes)
    if step in lineage(label)
}
_NONBUG_KINDS = {
    category: kind
    for kind, categories in (
        ("request", "rfe improvement feature"),
        ("question", "question"),
        ("chore", "build_system cleanup documentation refactoring task test"),
    )
    for category in categories.split()
}
"""By the categories of the studies."""


class Origin(StrEnum):
    HUMAN = "human"
    MAPPED = "mapped"
    """Converted from people's labels in another taxonomy."""
    TAGGED = "tagged"
    """By the report's own project, and never checked."""
    MODEL = "model"
    HINDSIGHT = "hindsight"
    """By a model that saw the discussion and the fix as well."""
    WRITTEN = "written"
    """A report that a model wrote to show a rare class."""


@dataclass(frozen=True, slots=True)
class Example:
    report: Report
    label: str
    project: str = ""
    source: str = ""
    origin: Origin = Origin.HUMAN
    unsure: bool = False
    tells_kind: bool = True
    """False in the trigger studies, which also call duplicates and build errors nonbug."""
    weight: float = 1
    """How many reports it stands for, where rare classes were drawn more often."""

    def answer(self, stage: Stage) -> int | None:
        """The position of the right class in the stage, if the label says."""
        if stage is STAGES[0] and not self.tells_kind:
            return None
        return _ANSWERS.get((self.label, stage.name))

    @property
    def fifth(self) -> int:
        """By summary, so that a report filed twice cannot be on both sides of a split."""
        return crc32(normalized_summary(self.report).encode()) % 5


def normalized_summary(report: Report) -> str:
    return " ".join(re.findall(r"[^\W_]+", report.summary.lower()))


def read_strictly(path: Path, columns: ColumnChoices = ()) -> Iterator[Row]:
    """Training on part of a file would go unnoticed, so one bad row refuses all of it."""
    for row in read_rows(path, columns):
        if isinstance(row, BadRow):
            raise InputError(f"{path}, line {row.line}: {row.error}")
        yield row


def read_examples(path: Path, columns: ColumnChoices = ()) -> list[Example]:
    """A file of reports, each with a `label` and perhaps a `project`."""
    source = path.name.partition(".")[0]
    return [
        Example(
            row.ticket.report,
            _finest_label(row, f"{path}, line {row.line}"),
            project_of(row),
            source,
            unsure=row.extra.get("unsure") is True,
        )
        for row in read_strictly(path, columns)
    ]


def _finest_label(row: Row, place: str) -> str:
    label = checked_label(row.extra.get("label"), place)
    kind = _NONBUG_KINDS.get(str(row.extra.get("source_label")).lower())
    return f"{label}/{kind}" if label == NONBUG and kind else label


def project_of(row: Row) -> str:
    """One name for "tensorflow/tensorflow" and "TensorFlow"."""
    return str(row.ticket.project or row.extra.get("project") or "").rpartition("/")[2].lower()


def checked_label(label: object, place: str) -> str:
    typed = str(label or "").strip()
    if (path := typed if typed in CLASSES else label_spelled(typed)) is None:
        problem = f"{label!r} is not a label" if typed else "there is no `label`"
        raise InputError(f"{place}: {problem}. Use one of: {', '.join(LABELS)}.")
    return path
