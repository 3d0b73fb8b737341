"""What people said of the suspect files, carried into the comment that is yet to be posted."""

from dataclasses import replace

from sqlalchemy import Connection, update

from bot.config.settings import Config
from bot.posting.proposal import propose
from bot.report import Report
from bot.store import tables
from bot.store.clock import NOW
from bot.store.learning import marks
from bot.store.tables import Record, WriteKind, WriteState
from bot.store.work import outbox, verdicts
from bot.store.work.contents import contents_of
from bot.ticket import Ticket, with_additions
from bot.verdict import Verdict

_NOTHING_LEFT = "without the files marked wrong, it has nothing to say"


def as_marked(connection: Connection, ticket: int, verdict: Verdict) -> Verdict:
    """Files marked right are certain and come first, and those marked wrong are gone."""
    said = marks.of_ticket(connection, ticket)
    files = [(file, said.get((file.repository or "", file.path))) for file in verdict.files]
    right = (replace(file, probability=1.0) for file, is_right in files if is_right)
    unmarked = (file for file, is_right in files if is_right is None)
    return replace(verdict, files=(*right, *unmarked))


def redraft_comment(connection: Connection, config: Config, entry: Record) -> None:
    """Only one that awaits approval, and at once, since its reviewer is looking at it."""
    draft, project = _draft(connection, entry.id), config.project(entry.tracker, entry.project)
    if draft is None or project is None:
        return
    verdict = verdicts.verdict_of(verdicts.get(connection, entry.verdict_id))
    intended = propose(_stored(entry), as_marked(connection, entry.id, verdict), project, config)
    unchanged = update(tables.outbox).filter_by(id=draft.id, state=draft.state)
    if content := contents_of(intended).get(WriteKind.COMMENT):
        redrafted = unchanged.values(state=WriteState.REVIEW, content=content, finished_at=None)
        connection.execute(redrafted.values(reason=intended.needs_approval_because))
    else:
        connection.execute(
            unchanged.values(state=WriteState.CANCELLED, reason=_NOTHING_LEFT, finished_at=NOW)
        )


def _draft(connection: Connection, ticket: int) -> Record | None:
    comments = [
        row for row in outbox.of_ticket(connection, ticket) if row.kind == WriteKind.COMMENT
    ]
    drafts = (r for r in comments[-1:] if r.state == WriteState.REVIEW or r.reason == _NOTHING_LEFT)
    return next(drafts, None)


def _stored(entry: Record) -> Ticket:
    report = Report(entry.summary, entry.description, entry.key, reported_type=entry.reported_type)
    components = None if entry.components is None else tuple(entry.components)
    return with_additions(Ticket(entry.ticket_id, report, components=components), entry.additions)
