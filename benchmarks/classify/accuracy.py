"""Each stage's accuracy, on the reports that truly belong to its parent."""

import time
from dataclasses import replace

import click

from benchmarks.classify.folds import Predictions, predict
from benchmarks.harness import Scorecard
from bot.classify import Classifier
from bot.classify.bundle import Bundle
from bot.taxonomy import STAGES
from bot.text.backend import TextBackend
from training.classifier.metrics import StageScore
from training.classifier.tables import class_table, stage_summary

_KIND, _TRIGGER, _AGING, _ARB, _NAM = STAGES
_HELD_OUT_TARGETS = {"herzig2013": 0.88, "mozilla-bugbug": 0.90, "nlbse2024": 0.88}
_TRIGGER_TARGETS = {"human_linux": 0.67, "human_mysql": 0.78, "human_axis": 0.98}
_POOLED_TARGETS = {_AGING: 0.90, _ARB: 0.87, _NAM: 0.65}
_LEFT_OUT_ALLOWANCE = 0.03


def first_stage(
    card: Scorecard, held_out: Predictions, typed: Predictions, left_out: Predictions
) -> None:
    for source, target in _HELD_OUT_TARGETS.items():
        _check(card, f"{source}, held out", held_out.of_set(source).score(_KIND), target)
        score = left_out.of_set(source).score(_KIND)
        _check(card, f"{source}, project left out", score, target - _LEFT_OUT_ALLOWANCE)
    _check(card, "herzig2013 with types, held out", typed.of_set("herzig2013").score(_KIND), 0.90)
    _show_classes("pooled, project left out", left_out.score(_KIND))


def deeper_stages(card: Scorecard, left_out: Predictions) -> None:
    for source, target in _TRIGGER_TARGETS.items():
        _check(card, f"{source}, project left out", left_out.of_set(source).score(_TRIGGER), target)
    _show("human_tensorflow, project left out", left_out.of_set("human_tensorflow").score(_TRIGGER))
    _show_classes("pooled, project left out", left_out.score(_TRIGGER))
    for stage, target in _POOLED_TARGETS.items():
        score = left_out.score(stage)
        _show_classes("pooled, project left out", score)
        card.at_least(f"{stage.name} accuracy", score.accuracy, target)
        if stage is not _AGING:
            card.at_least(f"{stage.name} macro-F1", score.macro_f1, 0.55)


def other_backend(bundle: Bundle, backend: TextBackend, builtin: Predictions) -> None:
    trial = replace(bundle, manifest=replace(bundle.manifest, backends=[backend.name]))
    classifier = Classifier(trial, backend=backend)
    start = time.process_time()
    predictions = predict(classifier, builtin.examples)
    rate = len(builtin.examples) / (time.process_time() - start)
    _show("builtin backend, held out", builtin.score(_KIND))
    _show(f"{backend.name} backend ({rate:.0f} reports/s), held out", predictions.score(_KIND))


def _check(card: Scorecard, name: str, score: StageScore, target: float) -> None:
    _show(name, score)
    card.at_least(f"{score.stage.name} accuracy, {name}", score.accuracy, target)


def _show(name: str, score: StageScore) -> None:
    click.echo(f"{score.stage.name}, {name}: {stage_summary(score)}")


def _show_classes(name: str, score: StageScore) -> None:
    _show(name, score)
    click.echo("\n".join(class_table(score)))
