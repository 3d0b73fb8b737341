import pytest
from sqlalchemy import update

from bot.decisions import Confirmation, Correction, Rejection
from bot.git.errors import RepositoryError
from bot.store.overview.overrides import Evidence
from bot.store.tables import ProjectRow
from tests.web.kit import local_web  # noqa: F401
from tests.workers.kit import LEAK, local_bot  # noqa: F401
from workers.jobs.poll import poll
from workers.jobs.reconcile import reconcile

MEMORY = "bug/mandel/arb/mem"


@pytest.fixture
def web(local_web):  # noqa: F811
    local_web.restart(mode="auto")
    local_web.admin = local_web.user("ada", "admin", project="DEMO")
    return local_web


def assert_fails(web, stage, cause):
    """Everywhere that health is shown."""
    [tracker] = web.admin.json("/health")["trackers"]
    assert (tracker["stalled"], cause in " ".join(tracker["problems"])) == ([stage], True)
    assert cause in web.bot.command("status", status=1)
    assert web.stranger.get("/healthz").json() == {"ok": False, "failing": [stage]}
    assert f'stalled{{stage="{stage}",tracker="main"}} 1.0' in web.stranger.get("/metrics").text


def assert_works(web):
    assert "main: working" in web.bot.command("status")
    assert web.stranger.get("/healthz").ok


def test_a_repository_that_cannot_be_read_is_named_and_holds_back_only_the_comment(
    web, monkeypatch
):
    bot, analyze = web.bot, web.bot.analyst.analyze

    def without_code(ticket, project):
        if project.repositories:
            raise RepositoryError("no repository is at that address")
        return analyze(ticket, project)

    monkeypatch.setattr(bot.analyst, "analyze", without_code)
    ticket = bot.triaged()
    bot.later(60)
    bot.later(60)
    assert (bot.site.labels(ticket), bot.site.comments(ticket)) == (LEAK, [])
    assert_fails(web, "analysis", "no repository is at that address")
    monkeypatch.undo()
    bot.later(60)
    assert len(bot.site.comments(ticket)) == 1
    assert_works(web)


@pytest.mark.parametrize(("fault", "cause"), [(500, "HTTP 500"), (503, "HTTP 503")])
def test_a_tracker_that_fails_every_write_is_named(web, fault, cause):
    web.bot.site.fail_next(fault, on="write", times=2)
    web.bot.triaged()
    web.bot.later(15)
    assert cause in web.bot.command("status", status=1)
    assert not web.stranger.get("/healthz").ok
    web.bot.later(1000)
    assert_works(web)


def test_with_only_the_page_running_two_missed_polls_are_named(web):
    with web.bot.runtime.database.connect() as connection:
        connection.execute(update(ProjectRow).values(polled_at=ProjectRow.polled_at - 125))
    assert_fails(web, "poll", "Start `mandelbot run`")


def test_a_projects_admin_is_told_that_the_tracker_is_down(web):
    web.bot.site.fail_next_read(503)
    web.bot.run()
    assert_fails(web, "poll", "HTTP 503")


def test_override_rates_count_only_what_a_person_has_seen(web):
    bot = web.bot
    _, removed, closed = (bot.triaged() for _ in range(3))
    assert "overridden" not in bot.command("status")
    bot.site.edit(removed, by="bob", remove=["mandelbot:aging"])
    bot.site.edit(closed, by="bob", closed=True)
    bot.configure(mode="review")
    confirmed, rejected, restored, _ = (bot.triaged() for _ in range(4))
    bot.decide(confirmed, Confirmation(MEMORY))
    bot.decide(rejected, Rejection())
    bot.decide(restored, Correction("nonbug"))
    bot.decide(restored, Correction(MEMORY))
    shown = bot.command("status")
    assert f"{MEMORY}: 1 of 5 (20%) overridden, 1 rejected" in shown
    assert "too little evidence for auto: people have seen 5 of the 30" in shown


@pytest.mark.parametrize(
    ("seen", "refused", "is_enough"),
    [(29, 0, False), (30, 0, True), (30, 2, False), (200, 20, True), (200, 25, False)],
)
def test_auto_takes_a_record_that_chance_cannot_explain(seen, refused, is_enough):
    assert Evidence(seen, refused).is_enough == is_enough


def test_a_comment_that_always_fails_is_named_while_labels_go_through_and_is_parked(web):
    bot = web.bot
    bot.site.fail_next(500, on="comment", times=20)
    ticket = bot.triaged()
    bot.later(15)
    assert bot.site.labels(ticket) == LEAK
    assert_fails(web, "publish", "HTTP 500")
    for _ in range(11):
        bot.later(4000)
    assert_fails(web, "publish", "was parked")
    bot.triaged("Vague")
    assert_fails(web, "publish", "was parked")


def test_writes_sent_by_analysis_hide_no_dead_queue_of_approved_ones(web):
    bot = web.bot
    bot.command("pause")
    bot.triaged()
    bot.command("resume")
    fresh = bot.site.file("Memory leak")
    bot.pass_time(600)
    poll(bot.runtime, "main")
    reconcile(bot.runtime, bot.entry(fresh).id)
    assert bot.site.labels(fresh) == LEAK
    assert_fails(web, "publish", "queue publish")
