"""`mandelbot train`."""

from importlib.util import find_spec
from pathlib import Path

import click

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option(
    "--from-scratch",
    "data",
    type=_FOLDER,
    required=True,
    metavar="DATA",
    help="Build a base model from the folders corpus, bugnonbug and triggers in DATA.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write the bundle to.",
)
@click.option(
    "--recipe",
    type=click.Choice(["shared", "paper"]),
    default="shared",
    show_default=True,
    help="One pre-trained CNN for all stages, or the paper's CNN and SMOTE for each.",
)
def train(data: Path, output: Path, recipe: str) -> None:
    """Train a classifier bundle."""
    _require_libraries()
    from bot.text.backend import load_backend
    from training.classifier.datasets import load_base_data
    from training.classifier.recipes import build_paper, build_shared

    _prepare_output(output)
    build = build_paper if recipe == "paper" else build_shared
    bundle = build(load_base_data(data), load_backend())
    bundle.save(output)
    click.echo(f"Wrote bundle {bundle.checksum[:12]} to {output}")


def _require_libraries() -> None:
    from bot.errors import MandelbotError

    if not all(map(find_spec, ("gensim", "imblearn", "onnx", "torch"))):
        raise MandelbotError("Training needs more libraries: pip install 'mandelbot[train]'")


def _prepare_output(output: Path) -> None:
    """Before the long work, so that none of it is lost to a folder that cannot be written."""
    from bot.errors import InputError

    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {output}: {error.strerror}.") from error
    if any(output.iterdir()):
        raise InputError(f"{output} is not empty. Name a new folder for the bundle.")
