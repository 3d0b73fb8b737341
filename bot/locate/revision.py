"""Everything that is known at one revision."""

from bot.locate.history.log import CommitLog
from bot.locate.history.past import Past
from bot.locate.index.snapshot import Snapshot
from bot.locate.invocations import Invocations
from bot.search.arrays import hashes
from bot.search.view import View


class Revision:
    def __init__(self, snapshot: Snapshot, log: CommitLog | None) -> None:
        self.snapshot = snapshot
        self.invocations = Invocations(snapshot)
        commit = snapshot.listing.commit
        commits = log.ancestors(commit) if log and commit else View([], hashes([]))
        self.past = Past(snapshot, commits)
