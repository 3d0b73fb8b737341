"""Which of a project's learned values are live, and how often they were right."""

from sqlalchemy import Connection

from bot.config.projects import ProjectConfig
from bot.display import count, one_line
from bot.related import fields
from bot.store import past_tickets


def standings(connection: Connection, project: ProjectConfig) -> list[fields.Standing]:
    """As of the last sync."""
    return fields.standings(past_tickets.evidence(connection, project), project)


def standing_lines(connection: Connection, project: ProjectConfig) -> list[str]:
    """A line for each value that is live or listed, and for each field that has neither."""
    found, lines = standings(connection, project), []
    position = past_tickets.position(connection, project)
    if project.related.fields and not (position and position.synced_at):
        return ["learned fields: silent until `mandelbot sync` has run"]
    for field, settings in project.related.learned.items():
        own = (each for each in found if each.field == field)
        told = [each for each in own if settings.values or (each.is_live and each.suggested)]
        lines += [one_line(f"{field} {each.value}: {_how(each)}") for each in told]
        if not told and field != "component":
            lines.append(f"{field}: silent, as no value was right often enough at the last sync")
    return lines


def _how(standing: fields.Standing) -> str:
    state = "live" if standing.is_live else "silent"
    if not standing.suggested:
        return f"{state}, with no past ticket to try it on"
    share = standing.right / standing.suggested
    return f"{state}, right for {share:.0%} of {count(standing.suggested, 'past ticket')}"
