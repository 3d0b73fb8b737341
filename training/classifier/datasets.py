"""The data that the base model is built from, and what is kept out of it."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bot.display import progress
from bot.errors import InputError
from bot.report import Report
from bot.taxonomy import NONBUG
from training.classifier.examples import (
    Example,
    Origin,
    checked_label,
    normalized_summary,
    project_of,
    read_examples,
    read_strictly,
)
from training.classifier.tagged import read_tagged

OWN_LABELS = Path(__file__).parents[1] / "labels"
_DEVELOPMENT_FIFTHS = {Origin.HUMAN: (1, 2), Origin.MODEL: (1,)}
_TOO_SMALL_TO_SPLIT = ("human_linux", "human_mysql", "human_axis")
_ONE_PROJECT = {"mozilla-bugbug": "mozilla"}


@dataclass(frozen=True, slots=True)
class BaseData:
    corpus: list[Report]
    """Without the human-labelled reports. `reported_type` is the tracker's own."""
    human: list[Example]
    others: list[Example]
    """Mapped, model-labelled and written reports, which are never scored on."""
    tagged: list[Example]
    """Other projects' issues, with those projects' own tags. They only pre-train."""


def is_held_out(example: Example) -> bool:
    return example.fifth == 0


def is_development(example: Example) -> bool:
    """Settings and thresholds are chosen on these reports, and no figure is measured on them."""
    fifths = _DEVELOPMENT_FIFTHS.get(example.origin, ())
    return example.source not in _TOO_SMALL_TO_SPLIT and example.fifth in fifths


def sets_thresholds(example: Example) -> bool:
    """The small sets are scored only by bundles that leave their project out, also here."""
    return is_development(example) or example.source in _TOO_SMALL_TO_SPLIT


def load_base_data(folder: Path, repos: Path | None = None) -> BaseData:
    human = [*_bug_or_not(folder), *_triggers(folder, "human_*", Origin.HUMAN)]
    if not human:
        raise InputError(f"{folder} has no labelled reports in bugnonbug/ or triggers/human_*.")
    scored = _Scored(human)
    corpus = {report.id: (report, name) for report, name in _corpus(folder) if report not in scored}
    if not corpus:
        raise InputError(f"{folder} has no reports in corpus/ to learn word vectors from.")
    projects = {example.project for example in human}
    mapped = _triggers(folder, "mapped_*", Origin.MAPPED)
    others = [
        *(example for example in mapped if example.project not in projects),
        *_model_labelled(folder, corpus),
        *_written(),
    ]
    tagged = read_tagged(repos, projects) if repos else []
    return BaseData(
        [report for report, _ in corpus.values()],
        human,
        [example for example in others if example.report not in scored],
        [example for example in tagged if example.report not in scored],
    )


class _Scored:
    """The reports that figures are measured on, known by id or by normalized summary."""

    def __init__(self, human: Sequence[Example]) -> None:
        self._summaries = {normalized_summary(example.report) for example in human}
        self._ids = {_corpus_id(example) for example in human}

    def __contains__(self, report: Report) -> bool:
        return report.id.lower() in self._ids or normalized_summary(report) in self._summaries


def _corpus_id(example: Example) -> str:
    key = example.report.id.lower()
    return f"{example.project}-{key}" if key.isdigit() else key


def _files(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(f"{pattern}.jsonl*"))


def _bug_or_not(folder: Path) -> Iterator[Example]:
    for path in _files(folder / "bugnonbug", "*"):
        for example in read_examples(path):
            project = _ONE_PROJECT.get(example.source, example.project)
            yield replace(example, project=project)


def _triggers(folder: Path, pattern: str, origin: Origin) -> Iterator[Example]:
    for path in _files(folder / "triggers", pattern):
        for example in read_examples(path):
            if example.label != NONBUG:
                yield replace(example, origin=origin, tells_kind=origin is not Origin.HUMAN)


def _corpus(folder: Path) -> Iterator[tuple[Report, str]]:
    for path in progress(_files(folder / "corpus", "*"), "Reading the corpus"):
        for row in read_strictly(path):
            filed = row.extra.get("issue_type") or _type_of_severity(row.extra.get("severity"))
            yield replace(row.ticket.report, reported_type=filed), project_of(row)


def _type_of_severity(severity: str | None) -> str | None:
    """Older Bugzillas have no type, and mark a request by its severity."""
    if severity in (None, "n/a"):
        return None
    return "enhancement" if severity == "enhancement" else "defect"


def _model_labelled(folder: Path, corpus: Mapping[str, tuple[Report, str]]) -> Iterator[Example]:
    for key, label, unsure in _model_labels(folder):
        if key in corpus:
            report, project = corpus[key]
            yield Example(report, label, project, "corpus", Origin.MODEL, unsure)


def _model_labels(folder: Path) -> Iterator[tuple[str, str, bool]]:
    for path in _files(folder / "triggers", "model_*"):
        yield from ((each.report.id, each.label, each.unsure) for each in read_examples(path))
    for path in OWN_LABELS.glob("corpus.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield row["id"], checked_label(row["label"], str(path)), row["unsure"] == "1"


def _written() -> Iterator[Example]:
    for path in _files(OWN_LABELS, "written-*"):
        yield from (replace(example, origin=Origin.WRITTEN) for example in read_examples(path))
