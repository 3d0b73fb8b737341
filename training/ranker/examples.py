"""Reports as the model sees them, each at the commit before its fix."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bot.display import progress
from bot.locate import Locator
from bot.locate.learned.evidence import gather, stack
from bot.locate.query import Query
from bot.locate.revision import Revision
from bot.replay.cases import Case
from bot.search.arrays import Array
from training.ranker.sets import Project, read_projects

_ONE_WITHOUT_HISTORY_IN = 3
_OLDER_REPORTS = 600


@dataclass(frozen=True, slots=True)
class Example:
    set_name: str
    codebase: str
    is_blanked: bool
    """A copy with the history left out, as in a plain folder."""
    columns: Mapping[str, tuple[str, ...]]
    inputs: Mapping[str, Array]
    is_fixed: Array
    """For each candidate."""


def public_examples(data: Path, repos: Path, older: int = _OLDER_REPORTS) -> list[Example]:
    projects = read_projects(data, repos, older=older)
    return [example for project in projects for example in collect_examples(project)]


def collect_examples(project: Project) -> Iterator[Example]:
    locator = Locator(project.repo, include=project.include, exclude=project.exclude)
    for number, case in enumerate(progress(project.cases, project.codebase)):
        revision = locator.at(case.report.revision)
        query = Query(case.report)
        yield _example(project, case, query, revision, is_blanked=False)
        if number % _ONE_WITHOUT_HISTORY_IN == 0 and len(revision.past.change_files):
            yield _example(project, case, query, Revision(revision.snapshot, None), is_blanked=True)


def _example(
    project: Project, case: Case, query: Query, revision: Revision, *, is_blanked: bool
) -> Example:
    evidence = gather(query, revision)
    paths = revision.snapshot.paths
    return Example(
        project.set_name,
        project.codebase,
        is_blanked,
        {name: tuple(table) for name, table in evidence.tables.items()},
        {name: stack(table).astype(np.float16) for name, table in evidence.tables.items()},
        np.array([paths[file] in case.fixed_files for file in evidence.candidates]),
    )
