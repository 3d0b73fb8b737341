"""What the service learns beside triage: fixes, a project's past, and retrained models."""

import logging
import threading
from datetime import UTC, datetime

from bot.store import past_tickets
from workers.jobs.commands import run_command
from workers.jobs.link_fixes import link_fixes
from workers.jobs.retrain import retrain_if_due
from workers.runtime import Runtime

_DAY = 86_400

log = logging.getLogger(__name__)


def learn(runtime: Runtime, stop: threading.Event, *, has_changes: bool = True) -> None:
    if has_changes:
        link_fixes(runtime)
    _sync_if_due(runtime, stop)
    retrain_if_due(runtime, stop)


def _sync_if_due(runtime: Runtime, stop: threading.Event) -> None:
    """Polls show neither who set a value nor what fixed a ticket, and they move no threshold."""
    for project in runtime.config.projects:
        with runtime.database.connect() as connection:
            synced_at = past_tickets.claim_resync(connection, project, _DAY)
        if synced_at is not None:
            # A day more, as the last sync read the tracker before it ended.
            since = datetime.fromtimestamp(synced_at - _DAY, UTC).isoformat()
            chosen = [f"--tracker={project.tracker}", f"--project={project.name}"]
            status, said = run_command(runtime.config, ["sync", *chosen, "--since", since], stop)
            log.log(logging.WARNING if status else logging.INFO, "sync: %s", said or "stopped")
