import json
from email import message_from_bytes
from email.policy import default

import pytest
from aiosmtpd.controller import Controller

from bot.store.tables import NotificationRow
from tests.servers import free_port
from tests.standins.server import Reply, Server

TOKEN = "hookT0kenQ8w7e6r5"
LOUD = "Data loss @channel <!here> <at>All</at> [x](https://evil.example)"


class Webhook:
    def __init__(self):
        self.received, self.status = [], 200

    def answer(self, request):
        if self.status == 200:
            self.received.append(request.body)
        return Reply(self.status, {})

    @property
    def titles(self):
        return [message["title"] for message in self.received]


def listen(bot, monkeypatch, url, settings='events = ["urgent"]', **changes):
    monkeypatch.setenv("CHANNEL", url)
    bot.configure(project=f'[notifications.team]\nurl.env = "CHANNEL"\n{settings}', **changes)


@pytest.fixture
def hook(local_bot, monkeypatch):
    hook = Webhook()
    server = Server(hook.answer, None)
    url = f"{server.url.replace('http', 'json')}/{TOKEN}"
    hook.listen = lambda *settings, **changes: listen(
        local_bot, monkeypatch, url, *settings, **changes
    )
    hook.listen()
    yield hook
    server.__exit__()


def test_an_urgent_flag_is_told_once_and_the_reporters_words_stay_text(local_bot, hook):
    ticket = local_bot.triaged(LOUD)
    local_bot.site.say(ticket, "It happened again")
    local_bot.command("backfill", "--since", "1d")
    local_bot.later(7200)
    [message] = hook.received
    assert message["title"] == "Mandelbot: possible data loss in DEMO"
    assert message["message"].endswith(local_bot.site.link(ticket))
    assert "Data loss" in message["message"]
    assert not any(part in message["message"] for part in ("@", "<", "[", "https://evil"))


def test_a_vulnerability_or_a_restricted_ticket_is_named_by_key_and_link_only(local_bot, hook):
    hook.listen("digest_hour = 0", mode="review")
    local_bot.path.write_text(
        local_bot.path.read_text().replace(
            "wait_minutes", "include_restricted = true\nwait_minutes"
        )
    )
    local_bot.runtime.database.close()
    local_bot.runtime = local_bot.another_runtime()
    local_bot.site.file("ACME has a leak, CVE-2026-1")
    local_bot.triaged("Data loss at ACME", restricted=True)
    assert len(hook.received) == 3
    assert "ACME" not in json.dumps(hook.received)


def test_a_dry_run_sends_nothing(local_bot, hook):
    hook.listen("digest_hour = 0", mode="dry-run")
    local_bot.triaged(LOUD)
    local_bot.site.expire_token()
    local_bot.later(60)
    local_bot.later(600)
    assert hook.received == []


def test_the_cap_defers_and_drops_nothing(local_bot, hook):
    hook.listen('events = ["urgent"]\nper_hour = 2')
    for _ in range(3):
        local_bot.triaged(LOUD)
    assert len(hook.received) == 2
    local_bot.later(3601)
    assert len(hook.received) == 3


def test_a_refused_notification_fails_health_is_tried_again_and_hides_its_url(
    local_bot, hook, caplog
):
    hook.status = 500
    local_bot.triaged(LOUD)
    shown = local_bot.command("status", status=1)
    assert "notification to team was not delivered" in shown
    hook.status = 200
    local_bot.later(61)
    assert (len(hook.received), local_bot.rows(NotificationRow)[0].state) == (1, "sent")
    assert TOKEN not in f"{shown} {caplog.text} {local_bot.dump()}"


def test_a_fault_that_lasts_is_told_once_and_one_that_passes_is_not(local_bot, hook):
    hook.listen('events = ["health"]')
    local_bot.site.fail_next_read(503)
    local_bot.run()
    local_bot.later(600)
    assert hook.received == []
    local_bot.site.expire_token()
    for _ in range(3):
        local_bot.later(600)
    assert hook.titles == ["Mandelbot is not working"]


def test_the_digest_comes_by_mail_once_a_day_and_doctor_sends_a_test(local_bot, monkeypatch):
    mails = []

    class Inbox:
        async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
            mails.append(message_from_bytes(envelope.content, policy=default))
            return "250 OK"

    smtp = Controller(Inbox(), hostname="127.0.0.1", port=free_port())
    smtp.start()
    url = f"mailto://127.0.0.1:{smtp.port}?from=bot@example.com&to=team@example.com"
    listen(local_bot, monkeypatch, url, "digest_hour = 0", mode="review")
    local_bot.triaged("Leak in <b>the</b> cache")
    local_bot.later(600)
    assert "a test was sent" in local_bot.command("doctor", "--notify")
    smtp.stop()
    assert [m["Subject"] for m in mails] == ["Mandelbot: what waits for you", "Mandelbot: a test"]
    body = mails[0].get_body(("plain",)).get_content()
    assert "DEMO: 1 ticket to review." in body
    assert "<b>" not in mails[0].get_body(("html", "plain")).get_content()
