import csv
import io
import json

from click.testing import CliRunner

from bot.cli.analyze import triage

REPORT = ("--summary", "Crash on saving", "--description", "Heap buffer\noverflow in save()")


def shown(output_format, *arguments):
    return CliRunner().invoke(triage, [*(arguments or REPORT), "--format", output_format]).stdout


def test_triage_shows_a_flag_in_every_format():
    assert 'flag: possible vulnerability, from "buffer overflow"' in shown("table")
    flag = json.loads(shown("jsonl"))["flags"][0]
    assert set(flag) >= {"kind", "missing", "sign", "is_doubtful"}
    assert (flag["kind"], flag["sign"]) == ("vulnerability", "buffer overflow")
    (row,) = csv.DictReader(io.StringIO(shown("csv")))
    assert row["flags"].startswith("vulnerability")


def test_triage_says_what_is_missing():
    bare = ("--summary", "The application crashes")
    assert "too little to act on (missing: steps, version" in shown("table", *bare)
    assert "incomplete: steps, version" in shown("csv", *bare)
