"""`mandelbot doctor`."""

from pathlib import Path

import click

from bot.cli.options import config_option

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command()
@config_option
@click.option("--notify", is_flag=True, help="Send a test to each channel of notifications.")
def doctor(config_path: Path, notify: bool) -> None:
    """Check the trackers, repositories, database, model and broker, and name each fix.

    Writes nothing to a tracker. Exits 1 if a check fails.
    """
    from bot.config.loading import load_config
    from bot.display import one_line
    from bot.errors import MandelbotError
    from bot.setup.checkup import check_up

    failures = 0
    for subject, finding in check_up(load_config(config_path), notifies=notify):
        level = click.style(f"{finding.level:<8}", fg=_COLOURS[finding.level])
        click.echo(level + one_line(f"{subject}: {finding.message}"))
        failures += finding.level == "failed"
    if failures:
        raise MandelbotError(f"{failures} of the checks failed.")
