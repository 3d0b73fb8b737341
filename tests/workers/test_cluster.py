"""Real Celery workers, over a real Redis and PostgreSQL."""

import json
import signal

import pytest

from benchmarks.service.chaos import audit, shake_cluster
from bot.onnx_session import open_session
from bot.setup.broker import BrokerUnavailableError
from bot.store.tables import VerdictRow
from tests.servers import Redis, Sentinel, wait_until
from tests.workers.kit import LEAK, ROOT, install

celery_app = pytest.importorskip("workers.celery_app", reason="needs mandelbot[cluster]")

UNUSUAL = "tests.workers.unusual"
QUICK = "retry_seconds = 0.1, settle_seconds = 0.5, job_seconds = 4"


@pytest.fixture
def cluster(request, redis):
    for bot in install(request, "bugzilla", "postgresql"):
        top = f'broker = "{redis.url}"\ntiming = {{ {QUICK} }}'
        bot.configure(top=top, tracker={"poll_seconds": 0.3, "timeout_seconds": 3.5})
        yield bot


def triage(bot, summary="Memory leak", *more):
    ticket = bot.site.file(summary, *more)
    wait_until(lambda: bot.site.labels(ticket) and bot.site.comments(ticket), summary)
    return ticket


def test_tickets_get_through_whatever_befalls_redis_postgresql_or_a_worker(
    cluster, redis, postgresql
):
    cluster.spawn("scheduler")
    first = cluster.site.file("Memory leak")
    waiting = wait_until(lambda: redis.client().lrange("mandelbot.analysis", 0, -1), "a message")
    assert b"leak" not in b"".join(waiting)
    assert redis.client().llen("mandelbot.slow") <= 1
    redis.client().flushall()
    worker = cluster.spawn("worker")
    wait_until(lambda: cluster.site.labels(first) == LEAK, "the flushed ticket")

    redis.restart()
    triage(cluster)
    postgresql.restart()
    cluster.configure()
    triage(cluster, "FORK", "a leak")

    poisons = [cluster.site.file(order) for order in ("CRASH", "FREEZE")]
    triage(cluster)
    wait_until(lambda: {cluster.entry(t).state for t in poisons} == {"parked"}, "parking")
    assert "died or hung" in cluster.command("status", status=1)

    gate = cluster.folder / "gate"
    in_hand = cluster.site.file("WAIT", str(gate))
    wait_until(gate.exists, "the analysis")
    worker.send_signal(signal.SIGTERM)
    gate.unlink()
    assert worker.wait() == 0
    assert cluster.entry(in_hand).state == "sent"
    assert f"ticket={first} " in cluster.log


def test_a_forked_worker_triages_with_the_real_models(cluster):
    (cluster.folder / "code").mkdir()
    (cluster.folder / "code" / "invoice.py").write_text("def invoice_total(lines): ...")
    top = f'broker = "{cluster.runtime.config.broker}"'
    cluster.configure(top=top, code="code", project='labels.fallback = "unsure"')
    for command in (["scheduler"], ["worker", "--concurrency", "1"]):
        cluster.spawn(*command, module=None)
    ticket = cluster.site.file("Crash in invoice_total with an empty invoice")
    wait_until(lambda: cluster.site.labels(ticket), "the labels")
    [verdict] = cluster.rows(VerdictRow)
    assert [file["path"] for file in verdict.content["files"]] == ["invoice.py"]


def test_workers_go_on_after_redis_stops_in_the_middle_of_a_backlog(cluster, redis):
    tickets = [cluster.site.file("Memory leak") for _ in range(40)]
    cluster.spawn("scheduler")
    workers = [cluster.spawn("worker", "--concurrency", "1") for _ in range(2)]
    wait_until(lambda: any(map(cluster.site.comments, tickets)), "the first comment")
    redis.stop()
    wait_until(lambda: "Trying again" in cluster.log, "a failure to reconnect")
    redis.start()
    wait_until(lambda: all(map(cluster.site.labels, tickets)), "the other tickets")
    assert [worker.poll() for worker in workers] == [None, None]
    assert audit(cluster) == {"triaged": 40, "lost": 0, "doubled": 0}


def test_a_worker_that_takes_no_work_exits_and_a_busy_one_does_not(cluster, redis, monkeypatch):
    cluster.configure(top=f'broker = "{redis.url}"')
    cluster.spawn("scheduler")
    options = "worker", "--concurrency", "1", "--queue", "analysis"
    busy, gate = cluster.spawn(*options, module=UNUSUAL), cluster.folder / "gate"
    cluster.site.file("WAIT", str(gate))
    wait_until(gate.exists, "the analysis")
    cluster.site.file("Memory leak")
    monkeypatch.setenv("UNUSUAL", "deaf")
    assert cluster.spawn(*options, module=UNUSUAL).wait(120) == 1
    assert "exiting to be restarted" in cluster.log
    assert busy.poll() is None


def test_a_pool_that_spawns_its_processes_works_as_one_that_forks(cluster, monkeypatch):
    monkeypatch.setenv("UNUSUAL", "spawns")
    cluster.spawn("scheduler")
    cluster.spawn("worker", "--concurrency", "1", module=UNUSUAL)
    ticket = triage(cluster)
    wait_until(lambda: f"ticket={ticket} " in cluster.log, "a line in the log")


def test_another_celery_application_on_the_same_redis_is_left_alone(cluster, redis):
    theirs = redis.client()
    delayed = {"body": "", "headers": {}, "properties": {"delivery_info": {}}}
    theirs.hset("unacked", "tag", json.dumps([delayed, "", "celery"]))
    theirs.zadd("unacked_index", {"tag": 1})
    cluster.spawn("scheduler")
    cluster.spawn("worker", "--concurrency", "1")
    triage(cluster)
    others = {key for key in theirs.scan_iter() if b"mandelbot." not in key}
    assert (others, theirs.hkeys("unacked")) == ({b"unacked", b"unacked_index"}, [b"tag"])


def test_the_work_follows_sentinel_to_a_new_master(cluster, redis):
    options = "--replicaof", "127.0.0.1", redis.port
    redis.client().config_set("repl-diskless-sync-delay", 0)
    with Redis(*options) as replica:
        wait_until(lambda: replica.client().info()["master_link_status"] == "up", "the replica")
        with Sentinel(redis) as sentinel:
            url = f"sentinel://127.0.0.1:{sentinel.port}/0?master_name=main"
            cluster.configure(top=f'broker = "{url}"\ntiming = {{ {QUICK} }}')
            cluster.spawn("scheduler")
            cluster.spawn("worker", "--concurrency", "1")
            triage(cluster)
            redis.stop()
            triage(cluster)
    assert audit(cluster) == {"triaged": 2, "lost": 0, "doubled": 0}


def test_an_onnx_session_keeps_to_one_thread():
    options = open_session(next((ROOT / "bot" / "models").rglob("*.onnx"))).get_session_options()
    assert (options.intra_op_num_threads, options.inter_op_num_threads) == (1, 1)


def test_enqueueing_fails_and_does_not_block_while_the_broker_is_down(cluster, redis):
    app = celery_app.create_app(cluster.runtime.config)
    celery_app.enqueue(app, "analysis", [[1]])
    assert not celery_app.is_empty(app, "analysis")
    redis.stop()
    with pytest.raises(BrokerUnavailableError):
        celery_app.enqueue(app, "analysis", [[1]])
    with pytest.raises(BrokerUnavailableError):
        celery_app.is_empty(app, "analysis")


def test_the_limits_nest_and_nothing_is_opened_before_the_fork(cluster, monkeypatch):
    monkeypatch.setattr(celery_app, "Runtime", None)
    config = cluster.runtime.config
    settings = celery_app.create_app(config).conf
    timeout, timing = config.trackers["main"].timeout_seconds, config.timing
    assert timeout < timing.job_seconds < settings.task_time_limit < timing.lease_seconds
    assert (settings.worker_prefetch_multiplier, settings.result_backend) == (1, None)


def test_a_seeded_run_of_kills_and_restarts_loses_and_doubles_nothing(cluster, redis, postgresql):
    reports = [("Memory leak", "")] * 30
    shake_cluster(cluster, redis, postgresql, reports, kills=3, module="tests.workers.scripted")
    assert audit(cluster) == {"triaged": 30, "lost": 0, "doubled": 0}
