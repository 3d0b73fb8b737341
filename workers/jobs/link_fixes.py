"""Finds the commits that fixed triaged tickets, and notes how the suspect files did."""

import logging
import time
from collections.abc import Iterator

from bot.config.projects import ProjectConfig
from bot.errors import MandelbotError
from bot.store.learning import fixes
from bot.taxonomy import NONBUG
from workers.runtime import Runtime

_LOOKS_BACK_SECONDS = 365 * 86_400
"""A ticket that takes longer to fix is not counted."""

log = logging.getLogger(__name__)


def link_fixes(runtime: Runtime) -> None:
    for project in runtime.config.projects:
        try:
            rows = list(_fixes_in(runtime, project))
        except (MandelbotError, OSError) as error:
            log.warning("cannot link the fixes of %s: %s", project.name, error)
            continue
        with runtime.database.transaction() as connection:
            fixes.record(connection, project, rows)


def _fixes_in(runtime: Runtime, project: ProjectConfig) -> Iterator[fixes.Fix]:
    with runtime.database.connect() as connection:
        oldest = fixes.oldest_filing(connection, project, time.time() - _LOOKS_BACK_SECONDS)
    if oldest is None:
        return
    from bot.replay.linking import link  # An idle run never pays for these.
    from bot.replay.timeline import timelines

    branches = timelines(runtime.config, project.all_repositories, oldest)
    named = sorted({key for branch in branches.values() for key in branch.keys})
    with runtime.database.connect() as connection:
        given = [
            row for row in fixes.verdicts_on(connection, project, named) if row.filed_at >= oldest
        ]
    links = link(branches, {row.key: row.filed_at for row in given})
    # A verdict that came after the fix, as in a backfill, could have seen it.
    last = {r.key: r for r in given if r.key in links and r.given_at < links[r.key].first.time}
    for key, row in last.items():
        files = () if row.verdict.label == NONBUG else row.verdict.files
        if files and (fix := links[key]).places:
            rank = fix.rank_in((file.repository, file.path) for file in files)
            yield fixes.Fix(row.ticket, fix.first.commit, fix.first.time, rank)
