"""How right the labels are that the default thresholds let through."""

import click

from benchmarks.classify.folds import Predictions
from benchmarks.harness import Scorecard
from bot.taxonomy import LABELS, STAGES, lineage
from training.classifier.curves import EVEN_MIX
from training.classifier.metrics import (
    class_counts,
    given_label,
    path_precision,
    ratio,
    weights_for_mix,
)
from training.classifier.tables import posting_table, with_interval

_MANDELBUG = "bug/mandel"
_TRACKER_MIX = {"bug/bohr": 0.9, _MANDELBUG: 0.1}
_MUST_BE_POSTED = ("bug/mandel/arb/mem", "bug/mandel/nam/tim")


def describe(title: str, predictions: Predictions) -> None:
    for source in sorted({each.source for each in predictions.examples if each.tells_kind}):
        of_set = predictions.of_set(source)
        right, labelled, count = _first_stage(of_set)
        even = (
            f"{label} {_precision_at(EVEN_MIX, label, of_set):.3f}" for label in STAGES[0].classes
        )
        click.echo(
            f"{title}, {source}: {labelled} of {count} labelled ({labelled / count:.3f}), "
            f"{with_interval(ratio(right, labelled), labelled)} right; "
            f"were half of the reports bugs: {', '.join(even)}"
        )


def measure(card: Scorecard, left_out: Predictions) -> None:
    describe("Project left out", left_out)
    right, labelled, count = _first_stage(left_out)
    card.at_least("bug and nonbug labels right", ratio(right, labelled), 0.92)
    card.at_least("reports labelled bug or nonbug", labelled / count, 0.75)
    click.echo("Project left out, without nlbse2024:")
    checked = left_out.where(lambda example: example.source != "nlbse2024")
    click.echo("\n".join(posting_table(checked.examples, checked.results)))
    click.echo("Project left out, all sets:")
    click.echo("\n".join(posting_table(left_out.examples, left_out.results)))
    for label in LABELS[len(STAGES[0].classes) :]:
        found = path_precision(label, given_label(label, left_out.examples, left_out.results))
        if found.count or label in _MUST_BE_POSTED:
            card.at_least(f"{label} labels right", found.precision, 0.8)
    _mandelbugs(card, left_out)


def _mandelbugs(card: Scorecard, left_out: Predictions) -> None:
    given_to = given_label(_MANDELBUG, left_out.examples, left_out.results)
    given, truly = class_counts(STAGES[1], given_to), class_counts(STAGES[1], left_out.examples)
    card.at_least("Mandelbugs caught", given[_MANDELBUG] / truly[_MANDELBUG], 0.35)
    bugs = left_out.where(lambda example: not example.tells_kind)
    click.echo(
        f"Of the bugs labelled Mandelbug, {given[_MANDELBUG]} of {given.total()} are; were one "
        f"bug in ten a Mandelbug, {_precision_at(_TRACKER_MIX, _MANDELBUG, bugs):.3f} would be"
    )


def _precision_at(mix: dict[str, float], label: str, predictions: Predictions) -> float:
    given_to = given_label(label, predictions.examples, predictions.results)
    return path_precision(label, given_to, weights_for_mix(mix, predictions.examples)).precision


def _first_stage(predictions: Predictions) -> tuple[int, int, int]:
    """How many reports were labelled rightly, were labelled, and there are."""
    judged = predictions.where(lambda example: example.tells_kind)
    outcomes = [
        lineage(result.label)[0] == example.label
        for example, result in zip(judged.examples, judged.results, strict=True)
        if result.label
    ]
    return sum(outcomes), len(outcomes), len(judged.examples)
