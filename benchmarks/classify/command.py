"""The classifier's accuracy on human labels, the precision of what it posts, and its speed.

The shipped bundle has learned from every human label, so it is not scored itself. Each fold
goes back to the pre-trained network inside it, and repeats the rest of the training.
"""

from pathlib import Path

import click

from benchmarks.classify import accuracy, posting, speed
from benchmarks.classify.folds import held_out_bundle, predict, predict_left_out
from benchmarks.harness import Scorecard, benchmark
from bot.classify import Classifier
from bot.classify.bundle import SHIPPED, Bundle
from bot.taxonomy import STAGES
from bot.text.backend import load_backend
from training.classifier.datasets import is_held_out, load_base_data
from training.classifier.refitting import Refitter


@benchmark(needs=("data",))
@click.option(
    "--stanza-models",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also measure the Stanza backend, with the models in this folder.",
)
def main(data: Path, stanza_models: Path | None) -> None:
    card = Scorecard()
    base = load_base_data(data)
    speed.measure(card, base.human)  # first, while no cache has seen these reports
    refitter = Refitter.from_bundle(Bundle.load(SHIPPED), base, load_backend())
    bundle = held_out_bundle(refitter)
    fifth = [example for example in base.human if is_held_out(example) and example.tells_kind]
    held_out = predict(Classifier(bundle), fifth)
    left_out = predict_left_out(refitter, base.human)
    accuracy.first_stage(card, held_out, predict(Classifier(bundle), fifth, typed=True), left_out)
    if stanza_models:
        accuracy.other_backend(bundle, load_backend("stanza", stanza_models), held_out)
    accuracy.deeper_stages(card, left_out)
    posting.describe("A fifth held out", held_out)
    posting.measure(card, left_out)
    card.finish(
        f"Bug or not: {held_out.score(STAGES[0]).accuracy:.3f} held out; "
        f"Bohrbug or Mandelbug: {left_out.score(STAGES[1]).accuracy:.3f} on left-out projects"
    )
