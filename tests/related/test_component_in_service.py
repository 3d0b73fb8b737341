import pytest

from bot.store import tables
from tests.related.history import ABOUT_UI, file_everyday

OPTED_IN = "related.set_component = true"


def prepare(bot, **settings):
    bot.site.components = ("Core", "UI", "General")
    bot.configure(**settings)
    file_everyday(bot.site)
    bot.command("sync")


def component_of(bot, ticket):
    return bot.site.records[ticket].component


def held_back(bot):
    """A ticket that has been analyzed, while its writes still wait."""
    bot.command("pause")
    ticket = bot.triaged(*ABOUT_UI, component="General")
    assert bot.rows(tables.WriteRow, kind="component")
    return ticket


def release(bot):
    bot.command("resume")
    bot.run()


def test_by_default_it_is_suggested_and_not_set(local_bot):
    prepare(local_bot)
    ticket = local_bot.triaged(*ABOUT_UI, component="General")
    assert component_of(local_bot, ticket) == "General"
    assert "belongs in the component UI" in local_bot.site.comments(ticket)[0].text
    assert "component: UI" in local_bot.command("triage", ticket)


def test_it_is_set_once_and_a_move_back_stands(bot):
    prepare(bot, project=OPTED_IN)
    unsorted = "General" if bot.runtime.config.trackers["main"].kind == "bugzilla" else None
    ticket = bot.triaged(*ABOUT_UI, component=unsorted)
    assert component_of(bot, ticket) == "UI"
    bot.site.edit(ticket, component=unsorted)
    bot.command("backfill", "--since", "1h")
    bot.run()
    assert component_of(bot, ticket) == unsorted


def test_a_chosen_component_is_neither_changed_nor_questioned(local_bot):
    prepare(local_bot, project=OPTED_IN)
    ticket = local_bot.triaged(*ABOUT_UI, component="Core")
    assert component_of(local_bot, ticket) == "Core"
    assert "component" not in local_bot.site.comments(ticket)[0].text


@pytest.mark.parametrize("mode", ["dry-run", "review"])
def test_it_waits_in_the_outbox_like_every_write(local_bot, mode):
    prepare(local_bot, project=OPTED_IN, mode=mode)
    local_bot.triaged(*ABOUT_UI, component="General")
    [write] = local_bot.rows(tables.WriteRow, kind="component")
    assert (write.state, write.content, local_bot.site.writes) == (mode, ["UI"], 0)


@pytest.mark.parametrize("moves", [["Core"], ["Core", "General"]])
def test_a_persons_move_before_the_write_wins(local_bot, moves):
    prepare(local_bot, project=OPTED_IN)
    ticket = held_back(local_bot)
    for component in moves:
        local_bot.site.edit(ticket, component=component)
    release(local_bot)
    assert component_of(local_bot, ticket) == moves[-1]


def test_opting_out_stops_a_write_that_is_already_planned(local_bot):
    prepare(local_bot, project=OPTED_IN)
    ticket = held_back(local_bot)
    local_bot.configure(project="")
    release(local_bot)
    assert component_of(local_bot, ticket) == "General"


def test_a_retired_component_is_neither_set_nor_named(local_bot):
    prepare(local_bot, project=OPTED_IN)
    ticket = held_back(local_bot)
    local_bot.site.components = ("Core", "General")
    release(local_bot)
    assert "component" not in local_bot.site.comments(ticket)[0].text
    assert [w.state for w in local_bot.rows(tables.WriteRow, kind="component")] == []
    assert "component:" not in local_bot.command("triage", ticket)


def test_a_lost_reply_sets_it_no_second_time(local_bot):
    prepare(local_bot, project=OPTED_IN + '\ncomment.audience = "none"\nlabels.mute = ["bug"]')
    local_bot.site.fail_next("lost-reply", on="write")
    ticket = local_bot.triaged(*ABOUT_UI, component="General")
    local_bot.later(1000)
    assert (component_of(local_bot, ticket), local_bot.site.writes) == ("UI", 1)
    assert local_bot.states() == ["sent"]


def test_it_learns_from_a_persons_move_and_not_from_its_own(local_bot):
    prepare(local_bot, project=OPTED_IN)
    ticket = local_bot.triaged(*ABOUT_UI, component="General")
    local_bot.run()
    local_bot.command("sync")
    assert (
        local_bot.rows(tables.PastTicketRow, ticket_id=ticket)[0].lessons.get("component") is None
    )
    local_bot.site.edit(ticket, component="Core")
    local_bot.run()
    assert local_bot.rows(tables.PastTicketRow, ticket_id=ticket)[0].lessons["component"][0] == [
        "Core"
    ]
