"""What every tracker does, the folder included."""

from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from typing import get_args

import pytest

from bot.comment import MARKER, Comment
from bot.trackers.errors import RefusedError, TicketGoneError
from bot.trackers.protocol import Field
from tests.standins import KINDS
from tests.trackers.live import on_sites

pytestmark = on_sites(*KINDS, "folder")
COMMENT = Comment(f"Likely a leak.\n\n1. src/pool.py\n2. src/cache.py\n\n{MARKER}")


def test_login_names_the_account_and_the_time(site, tracker):
    login = tracker.log_in()
    assert login.account == site.bot
    assert abs(login.server_time - datetime.now(UTC)) < timedelta(hours=1)


def test_a_ticket_is_read_as_it_was_filed(site, tracker):
    description = "Steps:\n1. open 💥\nIt says \x1b[31mnaïve\x1b[0m"
    ticket_id = site.file("Crash on 💾", description, labels=["crash", "ui"], component="UI")
    ticket = tracker.read(ticket_id)
    assert (ticket.id, ticket.key) == (ticket_id, site.key(ticket_id))
    assert (ticket.report.summary, ticket.report.description) == ("Crash on 💾", description)
    assert (ticket.components, ticket.labels) == (("UI",), {"crash", "ui"})
    assert (ticket.is_open, ticket.is_restricted) == (True, False)


def test_a_ticket_is_found_by_the_name_that_people_use(site, tracker):
    ticket_id = site.file("No description")
    ticket = tracker.read(site.key(ticket_id))
    assert (ticket.id, ticket.report.description) == (ticket_id, "")


def test_a_look_up_leaves_out_the_tickets_that_are_gone(site, tracker):
    wanted, _ = site.file("Wanted"), site.file("Another")
    found = tracker.look_up([wanted, "987654"])
    assert [(ticket.id, ticket.is_restricted) for ticket in found] == [(wanted, False)]


@pytest.mark.parametrize("ticket_id", ["987654", "../user", "1 OR 2", ""])
def test_a_ticket_that_does_not_exist_is_gone(tracker, ticket_id):
    with pytest.raises(TicketGoneError):
        tracker.read(ticket_id)


def test_a_poll_finds_what_was_filed_since_the_login(site, tracker):
    since = tracker.log_in().server_time
    filed = {site.file(f"Report {number}") for number in range(3)}
    assert filed <= {ticket.id for ticket in tracker.changed_since(site.project, since)}


def test_labels_come_and_go_without_touching_other_peoples(site, tracker):
    ticket_id = site.file("Leak", labels=["crash", "theirs"])
    for _ in range(2):
        tracker.change_labels(ticket_id, ["bot:bug", "bot:aging"], [])
    assert site.labels(ticket_id) == {"crash", "theirs", "bot:bug", "bot:aging"}
    tracker.change_labels(ticket_id, [], ["bot:aging", "never-there"])
    assert tracker.read(ticket_id).labels == {"crash", "theirs", "bot:bug"}


def test_history_tells_the_bots_labels_from_a_persons_correction(site, tracker):
    ticket_id = site.file("Leak")
    tracker.change_labels(ticket_id, ["bot:bug", "bot:aging"], [])
    site.edit(ticket_id, add=["bot:timing"], remove=["bot:aging"])
    ours, theirs = tracker.inspect(ticket_id).history
    assert (ours.author, ours.added, ours.removed) == (site.bot, {"bot:bug", "bot:aging"}, set())
    assert (theirs.field, theirs.added, theirs.removed) == ("labels", {"bot:timing"}, {"bot:aging"})
    assert theirs.author != site.bot


def test_a_comment_is_found_again_after_a_restart(site, tracker, tmp_path):
    ticket_id = site.file("Leak")
    assert tracker.inspect(ticket_id).comment_ids == ()
    comment_id = tracker.post_comment(ticket_id, COMMENT)
    assert site.connect(tmp_path).inspect(ticket_id).comment_ids[0] == comment_id
    assert [comment.text for comment in site.comments(ticket_id)] == [COMMENT.text]


def test_users_text_stays_text_and_mentions_nobody(site, tracker):
    link = "https://git.example.com/a_b/blob/1f/pkg/__init__.py#L3"
    lines = [
        "h1. pkg/__init__.py and src/*.py or lib/* `x`",
        r"[~alice] \[~alice] \\[~accountid:1] @alice C:\new\\x",
        "{noformat}{color:red} !https://example.com/a.png! f(x) :) ;)) :D &#91;~bob] <b>",
        f"||a|| # -b- ??c?? {link}",
        MARKER,
    ]
    ticket_id = site.file("Markup")
    tracker.post_comment(ticket_id, Comment("\n".join(lines), links=(link,)))
    assert site.comments(ticket_id)[0].text.splitlines() == lines


def test_past_tickets_come_with_their_descriptions(site, tracker):
    since = tracker.log_in().server_time
    filed = {
        site.file(f"Report {number}", f"Text {number}"): f"Text {number}" for number in range(3)
    }
    found = {t.id: t.report.description for t in tracker.past_tickets(site.project, since)}
    assert filed.items() <= found.items()


def test_a_ticket_can_be_given_another_current_component(site, tracker):
    ticket_id, _ = site.file("Misplaced"), site.file("Placed", component="UI")
    assert sorted(tracker.components(site.project)) == ["Core", "UI"]
    tracker.set_field(ticket_id, "component", "UI")
    assert tracker.read(ticket_id).components == ("UI",)


def test_each_field_that_a_tracker_offers_is_set_once_and_shows_in_the_history(site, tracker):
    ticket_id = site.file("Leak")
    kind = "task" if getattr(site, "version", None) else "Task"
    values = {"priority": "Low", "severity": "major", "type": kind, "assignee": site.account("bob")}
    wanted = {field: values[field] for field in tracker.settable_fields() & set(values)}
    for field, value in [*wanted.items()] * 2:
        tracker.set_field(ticket_id, field, value)
    seen = tracker.inspect(ticket_id)
    ticket = seen.ticket
    now = {"type": ticket.report.reported_type}
    assert {field: now.get(field) or getattr(ticket, field) for field in wanted} == wanted
    assert {"priority", "assignee"} <= set(wanted)
    assert sorted((c.field, *c.added, c.author) for c in seen.history) == sorted(
        (field, value, site.bot) for field, value in wanted.items()
    )


def test_a_field_that_a_tracker_lacks_is_refused(site, tracker):
    for field in set(get_args(Field)) - tracker.settable_fields():
        with pytest.raises(RefusedError, match=field):
            tracker.set_field(site.file("Leak"), field, "task")


def test_a_duplicate_is_linked_once_and_stays_open(site, tracker):
    original, ticket_id = site.key(site.file("Leak")), site.file("Leak again")
    for _ in range(2):
        tracker.link_duplicate(ticket_id, original)
    seen = tracker.inspect(ticket_id)
    assert (seen.ticket.links, seen.ticket.is_open) == ({original}, True)
    assert [(change.field, change.added) for change in seen.history] == [("link", {original})]


def test_a_comment_is_deleted_where_the_tracker_says_that_it_can_be(site, tracker):
    ticket_id = site.file("Leak")
    comment_id = tracker.post_comment(ticket_id, COMMENT)
    can_delete = tracker.capabilities.can_delete_comments
    for _ in range(2):
        with nullcontext() if can_delete else pytest.raises(RefusedError, match="private"):
            tracker.delete_comment(ticket_id, comment_id)
    assert tracker.inspect(ticket_id).comment_ids == (() if can_delete else (comment_id,))
