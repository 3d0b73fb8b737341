"""`python -m training.ranker DATA REPOS`: trains the shipped ranker."""

import json
from pathlib import Path

import click

from bot.locate.everyday import SHIPPED_WORDS
from bot.locate.learned.ranker import SHIPPED_MODEL
from training.ranker.everyday import count_everyday_words
from training.ranker.examples import collect_examples
from training.ranker.export import export
from training.ranker.sets import read_projects
from training.ranker.validation import calibrate_on, cross_validate, train_ranker

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.argument("repos", type=_FOLDER)
def main(data: Path, repos: Path) -> None:
    """Replace the shipped ranker with one trained on every localization set."""
    SHIPPED_WORDS.write_text(json.dumps(count_everyday_words(data)) + "\n")
    examples = [e for project in read_projects(data, repos) for e in collect_examples(project)]
    ranker = train_ranker(examples)
    ranker.calibration = calibrate_on(list(cross_validate(examples)))
    SHIPPED_MODEL.write_bytes(export(ranker, examples))
    click.echo(f"Trained on {len(examples):,} examples: {SHIPPED_MODEL}")


if __name__ == "__main__":
    main()
