"""Adapts the ranker to a team's fixes, and keeps the result only if it ranks newer ones better."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, cast

import numpy as np

from bot.classify.bundle import Bundle
from bot.config.settings import Config
from bot.locate.learned.ranker import SHIPPED_MODEL
from bot.project_triage import LEARNED_UNTIL, RANKER_FILE
from bot.replay.cases import Case
from bot.replay.history import filed_at
from bot.replay.linking import repositories_of
from bot.replay.timeline import timelines
from bot.report import Report
from bot.repositories import Repository
from bot.search.arrays import Array
from bot.store.work.decisions import RightFiles
from bot.ticket import Ticket
from training.ranker.examples import Example, collect_examples
from training.ranker.export import Ranker, export, restore
from training.ranker.fitting import fit
from training.ranker.network import Network
from training.ranker.sets import Project

_FEWEST_TO_LEARN = 50
_FEWEST_TO_COMPARE = 30
_MOST_FIXES = 1_000
_HELD_BACK_ONE_IN = 4
_RATE = 1e-3


@dataclass(frozen=True, slots=True)
class Adapted:
    model: bytes | None
    """None for the shipped ranker."""
    learned_until: int
    summary: str = ""


class Fixed(NamedTuple):
    filed_at: float
    repository: str
    case: Case


def adapt_ranker(
    current: Bundle, tickets: Sequence[Ticket], marked: RightFiles, config: Config
) -> Adapted:
    kept = Adapted(current.files.get(RANKER_FILE), current.manifest.data.get(LEARNED_UNTIL, 0))
    fixed = (
        linked_fixes(tickets, marked, config)[-_MOST_FIXES:] if config.ranker == "learned" else []
    )
    if not fixed:
        return kept
    fresh = sum(each.filed_at > kept.learned_until for each in fixed)
    held = min(fresh, max(len(fixed) // _HELD_BACK_ONE_IN, _FEWEST_TO_COMPARE))
    if held < _FEWEST_TO_COMPARE or len(fixed) - held < _FEWEST_TO_LEARN:
        wanted = f"{_FEWEST_TO_LEARN + _FEWEST_TO_COMPARE} fixes, {_FEWEST_TO_COMPARE} of them new"
        return replace(kept, summary=f"The ranker stays: it needs {wanted}, and has {fresh} new.")
    older, newer = (examples_of(part, config) for part in (fixed[:-held], fixed[-held:]))
    if sum(example.is_fixed.any() for example in older) < _FEWEST_TO_LEARN:
        return replace(kept, summary="The ranker stays: too few fixes are in files that it ranks.")
    adapted = fine_tune(restore(SHIPPED_MODEL.read_bytes()), older)
    before = reciprocal_ranks(restore(kept.model or SHIPPED_MODEL.read_bytes()), newer)
    after = reciprocal_ranks(adapted, newer)
    found = f"MRR {before.mean():.3f} to {after.mean():.3f} on the {len(newer):,} newest"
    gains = after - before
    if gains.mean() <= gains.std() / np.sqrt(len(gains)):
        return replace(
            kept, summary=f"The ranker stays: its fixes brought no clear gain ({found})."
        )
    summary = f"Adapted the ranker to {len(older):,} fixes: {found}."
    return Adapted(export(adapted, older), int(fixed[-held - 1].filed_at), summary)


def fine_tune(start: Ranker, examples: Sequence[Example]) -> Ranker:
    networks = enumerate(cast(list[Network], start.networks))
    adapted = Ranker([fit(examples, seed, start=each, rate=_RATE) for seed, each in networks])
    adapted.calibration = start.calibration
    return adapted


def reciprocal_ranks(ranker: Ranker, examples: Sequence[Example]) -> Array:
    hits = (example.is_fixed[np.argsort(-ranker.score(example))] for example in examples)
    return np.array([hit.any() / (1 + hit.argmax()) for hit in hits])


def linked_fixes(tickets: Sequence[Ticket], marked: RightFiles, config: Config) -> list[Fixed]:
    """Oldest first, each at the last commit before its ticket was filed."""
    found = {
        (each.repository, each.case.report.id): each
        for project in config.projects
        if (own := [t for t in tickets if project.holds(t) and filed_at(t)])
        for each in _fixes_of(own, repositories_of(project), marked, config)
    }
    return sorted(found.values(), key=attrgetter("filed_at"))


def examples_of(fixed: Sequence[Fixed], config: Config) -> list[Example]:
    examples: list[Example] = []
    by_repository = attrgetter("repository")
    for name, own in groupby(sorted(fixed, key=by_repository), by_repository):
        settings = config.repositories[name]
        path = Repository(name, settings, config.state_folder).path
        cases = tuple(each.case for each in own)
        project = Project(name, name, path, settings.include, cases, settings.exclude)
        examples += (example for example in collect_examples(project) if not example.is_blanked)
    return examples


def _fixes_of(
    tickets: Sequence[Ticket], names: Sequence[str], marked: RightFiles, config: Config
) -> Iterator[Fixed]:
    filed = {ticket.key: filed_at(ticket) for ticket in tickets}
    reports = {ticket.key: ticket.report for ticket in tickets}
    for name, timeline in timelines(config, names, min(filed.values())).items():
        fixes = timeline.fixes(filed).items()
        changed = {key: fix.files for key, fix in fixes if fix.files and fix.time > filed[key]}
        # Until a ticket has a fix, the files that a triager marked as right stand in for it.
        for key, files in {**marked.get(name, {}), **changed}.items():
            if key in filed and (at := timeline.last_before(filed[key])):
                report = Report(reports[key].summary, reports[key].description, key, revision=at)
                yield Fixed(filed[key], name, Case(report, frozenset(files)))
