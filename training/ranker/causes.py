"""The commits that caused reported faults: as people recorded them, or as blame suggests."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from bot.locate.history.commits import commit_id
from bot.locate.learned.culprits import blame, describe_commits
from bot.locate.learned.model import RankingModel
from bot.locate.learned.ranker import Ranking
from bot.locate.query import Query
from training.ranker.examples import Group
from training.ranker.revisions import RoughRevisions
from training.ranker.sets import Project, Solved

_MOST_FILES = 1_000  # blame needs exact versions, which take long to index
_MOST_REPORTS = 70
_NAMES_ITS_CAUSE = re.compile(
    r"(?:reverts?|(?:introduced|caused|broken?|regress\w+) (?:in|by|with|from|since|after)|^fixes:)"
    r"(?: \w+){0,3}? \(?(?:\S+/commit/)?(?P<cause>[0-9a-f]{7,40}|#\d+)\b",
    re.IGNORECASE | re.MULTILINE,
)
_USED_TO_WORK = re.compile(
    r"regress(?:ion|ed)\b(?! (?:test|model))|no longer|any ?more|used to|\bbroke\b|stopped work"
    r"|worked|(?:after|since|when) (?:i |we )?(?:upgrad|updat|commit|version|v?\d+\.\d)"
    r"|works? (?:\w+ )?(?:in|with|on) (?:\w+ )?v?\d+\.\d|introduced|previous(?:ly| version)",
    re.IGNORECASE,
)


def recorded_causes(project: Project) -> Iterator[tuple[Solved, set[str]]]:
    """The fixes that name or revert a commit or a pull request, each with its commits."""
    git = project.git
    cases = {c.fix_commit: c for c in (*project.older, *project.cases) if c.fix_commit}
    options = ("--no-walk", "--ignore-missing", "--stdin", "--format=%B%x00")
    for entry in git.run("rev-list", *options, lines=cases).decode(errors="replace").split("\0"):
        if found := _NAMES_ITS_CAUSE.search(entry):
            case = cases[entry.split()[1]]
            before, cause = case.report.revision or "", found["cause"]
            if cause.startswith("#"):
                squashed = git.run("rev-list", "-F", f"--grep=({cause})", before, "--")
                causes = set(squashed.decode().split())
            else:
                causes = {commit} if (commit := git.resolve(cause)) else set()
            if causes:
                yield case, causes


def blamed_examples(project: Project, model: RankingModel) -> Iterator[Group]:
    """Where something used to work, the newest commit among the fixed lines is taken as the cause.

    Tickets whose cause is recorded are left out: the benchmark scores those.
    """
    recorded = {case.report.id for case, _ in recorded_causes(project)}
    cases = [
        case
        for case in (*project.older, *project.cases)
        if case.report.id not in recorded
        and _USED_TO_WORK.search(f"{case.report.summary} {case.report.description}")
    ]
    if sum(1 for _ in project.git.files(project.cases[-1].report.revision or "")) > _MOST_FILES:
        return
    revisions = RoughRevisions(project, small_change=0)
    for case in cases[-_MOST_REPORTS:]:
        revision = revisions.at(case.report.revision)
        ranking = Ranking(Query(case.report), revision, model)
        commits, columns = describe_commits(ranking, project.git)
        if commits:
            blamed = set(_blamed(project, case))
            cause = next((c for c in revision.past.commits.ids.tolist() if c in blamed), None)
            yield Group(columns, np.array([commit_id(commit) == cause for commit in commits]))


def _blamed(project: Project, case: Solved) -> Iterable[int]:
    for path, spans in case.fixed_lines.items():
        lines = [span for span in spans if span[0] > 0]
        yield from blame(project.git, case.report.revision or "", path, lines).values()
