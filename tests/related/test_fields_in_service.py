import json

from bot.store import tables
from tests.related.history import ABOUT_UI, everyday_tickets

LEARNED = 'related.fields.priority.values = ["High"]\n'


def prepare(bot, settings=LEARNED, **filing):
    """Triagers raise the priority of whatever is about the interface."""
    bot.configure(project=settings)
    for summary, description, component, created in everyday_tickets(110):
        ticket = bot.site.file(summary, description, created=created, priority="Low", **filing)
        if component == "UI":
            bot.site.edit(ticket, priority="High")
            bot.site.records[ticket].events[-1].time = created
    bot.command("sync")


def guesses(bot, ticket):
    row = json.loads(bot.command("triage", ticket, "--format", "jsonl").splitlines()[-1])
    return [(guess["field"], guess["value"]) for guess in row.get("fields", ())]


def test_a_learned_value_is_shown_and_by_default_not_written(bot):
    prepare(bot)
    ticket = bot.triaged(*ABOUT_UI, priority="Low")
    assert guesses(bot, bot.site.key(ticket)) == [("priority", "High")]
    assert bot.site.records[ticket].priority == "Low"
    assert "priority High: live, right for 100% of" in bot.command("status")


def test_a_value_that_the_bot_wrote_teaches_nothing(local_bot):
    prepare(local_bot, LEARNED + "related.fields.priority.write = true")
    ticket = local_bot.triaged(*ABOUT_UI, priority="Low")
    assert local_bot.site.records[ticket].priority == "High"
    for command in ("run", "--once"), ("sync",):
        local_bot.command(*command)
        [stored] = local_bot.rows(tables.PastTicketRow, ticket_id=ticket)
        assert "priority" not in stored.lessons


def test_restricted_tickets_teach_nothing(local_bot):
    local_bot.site.sees_restricted = True
    prepare(local_bot, restricted=True)
    assert "priority High: silent" in local_bot.command("status")
