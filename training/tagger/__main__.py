"""`python -m training.tagger BACKEND TREEBANK OUTPUT`."""

from pathlib import Path

import click

from bot.errors import InputError
from bot.text.backend import BACKENDS
from training.tagger.treebank import parse_sentences, read_split


@click.command()
@click.argument("backend", type=click.Choice(BACKENDS))
@click.argument("treebank", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
def main(backend: str, treebank: Path, output: Path) -> None:
    """Train a text backend's models on a Universal Dependencies TREEBANK folder."""
    try:
        train, dev = (parse_sentences(read_split(treebank, split)) for split in ("train", "dev"))
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="TREEBANK") from error
    if backend == "builtin":
        from training.tagger.crf import train_tagger

        train_tagger(train, output)
    else:
        from training.tagger.stanza_pipeline import Effort, train_pipeline

        train_pipeline(train, dev, output, Effort())
    click.echo(f"Wrote the {backend} models to {output}.", err=True)


if __name__ == "__main__":
    main()
