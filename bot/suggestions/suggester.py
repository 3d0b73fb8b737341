"""What the bot remembers of the configured projects' tickets, and suggests from them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from threadpoolctl import ThreadpoolController

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.related import advice
from bot.related.archive import Archive, Entry
from bot.related.search import Search
from bot.related.terms import Terms, read_terms
from bot.report import Report
from bot.store import past_tickets
from bot.store.database import Database
from bot.suggestions.index_cache import Shelf
from bot.suggestions.visibility import Recheck
from bot.ticket import Ticket
from bot.trackers.protocol import Tracker
from bot.verdict import ComponentGuess, Duplicate, Suspect, Verdict

_SURE_FILE = 0.3


class Memory:
    """Keep one per process: it holds each project's index."""

    def __init__(self, config: Config, database: Database) -> None:
        self._config, self._database = config, database
        self._shelves: dict[tuple[str, str], Shelf] = {}
        self._pools = ThreadpoolController()

    def remember(
        self, project: ProjectConfig, tickets: Sequence[Ticket], files: Sequence[Suspect] = ()
    ) -> None:
        """Every process can find them from now on. A restricted one is forgotten instead."""
        terms = {ticket.id: _terms(ticket, files).to_bytes() for ticket in tickets}
        with self._database.transaction(is_repeatable=True) as connection:
            past_tickets.put(connection, project, tickets, terms)

    def advise(
        self, ticket: Ticket, verdict: Verdict, project: ProjectConfig, client: Tracker
    ) -> Verdict:
        """Adds the duplicates and the component, both checked against the tracker."""
        archive, identity = self.archive(project), past_tickets.identity_of(ticket.id)
        entry = Entry(
            identity,
            _filed_at(ticket.report, identity, archive),
            () if project.related.is_unsorted(ticket.components) else ticket.components or (),
            _terms(ticket, verdict.files),
        )
        recheck = Recheck(self._database, client, project)
        # An export may give a ticket its key but not its id.
        itself = ticket.key, ticket.report.summary
        # Beside a busy worker, numpy's threads wait for each other far longer than they work.
        with self._pools.limit(limits=1, user_api="blas"):
            search = Search(archive, entry)
            found = self._duplicates(ticket.report, search, recheck)
            others = (other for other in found if (other.key, other.summary) != itself)
            duplicates = tuple(islice(others, advice.MOST_DUPLICATES))
            return replace(verdict, duplicates=duplicates, component=_component(search, recheck))

    def archive(self, project: ProjectConfig) -> Archive:
        if (key := (project.tracker, project.name)) not in self._shelves:
            self._shelves[key] = Shelf(self._config, project)
        with self._database.connect() as connection:
            return self._shelves[key].current(connection)

    def _duplicates(self, report: Report, search: Search, recheck: Recheck) -> Iterator[Duplicate]:
        project = recheck.project
        if not (judged := advice.judge_duplicates(search, advice.rank_duplicates(search))):
            return
        with self._database.connect() as connection:
            ids = past_tickets.ids_by_identity(
                connection, project.tracker, [m.identity for m, _ in judged]
            )
        for match, chance in (each for each in judged if each[0].identity in ids):
            named = Duplicate(ids[match.identity], "", chance, False, match.reasons)
            is_tied = report.created and search.days[match.ticket] == 0
            for found in recheck.duplicate(named):
                # Dates are whole seconds, or days. Two tickets must not each name the other.
                if is_tied and (len(found.key), found.key) > (len(report.id), report.id):
                    continue
                is_likely = advice.is_likely(report, found.key, chance, project.related)
                link = self._config.trackers[project.tracker].link_to(found.key)
                yield replace(found, is_likely=is_likely, link=link)


def _filed_at(report: Report, identity: int, archive: Archive) -> int:
    """Undated, it is as old as its stored copy; or else the newest, whatever the clocks say."""
    if report.created:
        return int(report.created.timestamp())
    stored = archive.filed_at[archive.identities == identity]
    return int(stored[0] if len(stored) else archive.filed_at.max(initial=int(time.time())))


def _component(search: Search, recheck: Recheck) -> ComponentGuess | None:
    settings = recheck.project.related
    name, probability = advice.best_component(search) or ("", 0)
    is_sure = probability >= advice.component_threshold(settings.component_precision)
    if is_sure and not settings.is_unsorted((name,)) and recheck.is_current(name):
        return ComponentGuess(name, probability, is_news=not search.entry.components)
    return None


def _terms(ticket: Ticket, files: Sequence[Suspect]) -> Terms:
    sure = [file.path for file in files if (file.probability or 0) >= _SURE_FILE]
    return read_terms(ticket.report, tuple(sure))
