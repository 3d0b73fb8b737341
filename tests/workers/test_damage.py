"""Full disks and damaged files: a clear message, nothing lost, nothing doubled, and recovery."""

import errno
import json
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import event, update

from bot.classify.bundle import GRAPH, SHIPPED, VOCABULARY, Bundle
from bot.store import tables
from bot.store.database import DatabaseUnavailableError
from bot.store.learning import bundles
from bot.store.learning.unpacking import promoted_folder
from bot.store.tables import BundleRow
from bot.trackers.folder import tracker as folder_tracker
from tests.workers.kit import LEAK
from workers.scheduler import outlasting

needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def promote(bot, name):
    """A bundle that passes its checks, though it is no model."""
    manifest = replace(Bundle.load(SHIPPED).manifest, recipe=name, curves={})
    bundle = Bundle(manifest, {GRAPH: name.encode(), VOCABULARY: b""})
    bundle.save(bot.folder / name)
    row = {BundleRow.base: "", BundleRow.created_by: "", BundleRow.summary: ""}
    with bot.runtime.database.transaction() as connection:
        bundles.add(connection, bot.folder / name, bundle.checksum, row | {BundleRow.memory: b""})
        bundles.promote(connection, bundle.checksum, "ada")
    return promoted_folder(bot.runtime.config)


def test_a_full_database_is_named_and_its_tickets_come_through_once_there_is_room(local_bot):
    bot, engine = local_bot, local_bot.runtime.database.engine

    @event.listens_for(engine, "checkout")
    def forbid_growth(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    tickets = [bot.site.file("Memory leak", "It grows. " * 2000) for _ in range(3)]
    for _ in range(5):
        bot.later(600)
    assert "database or disk is full. Free some space" in bot.command("status", status=1)
    event.remove(engine, "checkout", forbid_growth)
    engine.dispose()
    assert "Queued 3" in bot.command("retry")
    bot.run()
    assert [(bot.site.labels(t), len(bot.site.comments(t))) for t in tickets] == [(LEAK, 1)] * 3


def test_a_full_cache_parks_no_ticket(local_bot, monkeypatch):
    def fill_up(*_):
        raise OSError(errno.ENOSPC, "No space left on device", "index")

    with monkeypatch.context() as patch:
        patch.setattr(local_bot.analyst, "analyze", fill_up)
        patch.setattr(local_bot.analyst, "prepare", fill_up)
        ticket = local_bot.triaged()
        for _ in range(5):
            local_bot.later(3600)
        assert "No space left on device: 'index'" in local_bot.command("status", status=1)
    local_bot.later(3600)
    assert local_bot.site.labels(ticket) == LEAK


@needs_dev_full
def test_a_full_folder_keeps_its_writes_until_there_is_room(local_bot, monkeypatch):
    bot, inbox = local_bot, local_bot.folder / "inbox"
    (inbox / "triaged").mkdir(parents=True)
    (inbox / "new.jsonl").write_text('{"id": 1, "summary": "Memory leak"}\n')
    bot.path.write_text(
        '[trackers.box]\nkind = "folder"\npath = "inbox"\n'
        '[[projects]]\ntracker = "box"\nname = "Box"\nmode = "auto"\ncomment.audience = "none"\n'
    )
    bot.runtime.database.close()
    bot.runtime = bot.another_runtime()
    with monkeypatch.context() as patch:
        patch.setattr(folder_tracker, "replacing", lambda _: nullcontext(Path("/dev/full")))
        bot.run()
    assert "triaged: No space left on device" in bot.command("status")
    bot.later(3600)
    [result] = inbox.glob("triaged/*.json")
    assert set(json.loads(result.read_text())["labels"]) == LEAK


@needs_dev_full
def test_a_full_log_does_not_end_the_service(caplog):
    stop = threading.Event()
    stop.set()
    outlasting(lambda: Path("/dev/full").write_text("a dry run's results"), stop)
    assert "No space left" in caplog.text


@pytest.mark.parametrize("start", [0, 8192], ids=["header", "tables"])
def test_a_damaged_database_is_named_and_starting_afresh_doubles_nothing(local_bot, start):
    bot, ticket = local_bot, local_bot.triaged()
    bot.runtime.database.close()
    file = bot.runtime.config.state_folder / "mandelbot.db"
    whole = file.read_bytes()
    file.write_bytes(whole[:start].ljust(len(whole), b"\xff"))
    with pytest.raises(DatabaseUnavailableError, match="restore a backup"):
        bot.run()
    assert "restore a backup" in bot.command("doctor", status=1)
    bot.runtime.database.close()
    file.unlink()
    bot.configure()
    bot.command("backfill", "--since", "1d")
    bot.run()
    assert (bot.states(), len(bot.site.comments(ticket))) == (["sent", "sent"], 1)


def test_a_damaged_copy_of_the_active_bundle_is_unpacked_again(local_bot):
    folder = promote(local_bot, "ours")
    (folder / GRAPH).write_bytes(b"cut off")
    assert Bundle.load(promoted_folder(local_bot.runtime.config)).files[GRAPH] == b"ours"


def test_a_damaged_bundle_in_the_database_holds_tickets_back_until_a_rollback(local_bot):
    bot = local_bot
    (promote(bot, "ours") / GRAPH).unlink()
    with bot.runtime.database.connect() as connection:
        connection.execute(update(tables.BundleRow).values(archive=b"PK not a zip"))
    ticket = bot.site.file("Memory leak")
    assert "mandelbot models rollback" in bot.command("run", "--once", status=2)
    assert "mandelbot models rollback" in bot.command("doctor", status=1)
    bot.command("models", "rollback")
    bot.run()
    assert bot.site.labels(ticket) == LEAK


def test_old_bundles_leave_the_database_and_the_disk_but_rollbacks_keep_theirs(local_bot):
    folders = [promote(local_bot, f"number {number}") for number in range(13)]
    assert {row.checksum for row in local_bot.rows(tables.BundleRow)} == {
        f.name for f in folders[3:]
    }
    assert [folder for folder in folders if folder.exists()] == folders[3:]
    local_bot.command("models", "rollback")
    assert promoted_folder(local_bot.runtime.config) == folders[-2]
