"""What Bugzilla and Jira both do when the server, the network or the key fails."""

import logging
import threading
import traceback
from datetime import timedelta
from email.utils import format_datetime

import pytest

from bot.comment import MARKER, Comment
from bot.errors import ConfigError
from bot.trackers.errors import (
    LoginError,
    TicketGoneError,
    TrackerError,
    UnavailableError,
    UnknownOutcomeError,
)
from tests.standins import KINDS
from tests.standins.faults import ATTEMPTS
from tests.standins.server import Reply, Server

pytestmark = pytest.mark.parametrize("site", KINDS, indirect=True)
COMMENT = Comment(MARKER)


def everything_said_by(error):
    chain = []
    while error:
        chain += [*traceback.format_exception(error), repr(error), repr(vars(error))]
        error = error.__cause__ or error.__context__
    return "".join(chain)


def test_connecting_sends_nothing(site, tracker):
    assert site.requests == []


def test_the_time_is_the_servers(site, tracker):
    site.advance(-86_400)
    assert abs(tracker.log_in().server_time - site.now()) < timedelta(hours=1)


def test_a_lost_reply_leaves_one_comment_that_can_be_found(site, tracker):
    ticket_id = site.file("Leak")
    site.fail_next("lost-reply", on="comment")
    with pytest.raises(UnknownOutcomeError):
        tracker.post_comment(ticket_id, COMMENT)
    assert [comment.id for comment in site.comments(ticket_id)] == [
        tracker.inspect(ticket_id).comment_ids[0]
    ]


def test_no_failed_write_is_sent_again(site, tracker):
    ticket_id = site.file("Leak")
    for fault, outcome in [
        ("drop", UnknownOutcomeError),
        (500, UnknownOutcomeError),
        (503, UnknownOutcomeError),
        (429, UnavailableError),
        (409, UnavailableError),
    ]:
        site.fail_next(fault, on="comment", retry_after=1)
        with pytest.raises(UnavailableError) as raised:
            tracker.post_comment(ticket_id, COMMENT)
        assert raised.type is outcome
    assert site.comments(ticket_id) == []


def test_retry_after_is_passed_on_in_seconds_or_as_a_date(site, tracker):
    ticket_id, now = site.file("Leak"), site.now()
    dated = {"Date": format_datetime(now), "Retry-After": format_datetime(now + timedelta(hours=1))}
    for headers, wait in [
        ({"Retry-After": "900"}, 900),
        (dated, 3600),
        ({"Retry-After": "soon"}, None),
    ]:
        for on, use in (
            ("read", tracker.read),
            ("labels", lambda id_: tracker.set_field(id_, "component", "UI")),
        ):
            times = ATTEMPTS if on == "read" and not wait else 1
            site.fail_next(Reply(429, "Slow down", headers), on=on, times=times)
            with pytest.raises(UnavailableError) as raised:
                use(ticket_id)
            assert raised.value.retry_after_seconds == wait


def test_a_reply_that_breaks_off_is_an_unknown_outcome(site, tracker):
    site.fail_next(
        Reply(201, {"id": 1}, {"Content-Length": 99, "Connection": "close"}), on="comment"
    )
    with pytest.raises(UnknownOutcomeError):
        tracker.post_comment(site.file("Leak"), COMMENT)


def test_a_silent_server_times_out(site, tmp_path):
    given_up = threading.Event()
    site.before("any", given_up.wait)
    with pytest.raises(UnavailableError, match="timed out"):
        site.connect(tmp_path, timeout_seconds=0.05).log_in()
    given_up.set()


@pytest.mark.parametrize("fault", ["drop", 429, 500, "html-403", Reply(401, "<html>Who are you?")])
def test_a_read_is_tried_again_where_it_fails(site, tracker, fault):
    site.fail_next(fault)
    tracker.log_in()
    site.fail_next(fault)
    assert tracker.inspect(site.file("Leak")).ticket.report.summary == "Leak"


@pytest.mark.parametrize(
    "refusal", ["html-403", Reply(403, {"message": "Forbidden"}), Reply(401, "<html>Who are you?")]
)
def test_a_firewalls_refusal_of_a_write_neither_ends_the_login_nor_the_ticket(
    site, tracker, refusal
):
    site.fail_next(refusal, on="comment")
    with pytest.raises(UnavailableError):
        tracker.post_comment(site.file("Leak"), COMMENT)


@pytest.mark.parametrize("padding", [0, 1_000_000])
def test_a_reply_that_trickles_is_given_up(site, tmp_path, padding):
    """Every byte comes well within the timeout, first in the headers and then in the body."""
    tracker, ticket_id = site.connect(tmp_path, timeout_seconds=0.6), site.file("Leak")
    slow = Reply(201, {"id": "1" + " " * padding}, seconds_per_byte=0.0001 if padding else 0.1)
    site.fail_next(slow, on="comment")
    with pytest.raises(UnknownOutcomeError, match="timed out"):
        tracker.post_comment(ticket_id, COMMENT)
    assert tracker.log_in().account == site.bot


def test_a_write_that_is_applied_late_is_an_unknown_outcome_and_is_found_later(site, tracker):
    ticket_id = site.file("Leak")
    site.fail_next("late-write", on="comment")
    with pytest.raises(UnknownOutcomeError):
        tracker.post_comment(ticket_id, COMMENT)
    assert tracker.inspect(ticket_id).comment_ids == ()
    site.apply_late_writes()
    assert tracker.inspect(ticket_id).comment_ids[0] == site.comments(ticket_id)[0].id


def test_a_server_that_drops_kept_connections_fails_no_read_and_no_write(site, tracker):
    ticket_id, site.drops_kept_connections = site.file("Leak"), True
    tracker.change_labels(ticket_id, ["leak"], [])
    assert tracker.post_comment(ticket_id, COMMENT) == tracker.inspect(ticket_id).comment_ids[0]


def test_a_failed_first_contact_is_not_remembered(site, tracker):
    site.fail_next_read(503)
    with pytest.raises(UnavailableError, match="503"):
        tracker.log_in()
    assert tracker.log_in().account == site.bot


def test_an_expired_token_never_looks_like_an_empty_poll_or_a_missing_ticket(site, tracker):
    since, ticket_id = tracker.log_in().server_time, site.file("Leak")
    assert list(tracker.changed_since(site.project, since))
    site.expire_token()
    for use in (
        tracker.log_in,
        lambda: list(tracker.changed_since(site.project, since)),
        lambda: tracker.read(ticket_id),
        lambda: tracker.inspect(ticket_id).comment_ids[0],
        lambda: tracker.change_labels(ticket_id, ["leak"], []),
        lambda: tracker.post_comment(ticket_id, COMMENT),
    ):
        with pytest.raises(LoginError):
            use()


def test_a_rotated_key_needs_no_restart(site, tracker, tmp_path):
    tracker.log_in()
    site.token = "the-next-token"
    site.settings(tmp_path)
    assert tracker.log_in().account == site.bot


def test_a_ticket_that_the_bot_may_not_see_is_gone_and_not_a_bad_key(site, tracker):
    site.sees_restricted = False
    with pytest.raises(TicketGoneError):
        tracker.read(site.file("Overflow", restricted=True))


def test_no_ticket_is_missed_when_pages_are_short_and_tickets_move_meanwhile(site, tracker):
    since, site.page_cap = site.now(), 3
    filed = [site.file(f"Report {number}") for number in range(10)]
    tickets = tracker.changed_since(site.project, since)
    first = next(tickets)
    site.move(first.id, "OTHER")
    site.edit(filed[4], summary="Edited")
    assert [first.id, *(ticket.id for ticket in tickets)] == filed


def test_the_key_is_in_no_log_message_or_chained_exception(site, tracker, caplog):
    caplog.set_level(logging.DEBUG)
    ticket_id, said = site.file("Leak"), []
    tracker.read(ticket_id)
    echo = f"no such key: {site.token}"
    for fault in (
        *("drop", 500, 404),
        Reply(400, {"error": True, "code": 50, "message": echo, "errorMessages": [echo]}),
        Reply(302, headers={"Location": f"{site.url}/login?next={site.token}"}),
    ):
        site.fail_next(fault, times=ATTEMPTS if fault in ("drop", 500) else 1)
        with pytest.raises(TrackerError) as raised:
            tracker.read(ticket_id)
        said.append(everything_said_by(raised.value))
    assert "GET /rest/" in caplog.text
    assert site.token not in "".join(said) + caplog.text


def test_a_key_file_with_more_in_it_is_refused_unquoted(site, tmp_path):
    (tmp_path / "notes").write_text(f"{site.token}\nexpires in May")
    with pytest.raises(ConfigError, match="on one line") as raised:
        site.connect(tmp_path, secret={"file": tmp_path / "notes"}).log_in()
    assert site.token not in everything_said_by(raised.value)


def test_a_redirect_is_never_followed(site, tracker):
    tracker.log_in()
    visits = []
    with Server(visits.append) as elsewhere:
        site.fail_next(Reply(307, headers={"Location": f"{elsewhere.url}/login"}))
        with pytest.raises(UnavailableError, match="single-sign-on"):
            tracker.log_in()
    assert visits == []
