"""The two ways in which `mandelbot train` goes on from a bundle."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from bot.classify.bundle import SHIPPED, Bundle
from bot.cli.service_options import opened, operator
from bot.config.settings import Config
from bot.exports import ColumnChoices
from bot.replay.history import from_exports, from_tracker
from bot.store.learning.bundles import SHORT_CHECKSUM
from training.retraining import promotion
from training.retraining.candidate import Material, train_candidate, train_on
from training.retraining.labels import merged, read_labels


def store_candidate(
    files: Sequence[Path],
    history: Sequence[Path],
    since: datetime | None,
    config_path: Path,
    *,
    promote: bool,
    columns: ColumnChoices = (),
) -> None:
    with opened(config_path) as (config, database):
        labels, tickets = list(read_labels(files, columns)), list(from_exports(history, columns))
        if since:
            tickets += (t for each in config.projects for t in from_tracker(config, each, since))
        trained = train_candidate(config, database, Material(labels, tickets), operator())
        checksum = trained.bundle.checksum
        click.echo(f"Stored candidate {checksum[:SHORT_CHECKSUM]}.\n{trained.summary}")
        if promote:
            click.echo(promotion.promote(config, database, checksum, (), operator()))
        else:
            click.echo("Run `mandelbot models promote` to compare it and let it serve.", err=True)


def write_bundle(
    files: Sequence[Path],
    history: Sequence[Path],
    model: Path | None,
    output: Path,
    columns: ColumnChoices = (),
) -> None:
    start = Bundle.load(model or SHIPPED)
    material = Material(merged(read_labels(files, columns)), list(from_exports(history, columns)))
    trained = train_on(material, start, start, Config())
    trained.bundle.save(output)
    checksum = trained.bundle.checksum[:SHORT_CHECKSUM]
    click.echo(f"Wrote bundle {checksum} to {output}.\n{trained.summary}")
