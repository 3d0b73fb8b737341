import hmac
import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from bot.store import tables
from tests.servers import free_port, wait_until
from tests.web.kit import Client
from tests.workers.kit import LEAK
from workers.jobs.poll import poll

SECRET = "a-shared-secret"


def failing(web, probe="/healthz"):
    reply = web.stranger.get(probe)
    assert reply.status_code == (503 if reply.json()["failing"] else 200)
    return reply.json()["failing"]


def set_all(web, table, **values):
    with web.bot.runtime.database.connect() as connection:
        connection.execute(update(table).values(**values))


def scraped(web):
    families = text_string_to_metric_families(web.stranger.get("/metrics").text)
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


def test_health_fails_when_due_work_is_not_finished_and_recovers_when_it_is(local_web):
    bot = local_web.bot
    bot.site.file("Memory leak")
    bot.pass_time(60)
    poll(bot.runtime, "main")
    assert failing(local_web) == []
    bot.pass_time(3600)
    assert failing(local_web) == ["analysis"]
    assert failing(local_web, "/readyz") == failing(local_web, "/livez") == []
    bot.run()
    assert failing(local_web) == []


def test_writes_that_wait_are_a_fault_only_while_nothing_holds_them_back(local_web):
    local_web.restart(mode="auto")
    local_web.bot.command("pause")
    local_web.bot.triaged()
    local_web.bot.pass_time(3600)
    assert failing(local_web) == []
    local_web.bot.command("resume")
    assert failing(local_web) == ["publish"]


def test_a_dead_scheduler_or_a_refused_login_fails_the_poll(local_web):
    set_all(local_web, tables.ProjectRow, polled_at=1)
    assert failing(local_web) == ["poll"]
    local_web.bot.site.expire_token()
    local_web.bot.run()
    assert failing(local_web) == ["poll"]
    assert scraped(local_web)["mandelbot_login_refused", "main"] == 1


def test_it_is_not_ready_before_the_first_poll(local_web):
    set_all(local_web, tables.ProjectRow, polled_at=None)
    assert failing(local_web, "/readyz") == ["poll"]


def test_without_its_database_it_stays_alive_and_says_so(local_web):
    with local_web.bot.runtime.database.connect() as connection:
        connection.exec_driver_sql("DROP TABLE projects")
    assert failing(local_web) == failing(local_web, "/readyz") == ["database"]
    assert failing(local_web, "/livez") == []
    assert scraped(local_web) == {("mandelbot_database_up",): 0}


def test_metrics_count_finished_and_waiting_work(web):
    web.restart(mode="auto")
    web.bot.site.edit(web.bot.triaged(), closed=True)
    web.bot.triaged("RAISE")
    web.bot.later(100)
    web.bot.later(100)
    metrics = scraped(web)
    assert metrics["mandelbot_writes_total", "main"] == 2
    assert metrics["mandelbot_queue_rows", "analysis", "main", "parked"] == 1
    assert metrics["mandelbot_recent_labels", "bug/mandel/arb/mem", "main"] == 1


def test_beyond_loopback_metrics_need_their_secret(local_web, monkeypatch):
    config = local_web.bot.runtime.config
    assert not config.web.model_copy(update={"host": "0.0.0.0"}).is_local
    monkeypatch.setenv("SCRAPER", SECRET)
    local_web.restart('web.metrics_secret.env = "SCRAPER"')
    for token, status in ((SECRET, 200), ("wrong", 401), ("\xe9", 401)):
        headers = {"Authorization": f"Bearer {token}", "Host": "web"}
        assert local_web.stranger.get("/metrics", headers=headers).status_code == status


@pytest.fixture
def hooked(local_web, monkeypatch):
    monkeypatch.setenv("HOOK", SECRET)
    local_web.restart('web.webhooks.main.env = "HOOK"', tracker={"poll_seconds": 3600})
    local_web.bot.run()
    return local_web


def signed(body, secret=SECRET):
    return {"X-Hub-Signature": f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"}


@pytest.mark.parametrize(
    ("tracker", "headers", "status"),
    [
        ("main", signed(b"not even JSON" * 10_000), 202),
        ("main", {"X-Mandelbot-Secret": SECRET}, 202),
        ("main", signed(b"another body"), 401),
        ("main", {"X-Mandelbot-Secret": "wr\xf6ng"}, 401),
        ("main", {}, 401),
        ("other", signed(b"not even JSON" * 10_000, ""), 401),
    ],
)
def test_only_a_webhook_with_the_secret_hastens_a_poll(hooked, tracker, headers, status):
    body = b"not even JSON" * 10_000
    reply = hooked.stranger.post(f"/webhooks/{tracker}", data=body, headers=headers)
    assert reply.status_code == status
    assert hooked.bot.rows(tables.TrackerRow)[0].is_hastened == (status == 202)


def test_run_turns_a_webhook_into_labels_long_before_the_next_poll(hooked):
    bot, port = hooked.bot, free_port()
    bot.configure(mode="auto", top=f'web.port = {port}\nweb.webhooks.main.env = "HOOK"')
    polled_at = bot.rows(tables.ProjectRow)[0].polled_at
    process = bot.spawn("run")
    wait_until(lambda: bot.rows(tables.ProjectRow)[0].polled_at > polled_at, "the first poll")
    ticket = bot.site.file("Memory leak")
    with Client(f"http://127.0.0.1:{port}") as client:
        client.post("/webhooks/main", headers=signed(b"")).raise_for_status()
    wait_until(lambda: bot.site.labels(ticket) == LEAK, "the labels")
    process.terminate()
    assert process.wait() == 0


def test_a_port_in_use_stops_serve_but_not_run_and_both_say_why(local_bot):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        local_bot.configure(top=f"web.port = {taken.getsockname()[1]}")
        ticket = local_bot.site.file("Memory leak")
        serve, _ = local_bot.spawn("serve"), local_bot.spawn("run")
        assert serve.wait() == 2
        wait_until(lambda: local_bot.site.labels(ticket), "the labels")
    assert local_bot.log.count("another program is using it. Change web.port") == 2
