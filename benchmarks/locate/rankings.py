"""Each report of a project, ranked by the localizer and by its baselines."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.locate.command import Ranking, run_locate
from bot.display import progress
from bot.locate import Locator
from bot.locate.history.fixed_reports import FixedReports
from bot.locate.learned.ranker import LearnedRanker
from bot.locate.query import Query
from bot.replay.bm25 import bm25_ranking
from bot.verdict import Suspect
from training.ranker.examples import changed_functions
from training.ranker.sets import Project, Solved

DEPTH = 100
BM25, OTHER, ALONE, WITH_TICKETS = "BM25", "other version", "learned", "with earlier tickets"


@dataclass(frozen=True)
class Ranked:
    case: Solved
    """At the commit before its fix, whichever it was ranked at."""
    codebase: str
    is_as_filed: bool
    files: dict[str, list[Suspect]]
    """By ranker."""
    functions: dict[str, set[str]]
    """The changed ones, for each fixed file that some ranker put first."""


def rank_project(project: Project, other: Path | None, kept: Path) -> Iterator[Ranked]:
    """`other` is another version's `mandelbot`. Its answers are kept, and used again."""
    pairs = [(case, at) for case in project.cases for at in (project.as_filed(case), case) if at]
    placed = replace(project, cases=tuple(at for _, at in pairs))
    theirs = _answers_of(other, placed, kept) if other else None
    locator, ranker, fixed = (
        Locator(project.repo, include=project.include),
        LearnedRanker(),
        FixedReports(),
    )
    fixed.replace(project.fixed_reports)
    for number, (case, at) in enumerate(progress(pairs, project.codebase)):
        revision = locator.at(at.report.revision)
        files = {
            BM25: [Suspect(*each) for each in bm25_ranking(at.report, revision.snapshot, DEPTH)]
        }
        if theirs:
            files[OTHER] = [
                Suspect(f["path"], f["score"], function=f.get("function")) for f in theirs[number]
            ]
        files[ALONE] = list(locator.locate(at.report, top=DEPTH))
        files[WITH_TICKETS] = ranker.rank(Query(at.report), revision.knowing(fixed), DEPTH)
        firsts = {own[0].path for own in files.values() if own} & case.fixed_lines.keys()
        functions = {
            path: {f.name for f in changed_functions(project.git, case, path).values()}
            for path in firsts
        }
        yield Ranked(case, project.codebase, at is not case, files, functions)


def _answers_of(command: Path, project: Project, kept: Path) -> list[Ranking]:
    file = kept / f"{project.codebase.replace('/', '+')}.jsonl"
    if not file.exists():
        kept.mkdir(parents=True, exist_ok=True)
        file.write_text(run_locate(command, project, f"--top={DEPTH}"))
    return [json.loads(line)["files"] for line in file.read_text().splitlines()]
