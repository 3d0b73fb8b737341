"""What retraining gains on projects that the base never saw."""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import click

from benchmarks.harness import Scorecard, benchmark
from benchmarks.locate.command import MANDELBOT
from bot.classify import Classifier
from bot.classify.bundle import SHIPPED, Bundle
from bot.config.settings import ClassifierConfig, Config
from bot.store.database import Database
from bot.taxonomy import STAGES
from bot.text.backend import load_backend
from training.classifier.datasets import load_base_data
from training.classifier.examples import Example
from training.classifier.metrics import score_stage
from training.classifier.refitting import Refitter
from training.retraining.candidate import Material, train_candidate, train_on
from training.retraining.labels import Label
from training.retraining.promotion import PromotionRefusedError, promote

# Settings were chosen on Jackrabbit and Bitcoin, which are therefore not scored.
_IN_ORDER_OF_FILING = ("lucene", "httpclient")
_NO_FAIR_SAMPLE_OVER_TIME = ("mozilla", "react", "tensorflow", "vscode", "opencv")
_LABELS = 300
_MOST_SCORED = 1_000
_DOCUMENTED_CUT = 0.25
_NOISE = 0.03


@benchmark(needs=("data",))
def main(data: Path) -> None:
    """Retraining on 300 labels, and promotion."""
    card, base_data = Scorecard(), load_base_data(data)
    refitter = Refitter.from_bundle(Bundle.load(SHIPPED), base_data, load_backend())
    before = after = shuffled_promoted = 0
    with TemporaryDirectory() as scratch:
        for project in (*_IN_ORDER_OF_FILING, *_NO_FAIR_SAMPLE_OVER_TIME):
            base = Path(scratch, project)
            refitter.bundle(without=lambda e, name=project: e.project == name).save(base)  # type: ignore[misc]
            given, scored = _split([e for e in base_data.human if e.project == project], project)
            old, new = _errors_around(project, base, given, scored)
            before, after = before + old, after + new
            labels = Random(0).sample([example.label for example in given], len(given))
            shuffled = [replace(e, label=label) for e, label in zip(given, labels, strict=True)]
            _is_promoted("true", base, given)
            shuffled_promoted += _is_promoted("shuffled", base, shuffled)
        click.echo(f"Training took {_seconds_to_train(base, given, Path(scratch)):.0f} CPU seconds")
    card.at_most("bundles of shuffled labels promoted", shuffled_promoted, 0)
    card.at_least("share of bug/nonbug errors cut", 1 - after / before, _DOCUMENTED_CUT - _NOISE)
    card.finish(f"{_LABELS} labels cut bug/nonbug errors from {before} to {after}")


def _split(examples: Sequence[Example], project: str) -> tuple[list[Example], list[Example]]:
    own = [example for example in examples if example.tells_kind]
    if project in _IN_ORDER_OF_FILING:
        own.sort(key=lambda example: int(example.report.id.rpartition("-")[2]))
    else:
        Random(0).shuffle(own)
    own = own[-_LABELS - _MOST_SCORED :]
    taught = {example.report.summary for example in own[:_LABELS]}
    return own[:_LABELS], [e for e in own[_LABELS:] if e.report.summary not in taught]


def _material(examples: Sequence[Example]) -> Material:
    return Material([Label(e.report, e.label, given_at=at) for at, e in enumerate(examples)], ())


def _errors_around(
    name: str, base: Path, given: Sequence[Example], scored: Sequence[Example]
) -> tuple[int, int]:
    start = Bundle.load(base)
    with TemporaryDirectory() as folder:
        train_on(_material(given), start, start, Config()).bundle.save(Path(folder))
        old, new = _errors(base, scored), _errors(Path(folder), scored)
    click.echo(
        f"{name:12} {len(scored):5} reports  errors {old:3} -> {new:3}  {new / old - 1:+.0%}"
    )
    return old, new


def _errors(model: Path, examples: Sequence[Example]) -> int:
    results = Classifier(model).classify([e.report for e in examples], explain=False)
    score = score_stage(STAGES[0], examples, [result.probabilities for result in results])
    return score.count - int(score.confusion.trace())


def _is_promoted(kind: str, base: Path, given: Sequence[Example]) -> bool:
    with TemporaryDirectory() as state:
        config = Config(state_folder=Path(state), classifier=ClassifierConfig(model=base))
        database = Database.open(config)
        train_candidate(config, database, _material(given), "benchmark")
        try:
            promote(config, database, None, (), "benchmark")
            refusal = None
        except PromotionRefusedError as error:
            refusal = str(error).splitlines()[0].partition(". ")[2]
        database.close()
    click.echo(f"  {kind} labels: {f'refused, {refusal}' if refusal else 'promoted'}")
    return refusal is None


def _seconds_to_train(base: Path, given: Sequence[Example], scratch: Path) -> float:
    rows = (
        {
            "id": at,
            "summary": e.report.summary,
            "description": e.report.description,
            "label": e.label,
        }
        for at, e in enumerate(given)
    )
    file = scratch / "labels.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    used = sum(os.times()[2:4])
    options = "--model", base, "--output", scratch / "retrained"
    subprocess.run([MANDELBOT, "train", file, *options], check=True)
    return sum(os.times()[2:4]) - used
