import pytest

from bot.trackers import additions
from bot.trackers.errors import UnavailableError
from tests.standins import KINDS
from tests.standins.server import Reply, Server

everywhere = pytest.mark.parametrize("site", KINDS, indirect=True)
in_jira = pytest.mark.parametrize("site", ["jira-cloud", "jira-dc"], indirect=True)


def read(tracker, ticket_id):
    return tracker.inspect(ticket_id).additions


def at_download(site, action):
    """Act just before the next request for a file's content."""

    def check():
        if "attachment/" in site.requests[-1][1]:
            action()
        else:
            site.before("read", check)

    site.before("read", check)


@everywhere
def test_only_the_first_few_early_additions_are_read(site, tracker):
    busy, late = site.file("Leak"), site.file("Hang")
    for number in range(9):
        site.say(busy, f"note{number}")
        site.attach(busy, "a.log", f"log{number}".encode())
    site.advance(additions.EARLY.total_seconds() + 60)
    site.say(late, "Any news?")
    site.attach(late, "a.log", b"Still there")
    assert read(tracker, busy).split() == [*(f"note{n}" for n in range(5)), "log0", "log1", "log2"]
    assert read(tracker, late) == ""


@everywhere
def test_a_long_log_gives_both_its_ends_and_a_huge_one_is_not_fetched(site, tracker, monkeypatch):
    monkeypatch.setattr(additions, "MAX_ATTACHMENT_BYTES", 300_000)
    ticket_id = site.file("Leak")
    site.attach(ticket_id, "huge.log", b"x" * 300_001)
    site.attach(ticket_id, "long.log", b"started\n" + b"tick\n" * 50_000 + b"\xff crashed")
    added = read(tracker, ticket_id)
    assert (added.split()[0], added.split()[-1]) == ("started", "crashed")
    assert len(added) <= additions.MAX_CHARACTERS_EACH + 1
    assert sum("attachment/" in path for _, path in site.requests) == 1


@everywhere
def test_no_download_starts_once_the_time_is_up(site, tracker, monkeypatch):
    monkeypatch.setattr(additions, "DOWNLOAD_SECONDS", 0)
    ticket_id = site.file("Leak")
    site.say(ticket_id, "See the log")
    site.attach(ticket_id, "a.log", b"crashed")
    assert read(tracker, ticket_id) == "See the log"


@everywhere
def test_a_rate_limit_on_a_download_is_obeyed(site, tracker):
    ticket_id = site.file("Leak")
    site.attach(ticket_id, "a.log", b"crashed")
    at_download(site, lambda: site.fail_next(429, retry_after=7))
    with pytest.raises(UnavailableError) as raised:
        read(tracker, ticket_id)
    assert raised.value.retry_after_seconds == 7


@everywhere
def test_a_file_that_is_deleted_after_its_listing_is_left_out(site, tracker):
    ticket_id = site.file("Leak")
    site.attach(ticket_id, "a.log", b"crashed")
    at_download(site, site.records[ticket_id].files.clear)
    assert read(tracker, ticket_id) == ""


@in_jira
def test_the_environment_is_read_once(site, tracker):
    seen = tracker.inspect(site.file("Leak", "It grows", environment="Solaris 11"))
    assert (seen.ticket.report.description + seen.additions).count("Solaris 11") == 1


@in_jira
def test_a_file_kept_on_another_host_is_left_out(site, tracker):
    ticket_id, visits = site.file("Leak"), []
    site.say(ticket_id, "See the log")
    site.attach(ticket_id, "a.log", b"crashed")
    with Server(visits.append) as store:
        at_download(site, lambda: site.fail_next(Reply(303, headers={"Location": store.url})))
        assert read(tracker, ticket_id) == "See the log"
    assert visits == []


@everywhere
def test_a_file_that_cannot_be_had_is_named_in_the_log_and_asked_for_again(site, tracker, caplog):
    ticket_id = site.file("Leak")
    site.attach(ticket_id, "a.log", b"crashed")
    at_download(site, lambda: site.fail_next_read(500))
    assert read(tracker, ticket_id) == ""
    assert "is left out" in caplog.text
    assert read(tracker, ticket_id) == "crashed"


@pytest.mark.parametrize("site", ["bugzilla", "bmo"], indirect=True)
def test_a_file_is_fetched_once_and_dropped_when_it_becomes_private(site, tracker):
    ticket_id = site.file("Leak")
    site.attach(ticket_id, "a.log", b"crashed")
    assert read(tracker, ticket_id) == read(tracker, ticket_id) == "crashed"
    site.records[ticket_id].files[0].private = True
    assert read(tracker, ticket_id) == ""
    assert sum("attachment/" in path for _, path in site.requests) == 1


@pytest.mark.parametrize("site", ["jira-dc"], indirect=True)
@pytest.mark.parametrize(("reader", "text"), [("session", "crashed"), ("nobody", "")])
def test_a_file_behind_a_login_page_is_read_or_reported(site, tracker, caplog, reader, text):
    ticket_id, site.serves_files_to = site.file("Leak"), reader
    site.attach(ticket_id, "a.log", b"crashed")
    assert read(tracker, ticket_id) == text
    assert ("/secure/attachment/" in caplog.text) == (not text)
