"""Commands that steer the service. They change rows in the database; the service does the rest."""

from datetime import datetime
from pathlib import Path

import click

from bot.cli.options import config_option
from bot.cli.service_options import (
    WHO_DOES_IT,
    chosen_projects,
    chosen_trackers,
    find_ticket,
    opened,
    operator,
    project_option,
    recorded,
    since_option,
    tracker_option,
)
from bot.display import count, one_line

_LISTED = 50


@click.command()
@config_option
def pause(config_path: Path) -> None:
    """Stop all writes at once, on every machine. Polls and analysis go on."""
    from bot.store.work import gates

    with opened(config_path) as (_, database), database.transaction() as connection:
        gates.pause(connection, operator())
        recorded(connection, "paused writes")
    click.echo("Paused. Writes wait until `mandelbot resume`.")


@click.command()
@config_option
def resume(config_path: Path) -> None:
    """Let writes go out again, those that waited included."""
    from bot.store.work import gates

    with opened(config_path) as (_, database), database.transaction() as connection:
        if was_paused := gates.resume(connection):
            recorded(connection, "resumed writes")
    click.echo("Resumed." if was_paused else "Writes were not paused.")


@click.command()
@click.argument("ticket", required=False)
@config_option
@tracker_option
def retry(ticket: str | None, config_path: Path, tracker: str | None) -> None:
    """Queue what was parked or put off, for one TICKET or all, and try a refused login again."""
    from bot.store.work import gates, ledger

    with opened(config_path) as (config, database), database.transaction() as connection:
        names = chosen_trackers(config, tracker)
        if ticket:
            entry = find_ticket(connection, names, ticket)
            queued = ledger.retry(connection, entry.tracker, entry.id)
        else:
            queued = sum(ledger.retry(connection, name) for name in names)
            for name in names:
                if gates.retry_login(connection, name):
                    click.echo(f"{name}: the login will be tried once more.")
        if queued:
            recorded(connection, "retried", count(queued, "ticket"))
    click.echo(f"Queued {queued} again." if queued else "Nothing is parked, or put off for long.")


@click.command()
@config_option
@since_option
@tracker_option
@project_option
def backfill(config_path: Path, since: datetime, tracker: str | None, project: str | None) -> None:
    """Triage the open tickets filed since a given time, in each project's present mode."""
    from bot.store.work import polls

    with opened(config_path) as (config, database), database.transaction() as connection:
        for chosen in chosen_projects(config, tracker, project):
            polls.request_backfill(connection, chosen, since.timestamp())
            click.echo(f"{chosen.name} ({chosen.mode}): backfill from {since:%F %H:%M} UTC.")
            recorded(connection, "asked for a backfill", f"of {chosen.name} from {since:%F}")
    click.echo(WHO_DOES_IT)


@click.command()
@config_option
@since_option
@tracker_option
@project_option
@click.option("--comments", is_flag=True, help="Delete its comments too, where the tracker can.")
def undo(
    config_path: Path, since: datetime, tracker: str | None, project: str | None, comments: bool
) -> None:
    """Take back the labels that the bot has set since a given time."""
    from bot.decisions import Undo
    from bot.review.deciding import undo_since
    from bot.store.work import gates
    from bot.trackers import connect

    with opened(config_path) as (config, database), database.transaction() as connection:
        projects = chosen_projects(config, tracker, project)
        undone = sum(
            undo_since(connection, config, chosen, since.timestamp(), Undo(comments), operator())
            for chosen in projects
        )
        what = "labels and comments" if comments else "labels"
        if undone:
            recorded(connection, f"took back {what}", f"from {count(undone, 'ticket')}")
        when = (
            "Writes are paused: `mandelbot resume` first."
            if gates.current_pause(connection)
            else WHO_DOES_IT
        )
    if not undone:
        click.echo(f"The bot has posted no {what} since {since:%F %H:%M} UTC.")
        return
    click.echo(f"The bot's {what} will come off {count(undone, 'ticket')}. {when}")
    for name in sorted({chosen.tracker for chosen in projects}) if comments else ():
        if not connect(config.trackers[name]).capabilities.can_delete_comments:
            click.echo(f"The tracker {name} cannot delete a comment, so its comments stay.")


@click.command()
@click.argument("action", type=click.Choice(["show", "release", "discard"]), default="show")
@config_option
@tracker_option
def flood(action: str, config_path: Path, tracker: str | None) -> None:
    """Show the tickets held as a flood, release them for triage, or discard them."""
    from bot.store.overview import health
    from bot.store.tables import TicketRow, TicketState
    from bot.store.work import floods

    with opened(config_path) as (config, database), database.transaction() as connection:
        names = chosen_trackers(config, tracker)
        if action == "show":
            held = health.tickets_in(
                connection, TicketState.HELD, _LISTED, TicketRow.tracker.in_(names)
            )
            lines = (one_line(f"{row.key}  {row.summary or '(restricted)'}") for row in held)
            click.echo("\n".join(lines) or "Nothing is held.")
            return
        decide, done = (
            (floods.release, "Released") if action == "release" else (floods.discard, "Discarded")
        )
        decided = count(sum(decide(connection, name) for name in names), "ticket")
        recorded(connection, done.lower(), f"{decided} of a flood")
    click.echo(f"{done} {decided}.")
