"""Whether the bot can do its work in a Bugzilla product."""

from collections.abc import Iterator
from typing import Any

from bot.config.projects import ProjectConfig
from bot.config.settings import Config
from bot.config.trackers import BugzillaConfig
from bot.setup.findings import Finding, blocks_writing, logging_in, ok, unknown_components
from bot.taxonomy import LABELS
from bot.trackers.bugzilla.tracker import BugzillaTracker


def check_tracker(
    tracker: BugzillaTracker, settings: BugzillaConfig, _: Config
) -> Iterator[Finding]:
    return logging_in(tracker, settings)


def check_project(
    tracker: BugzillaTracker, config: BugzillaConfig, project: ProjectConfig
) -> Iterator[Finding]:
    components = tracker.components(project.name)
    yield ok("the product exists")
    yield from unknown_components(project, components)
    yield _permission(tracker, config, project)
    parameters = _parameters(tracker)
    if config.label_field == "keywords":
        yield _keywords(tracker, project)
    elif parameters.get("usestatuswhiteboard") in ("0", 0):
        yield blocks_writing(
            project,
            "the whiteboard is switched off, so nobody would see the labels: "
            'turn on usestatuswhiteboard, or set label_field = "keywords"',
        )
    if parameters.get("use_see_also") in ("0", 0):
        yield Finding("warning", "nobody would see a link to a duplicate: turn on use_see_also")
    if project.comment.audience == "insiders":
        yield ok(
            "only the insider group can read the comments. Bugzilla does not say whether the bot "
            "is in that group; if it is not, they are refused"
        )
    elif project.comment.audience == "public":
        needs_login = parameters.get("requirelogin") in ("1", 1)
        visitors = "after logging in" if needs_login else "even without logging in"
        yield ok(f"everyone who can see the bug can read the comments, {visitors}")


def _permission(
    tracker: BugzillaTracker, config: BugzillaConfig, project: ProjectConfig
) -> Finding:
    (user,) = tracker.client.get("user", names=config.login)["users"]
    if any(group["name"] == "editbugs" for group in user.get("groups", ())):
        return ok("the account may edit bugs")
    # A product can also grant editbugs to a group of its own, which the API does not show.
    return Finding(
        "warning",
        f"labels, fields and links need editbugs: add {config.login} to that group, "
        f"unless {project.name} grants it",
    )


def _parameters(tracker: BugzillaTracker) -> dict[str, Any]:
    if tracker.client.is_mozillas:
        return {}  # it does not have the call
    return dict(tracker.client.get("parameters")["parameters"])


def _keywords(tracker: BugzillaTracker, project: ProjectConfig) -> Finding:
    (field,) = tracker.client.get("field/bug", names="keywords")["fields"]
    existing = {keyword["name"].casefold() for keyword in field.get("values", ())}
    labels = project.labels
    posted = (path for path in LABELS if path in labels.unmuted(path) and path not in labels.omit)
    used = map(labels.name_of, posted)
    missing = [
        name for name in (*used, labels.fallback) if name and name.casefold() not in existing
    ]
    if not missing:
        return ok("all keywords exist")
    fix = "create these keywords under Administration > Keywords, or mute their classes"
    return blocks_writing(project, f"{fix}: {', '.join(missing)}")
