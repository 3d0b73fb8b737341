import json

from click.testing import CliRunner

from bot.cli.main import main
from bot.replay.history import from_exports
from tests.exports.reading import tickets

SHEET = "Ref,Problem\n7,It crashes on save\n"


def classify(*options):
    return CliRunner().invoke(main, ["classify", "--format", "jsonl", *options], input=SHEET)


def test_a_sheet_with_unknown_titles_is_refused_with_the_option_that_reads_it():
    refused = classify()
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "--column summary=TITLE" in refused.stderr
    result = classify("--column", "summary=Problem", "--column", "id=Ref")
    assert (result.exit_code, json.loads(result.stdout)["id"]) == (0, "7")


def test_an_unknown_field_is_refused_with_the_known_ones():
    result = classify("--column", "titel=Problem")
    assert result.exit_code == 2
    assert "id, summary, description" in result.stderr


def test_a_security_level_in_json_restricts_its_report_as_in_a_table():
    rows = [{"id": 1, "summary": "x", "Level": level} for level in ("Staff only", "", False, None)]
    found = tickets(rows, "restricted=Level")
    assert [ticket.is_restricted for ticket in found] == [True, False, False, None]


def test_a_chosen_key_in_json_is_added_to_the_description():
    rows = [{"id": 1, "summary": "x", "description": "It hangs.", "Seen": "Twice", "Log": None}]
    [ticket] = tickets(rows, "description=Seen", "description=Log")
    assert ticket.report.description == "It hangs.\n\nTwice"


def test_past_tickets_are_read_from_chosen_columns(tmp_path):
    (tmp_path / "bugs.csv").write_text(SHEET)
    [ticket] = from_exports([tmp_path / "bugs.csv"], (("summary", "Problem"), ("id", "Ref")))
    assert (ticket.key, ticket.report.summary) == ("7", "It crashes on save")
