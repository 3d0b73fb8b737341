import json
import os
from itertools import islice

import pytest
from click.testing import CliRunner

from bot.cli.main import main
from bot.locate import batch
from bot.report import Report
from bot.verdict import Suspect

REPORTS = [Report(f"Report {number}") for number in range(30)]


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(batch, "helpers_for", lambda shares: 3)


def sign(report):
    return (Suspect(report.summary, 0.1, ("a reason",), line=os.getpid()),)


def answers(locate):
    return list(islice(batch.ranked_ahead(locate, REPORTS), len(REPORTS)))


def test_helpers_rank_all_but_the_first_and_the_order_is_kept():
    first, *rest = answers(sign)
    assert first is None
    assert [suspect.path for (suspect,) in rest] == [report.summary for report in REPORTS[1:]]
    assert os.getpid() not in {suspect.line for (suspect,) in rest}


def test_the_reports_of_a_helper_that_dies_fall_to_the_caller():
    ranked = answers(lambda report: os._exit(1) if report == REPORTS[9] else sign(report))
    assert (len(ranked), ranked[9]) == (len(REPORTS), None)
    assert all(own[0].path == REPORTS[n].summary for n, own in enumerate(ranked) if own)


def test_no_copy_outlives_a_caller_that_stops_early():
    ranked = batch.ranked_ahead(sign, REPORTS)
    next(ranked)
    (suspect,) = next(ranked)
    ranked.close()
    with pytest.raises(ProcessLookupError):
        os.kill(suspect.line, 0)


def test_the_command_answers_the_same_on_one_core_and_on_several(repo, monkeypatch):
    rows = [{"id": n, "summary": ("Cart", "Tax", "Mail", "Cents")[n % 4]} for n in range(30)]
    rows[4]["revision"], rows[8] = "nope", {"id": 8}
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    command = ["locate", "--repo", str(repo), "--format=jsonl"]
    several = CliRunner().invoke(main, command, input=lines)
    monkeypatch.setattr(batch, "helpers_for", lambda shares: 1)
    assert several.output == CliRunner().invoke(main, command, input=lines).output
    assert (several.exit_code, several.stdout.count('"files"')) == (2, 28)
