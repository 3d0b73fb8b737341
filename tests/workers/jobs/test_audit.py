import pytest

from bot.store import tables
from bot.store.work import ledger
from tests.standins import KINDS
from tests.workers.kit import install


@pytest.fixture(params=KINDS)
def any_bot(request):
    yield from install(request, request.param)


def test_a_ticket_that_the_bot_can_no_longer_see_is_erased_at_the_next_poll(any_bot):
    bot = any_bot
    bot.configure(mode="review")
    bot.site.sees_restricted = False
    hidden, deleted, _ = map(bot.triaged, ("Leak in ACME", "Race in ACME", "Leak in public"))
    bot.site.restrict(hidden)
    bot.site.delete(deleted)
    bot.run()
    assert "ACME" not in repr(bot.dump())
    assert [row.state for row in bot.rows(tables.TicketRow)] == ["skipped", "skipped", "review"]
    assert bot.states() == ["review"] * 2


def test_every_stored_ticket_gets_its_turn(local_bot, monkeypatch):
    monkeypatch.setattr(ledger, "_AUDITED_AT_ONCE", 2)
    for ticket in [local_bot.triaged("Leak in ACME") for _ in range(5)]:
        local_bot.site.delete(ticket)
    for _ in range(4):
        local_bot.run()
    assert "ACME" not in repr(local_bot.dump())
    local_bot.runtime.database.close()
    assert b"ACME" not in (local_bot.runtime.config.state_folder / "mandelbot.db").read_bytes()


def test_losing_sight_of_a_whole_project_erases_nothing(local_bot):
    ticket = local_bot.triaged()
    local_bot.site.delete(ticket)
    local_bot.site.projects.remove("DEMO")
    local_bot.run()
    assert local_bot.entry(ticket).summary == "Memory leak"


def test_a_restriction_is_noted_by_the_poll_that_sees_it_even_if_the_ticket_is_kept(local_bot):
    ticket = local_bot.triaged()
    local_bot.configure(wait=10, project="include_restricted = true")
    local_bot.site.edit(ticket, restricted=True, closed=True)
    local_bot.run()
    assert local_bot.entry(ticket).is_restricted


def test_a_held_ticket_that_is_deleted_loses_its_summary(local_bot):
    local_bot.configure(tracker={"flood_tickets": 2})
    flood = [local_bot.site.file(summary) for summary in ("One", "Two", "About ACME")]
    local_bot.run()
    local_bot.site.delete(flood[-1])
    local_bot.run()
    assert "ACME" not in repr(local_bot.dump())
