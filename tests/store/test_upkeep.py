from bot.store import tables
from tests.workers.kit import LEAK, RACE


def test_pruning_erases_text_and_forgets_nothing_that_was_posted(bot):
    pruned, corrected = bot.triaged("Leak in ACME's cache"), bot.triaged("Race")
    bot.site.edit(corrected, by="bob", remove=["mandelbot:timing"])
    bot.later(10)
    bot.configure(mode="review")
    bot.triaged("Still awaiting review")
    bot.later(100 * 86_400)
    assert "Pruned 1 ticket" in bot.command("database", "prune")
    assert "ACME" not in repr(bot.dump())
    assert len(bot.rows(tables.VerdictRow)) == 2

    bot.configure(mode="auto")
    bot.site.records[pruned].remarks.clear()
    bot.command("backfill", "--since", "200d")
    bot.run()
    assert (bot.site.labels(pruned), bot.site.comments(pruned)) == (LEAK, [])


def test_one_command_moves_an_installation_to_postgresql(local_bot, postgresql):
    bot = local_bot
    bot.site.edit(bot.triaged(), by="bob", remove=["mandelbot:aging"])
    bot.configure(mode="review")
    awaiting = bot.triaged("Race")
    before, old = bot.dump(), bot.another_runtime()

    bot.database_url = postgresql.new_database()
    bot.configure(mode="auto")
    assert "2 of them tickets" in bot.command("database", "move")
    assert bot.dump() == before
    bot.command("approve", awaiting, "--yes")
    assert (bot.site.labels(bot.triaged()), bot.site.labels(awaiting)) == (LEAK, RACE)

    assert "already holds tickets" in bot.command("database", "move", status=2)
    with old.database.connect() as connection:
        assert connection.execute(tables.PauseRow.__table__.select()).first()
    old.database.close()
