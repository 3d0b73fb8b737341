"""Retraining on a schedule. It runs as a process of its own, so that no worker loads torch."""

import logging
import threading

from bot.store.learning import bundles
from workers.jobs.commands import run_command
from workers.runtime import Runtime

log = logging.getLogger(__name__)


def retrain_if_due(runtime: Runtime, stop: threading.Event) -> None:
    """Once in each period, on whichever machine asks first."""
    settings = runtime.config.retraining
    if settings.every_days is None:
        return
    with runtime.database.connect() as connection:
        if not bundles.claim_period(connection, round(settings.every_days * 86_400)):
            return
    log.info("retraining")
    options = ["--promote"] if settings.promote else []
    status, said = run_command(runtime.config, ["train", *options], stop)
    log.log(logging.WARNING if status else logging.INFO, "retraining ended: %s", said or "stopped")
