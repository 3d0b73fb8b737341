"""What people said of a ticket's suspect files. The last word on a file stands."""

from sqlalchemy import Connection, delete, insert, select

from bot.store.project_keys import Places, in_projects
from bot.store.tables import file_marks, tickets

RightFiles = dict[str, dict[str, set[str]]]
"""The paths marked as right, by repository and ticket key."""


def record(
    connection: Connection, ticket: int, repository: str, path: str, is_right: bool, by: str
) -> None:
    file = {"ticket": ticket, "repository": repository, "path": path}
    connection.execute(delete(file_marks).filter_by(**file))
    connection.execute(insert(file_marks), {**file, "is_right": is_right, "author": by})


def of_ticket(connection: Connection, ticket: int) -> dict[tuple[str, str], bool]:
    """By repository and path."""
    rows = connection.execute(select(file_marks).filter_by(ticket=ticket))
    return {(row.repository, row.path): row.is_right for row in rows}


def right_files(connection: Connection, projects: Places) -> RightFiles:
    marked = select(tickets.c.key, *file_marks.c["repository", "path"]).join(file_marks)
    teaching = marked.where(file_marks.c.is_right, in_projects(projects), ~tickets.c.is_restricted)
    found: RightFiles = {}
    for key, repository, path in connection.execute(teaching):
        found.setdefault(repository, {}).setdefault(key, set()).add(path)
    return found
