"""`python -m training.related --data DATA --repos REPOS` fits the shipped models."""

from pathlib import Path

import click

from bot.related.model import MODELS
from training.related.corpus import DEVELOPMENT, JUDGED, read_projects
from training.related.examples import duplicate_examples, field_examples
from training.related.fit import fit, fit_with_thresholds
from training.related.judge import collect_pairs, fit_judge, validation_lines

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_LINKED = ("HIVE", "AMQ", "ALOY"), ("HADOOP", "YARN")
"""The projects whose links are learned from, in two halves."""


@click.command()
@click.option("--data", type=_FOLDER, required=True)
@click.option("--repos", type=_FOLDER, required=True, help="Holds the trackers' raw exports.")
def main(data: Path, repos: Path) -> None:
    projects = {project.name: project for project in read_projects(data, repos, DEVELOPMENT)}
    values = [example for project in projects.values() for example in field_examples(project)]
    fit_with_thresholds(values).write(MODELS / "fields.json")
    halves = [[e for name in half for e in duplicate_examples(projects[name])] for half in _LINKED]
    fit(halves[0] + halves[1]).write(MODELS / "duplicates.json")
    choosers = list(map(fit, halves))
    pairs = [
        pair
        for project in read_projects(data, repos, JUDGED)
        for pair in collect_pairs(project, choosers[project.name in _LINKED[0]])
    ]
    fit_judge(pairs).write(MODELS / "pairs.json")
    click.echo("\n".join(validation_lines(pairs)))


if __name__ == "__main__":
    main()
