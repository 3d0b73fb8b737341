"""`python -m training.flags --data DATA --repos REPOS` rebuilds the flags' model."""

from pathlib import Path

import click
import torch

from bot.files import replacing
from bot.flags.model import GRAPH, KINDS, SHIPPED, WORDS
from training.classifier.export import trace
from training.flags.examples import read_examples
from training.flags.fitting import encode_all, fit, graph_inputs
from training.flags.vectors import word_vectors

_THRESHOLDS = {"vulnerability": -1.2, "data-loss": -1.4, "regression": -1.7, "incomplete": 0.0}
"""Logits, chosen on the projects kept out of training. The first holds 2% of their tickets."""
_AXES = {"words": {1: "length"}, "sizes": {}, "margins": {}}
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--data", type=_FOLDER, required=True, help="The data sets.")
@click.option("--repos", type=_FOLDER, required=True, help="Holds the advisory databases.")
@click.option(
    "--out", type=_FOLDER, default=SHIPPED, help="By default, the shipped model's folder."
)
def main(data: Path, repos: Path, out: Path) -> None:
    torch.set_num_threads(1)
    examples = read_examples(data, repos)
    words, vectors = word_vectors(examples)
    rows = {word: row for row, word in enumerate(words)}
    encoded = encode_all(examples, rows)
    network = fit(vectors, rows, encoded)
    network.thresholds.copy_(torch.tensor([_THRESHOLDS[kind] for kind in KINDS]))
    network.grams.half()
    with replacing(out / GRAPH) as graph, replacing(out / WORDS) as vocabulary:
        graph.write_bytes(trace(network, graph_inputs(encoded[:1]), _AXES, fold=False))
        vocabulary.write_text("\n".join(words) + "\n", encoding="utf-8")
    click.echo(f"Learned from {len(examples):,} reports, and wrote the model to {out}.")


if __name__ == "__main__":
    main()
