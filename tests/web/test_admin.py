import pytest

from bot.store import tables
from bot.store.learning import bundles


@pytest.fixture
def ada(local_web):
    return local_web.user("ada", "admin")


def done(client):
    return [(a["action"], a["detail"]) for a in reversed(client.json("/actions")["actions"])]


def test_a_parked_ticket_shows_its_reason_and_only_an_admin_retries_it(local_web, ada):
    ticket, path = local_web.triaged("RAISE", "the parser broke")
    local_web.bot.later(100)
    local_web.bot.later(100)
    assert "the parser broke" in ada.get("/health").text
    local_web.user().act(f"{path}/retry", 403)
    ada.act(f"{path}/retry")
    ada.act(f"{path}/retry", 409)
    assert local_web.bot.entry(ticket).state == "waiting"
    assert done(ada) == [("retried", "")]


def test_a_pause_holds_an_approved_write_until_it_is_lifted(local_web, ada):
    ticket, path = local_web.triaged()
    ada.act("/pause")
    ada.act(f"{path}/approve", shown=ada.json(path)["shown"])
    local_web.bot.run()
    assert (ada.json("/health")["paused_by"], local_web.bot.site.writes) == ("ada", 0)
    ada.act("/resume")
    local_web.bot.run()
    assert local_web.bot.site.labels(ticket)
    assert [action for action, _ in done(ada)] == ["paused writes", "approved", "resumed writes"]


@pytest.mark.parametrize(("order", "state"), [("release", "review"), ("discard", "discarded")])
def test_a_flood_is_released_or_discarded(local_web, order, state):
    local_web.restart(tracker={"flood_tickets": 1})
    local_web.bot.site.file("One")
    local_web.triaged("Two")
    ada = local_web.user("ada", "admin")
    assert f"/trackers/main/{order}" in ada.get("/health").text
    ada.act(f"/trackers/main/{order}")
    local_web.bot.run()
    assert [row.state for row in local_web.bot.rows(tables.TicketRow)] == [state] * 2


def test_a_refused_login_is_shown_without_the_secret(local_web, ada):
    local_web.bot.site.expire_token()
    local_web.bot.run()
    page = ada.get("/health").text
    assert "Login refused" in page
    assert local_web.bot.site.token not in page


def test_a_promotion_is_listed_and_rolled_back(local_web, ada):
    stored = {"checksum": "abc", "base": "", "created_by": "ada", "summary": "300 labels"}
    with local_web.bot.runtime.database.transaction() as connection:
        connection.execute(
            tables.BundleRow.__table__.insert(), stored | {"archive": b"", "memory": b""}
        )
        bundles.promote(connection, "abc", "ada")
    assert "300 labels" in ada.get("/models").text
    ada.act("/models/rollback")
    ada.act("/models/rollback", 409)
    assert ada.json("/models")["bundles"][0]["state"] == "retired"
    assert done(ada) == [("rolled back", "to the base bundle")]


def test_feedback_is_retracted_only_through_its_own_ticket(local_web, ada):
    (_, path), (_, other) = local_web.triaged(), local_web.triaged()
    ada.act(f"{path}/confirm", label="bug/mandel/arb/mem")
    [item] = ada.json("/models")["feedback"]
    ada.act(f"{other}/feedback/{item['id']}/retract", 409)
    local_web.user().act(f"{path}/feedback/{item['id']}/retract", 403)
    ada.act(f"{path}/feedback/{item['id']}/retract")
    assert ada.json("/models")["feedback"][0]["ignored_because"] == "ada retracted it"
