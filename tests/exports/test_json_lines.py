import io
import json
import lzma
import os
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.errors import InputError
from bot.exports import BadRow, Row, read_rows, reader
from bot.report import Report
from tests.exports.reading import outline, read, tickets

GOOD = '{"id": 7, "summary": "Café hangs"}\n'
_TEXT = st.text().filter(lambda text: "\0" not in text)


def test_a_row_gives_its_report_and_keeps_its_other_keys():
    [row] = read(
        '{"id": 7, "summary": " Hangs ", "description": null,'
        ' "created": "2024-01-31T12:00:00+02:00",'
        ' "reported_type": "Bug", "revision": "abc", "project": "shop", "label": "bug/bohr"}'
    )
    created = datetime(2024, 1, 31, 10, tzinfo=UTC)
    assert row.ticket.report == Report("Hangs", "", "7", created, "Bug", "abc")
    assert row.ticket.project == "shop"
    assert row.extra == {"project": "shop", "label": "bug/bohr"}


@pytest.mark.parametrize(
    "content",
    [
        lzma.compress((GOOD * 2).encode()),
        (GOOD * 2).encode("utf-16"),
        GOOD.encode("utf-8-sig") * 2,
        f"\n{GOOD}\n \n{GOOD}".replace("\n", "\r\n"),
        (GOOD * 2).replace("summary", "Summary"),
        f"[{GOOD},{GOOD}]",
        json.dumps(json.loads(GOOD), indent=2) * 2,
    ],
    ids=["xz", "utf-16", "joined", "blank lines", "capitals", "array", "indented"],
)
def test_other_forms_give_the_same_tickets(content):
    assert tickets(content) == tickets(GOOD * 2)


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    ("line", "id_", "cause"),
    [
        (b'{"id": 1, "summary": "cut', None, "not valid JSON"),
        (b"hello", None, "not valid JSON"),
        (b"[1, 2]", None, "expected a JSON object"),
        (b'{"a":' * 5000, None, "nested too deeply"),
        (b'{"id": 1}', "1", '"summary" is missing'),
        (b'{"summary": "x"}', None, '"id" is missing'),
        (b'{"id": 1, "summary": ["x"]}', "1", '"summary" must be text'),
        (b'{"id": 1, "summary": "x", "created": "01/02/2024"}', "1", "day first or month first"),
        (b'{"id": 1, "summary": "caf\xe9"}', None, "not UTF-8"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_row_is_reported_in_its_place(line, id_, cause, position):
    lines = [GOOD.encode()] * 2
    lines.insert(position, line + b"\n")
    rows = read(b"".join(lines))
    bad = rows.pop(position)
    assert (bad.line, bad.id) == (position + 1, id_)
    assert cause in bad.error
    assert [row.ticket.key for row in rows] == ["7", "7"]


def test_rows_come_out_while_the_pipe_is_still_open():
    out, into = os.pipe()
    with os.fdopen(out, "rb") as source, os.fdopen(into, "wb", buffering=0) as sink:
        sink.write(GOOD.encode())
        rows = read_rows(source)
        assert next(rows).ticket.key == "7"
        rows.close()
        assert not source.closed


def test_half_an_emoji_and_nul_do_not_reach_a_report():
    assert tickets('{"id": 1, "summary": "cut\\u0000 \\ud83d"}')[0].report.summary == "cut \ufffd"


def test_an_empty_file_has_no_rows():
    assert outline("") == outline("\n \n") == outline("[]") == outline('{"bugs": []}') == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (lzma.compress(GOOD.encode())[:-20], "ended before"),
        (b"PK\x03\x04....", "save the sheet as CSV"),
        (b"name,age\nAda,36\n", "column named Summary"),
        (b'{\n "bugs": [\n  {"id": 1,,}\n ]\n}', "line 3 is not valid JSON"),
        (b"<html><body>Sign in</body></html>", "not a Bugzilla or Jira"),
    ],
)
def test_an_unusable_file_is_refused_by_name(tmp_path, content, cause):
    path = tmp_path / "reports"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"reports: .*{cause}"):
        list(read_rows(path))


def test_the_size_limit_is_per_line_for_json_lines_and_per_file_otherwise(monkeypatch):
    monkeypatch.setattr(reader, "MAX_CHARACTERS", 100)
    assert len(read(GOOD * 50)) == 50
    for too_long in (GOOD + " " * 200, "id,summary\n" + "7,Hangs\n" * 50):
        with pytest.raises(InputError, match="may hold 100 characters"):
            read(lzma.compress(too_long.encode()))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(_TEXT, _TEXT), max_size=4), st.booleans())
def test_any_text_survives_json_lines(texts, ensure_ascii):
    rows = [{"id": 1, "summary": summary, "description": body} for summary, body in texts]
    content = "".join(json.dumps(row, ensure_ascii=ensure_ascii) + "\n" for row in rows)
    reports = [ticket.report for ticket in tickets(content)]
    assert [(r.summary, r.description) for r in reports] == [(s.strip(), d) for s, d in texts]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from([b"", b"id,summary\n", b'{"id":', b"<bugzilla><bug>"]), st.binary())
def test_any_bytes_give_rows_or_an_input_error(start, rest):
    try:
        rows = list(read_rows(io.BytesIO(start + rest)))
    except InputError as error:
        rows = [BadRow(1, None, str(error))]
    assert all(isinstance(row, Row) or row.error for row in rows)
