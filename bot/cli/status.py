"""`mandelbot status`."""

from pathlib import Path

import click

from bot.cli.options import config_option
from bot.cli.service_options import opened


@click.command()
@config_option
def status(config_path: Path) -> None:
    """Show whether the bot is working, what waits, and how its labels have fared.

    The exit status is 1 if due work is not getting done.
    """
    from bot.cli.status_lines import lines_about
    from bot.display import one_line
    from bot.health import judge
    from bot.suggestions.standings import standing_lines

    with opened(config_path) as (config, database), database.connect() as connection:
        health = judge(connection, config)
        for name, tracker in health.trackers.items():
            click.echo(f"{name}: {'NOT WORKING' if tracker.problems else 'working'}")
            for line in lines_about(connection, config, tracker, health.now):
                click.echo(f"  {one_line(line)}")
            for project in config.projects_of(name):
                for line in standing_lines(connection, project):
                    click.echo(f"  {project.name}, {line}")
        for problem in health.own_problems:
            click.echo(one_line(str(problem)))
    if health.failing:
        raise click.exceptions.Exit(1)
