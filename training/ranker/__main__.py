"""`python -m training.ranker DATA REPOS`: trains the shipped ranker."""

import json
from pathlib import Path

import click

from bot.locate.learned.ranker import SHIPPED_MODEL
from bot.locate.report_word_frequency import SHIPPED_WORDS
from training.ranker.examples import public_examples
from training.ranker.export import export
from training.ranker.report_word_frequency import count_everyday_words
from training.ranker.validation import calibrate_on, cross_validate, train_ranker, write_held_out

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.argument("repos", type=_FOLDER)
@click.option(
    "--held-out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also keep each fold's model in this folder, for the benchmark's --models.",
)
def main(data: Path, repos: Path, held_out: Path | None) -> None:
    """Replace the shipped ranker with one trained on every localization set."""
    SHIPPED_WORDS.write_text(json.dumps(count_everyday_words(data)) + "\n")
    examples = public_examples(data, repos)
    folds = list(cross_validate(examples))
    if held_out:
        write_held_out(folds, held_out)
    ranker = train_ranker(examples)
    ranker.calibration = calibrate_on(folds)
    SHIPPED_MODEL.write_bytes(export(ranker, examples))
    click.echo(f"Trained on {len(examples):,} examples: {SHIPPED_MODEL}")


if __name__ == "__main__":
    main()
