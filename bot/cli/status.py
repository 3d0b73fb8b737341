"""`mandelbot status`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.cli.options import config_option
from bot.cli.service_options import opened
from bot.display import one_line

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from bot.config.settings import Config
    from bot.store.overview.health import Health, TrackerHealth
    from bot.store.project_keys import Places

_PARKED_SHOWN = 20


@click.command()
@config_option
def status(config_path: Path) -> None:
    """Show the last good poll, what waits and what was parked.

    The exit status is 1 if a tracker's last poll failed.
    """
    from bot.store.overview import health
    from bot.store.overview.notices import notices
    from bot.store.project_keys import places_of

    with opened(config_path) as (config, database), database.connect() as connection:
        whole = health.check(connection, config)
        for name, tracker in whole.trackers.items():
            click.echo(name)
            lines = (*_progress(tracker, whole, config), *notices(tracker, whole))
            places = places_of(config.projects_of(name))
            rates = (*_overrides(connection, places), *_hit_rate(connection, places))
            for line in (*lines, *_parked(connection, name), *rates):
                click.echo(f"  {one_line(line)}")
    if any(tracker.errors for tracker in whole.trackers.values()):
        raise click.exceptions.Exit(1)


def _progress(tracker: "TrackerHealth", whole: "Health", config: "Config") -> Iterator[str]:
    from bot.display import duration

    def ago(time: float | None) -> str:
        return "never" if time is None else f"{duration(whole.now - time)} ago"

    modes = {project.name: project.mode for project in config.projects_of(tracker.tracker.name)}
    for project in tracker.projects:
        backfill = "" if project.backfill_since is None else "; a backfill is due"
        mode = modes[project.name]
        yield f"{project.name} ({mode}): last good poll {ago(project.polled_at)}{backfill}"
    for noun, queue in (("analysis", tracker.tickets), ("write", tracker.writes)):
        due = queue.oldest_due_at
        oldest = "" if due is None else f"; the oldest waiting fell due {ago(due)}"
        yield f"last {noun} {ago(queue.last_finished_at)}{oldest}"


def _parked(connection: "Connection", tracker: str) -> Iterator[str]:
    from bot.store.overview import health
    from bot.store.tables import TicketRow, TicketState

    own = TicketRow.tracker == tracker
    for row in health.tickets_in(connection, TicketState.PARKED, _PARKED_SHOWN, own):
        yield f"  {', '.join(filter(None, (row.key, row.write)))}: {row.reason}"


def _overrides(connection: "Connection", places: "Places") -> Iterator[str]:
    from bot.store.overview import trends
    from bot.store.project_keys import in_projects

    if rows := trends.overrides(connection, in_projects(places)):
        yield "overridden by people, among the latest tickets:"
    for label, given, overridden in rows:
        yield f"  {label}: {overridden} of {given} ({overridden / given:.0%})"


def _hit_rate(connection: "Connection", places: "Places") -> Iterator[str]:
    from bot.store.learning import fixes

    rates = fixes.hit_rates(connection, places)
    if rates.tickets:
        yield (
            f"later fixes: {rates.top1} of {rates.tickets} changed the first suspect file, "
            f"{rates.top5} one of the first five"
        )
