"""One use of the Python interface in a fresh process. It prints its result, then its times."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import bot
from bot.exports import Row, read_rows

Call = Callable[[], object]
_FIRST = bot.Report("The cache sometimes hangs in Session.save", "Memory grows after a day.")


def read(file: Path) -> Call:
    def count() -> str:
        reports = characters = 0
        for row in read_rows(file):
            if isinstance(row, Row):
                reports += 1
                characters += len(row.ticket.report.description)
        return f"read {reports} reports, {characters} characters"

    return count


def classify(file: Path) -> Call:
    classifier, reports = bot.Classifier(), _reports(file)
    classifier.classify([_FIRST])
    return lambda: len(classifier.classify(reports))


def index(repo: Path) -> Call:
    return bot.Locator(repo).index


def locate(file: Path, repo: Path) -> Call:
    return _each(bot.Locator(repo).locate, file)


def triage(file: Path, repo: Path) -> Call:
    return _each(bot.Triager(repo).triage, file)


def ticket(config: Path) -> Call:
    from bot.config.loading import load_config
    from bot.ticket_lookup import look_up

    return lambda: look_up("1", load_config(config))[0].report.description


def _each(answer: Callable[[bot.Report], object], file: Path) -> Call:
    """The first report loads the models and the index, and is not timed."""
    reports = _reports(file)
    answer(_FIRST)
    return lambda: len([answer(report) for report in reports])


def _reports(file: Path) -> list[bot.Report]:
    return [row.ticket.report for row in read_rows(file) if isinstance(row, Row)]


def _cpu_seconds() -> float:
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(sum(resource.getrusage(each)[:2]) for each in whose)


if __name__ == "__main__":
    call = globals()[sys.argv[1]](*map(Path, sys.argv[2:]))
    began, used = time.perf_counter(), _cpu_seconds()
    print(call(), time.perf_counter() - began, _cpu_seconds() - used)
