"""`revision_0001.json` holds every row that the first release stored for eight tickets."""

import json
from base64 import b64decode
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, create_engine, make_url, text

from bot.store import tables
from bot.store.schema import MIGRATIONS
from tests.standins import start
from tests.web.kit import Web
from tests.workers.kit import LEAK, RACE, Installation

ROWS = json.loads(Path(__file__).with_name("revision_0001.json").read_text())
IDS = {row.get("summary", "Secret").split()[0]: row["ticket_id"] for row in ROWS["tickets"]}


def store_as_released(url):
    engine, schema = create_engine(url), MetaData()
    with engine.begin() as connection:
        settings = Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(settings, "0001")
        schema.reflect(connection)
        for table in schema.sorted_tables:
            for row in ROWS.get(table.name, ()):
                blobs = {n: b64decode(row[n]["base64"]) for n in row if n == "terms"}
                connection.execute(table.insert(), row | blobs)
            if connection.dialect.name == "postgresql" and "id" in table.c:
                serial = f"pg_get_serial_sequence('{table.name}', 'id')"
                connection.execute(text(f"SELECT setval({serial}, 100)"))
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def upgraded(request, tmp_path):
    """The tracker has the tickets again, as they were filed."""
    url = None
    if request.param == "sqlite":
        (tmp_path / ".mandelbot").mkdir()
        store_as_released(f"sqlite:///{tmp_path}/.mandelbot/mandelbot.db")
    else:
        url = request.getfixturevalue("postgresql").new_database()
        store_as_released(make_url(url).set(drivername="postgresql+psycopg"))
    with start("bugzilla") as site:
        for row in ROWS["tickets"]:
            filed = datetime.fromtimestamp(row["filed_at"], UTC)
            facts = {"created": filed, "restricted": row["is_restricted"], "type": "Incident"}
            site.file(row.get("summary", ""), **facts)
        bot = Installation(site, tmp_path, url, mode="review")
        web = Web(bot)
        yield web
        web.close()
        bot.close()


def test_verdicts_decisions_feedback_and_users_open_whole(upgraded):
    bot, rita = upgraded.bot, upgraded.client()
    assert rita.log_in("rita").ok
    shown = {name: rita.json(f"/tickets/{bot.entry(id_).id}") for name, id_ in IDS.items()}
    assert {name: ticket["status"] for name, ticket in shown.items()} == {
        "Undone": "undone",
        "Posted": "sent",
        "Dry": "dry-run",
        "Waiting": "review",
        "Rejected": "rejected",
        "Corrected": "review",
        "Secret": "skipped",
        "Approved": "queued",
    }
    corrected = shown["Corrected"]["verdict"]
    assert (corrected["label"], corrected["corrected_by"]) == ("bug/mandel/nam/tim", "rita")
    assert [(f["path"], f["is_right"]) for f in corrected["files"]] == [("src/pool.py", True)]
    assert shown["Waiting"]["verdict"]["evidence"] == ["leak"]
    assert len(bot.rows(tables.FeedbackRow)) == len(ROWS["feedback"])
    assert len(bot.rows(tables.PastTicketRow)) == len(ROWS["past_tickets"])


def test_waiting_writes_go_on_and_nothing_else_is_released(upgraded):
    bot, site = upgraded.bot, upgraded.bot.site
    bot.run()
    upgraded.restart(mode="auto")
    bot.command("approve", IDS["Corrected"], "--yes")
    bot.later(1000)
    assert {name for name, id_ in IDS.items() if site.labels(id_)} == {"Approved", "Corrected"}
    assert (site.labels(IDS["Approved"]), site.labels(IDS["Corrected"])) == (LEAK, RACE)
    [approved] = [w for w in ROWS["outbox"] if (w["kind"], w["state"]) == ("comment", "queued")]
    assert site.comments(IDS["Approved"])[0].text.split() == approved["content"]["text"].split()


def test_a_decision_of_the_first_release_can_be_taken_back(upgraded):
    bot = upgraded.bot
    for name, kind in (("Rejected", "rejection"), ("Corrected", "correction")):
        [made] = bot.rows(tables.DecisionRow, kind=kind)
        bot.take_back(IDS[name], made.id)
        entry = bot.entry(IDS[name])
        assert (entry.state, entry.listed_label) == ("review", "bug/mandel/arb/mem")
    assert bot.rows(tables.FeedbackRow, author="rita") == []
