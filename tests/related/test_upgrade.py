import numpy as np

from bot.related.archive import Archive, build_segment
from bot.search.segment import Segment
from bot.store import tables
from bot.suggestions import index_cache
from tests.related.history import entry
from tests.related.test_duplicates_in_service import synced
from tests.store.test_upgrade import ROWS, upgraded  # noqa: F401


def test_past_tickets_of_the_first_release_keep_their_terms_and_components(upgraded):  # noqa: F811
    bot = upgraded.bot
    before = [(row["ticket_id"], row["components"]) for row in ROWS["past_tickets"]]
    rows = bot.rows(tables.PastTicketRow)
    assert [(row.ticket_id, row.lessons["component"][0]) for row in rows] == before
    archive = bot.runtime.memory.archive(bot.runtime.config.projects[0])
    assert (archive.size, list(archive.values["component"].names)) == (len(before), ["Core"])
    assert archive.terms_of(np.arange(archive.size))[0].lengths.all()


def test_an_index_in_the_first_releases_layout_is_built_again(local_bot, monkeypatch):
    monkeypatch.setattr(index_cache, "MOST_UNSAVED", 3)
    synced(local_bot)
    [file] = local_bot.folder.rglob("related/*/*/*.segment")
    old = build_segment([entry(1, "Crash")], 0)
    Segment(
        old.ids, old.numbers[:, :3], old.lists, old.keys, old.starts, old.documents, old.counts
    ).write(file)
    runtime = local_bot.another_runtime()
    assert runtime.memory.archive(runtime.config.projects[0]).size == 11
    assert Archive([Segment.open(file)]).size == 11
    runtime.database.close()
