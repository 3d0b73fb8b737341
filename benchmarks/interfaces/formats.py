"""Real reports, written out as each kind of file that users bring."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from bot.exports import Row
from bot.report import Report

Writer = Callable[[Sequence[Row]], str | bytes]


def json_lines(rows: Sequence[Row]) -> str:
    return "".join(json.dumps(_plain(row), ensure_ascii=False) + "\n" for row in rows)


def jira_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_table(rows))
    return text.getvalue()


def jira_html(rows: Sequence[Row]) -> str:
    lines = ("".join(f"<td>{escape(cell)}</td>" for cell in line) for line in _table(rows))
    return f"<html><body><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table></html>"


def workbook(rows: Sequence[Row]) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"strings_to_urls": False, "strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, line in enumerate(_table(rows)):
            sheet.write_row(number, 0, line)
    return content.getvalue()


def _table(rows: Sequence[Row]) -> Iterator[list[str]]:
    yield ["Summary", "Issue key", "Issue Type", "Created", "Updated", "Description"]
    for report in _reports(rows):
        date = _date(report, "%d/%b/%y %I:%M %p")
        yield [report.summary, report.id, "Bug", date, date, report.description]


def jira_json(rows: Sequence[Row]) -> str:
    issues = [
        {"key": row.ticket.key, "fields": _plain(row) | {"issuetype": {"name": "Bug"}}}
        for row in rows
    ]
    return json.dumps({"issues": issues}, ensure_ascii=False)


def jira_xml(rows: Sequence[Row]) -> str:
    items = (
        _element(
            "item",
            key=report.id,
            summary=report.summary,
            created=_date(report, "%a, %d %b %Y %H:%M:%S %z"),
            description="".join(f"<p>{escape(p)}</p>" for p in report.description.split("\n\n")),
        )
        for report in _reports(rows)
    )
    return f"<rss><channel>\n{''.join(items)}</channel></rss>\n"


def bugzilla_xml(rows: Sequence[Row]) -> str:
    bugs = (
        _element(
            "bug",
            _element("long_desc", thetext=report.description),
            bug_id=str(number),
            short_desc=report.summary,
            creation_ts=_date(report, "%Y-%m-%d %H:%M:%S %z"),
        )
        for number, report in enumerate(_reports(rows), 1)
    )
    return f"<bugzilla>\n{''.join(bugs)}</bugzilla>\n"


def saved(folder: Path, rows: Sequence[Row], write: Writer = json_lines) -> Path:
    content = write(rows)
    (file := folder / "reports").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return file


def _plain(row: Row) -> dict[str, Any]:
    report = row.ticket.report
    texts = {"summary": report.summary, "description": report.description}
    created = _date(report, "%Y-%m-%dT%H:%M:%S%z")
    return {"id": report.id, **texts, "created": created, "label": row.extra.get("label")}


def _reports(rows: Iterable[Row]) -> Iterable[Report]:
    return (row.ticket.report for row in rows)


def _date(report: Report, spelling: str) -> str:
    return report.created.strftime(spelling) if report.created else ""


def _element(tag: str, inner: str = "", **texts: str) -> str:
    children = "".join(f"<{name}>{escape(text)}</{name}>\n" for name, text in texts.items())
    return f"<{tag}>\n{children}{inner}</{tag}>\n"
