"""Finds the rows that are due: new work, work put off until now, and expired leases."""

from itertools import chain, zip_longest

from bot.store.tables import Stage
from bot.store.work import leases
from workers.runtime import Runtime


def sweep(runtime: Runtime, stage: Stage, limit: int) -> list[int]:
    """Up to `limit` ids for each tracker, with the trackers taking turns."""
    with runtime.database.connect() as connection:
        due = [leases.due(connection, stage, tracker, limit) for tracker in runtime.trackers]
    if stage == Stage.ANALYSIS:  # As they arrived, so that a copy finds its original.
        due = [sorted(rows) for rows in due]
    return [row_id for row_id in chain(*zip_longest(*due)) if row_id is not None]
