"""Runs the bot on resolved tickets, each as it stood when it was filed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from operator import attrgetter, itemgetter

from bot.config.projects import ProjectConfig
from bot.display import progress
from bot.errors import InputError
from bot.locate import Locator
from bot.locate.selection import is_code
from bot.posting.news import find_news
from bot.posting.proposal import propose
from bot.posting.skip import skip_reason
from bot.project_triage import Analyst
from bot.replay.bm25 import bm25_ranking
from bot.replay.history import filed_at
from bot.replay.linking import Link, Place, link, repositories_of
from bot.replay.timeline import Timeline, timelines
from bot.report import Report
from bot.taxonomy import NONBUG
from bot.ticket import Ticket, means_fixed
from bot.verdict import Classification, Suspect, Verdict

DEPTH = 10


class Ending(StrEnum):
    SCORED = "fixed in files that existed when they were filed"
    NO_CHANGE = "closed without a code change"
    UNLINKED = "marked as fixed, but named by no commit that changes code"
    UNRANKABLE = "fixed only in new files, or by a sweeping commit"
    FIXED_FIRST = "filed after their fix was committed"
    NO_HISTORY = "filed before the oldest commit at hand"
    LEARNED = "older than the fixes that the ranker was adapted to"


@dataclass(frozen=True, slots=True)
class Replayed:
    ticket: Ticket
    label: str | None
    ending: Ending
    fix: Link | None = None
    suspects: Sequence[Suspect] = ()
    posted: Sequence[Suspect] = ()
    """The suspects that a comment would have listed."""
    rank: int | None = None
    bm25_rank: int | None = None


def choose(
    tickets: Iterable[Ticket], project: ProjectConfig, since: datetime | None, limit: int
) -> list[Ticket]:
    """The newest resolved tickets that the bot would not have skipped, oldest first."""
    recent = (t for t in tickets if since is None or filed_at(t) >= since.timestamp())
    chosen = list({ticket.key: ticket for ticket in recent}.values())
    period = f" filed since {since:%F}: try an earlier --since" if since else ""
    demands = {
        "tickets": project.holds,
        "resolved tickets": lambda ticket: not ticket.is_open,
        "tickets with a date of filing (`created`)": filed_at,
        "tickets that its skip rules let through": (
            lambda ticket: not skip_reason(replace(ticket, is_open=None), project)
        ),
    }
    for wanted, is_met in demands.items():
        if not (chosen := list(filter(is_met, chosen))):
            raise InputError(f"Found no {wanted} for {project.name}{period}.")
    return sorted(chosen, key=filed_at)[-limit:]


def replay_all(
    tickets: Sequence[Ticket], project: ProjectConfig, analyst: Analyst
) -> Iterator[Replayed]:
    """`tickets` are oldest first, so that each revision's index is a small step from the last."""
    branches = timelines(analyst.config, repositories_of(project), filed_at(tickets[0]))
    links = link(branches, {ticket.key: filed_at(ticket) for ticket in tickets})
    classifications = analyst.classifier.classify([_as_filed(t).report for t in tickets])
    replayer = _Replayer(project, analyst, branches)
    for ticket, classified in zip(progress(tickets, "Replaying"), classifications, strict=True):
        yield replayer.replay(ticket, classified, links.get(ticket.key))


def _as_filed(ticket: Ticket) -> Ticket:
    """Without what triagers put right later, as the type and the component, or a given revision."""
    return Ticket(ticket.id, Report(ticket.report.summary, ticket.report.description, ticket.key))


class _Replayer:
    def __init__(
        self, project: ProjectConfig, analyst: Analyst, branches: Mapping[str, Timeline]
    ) -> None:
        self._project, self._analyst, self._branches = project, analyst, branches
        self._learned_until = analyst.ranker_learned_until

    def replay(self, ticket: Ticket, classification: Classification, fix: Link | None) -> Replayed:
        filed, label = filed_at(ticket), classification.label
        revisions = {
            name: commit
            for name, branch in self._branches.items()
            if (commit := branch.last_before(filed))
        }
        if not revisions:
            return Replayed(ticket, label, Ending.NO_HISTORY)
        ending = self._ending(ticket, fix, revisions)
        if ending not in (Ending.SCORED, Ending.NO_CHANGE):
            return Replayed(ticket, label, ending)
        bare = _as_filed(ticket)
        suspects = self._suspects(bare.report, revisions)
        posted = self._posted(bare, Verdict(classification, () if label == NONBUG else suspects))
        replayed = Replayed(ticket, label, ending, fix, suspects, posted)
        if fix is None:
            return replayed
        rank = fix.rank_in((suspect.repository, suspect.path) for suspect in suspects)
        return replace(replayed, rank=rank, bm25_rank=fix.rank_in(self._bm25(bare, revisions)))

    def _ending(self, ticket: Ticket, fix: Link | None, revisions: Mapping[str, str]) -> Ending:
        if fix is None:
            return Ending.UNLINKED if means_fixed(ticket.resolution) else Ending.NO_CHANGE
        if fix.first.time <= filed_at(ticket):
            return Ending.FIXED_FIRST
        if filed_at(ticket) <= self._learned_until:
            return Ending.LEARNED
        existed = (
            own.files & self._locator(name).tree.listing(revisions[name]).versions.keys()
            for name, own in fix.fixes.items()
            if name in revisions
        )
        return Ending.SCORED if any(existed) else Ending.UNRANKABLE

    def _suspects(self, report: Report, revisions: Mapping[str, str]) -> tuple[Suspect, ...]:
        found = (
            replace(suspect, repository=name)
            for name, commit in revisions.items()
            for suspect in self._locator(name).locate(report, top=DEPTH, revision=commit)
        )
        return tuple(sorted(found, key=attrgetter("score"), reverse=True)[:DEPTH])

    def _bm25(self, ticket: Ticket, revisions: Mapping[str, str]) -> list[Place]:
        snapshots = {name: self._locator(name).at(at).snapshot for name, at in revisions.items()}
        found = (
            (score, (name, path))
            for name, snapshot in snapshots.items()
            if snapshot.size
            for path, score in bm25_ranking(ticket.report, snapshot, 20 * DEPTH)
            if is_code(path)  # Only code counts as a fix, so the rest would hold BM25 back.
        )
        return [place for _, place in sorted(found, key=itemgetter(0), reverse=True)[:DEPTH]]

    def _posted(self, ticket: Ticket, verdict: Verdict) -> tuple[Suspect, ...]:
        settings = self._project, self._analyst.config
        is_silent = propose(ticket, verdict, *settings).comment is None
        return () if is_silent else tuple(find_news(ticket, verdict, *settings).files)

    def _locator(self, name: str) -> Locator:
        return self._analyst.codebases[name].locator
