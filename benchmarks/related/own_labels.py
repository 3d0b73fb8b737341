"""A team's own labels and fields, replayed on tickets that nothing was fitted or tuned on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.harness import Scorecard, benchmark
from benchmarks.related.baselines import regression_trials
from bot.config.projects import ProjectConfig
from bot.config.related import FieldConfig, RelatedConfig
from bot.display import progress
from bot.related import fields
from bot.related.fields import Trial
from training.related.corpus import DEFAULTS, Project, read_projects

_PROJECTS = {
    "apache-hadoop-family": ("HDFS", "MAPREDUCE"),
    "apache-high-impact": ("AMBARI", "WICKET"),
    "titanium": ("TIMOB",),
}
_TUNED_ON = {"TIMOB": 6_000}
"""So many of a project's newest tickets helped to choose the settings, and are left out."""
_LISTED_LABELS = 20
_SCORED = 6_000
"""The newest tickets of each project. The older ones are their past."""
_PRECISION = FieldConfig().precision
_DOCUMENTED_PRECISION, _DOCUMENTED_LEAD = 0.86, 1.1

Outcomes = list[tuple[str, Trial]]
"""Suggestions, each with its project's name."""


@benchmark(needs=("data", "repos"))
def main(data: Path, repos: Path) -> None:
    """Labels, priority, severity, type, outcome and component, beside logistic regression."""
    report([replayed(project) for project in read_projects(data, repos, _PROJECTS)])


def settings_for(project: Project, precision: float = _PRECISION) -> ProjectConfig:
    """Every field, and the project's most used labels, as a team would list them."""
    used = Counter(label for t in project.tickets[-_SCORED:] for label in sorted(t.labels or ()))
    labels = tuple(label for label, _ in used.most_common(_LISTED_LABELS))
    chosen = {
        name: FieldConfig(precision=precision, values=labels if name == "labels" else ())
        for name in ("labels", "priority", "severity", "type", "outcome")
    }
    return DEFAULTS.model_copy(update={"related": RelatedConfig(fields=chosen)})


def replayed(project: Project) -> tuple[Project, list[Trial], list[Trial]]:
    """Our trials, and those of the regression."""
    kept = slice(len(project.entries) - _TUNED_ON.get(project.name, 0))
    project = replace(project, tickets=project.tickets[kept], entries=project.entries[kept])
    settings, first = settings_for(project), max(len(project.entries) - _SCORED, 0)
    ours = list(progress(fields.trials(project.entries, settings, first), project.name))
    return project, ours, list(regression_trials(project, settings, first))


def report(replays: Sequence[tuple[Project, list[Trial], list[Trial]]]) -> None:
    def outcomes(side: int, precision: float = _PRECISION) -> Outcomes:
        return [
            (project.name, trial)
            for project, *tried in replays
            for trial in fields.suggested(
                tried[side], project.entries, settings_for(project, precision)
            )
        ]

    ours, theirs = outcomes(0), outcomes(1)
    click.echo(f"{'':<44}{'Mandelbot':>16}{'regression':>16}")
    for key in sorted({_row_of(*each) for each in ours + theirs}):
        cells = (_cell([each for each in side if _row_of(*each) == key]) for side in (ours, theirs))
        click.echo(f"{' '.join(key):<44.44}{''.join(cells)}")
    for name, part in ("The component", _components), ("All other fields", _others):
        click.echo(f"{name:<44}{_cell(part(ours))}{_cell(part(theirs))}")
    precision, covered = _precision(_others(ours)), _tickets(_others(ours))
    rivals = [_others(outcomes(1, target)) for target in np.arange(0.7, 0.96, 0.025)]
    rival = max((_tickets(each) for each in rivals if _precision(each) >= precision), default=0)
    total = sum(len(project.entries[-_SCORED:]) for project, _, _ in replays)
    card = Scorecard()
    card.at_least("precision", precision, _DOCUMENTED_PRECISION)
    card.at_least(
        "tickets covered, over the regression's", covered / max(rival, 1), _DOCUMENTED_LEAD
    )
    card.finish(
        f"Own labels: {precision:.1%} right on {covered:,} of {total:,} tickets; "
        f"a regression that is as precise covers {rival:,}"
    )


def _row_of(project: str, trial: Trial) -> tuple[str, ...]:
    field, value, _ = trial.guess
    return (project, field) if field == "component" else (project, field, value)


def _components(outcomes: Outcomes) -> Outcomes:
    return [each for each in outcomes if each[1].guess.field == "component"]


def _others(outcomes: Outcomes) -> Outcomes:
    return [each for each in outcomes if each[1].guess.field != "component"]


def _precision(outcomes: Outcomes) -> float:
    return sum(trial.is_right for _, trial in outcomes) / max(len(outcomes), 1)


def _tickets(outcomes: Outcomes) -> int:
    return len({(project, trial.identity) for project, trial in outcomes})


def _cell(outcomes: Outcomes) -> str:
    return f"{f'{_precision(outcomes):.1%} of {len(outcomes):,}' if outcomes else '-':>16}"
