"""How tickets become new other than one by one: in a flood, or by being moved in."""

import logging

from sqlalchemy import Connection

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.store.rows import Changes
from bot.store.tables import TicketRow, TicketState
from bot.store.work import floods, leases, ledger, polls
from bot.store.work.leases import AFRESH
from bot.trackers.errors import TicketGoneError
from workers.runtime import Runtime

log = logging.getLogger(__name__)


def hold_flood(
    connection: Connection, config: Config, project: ProjectConfig, arrivals: list[float]
) -> None:
    if not arrivals or project.mode == "dry-run":
        return
    limit = config.trackers[project.tracker].flood_tickets
    if held := floods.hold(
        connection, (project.tracker, project.name), limit, min(arrivals), max(arrivals)
    ):
        log.warning(
            "%d tickets of %s are held as a flood: see `mandelbot flood`", held, project.name
        )


def admit_if_moved_in(runtime: Runtime, entry: TicketRow) -> None:
    """An old ticket was touched. Only its history tells whether that was a move."""
    client = runtime.tracker(entry.tracker)
    try:
        inspection = client.inspect(entry.ticket_id)
    except TicketGoneError:
        client.log_in()  # With a dead token, every ticket looks gone.
        inspection = None
    history = inspection.history if inspection else ()
    moves = [change.time.timestamp() for change in history if change.field == "project"]
    ticket = inspection.ticket if inspection and moves else None
    project = runtime.config.project(entry.tracker, ticket.project) if ticket else None
    with runtime.database.transaction() as connection:
        started_at = polls.position(connection, project).started_at if project else None
        if not (ticket and project and started_at) or moves[-1] < started_at:
            leases.finish(connection, entry, {TicketRow.state: TicketState.OLD})
            return
        arrival: Changes = {
            **AFRESH,
            TicketRow.state: TicketState.WAITING,
            TicketRow.arrived_at: moves[-1],
            TicketRow.project: project.name,
            TicketRow.summary: ledger.listed_summary(ticket),
        }
        leases.extend(connection, entry, project.wait_minutes * 60, arrival)
        hold_flood(connection, runtime.config, project, moves[-1:])
