"""What a ticket costs the tracker."""

import pytest

from bot.comment import MARKER, Comment


@pytest.mark.parametrize(
    ("site", "most"),
    [("bugzilla", 9), ("bmo", 5), ("jira-cloud", 5), ("jira-dc", 5), ("jira-service", 5)],
    indirect=["site"],
)
def test_two_looks_labels_and_a_comment_take_few_requests(site, tracker, most):
    tracker.log_in()
    ticket_id = site.file("Leak")
    site.say(ticket_id, "Only after a week")
    site.requests.clear()
    assert tracker.inspect(ticket_id).additions == "Only after a week"
    tracker.change_labels(ticket_id, ["leak"], [])
    comment_id = tracker.post_comment(ticket_id, Comment(MARKER))
    seen = tracker.inspect(ticket_id)
    assert (seen.comment_id, seen.history[0].added) == (comment_id, {"leak"})
    assert len(site.requests) <= most
