"""What a ticket costs the tracker."""

import pytest

from bot.comment import MARKER, Comment


@pytest.mark.parametrize(
    ("site", "most"),
    [("bugzilla", 9), ("bmo", 5), ("jira-cloud", 6), ("jira-dc", 6), ("jira-service", 6)],
    indirect=["site"],
)
def test_two_looks_labels_and_a_comment_take_few_requests(site, tracker, most, monkeypatch):
    monkeypatch.setattr("bot.trackers.bugzilla.tracker._JUST_SEEN_SECONDS", 600)
    tracker.log_in()
    ticket_id = site.file("Leak")
    site.say(ticket_id, "Only after a week")
    site.requests.clear()
    assert tracker.inspect(ticket_id).additions == "Only after a week"
    assert len(list(tracker.look_up([ticket_id]))) == 1
    tracker.change_labels(ticket_id, ["leak"], [])
    comment_id = tracker.post_comment(ticket_id, Comment(MARKER))
    seen = tracker.inspect(ticket_id)
    assert (seen.comment_ids[0], seen.history[0].added) == (comment_id, {"leak"})
    assert len(site.requests) <= most
