"""What comments would say on projects that the ranker was not trained on, as of filing.

ZooKeeper's tickets from 2017 on and Storm's newest go through the backtest's replay. The baseline
is the cut-off of the first release, applied to the same rankings.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import click

from benchmarks.harness import Scorecard, benchmark
from bot.backtest.findings import Findings, Share
from bot.backtest.replaying import Ending, Replayed, Replayer, choose
from bot.config.settings import Config
from bot.display import progress
from bot.project_triage import Analyst
from bot.ticket import Ticket
from bot.verdict import Classification, Suspect, Verdict
from training.related.corpus import Project, read_projects

PROJECTS = {"ZOOKEEPER": "apache+zookeeper", "STORM": "apache+storm"}
_SINCE = datetime(2017, 1, 1, tzinfo=UTC)
_MOST_TICKETS = 300
_JUNK = Path(__file__).with_name("junk.txt")

_PRECISION = "Listed files that the fix changed"
_HOLDING = "Lists that hold a fixed file"
_COVERAGE = "Fixed tickets with a file sure enough to list"
_NEEDLESS = "Tickets closed without a code change that get a list"
_JUNK_LISTED = "Junk tickets that get a list"
_DOCUMENTED = {_PRECISION: 79, _HOLDING: 83, _COVERAGE: 62}
"""The percentages in the docs."""
_NOISE = 3

Rule = Callable[[Sequence[Suspect]], list[Suspect]]


@dataclass(frozen=True)
class Run:
    replayed: list[Replayed]
    junk: list[Replayed]
    originals_named: list[bool]
    """For each linked duplicate in the project's whole history."""
    suggestions_true: list[bool]


@benchmark(needs=("data", "repos"))
def main(data: Path, repos: Path) -> None:
    projects = read_projects(data, repos, {"apache-hadoop-family": tuple(PROJECTS)})
    report([run(project, repos / PROJECTS[project.name] / "repo") for project in projects])


def replayer_for(name: str, tickets: Sequence[Ticket], repository: Path) -> tuple[Replayer, Config]:
    config = Config.model_validate(
        {
            "repositories": {"code": {"path": repository, "readers_may_see_paths": True}},
            "projects": [{"tracker": "", "name": name, "repositories": ["code"]}],
        }
    )
    return Replayer(tickets, config.projects[0], Analyst(config)), config


def run(project: Project, repository: Path) -> Run:
    replayer, config = replayer_for(project.name, project.tickets, repository)
    chosen = choose(project.tickets, config.projects[0], _SINCE, _MOST_TICKETS)
    replayed = [replayer.replay(ticket) for ticket in progress(chosen, project.name)]
    junk = [replayer.replay(ticket) for ticket in _junk(chosen[-1])]
    numbers = {ticket.key: number for number, ticket in enumerate(project.tickets)}
    named, true = [], []
    for number, ticket in enumerate(progress(project.tickets, "Duplicates")):
        advised = replayer.rehearsal.advise(ticket, Verdict(Classification(None, {})))
        likely = [numbers[each.key] for each in advised.duplicates if each.is_likely]
        rights = [project.is_duplicate(number, earlier) for earlier in likely]
        true += rights[:1]
        if project.originals(number).size:
            named.append(any(rights))
    return Run(replayed, junk, named, true)


def report(runs: Sequence[Run]) -> None:
    findings = Findings([each for own in runs for each in own.replayed])
    junk = [each for own in runs for each in own.junk]
    now, before = (_figures(findings, junk, rule) for rule in (_listed, _first_cut_off))
    click.echo(f"{'':55}{'Mandelbot':22}First cut-off")
    for name, share in now.items():
        click.echo(f"{name:55}{share!s:22}{before[name]}")
    others = {
        "Linked duplicates whose original is named": Share.of(
            each for own in runs for each in own.originals_named
        ),
        "Duplicates named that the tracker records": Share.of(
            each for own in runs for each in own.suggestions_true
        ),
        "Junk tickets that get a comment": Share.of(each.comment for each in junk),
        "Comments of five lines or fewer": Share.of(
            (each.comment or "").count("\n") < 5 for each in findings.commented
        ),
    }
    for name, share in (others | findings.shares).items():
        click.echo(f"{name:55}{share}")
    card = Scorecard()
    for name, documented in _DOCUMENTED.items():
        card.at_least(name, now[name].percent, documented - _NOISE)
    card.at_least(
        f"{_PRECISION}, by the baseline", now[_PRECISION].percent, before[_PRECISION].percent
    )
    for name in (_NEEDLESS, _JUNK_LISTED):
        card.at_most(name, now[name].percent, before[name].percent)
    card.finish(f"{_PRECISION}: {now[_PRECISION]}, against {before[_PRECISION]}")


def _figures(findings: Findings, junk: Sequence[Replayed], rule: Rule) -> dict[str, Share]:
    """Before the test for news, which only takes files away."""
    lists = [list(map(each.is_fixed_in, rule(each.verdict.files))) for each in findings.scored]
    unchanged = findings.ended(Ending.NO_CHANGE)
    return {
        _PRECISION: Share.of(is_fixed for own in lists for is_fixed in own),
        _HOLDING: Share.of(any(own) for own in lists if own),
        _COVERAGE: Share.of(lists),
        _JUNK_LISTED: Share.of(rule(each.verdict.files) for each in junk),
        _NEEDLESS: Share.of(rule(each.verdict.files) for each in unchanged),
    }


def _listed(files: Sequence[Suspect]) -> list[Suspect]:
    return [file for file in files if file.is_listed]


def _first_cut_off(files: Sequence[Suspect]) -> list[Suspect]:
    """Five files of at least 5%, if the best has 15%."""
    possible = [file for file in files if (file.probability or 0) >= 0.05][:5]
    return possible if any((file.probability or 0) >= 0.15 for file in files) else []


def _junk(beside: Ticket) -> Iterator[Ticket]:
    """Filed as bugs, at the same moment as a real ticket."""
    for number, line in enumerate(_JUNK.read_text("utf-8").splitlines()):
        summary, description = map(str.strip, line.split("|"))
        written = replace(beside.report, summary=summary, description=description)
        filed = replace(written, id=f"JUNK-{number}", reported_type="Bug")
        yield Ticket(filed.id, filed, is_restricted=False, resolution="Invalid")
