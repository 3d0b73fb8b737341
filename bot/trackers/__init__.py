"""Bugzilla, Jira and a folder of files, behind one protocol."""

from urllib.parse import parse_qs, urlsplit

from bot.config.trackers import BugzillaConfig, JiraConfig, TrackerConfig
from bot.errors import InputError
from bot.trackers.protocol import Tracker


def connect(config: TrackerConfig) -> Tracker:
    """Nothing is sent until the tracker is first used. Threads may share it; processes may not."""
    # Each client library takes a while to import, and most teams use one.
    if isinstance(config, BugzillaConfig):
        from bot.trackers.bugzilla.tracker import BugzillaTracker

        return BugzillaTracker(config)
    if isinstance(config, JiraConfig):
        from bot.trackers.jira.tracker import JiraTracker

        return JiraTracker(config)
    from bot.trackers.folder.tracker import FolderTracker

    return FolderTracker(config)


def ticket_id_in(url_or_id: str) -> str:
    """The ticket's id or key, given that or the address that a browser shows for it."""
    text = url_or_id.strip()
    if "://" not in text:
        return text.removeprefix("#")
    url = urlsplit(text)
    query = parse_qs(url.query)
    if named := query.get("id") or query.get("selectedIssue"):
        return named[0]
    last = url.path.rstrip("/").rpartition("/")[2]
    if not last.rpartition("-")[2].isdecimal():
        raise InputError(f"{url.hostname}{url.path} is not the address of one ticket")
    return last
