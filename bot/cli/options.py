"""Options that several commands share."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    "-c",
    "config_path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="mandelbot.toml",
    envvar="MANDELBOT_CONFIG",
    show_default=True,
    show_envvar=True,
    help="The config file.",
)
