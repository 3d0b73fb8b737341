"""Each stated limit, tried just under and just over."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any

from benchmarks.interfaces import formats
from benchmarks.interfaces.bench import PYTHON, Bench, Cost, Ended
from benchmarks.interfaces.serving import configured, run_once
from benchmarks.locate.command import MANDELBOT
from tests.standins import start

_CHARACTERS = 200_000_000
_TOO_LONG = "may hold 200,000,000 characters"
_BUG = "<bugzilla><bug><bug_id>1</bug_id><short_desc>Hangs</short_desc>{}</bug></bugzilla>\n"


@dataclass(frozen=True)
class Trial:
    outcome: str
    is_as_stated: bool
    cost: Cost

    def __str__(self) -> str:
        return f"{'' if self.is_as_stated else 'NOT '}{self.outcome}: {self.cost}"


Trials = Iterator[tuple[str, Trial, Trial]]


def trials(bench: Bench) -> Trials:
    return chain(_sizes(bench), _shapes(bench), _analysis(bench), _trackers(bench))


def _sizes(bench: Bench) -> Trials:
    rows = bench.corpus[-1_000:]
    header, _, records = formats.jira_csv(rows).partition("\n")
    issues = formats.jira_json(rows).removeprefix('{"issues": [').removesuffix("]}")
    before, _, after = _BUG.format("<data>{}</data>").partition("{}")
    for name, (head, body, tail), is_limited in (
        ("A table of", (f"{header}\n", records, ""), True),
        ("A JSON document of", ('{"issues": [', f"{issues},", "{}]}"), True),
        ("A bug in XML of", (before, f"{'A' * 76}\n" * 10_000, after), True),
        ("JSON Lines, past", ("", formats.json_lines(rows), ""), False),
    ):
        fitting = (_CHARACTERS - len(head + tail)) // len(body)
        under, over = (_read(bench, [head, *repeat(body, n), tail]) for n in (fitting, fitting + 1))
        ending = _refused(over, _TOO_LONG) if is_limited else _read_all(over)
        yield f"{name} 200 million characters", _read_all(under), ending


def _shapes(bench: Bench) -> Trials:
    under, over = (_read(bench, ["Notes\n" * n, "summary\nHangs\n"]) for n in (49, 50))
    yield "The header in 50 lines", _read_all(under), _refused(over, "no column named Summary")
    rest = "2,Hangs\n" * 10_000
    under, over = (_read(bench, ["id,summary\n", '1,"Hangs\n' * n, rest]) for n in (100, 101))
    yield "100 misplaced quotes", _read_all(under), _refused(over, "misplaced quote")
    under, over = (_read(bench, [_nested(depth)]) for depth in (100, 101))
    yield "ADF 100 levels deep", _saw(under, "read", " 4 char"), _saw(over, "left out", " 0 char")
    under, over = (
        _read(bench, [f"<!DOCTYPE bugzilla [{declared}]>", _BUG.format("")])
        for declared in ("", '<!ENTITY name "text">')
    )
    yield "No XML entity", _read_all(under), _refused(over, "declares XML entities")


def _analysis(bench: Bench) -> Trials:
    text, code = "\n".join(row.ticket.report.description for row in bench.about_code), bench.code

    def triaged(characters: int) -> Trial:
        description = (text * (1 + characters // len(text)))[:characters]
        row = {"id": 1, "summary": "Session.save hangs", "description": description}
        (file := bench.folder() / "report").write_text(json.dumps(row))
        return _saw(bench.run(MANDELBOT, "triage", file, "--repo", code), "answered", r"\.java")

    def indexed(size: int) -> Ended:
        source = "".join(f"def add_{n}(a, b):\n    return a + b\n" for n in range(size // 30))
        ((folder := bench.folder()) / "big.py").write_text(source[:size])
        return bench.run(MANDELBOT, "index", "--repo", folder)

    name = "A description of 100,000 characters, and of 50 million"
    yield name, triaged(100_000), triaged(50_000_000)
    under, over = indexed(4_000_000), indexed(4_000_001)
    yield "A source file of 4 MB", _saw(under, "indexed", ": 1"), _saw(over, "left out", ": 0")


def _trackers(bench: Bench) -> Trials:
    def comments(count: int, site: Any, ticket: str) -> None:
        for text in (*["More"] * (count - 1), "The last"):
            site.say(ticket, text)

    def attachment(size: int, site: Any, ticket: str) -> None:
        site.attach(ticket, "server.log", (b"tick\n" * size + b"The last")[-size:])

    for name, add, most in (("5 comments", comments, 5), ("A log of 5 MB", attachment, 5_000_000)):
        under, over = (_looked_up(bench, partial(add, amount)) for amount in (most, most + 1))
        is_left_out = not over.status and "The last" not in over.output
        yield name, _saw(under, "read", "The last"), Trial("left out", is_left_out, over.cost)
    yield "200 writes an hour, for 90 tickets and for 210", _capped(bench, 90), _capped(bench, 210)


def _looked_up(bench: Bench, add: Callable[[Any, str], None]) -> Ended:
    with start("bugzilla") as site:
        add(site, site.file("Hangs", "It hangs."))
        return bench.run(*PYTHON, "ticket", configured(folder := bench.folder(), site.toml(folder)))


def _capped(bench: Bench, tickets: int) -> Trial:
    """A ticket takes one or two writes."""
    with start("bugzilla") as site:
        config = configured(folder := bench.folder(), site.toml(folder, flood_tickets=1_000))
        cost = run_once(bench, site, config, tickets)
        return Trial(f"{site.writes} sent", min(tickets, 200) <= site.writes <= 200, cost)


def _read(bench: Bench, pieces: Iterable[str]) -> Ended:
    with (file := bench.folder() / "export").open("w", encoding="utf-8") as export:
        export.writelines(pieces)
    ended = bench.run(*PYTHON, "read", file)
    file.unlink()
    return ended


def _nested(depth: int) -> str:
    node: dict[str, Any] = {"type": "text", "text": "deep"}
    for _ in range(depth):
        node = {"type": "blockquote", "content": [node]}
    return json.dumps({"key": "A-1", "fields": {"summary": "Hangs", "description": node}})


def _saw(ended: Ended, outcome: str, pattern: str) -> Trial:
    return Trial(outcome, not ended.status and bool(re.search(pattern, ended.output)), ended.cost)


def _read_all(ended: Ended) -> Trial:
    return _saw(ended, "read", "^read [1-9]")


def _refused(ended: Ended, cause: str) -> Trial:
    return Trial("refused", bool(re.search(f"InputError: .*{cause}", ended.output)), ended.cost)
