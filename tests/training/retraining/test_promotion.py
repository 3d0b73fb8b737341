import re

from bot.classify.bundle import Bundle
from bot.config.loading import load_config
from bot.decisions import Correction
from bot.store import tables
from bot.store.learning import bundles
from bot.store.learning.unpacking import folder_of
from tests.training.retraining.team import ALARM, labelled, shuffled, write_csv
from workers.runtime import Runtime


def train(bot, pairs=None, *options, status=0):
    files = [write_csv(bot.folder / "labels.csv", pairs)] if pairs else []
    return bot.command("train", *files, *options, status=status)


def states(bot):
    return re.findall(r"^\w{12}  (\w*)", bot.command("models", "list"), re.MULTILINE)


def test_a_running_worker_follows_a_promotion_and_its_rollback(bot):
    def verdict():
        return bot.rows(tables.VerdictRow, ticket=bot.entry(bot.triaged(ALARM.summary)).id)[-1]

    (bot.folder / "code").mkdir()
    bot.configure(code="code")
    bot.runtime.database.close()
    bot.runtime = Runtime(load_config(bot.path))
    train(bot, labelled(150))
    before = verdict()
    assert states(bot) == ["candidate", "active"]
    preview = bot.command("models", "promote", "--dry-run")
    assert re.search(r"gives 1 another label.\n  \S+: [\w /]+ -> [\w /]+  Wombatctl alarm", preview)
    assert states(bot) == ["candidate", "active"]
    assert "On 30 labels that neither bundle learned" in bot.command("models", "promote")
    assert "Wombatctl" not in bot.command("models", "list")
    after = verdict()
    old, new = (each.content["classification"]["probabilities"]["bug"] for each in (before, after))
    assert old > 0.5 > new
    assert after.bundle == bot.rows(tables.BundleRow)[0].checksum
    assert "nothing new" in train(bot, status=1)
    bot.command("models", "rollback")
    assert verdict().bundle == before.bundle
    assert states(bot) == ["retired", "active"]
    assert "nothing to roll back" in bot.command("models", "rollback", status=2)


def test_a_bundle_trained_on_shuffled_labels_is_refused(local_bot):
    assert "Refused" in train(local_bot, shuffled(labelled(150)), "--promote", status=1)
    true = write_csv(local_bot.folder / "true.csv", labelled(200, skip=150))
    assert "Refused" in local_bot.command("models", "promote", "--labels", true, status=1)
    assert states(local_bot) == ["refused", "active"]


def test_a_candidate_that_only_ties_is_refused(local_bot):
    easy = [pair for pair in labelled(150) if "Wombatctl" not in pair[0]]
    assert "It is a tie" in train(local_bot, easy, "--promote", status=1)


def test_labels_that_a_bundle_learned_are_no_evidence_for_it(local_bot):
    train(local_bot, labelled(50))
    same = str(local_bot.folder / "labels.csv")
    refusal = local_bot.command("models", "promote", "--labels", same, status=1)
    assert "No label is left to compare on" in refusal
    assert "--labels FILE" in refusal
    assert "too little evidence" in refusal


def test_feedback_teaches_unless_it_is_restricted_or_retracted(local_bot):
    def newest():
        with local_bot.runtime.database.connect() as connection:
            checksum = bundles.listing(connection)[0].checksum
            return Bundle.load(folder_of(connection, checksum, local_bot.runtime.config))

    local_bot.configure(mode="dry-run", project="include_restricted = true")
    given = {local_bot.site.file(summary): label for summary, label in labelled(20)}
    for at in range(6):
        given[local_bot.site.file(f"The zeroday quokkasploit {at} works", restricted=True)] = "bug"
    local_bot.run()
    for at, (ticket, label) in enumerate(given.items()):
        local_bot.decide(ticket, Correction(label), "eve" if at < 4 else "bob")
    assert "from 20 labels" in train(local_bot)
    assert "wombatctl" in newest().vocabulary()
    assert "quokkasploit" not in newest().vocabulary()
    local_bot.command("feedback", "retract", "--author", "eve")
    assert "from 16 labels" in train(local_bot)


def test_the_service_goes_on_from_the_active_bundle_once_in_each_period(local_bot, caplog):
    train(local_bot, labelled(100), "--promote")
    crashes = [summary for summary, _ in labelled(80, skip=100) if "crashes" in summary]
    tickets = {local_bot.site.file(f"Numbat drill: {summary}"): "nonbug" for summary in crashes}
    local_bot.run()
    for ticket, label in tickets.items():
        local_bot.decide(ticket, Correction(label), "bob")
    local_bot.configure(top="retraining = { every_days = 366, promote = true }")
    with caplog.at_level("INFO", logger="workers"):
        local_bot.run()
        local_bot.run()
    assert caplog.text.count("retraining ended") == 1
    assert "from 90 labels" in caplog.text
    assert states(local_bot) == ["active", "retired", ""]
