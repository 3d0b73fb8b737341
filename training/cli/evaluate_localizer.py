"""`mandelbot evaluate localizer`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from bot.cli.options import column_option
from bot.exports import ColumnChoices
from bot.locate import HISTORY_DEPTH, RANKERS

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_FILE)
@click.option(
    "--repo",
    type=click.Path(path_type=Path),
    required=True,
    help="A git repository, a folder in one, or a plain folder.",
)
@click.option("--rev", help="The revision for rows without their own.  [default: HEAD]")
@click.option(
    "--ranker",
    "rankers",
    type=click.Choice(RANKERS),
    multiple=True,
    help="Repeat it to compare several.  [default: all]",
)
@click.option("--include", multiple=True, metavar="GLOB", help="Rank only these files.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave these files out.")
@click.option("--ranker-model", type=_FILE, help="A trained ranker's ONNX file.")
@click.option("--format", "output_format", type=click.Choice(["table", "json"]), default="table")
@column_option
def localizer(
    files: tuple[Path, ...],
    columns: ColumnChoices,
    repo: Path,
    rev: str | None,
    rankers: tuple[str, ...],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    ranker_model: Path | None,
    output_format: str,
) -> None:
    """Score the localizer (Top 1, 5 and 10, MRR and MAP) on reports whose fixes are known.

    Each row has "fixed_files", and the commit before the fix as "revision" or "base_commit".
    A row without one is ranked without history, which might hold its fix.
    """
    from bot.display import progress
    from bot.errors import InputError
    from bot.locate import Locator
    from bot.replay.cases import read_cases
    from bot.replay.metrics import Scores
    from bot.replay.ranking import replay

    cases = [case for file in files for case in read_cases(file, columns)]
    if not cases:
        raise InputError('No row names a file under "fixed_files".')
    by_depth = {
        HISTORY_DEPTH: [case for case in cases if case.report.revision],
        0: [case for case in cases if not case.report.revision],
    }
    scores = {}
    for ranker in rankers or RANKERS:
        outcomes = []
        for depth, own in by_depth.items():
            locator = Locator(
                repo,
                ranker=ranker,
                include=include,
                exclude=exclude,
                history_depth=depth,
                model=ranker_model,
            )
            outcomes += list(replay(locator, progress(own, ranker), rev))
        scores[ranker] = Scores.of(outcomes)
    if not any(each.mrr for each in scores.values()):
        click.echo(f"No fixed file was found. Are their paths relative to {repo}?", err=True)
    if output_format == "json":
        click.echo(json.dumps({ranker: asdict(each) for ranker, each in scores.items()}))
    else:
        click.echo("\n".join(f"{ranker:12} {each}" for ranker, each in scores.items()))
