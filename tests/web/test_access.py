import re

import pytest
from sqlalchemy import update

from bot.store import tables
from tests.web.kit import PASSWORD

OTHER_PROJECT = '[[projects]]\ntracker = "main"\nname = "OTHER"\nwait_minutes = 0'


def operations(client):
    """Every method and path of the API, from its own description."""
    described = client.json("/openapi.json")["paths"]
    return [
        (method, re.sub(r"\{\w+\}", "1", path.replace("{order}", "retry")))
        for path, methods in described.items()
        for method in methods
        if path.startswith("/api/")
    ]


def test_without_a_login_no_part_of_the_api_or_the_pages_answers(local_web):
    local_web.triaged()
    found = operations(local_web.user())
    assert len(found) > 15
    for method, path in found:
        assert local_web.stranger.request(method, path).status_code == 401
        page = local_web.stranger.request(method, path.removeprefix("/api"))
        assert page.url.startswith(f"{local_web.address}/login")
    assert local_web.stranger.get("/api/openapi.json").status_code == 401


def test_a_login_leads_to_the_page_that_was_asked_for_and_a_logout_ends_it(web):
    web.add_user("rita")
    browser = web.client()
    asked = browser.get("/tickets?label=bug%2Fbohr").url.partition("/login")[2]
    reply = browser.log_in(" Rita ", query=asked)
    assert reply.url == f"{web.address}/tickets?label=bug%2Fbohr"
    assert re.search("HttpOnly.*SameSite=lax", reply.history[0].headers["Set-Cookie"])
    copied = dict(browser.cookies)
    browser.post("/logout", {"csrf": browser.csrf()})
    assert web.stranger.get("/api/tickets", cookies=copied).status_code == 401


def test_a_login_never_leads_to_another_site(local_web):
    local_web.add_user("rita")
    for elsewhere in ("//example.invalid", "/\\example.invalid", "https://example.invalid"):
        form, query = {"name": "rita", "password": PASSWORD}, {"next": elsewhere}
        reply = local_web.stranger.post("/login", form, params=query, allow_redirects=False)
        assert reply.headers["Location"] == "/"


def test_guessing_is_throttled_for_that_name_and_address_only(web):
    web.add_user("rita")
    assert [web.stranger.log_in("rita", "guess").status_code for _ in range(5)] == [401] * 5
    assert web.stranger.log_in("rita").status_code == 429
    elsewhere = web.client()
    elsewhere.headers["X-Forwarded-For"] = "192.0.2.7"
    assert elsewhere.log_in("rita").ok
    with web.bot.runtime.database.connect() as connection:
        connection.execute(update(tables.LoginAttemptRow).values(made_at=0))
    assert web.stranger.log_in("rita").ok


def test_an_unknown_name_gets_the_same_answer_and_is_not_stored(local_web):
    reply = local_web.stranger.log_in("my-password-by-mistake")
    assert (reply.status_code, "name or the password is wrong" in reply.text) == (401, True)
    assert "mandelbot users add" in reply.text
    assert "mistake" not in str(local_web.bot.dump())


def test_a_session_expires_and_neither_it_nor_the_password_is_stored(local_web):
    local_web.add_user("rita")
    browser = local_web.client()
    browser.log_in("rita")
    stored = str(local_web.bot.dump())
    assert PASSWORD not in stored
    assert browser.cookies["mandelbot"] not in stored
    local_web.end_sessions()
    assert browser.get("/api/tickets").status_code == 401


def test_a_session_changes_nothing_without_its_own_token_or_from_another_site(local_web):
    local_web.add_user("ada", "admin")
    browser, second = local_web.client(), local_web.client()
    browser.log_in("ada")
    second.log_in("ada")
    own = {"csrf": browser.csrf()}
    for path, form, headers in (
        ("/pause", {}, {}),
        ("/api/pause", {}, {}),
        ("/pause", {"csrf": second.csrf()}, {}),
        ("/pause", own, {"Origin": "https://example.invalid"}),
        ("/pause", own, {"Sec-Fetch-Site": "same-site"}),
        ("/login", {"name": "ada", "password": PASSWORD}, {"Origin": "null"}),
    ):
        assert browser.post(path, form, headers=headers).status_code == 403
    assert local_web.bot.rows(tables.PauseRow) == []
    browser.post("/pause", own, headers={"Origin": local_web.address})
    assert local_web.bot.rows(tables.PauseRow)[0].paused_by == "ada"


def test_only_its_own_names_are_served_and_https_makes_the_cookie_secure(local_web):
    def status(host, path="/login"):
        return local_web.stranger.get(path, headers={"Host": host}).status_code

    address = local_web.address
    assert [status(host) for host in ("localhost:1", "[::1]:1", "10.0.0.1")] == [200] * 3
    assert [status(host) for host in ("triage.example", "localhost.example", "[")] == [400] * 3
    assert (status("triage.example", "/metrics"), status("triage.example", "/livez")) == (400, 200)
    assert address.startswith("http://127.0.0.1:")
    local_web.restart('web.public_url = "https://Triage.example/"')
    assert status("triage.example") == 200
    assert status("localhost", "/metrics") == 401
    local_web.add_user("rita")
    form = {"name": "rita", "password": PASSWORD}
    cookie = local_web.stranger.post("/login", form, allow_redirects=False).headers["Set-Cookie"]
    assert re.fullmatch("__Host-mandelbot=.*; Secure", cookie)


def test_a_role_in_one_project_shows_and_changes_nothing_of_another(web):
    web.restart(project=OTHER_PROJECT)
    web.bot.run()
    ticket, hidden = web.triaged("Memory leak")
    web.user("root", "admin").act(f"{hidden}/confirm", label="bug/mandel/arb/mem")
    web.triaged("A race", project="OTHER")
    web.triaged("RAISE")
    web.bot.later(100)
    web.bot.later(100)
    olga = web.user("olga", "admin", "OTHER")
    assert [entry["summary"] for entry in olga.json("/tickets")["tickets"]] == ["A race"]
    for query in ({"q": web.bot.site.key(ticket)}, {"project": "main/DEMO"}):
        assert olga.json("/tickets", **query) == {
            "tickets": [], "next_before": None, "awaiting_review": 0,
        }  # fmt: skip
    assert olga.get(f"/api{hidden}").status_code == 404
    olga.act(f"{hidden}/correct", 404, label="nonbug")
    olga.act("/pause", 403)
    for path in ("/insights", "/health", "/models", "/actions"):
        assert not re.search("DEMO|RAISE|arb/mem|root", olga.get(f"/api{path}").text)
        assert olga.get(path).ok


@pytest.mark.parametrize("path", ["/health", "/models", "/actions"])
def test_a_reviewer_is_no_admin(local_web, path):
    rita = local_web.user()
    assert rita.get(path).status_code == rita.get(f"/api{path}").status_code == 403


def test_a_restricted_ticket_is_for_admins_even_where_the_bot_triages_it(local_web):
    local_web.restart(project="include_restricted = true")
    _, path = local_web.triaged("Secret leak", restricted=True)
    rita, ada = local_web.user(), local_web.user("ada", "admin")
    assert (rita.get(path).status_code, ada.get(path).status_code) == (404, 200)
    assert rita.json("/tickets")["tickets"] == rita.json("/insights")["hotspots"] == []


def test_bad_requests_are_refused_with_the_cause(local_web):
    rita = local_web.user()
    assert "bug/bohr" in rita.get("/tickets?label=heisenbug").text
    assert rita.get(f"/api/tickets/{2**70}").status_code == 422
    assert rita.post("/login", {"name": "x" * 100_000}).status_code == 413
    assert "no page at this address" in rita.get("/docs").text
