import pytest

from bot.store import tables
from bot.web.api import admin
from tests.web.kit import promote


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
    ada.act("/pause")
    assert "Writes were paused by ada" in local_web.user().get(path).text
    ada.act(f"{path}/approve", shown=ada.json(path)["shown"])
    local_web.bot.run()
    assert (ada.json("/health")["paused_by"], local_web.bot.site.writes) == ("ada", 0)
    ada.act("/resume")
    local_web.bot.run()
    assert local_web.bot.site.labels(ticket)
    assert [action for action, _ in done(ada)] == ["paused writes", "approved", "resumed writes"]


@pytest.mark.parametrize(("order", "state"), [("release", "review"), ("discard", "discarded")])
def test_a_flood_is_released_or_discarded_as_it_was_shown(local_web, order, state):
    local_web.restart(tracker={"flood_tickets": 1})
    local_web.bot.site.file("One")
    local_web.triaged("Two")
    ada = local_web.user("ada", "admin")
    [flood] = ada.json("/health")["floods"]
    local_web.triaged("Three")
    held = ada.json(f"/floods/{flood['name']}")["tickets"]
    assert [ticket["summary"] for ticket in held] == ["One", "Two"]
    assert f"{order.title()} 2 tickets?" in ada.get(f"/floods/{flood['name']}").text
    ada.act(f"/floods/{flood['name']}/{order}")
    ada.act(f"/floods/{flood['name']}/{order}", 409)
    local_web.bot.run()
    assert [row.state for row in local_web.bot.rows(tables.TicketRow)] == [state, state, "held"]
    ada.act(f"/trackers/main/{order}")
    assert ada.json("/health")["floods"] == []


def test_parked_work_feedback_and_activity_are_paged_and_searched(web, monkeypatch):
    monkeypatch.setattr(admin, "PARKED_A_PAGE", 1)
    monkeypatch.setattr(admin, "FEEDBACK_A_PAGE", 2)
    ada, (ticket, path) = web.user("ada", "admin"), web.triaged()
    broken = [web.bot.site.file("RAISE", cause) for cause in ("100% Broken", "out of ink")]
    for _ in range(3):
        web.bot.later(100)
    pages = [ada.json("/health", page=page) for page in (1, 2)]
    assert [(len(page["parked"]), page["parked_total"]) for page in pages] == [(1, 2)] * 2
    assert pages[0]["parked"] != pages[1]["parked"]
    assert ada.json("/health", q="% broken")["parked_total"] == 1
    assert "Retry" in ada.get(f"/tickets/{pages[0]['parked'][0]['ticket']}").text
    web.bot.site.edit(broken[0], summary="Repaired")
    web.bot.run()
    assert ada.json("/health")["parked_total"] == 1

    ada.act(f"{path}/correct", label="nonbug")
    key = web.bot.site.key(ticket)
    pages = [ada.json("/models", page=page, q=f"ADA {key}") for page in (1, 2, 3)]
    assert [(len(p["feedback"]), p["feedback_total"]) for p in pages] == [(2, 5), (2, 5), (1, 5)]
    [item] = ada.json("/models", q='"memory leak"')["feedback"]
    ada.act(f"{path}/feedback/{item['id']}/retract")
    assert all(each["ignored_because"] for each in ada.json(path)["feedback"])

    web.bot.command("database", "prune")
    for q, found in (("SHELL", ["pruned"]), (key, ["retracted", "corrected"]), ("nobody", [])):
        assert [each["action"] for each in ada.json("/actions", q=q)["actions"]] == found


def test_a_refused_login_is_shown_without_the_secret(local_web, ada):
    local_web.bot.site.expire_token()
    local_web.bot.run()
    page = ada.get("/health").text
    assert "Login refused" in page
    assert local_web.bot.site.token not in page


def test_a_rollback_names_its_target_and_a_second_tab_cannot_repeat_it(local_web, ada):
    for checksum in ("abc", "def"):
        promote(local_web, checksum)
    assert "Roll back to bundle abc" in ada.get("/models").text
    promotion = ada.json("/models")["rollback"]["promotion"]
    ada.act("/models/rollback", promotion=promotion)
    ada.act("/models/rollback", 409, promotion=promotion)
    assert ada.post("/api/models/rollback").status_code == 204
    ada.act("/models/rollback", 409)
    assert done(ada)[1:] == [
        ("promoted", "bundle def"),
        ("rolled back", "to bundle abc"),
        ("rolled back", "to the base bundle"),
    ]


def test_feedback_is_retracted_only_through_its_own_ticket(local_web, ada):
    (_, path), (_, other) = local_web.triaged(), local_web.triaged()
    ada.act(f"{path}/confirm", label="bug/mandel/arb/mem")
    [item] = ada.json("/models")["feedback"]
    ada.act(f"{other}/feedback/{item['id']}/retract", 409)
    local_web.user().act(f"{path}/feedback/{item['id']}/retract", 403)
    ada.act(f"{path}/feedback/{item['id']}/retract")
    assert ada.json("/models")["feedback"][0]["ignored_because"] == "ada retracted it"
