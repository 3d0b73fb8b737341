"""`mandelbot evaluate`."""

import click

from training.cli.evaluate_classifier import classifier
from training.cli.evaluate_localizer import localizer


@click.group(commands=[classifier, localizer])
def evaluate() -> None:
    """Score the classifier or the localizer on reports whose answers are known."""
