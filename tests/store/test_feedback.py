from bot.store.learning import feedback
from bot.store.learning.feedback import Feedback, lessons_of

PROJECTS = [("main", "DEMO")]
LEAK, STORAGE = "bug/mandel/arb/mem", "bug/mandel/arb/sto"


def lesson(*said):
    """Each is "+PATH" or "-PATH", oldest first."""
    given = [
        Feedback(at, 1, "1", text[1:], text[0] == "+", "bob", at, "tracker", None)
        for at, text in enumerate(said)
    ]
    [found] = lessons_of(given)
    return found.label, found.removed


def judged(bot):
    with bot.runtime.database.connect() as connection:
        whole = feedback.everything(connection, PROJECTS)
        assert feedback.recent(connection, PROJECTS, limit=1)[0] in whole
    return {each.key: each.ignored_because for each in whole}


def test_a_bare_removal_names_no_other_class():
    assert lesson("-bug") == (None, {"bug"})
    assert lesson("+bug", "-bug/mandel") == ("bug", {"bug/mandel"})


def test_the_last_word_stands():
    assert lesson(f"-{LEAK}", f"+{STORAGE}") == (STORAGE, set())
    assert lesson(f"+{LEAK}", "+nonbug") == ("nonbug", set())
    assert lesson(f"+{LEAK}", "+bug") == (LEAK, set())
    assert lesson(f"-{LEAK}", f"+{LEAK}") == (LEAK, set())
    assert lesson(f"+{LEAK}", "-bug/mandel") == (None, {"bug/mandel"})


def test_automation_bulk_edits_and_undo_teach_nothing(bot):
    by_hand, scripted, undone, *bulk = (bot.site.file("Memory leak") for _ in range(6))
    bot.run()
    bot.site.edit(by_hand, by="bob", remove=["mandelbot:aging"])
    bot.site.edit(scripted, by="automation", remove=["mandelbot:aging"])
    bot.site.advance(120)
    for ticket in bulk:
        bot.site.edit(ticket, by="bob", remove=["mandelbot:aging"])
    bot.run()
    bot.command("undo", "--since", "1d", typed="y\n")
    bot.run()
    bot.run()
    assert not bot.site.labels(undone)
    assert judged(bot) == {
        bot.site.key(by_hand): None,
        bot.site.key(scripted): "it was made by automation",
        **dict.fromkeys(map(bot.site.key, bulk), "it was part of a bulk edit"),
    }


def test_retracted_feedback_does_not_come_back_with_the_history(local_bot):
    ticket = local_bot.triaged()
    local_bot.site.edit(ticket, by="bob", remove=["mandelbot:aging"])
    local_bot.run()
    assert "is not bug/mandel/arb" in local_bot.command("feedback", "list")
    assert "No feedback" in local_bot.command("feedback", "retract", "--author", "eve", status=2)
    local_bot.command("feedback", "retract", "--author", local_bot.site.account("bob"))
    local_bot.site.edit(ticket, summary="Another title")
    local_bot.run()
    assert "retracted it" in judged(local_bot)[ticket]
