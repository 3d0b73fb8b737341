"""Whether the bot can do its work in a Jira project."""

from collections.abc import Iterator

from bot.config.projects import ProjectConfig
from bot.setup.findings import Finding, blocks_writing, ok, unknown_components
from bot.trackers.jira.records import may_have_customers
from bot.trackers.jira.search import search
from bot.trackers.jira.tracker import JiraTracker


def check_project(tracker: JiraTracker, project: ProjectConfig) -> Iterator[Finding]:
    details = tracker.project(project.name)
    yield ok("the project exists")
    yield from unknown_components(project, tracker.components(project.name))
    yield _permissions(tracker, project, details["key"])
    if project.comment.readers:
        yield _readers(tracker, project, may_have_customers(details))


def _permissions(tracker: JiraTracker, project: ProjectConfig, key: str) -> Finding:
    needed = [
        "BROWSE_PROJECTS",
        "EDIT_ISSUES",
        *(["ADD_COMMENTS"] if project.comment.readers else []),
    ]
    granted = tracker.client.api.my_permissions(key, permissions=",".join(needed))["permissions"]
    if missing := [name for name in needed if not granted[name]["havePermission"]]:
        names = ", ".join(name.replace("_", " ").title() for name in missing)
        return blocks_writing(project, f"grant the account {names} in the permission scheme")
    unresolved = f'project = "{key}" AND resolution is EMPTY'  # closed issues are often read-only
    issue = next(search(tracker.client, unresolved, "labels"), None)
    if issue and "labels" not in tracker.client.get(f"issue/{issue['id']}/editmeta")["fields"]:
        return blocks_writing(
            project, f"the labels of {issue['key']} cannot be edited: add Labels to the edit screen"
        )
    return ok("the account has the permissions it needs")


def _readers(tracker: JiraTracker, project: ProjectConfig, has_customers: bool) -> Finding:
    kind, name = project.comment.audience, project.comment.audience_name
    if kind == "group":
        groups = tracker.client.get("myself", expand="groups")["groups"]["items"]
        if all(group["name"] != name for group in groups):
            return blocks_writing(
                project, f"add the account to the group {name}, to comment for it"
            )
    readers = "everyone who can see the issue" if name is None else f"only the {kind} {name}"
    sentence = f"{readers} can read the comments"
    if has_customers:
        sentence += ", but no customer: they are internal notes"
    if kind == "role":
        sentence += ". Unless the bot has that role too, they are refused"
    return ok(sentence)
