"""`python -m training.related --data DATA` fits the shipped networks."""

from pathlib import Path

import click

from bot.related.model import MODELS
from training.related.corpus import DEVELOPMENT, read_projects
from training.related.examples import collect
from training.related.fit import fit_with_thresholds


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)
def main(data: Path) -> None:
    duplicates, components = collect(read_projects(data, DEVELOPMENT))
    for name, examples in ("duplicates", duplicates), ("components", components):
        fit_with_thresholds(examples).write(MODELS / f"{name}.json")


if __name__ == "__main__":
    main()
