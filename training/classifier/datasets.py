"""The data that the base model is built from, and what is kept out of it."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bot.display import progress
from bot.errors import InputError
from bot.report import Report
from bot.taxonomy import NONBUG, lineage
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

TRAIN, THRESHOLDS, TEST = "train", "thresholds", "test"
"""The parts of the hindsight labels. No project is in two."""
OWN_LABELS = Path(__file__).parents[1] / "labels"
_DEVELOPMENT_FIFTHS = {Origin.HUMAN: (1, 2), Origin.MODEL: (1,)}
_TOO_SMALL_TO_SPLIT = ("human_linux", "human_mysql", "human_axis")
_ONE_PROJECT = {"mozilla-bugbug": "mozilla"}
_FIXED_ELSEWHERE = {
    "localization-languages/denchmark": "",
    "localization/linux-flbench": "linux-",
}
"""The sets besides the corpus that have hindsight labels, and the prefix of their ids there."""


@dataclass(frozen=True, slots=True)
class BaseData:
    corpus: list[Report]
    """Without the reports of `human`, and without those of `hindsight` that must stay unseen."""
    human: list[Example]
    others: list[Example]
    """Mapped, model-labelled and written reports, which are never scored on."""
    tagged: list[Example]
    """Other projects' issues, with those projects' own tags. They only pre-train."""
    hindsight: list[Example]
    """Fixed tickets, each with its part as its `source`."""

    def part(self, name: str) -> list[Example]:
        return [example for example in self.hindsight if example.source == name]


def is_held_out(example: Example) -> bool:
    return example.fifth == 0


def is_development(example: Example) -> bool:
    """Settings and thresholds are chosen on these reports, and no figure is measured on them."""
    fifths = _DEVELOPMENT_FIFTHS.get(example.origin, ())
    return example.source not in _TOO_SMALL_TO_SPLIT and example.fifth in fifths


def sets_thresholds(example: Example) -> bool:
    """The small sets are scored only by bundles that leave their project out, also here."""
    return is_development(example) or example.source in (*_TOO_SMALL_TO_SPLIT, THRESHOLDS)


def load_base_data(folder: Path, repos: Path | None = None) -> BaseData:
    human = [*_bug_or_not(folder), *_triggers(folder, "human_*", Origin.HUMAN)]
    if not human:
        raise InputError(f"{folder} has no labelled reports in bugnonbug/ or triggers/human_*.")
    scored = _Scored(human)
    corpus = {report.id: (report, name) for report, name in _corpus(folder) if report not in scored}
    if not corpus:
        raise InputError(f"{folder} has no reports in corpus/ to learn word vectors from.")
    hindsight = [each for each in _hindsight(folder, corpus) if each.report not in scored]
    scored = _Scored([*human, *(each for each in hindsight if each.source != TRAIN)])
    corpus = {key: found for key, found in corpus.items() if found[0] not in scored}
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
        [each for each in hindsight if each.source != TRAIN or each.report not in scored],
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
            if NONBUG not in lineage(example.label):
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
    for row in _own_rows("corpus.csv"):
        yield row["id"], checked_label(row["label"], row["id"]), row["unsure"] == "1"


def _hindsight(folder: Path, corpus: Mapping[str, tuple[Report, str]]) -> Iterator[Example]:
    reports = {key: report for key, (report, _) in corpus.items()}
    for name, prefix in _FIXED_ELSEWHERE.items():
        for path in _files(folder, name):
            found = (row.ticket.report for row in read_strictly(path))
            reports |= {prefix + each.id: replace(each, id=prefix + each.id) for each in found}
    for row in _own_rows("hindsight.csv"):
        if report := reports.get(row["id"]):
            label, project = checked_label(row["label"], row["id"]), row["project"].lower()
            example = Example(report, label, project, row["part"], Origin.HINDSIGHT)
            yield replace(example, unsure=row["unsure"] == "1", weight=float(row["weight"]))


def _own_rows(name: str) -> Iterator[dict[str, str]]:
    for path in OWN_LABELS.glob(name):
        with path.open(encoding="utf-8", newline="") as file:
            yield from csv.DictReader(file)


def _written() -> Iterator[Example]:
    for path in _files(OWN_LABELS, "written-*"):
        yield from (replace(example, origin=Origin.WRITTEN) for example in read_examples(path))
