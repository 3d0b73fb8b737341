"""`mandelbot evaluate classifier`."""

from pathlib import Path

import click

from bot.cli.options import column_option
from bot.exports import ColumnChoices


@click.command()
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--model",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A bundle to score instead of the shipped one.",
)
@click.option("--precision", type=float, help="The target precision of the labels given.")
@column_option
def classifier(
    files: tuple[Path, ...], columns: ColumnChoices, model: Path | None, precision: float | None
) -> None:
    """Score the classifier on reports that each have a `label`, such as bug/mandel/arb/mem.

    Each stage is scored on the reports that truly belong to its parent. Use reports that the
    bundle was not trained on.
    """
    from bot.classify import Classifier
    from bot.errors import InputError
    from bot.taxonomy import STAGES
    from training.classifier.examples import read_examples
    from training.classifier.metrics import score_stage
    from training.classifier.tables import class_table, posting_table, stage_summary

    examples = [example for path in files for example in read_examples(path, columns)]
    if not examples:
        raise InputError(f"There are no reports in {', '.join(map(str, files))}.")
    reports = [example.report for example in examples]
    results = Classifier(model, precision=precision).classify(reports, explain=False)
    for stage in STAGES:
        score = score_stage(stage, examples, [result.probabilities for result in results])
        if score.count:
            click.echo(
                "\n".join([f"{stage.name}: {stage_summary(score)}", *class_table(score), ""])
            )
    labelled = sum(result.label is not None for result in results)
    click.echo(f"Sure enough to label {labelled} of {len(results)} reports")
    click.echo("\n".join(posting_table(examples, results)))
