"""A year of invented tickets for the review benchmark, with rows as wide as real ones."""

import random
import re
import subprocess
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import Table, insert, text, update

from bot.config.loading import load_config
from bot.decisions import Choice, Confirmation, Rating
from bot.report import Report
from bot.store import tables
from bot.store.database import Database
from bot.store.learning import fixes
from bot.store.project_keys import Place
from bot.store.rows import by_name
from bot.store.tables import TicketRow
from bot.store.users import accounts
from bot.store.work import polls, ticket_copies, verdicts
from bot.taxonomy import LABELS
from bot.ticket import Ticket
from bot.verdict import Classification, Flag, FlagKind, Suspect, Verdict
from bot.writes import Observation
from workers.demo import lay_out

PASSWORD = "only for this benchmark"
USERS: dict[str, tuple[Place, accounts.Role]] = {
    "admin": (accounts.EVERYWHERE, "admin"),
    "quiet-admin": (("main", "QUIET"), "admin"),
    "reviewer": (("main", "SHOP"), "reviewer"),
}
_CLASSES: dict[str | None, int] = {
    "bug/bohr": 40,
    "nonbug": 25,
    "bug": 12,
    None: 8,
    "bug/mandel": 4,
    "bug/mandel/nam/tim": 6,
    "bug/mandel/arb/mem": 3,
    "bug/mandel/arb/log": 2,
}
_FLAGS: dict[FlagKind, float] = {"vulnerability": 0.005, "regression": 0.06, "incomplete": 0.08}
_YEAR = 364 * ticket_copies.DAY_SECONDS
_BATCH = 2000

_Rows = dict[Table, list[dict[str, Any]]]


def write_config(folder: Path, database: str | None) -> Path:
    """The demo's code, under git, and three projects. QUIET has only the oldest few tickets."""
    config = lay_out(folder)
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    for command in (("init", "-q"), ("add", "."), (*author, "commit", "-qm", "Code")):
        subprocess.run(["git", "-C", folder / "code", *command], check=True)
    config.write_text(
        (f'database = "{database}"\n' if database else "")
        + '[trackers.main]\nkind = "folder"\npath = "reports"\npoll_seconds = 3600\n'
        + '[repositories.code]\npath = "code"\nreaders_may_see_paths = true\n'
        + "".join(
            f'[[projects]]\ntracker = "main"\nname = "{name}"\nrepositories = ["code"]\n'
            for name in ("SHOP", "TRIAL", "QUIET")
        )
    )
    return config


def fill(config_path: Path, count: int) -> None:
    config, inventor = load_config(config_path), _Inventor(config_path.parent / "code", count)
    database = Database.open(config)
    with database.transaction() as connection:
        polls.register(connection, config)
        connection.execute(update(tables.ProjectRow).values(polled_at=time.time()))
        for name, (place, role) in USERS.items():
            accounts.add(connection, name, accounts.hash_password(PASSWORD))
            accounts.grant(connection, name, place, role)
        for start in range(1, count + 1, _BATCH):
            rows = inventor.rows(range(start, min(start + _BATCH, count + 1)))
            for table in filter(rows.__contains__, tables.metadata.sorted_tables):
                connection.execute(insert(table), rows[table])
        for project in config.projects:
            fixes.record(connection, project, inventor.fixes[project.name])
    with database.connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("VACUUM ANALYZE"))  # As autovacuum would have by now.
    database.close()


class _Inventor:
    def __init__(self, code: Path, count: int) -> None:
        self._random, self._count = random.Random(0), count
        self._words = re.findall(r"\b[a-z]{3,}\b", (code / "logging/handlers.py").read_text())
        paths = sorted(file.relative_to(code).as_posix() for file in code.rglob("*.py"))
        reasons = ("the report names it", "its words match: handler, buffer, flush")
        suspects = [Suspect(path, 0.3, reasons, 0.3, "run", 30, "HEAD", "code") for path in paths]
        self._files = [tuple(self._random.sample(suspects, 10)) for _ in range(500)]
        self.fixes: dict[str, list[fixes.Fix]] = defaultdict(list)
        self._texts = [self._prose(self._random.randint(20, 450)) for _ in range(500)]

    def rows(self, numbers: range) -> _Rows:
        rows: _Rows = defaultdict(list)
        for number in numbers:
            self._add_ticket(rows, number)
        return rows

    def _prose(self, words: int) -> str:
        return " ".join(self._random.choices(self._words, k=words)).capitalize()

    def _add_ticket(self, rows: _Rows, number: int) -> None:
        pick, at = self._random, time.time() - _YEAR * (1 - number / self._count)
        project = "QUIET" if number <= 20 else "TRIAL" if number % 5 == 1 else "SHOP"
        [label] = pick.choices(list(_CLASSES), list(_CLASSES.values()))
        files, key, summary = pick.choice(self._files), f"{project}-{number}", self._prose(10)
        probabilities = dict.fromkeys(LABELS, 0.5)
        classification = Classification(label, probabilities, tuple(summary.split()[1:3]))
        flags = tuple(Flag(kind) for kind, share in _FLAGS.items() if pick.random() < share)
        verdict = Verdict(classification, files, flags=flags)
        entry = TicketRow(key=key, summary=summary, filed_at=at)
        ticket = Ticket(key, Report(summary, id=key), project, is_restricted=False)
        state = "review" if number > self._count - 1500 else "sent"
        state = "dry-run" if project == "TRIAL" else state
        work = {"tracker": "main", "finished_at": at, "state": state}
        rows[TicketRow.__table__].append(
            by_name(ticket_copies.listing_columns(entry, verdict))
            | by_name(ticket_copies.look_columns(ticket, Observation()))
            | {**work, "id": number, "ticket_id": key, "project": project, "stamp": ""}
            | {"state": state if number % 20_001 else "parked", "filed_at": at, "arrived_at": at}
            | {"summary": summary, "description": pick.choice(self._texts), "verdict_id": number}
            | {"allowance": "review"}
        )
        rows[tables.VerdictRow.__table__].append(
            {"id": number, "ticket": number, "bundle": "invented", "label": label}
            | {"repositories": ["code"], "content": verdicts.to_json(verdict)}
        )
        comment = {"text": self._texts[0][:700], "links": [], "audience": ["public", None]}
        for kind, content in (("labels", ["mandelbot:bug"]), ("comment", comment)):
            write = {**work, "ticket": number, "kind": kind, "content": content}
            rows[tables.WriteRow.__table__].append(write)
        self._add_sequel(rows, number, label, at)

    def _add_sequel(self, rows: _Rows, number: int, label: str | None, at: float) -> None:
        """People review half of the tickets, and rate a fifth of those. A third get a fix."""
        pick = self._random
        if label and pick.random() < 1 / 2:
            said = {"label": label, "applies": pick.random() > 0.15, "source": "review"}
            rows[tables.FeedbackRow.__table__].append(
                said | {"ticket": number, "author": "a", "given_at": at}
            )
            done = {"actor": "a", "action": "approved", "detail": "", "done_at": at}
            rows[tables.ActionRow.__table__].append(done | {"ticket": number})
            choices: list[Choice] = [Confirmation(label), Rating(is_useful=True)]
            rows[tables.DecisionRow.__table__] += [
                {"ticket": number, "author": "a", "made_at": at, "edition": 0, "flags": ""}
                | {"kind": choice.kind, "choice": asdict(choice)}
                for choice in choices[: 1 if number % 5 else 2]
            ]
        if pick.random() < 1 / 3:
            rank = pick.choice((1, 1, 1, 2, 4, 8, None, None))
            fix = fixes.Fix(number, "0" * 40, at, rank)
            self.fixes[rows[TicketRow.__table__][-1]["project"]].append(fix)
