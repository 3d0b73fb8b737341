"""Which of a project's learned values are live, and how often they were right."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection

from bot.config.projects import ProjectConfig
from bot.display import count, one_line
from bot.store import past_tickets

if TYPE_CHECKING:
    from bot.related.fields import Standing


def standing_lines(connection: Connection, project: ProjectConfig) -> list[str]:
    """As of the last sync: each value that is live or listed, and each field that has neither."""
    position = past_tickets.position(connection, project)
    evidence = past_tickets.evidence(connection, project)
    if project.related.fields and not (position and position.synced_at):
        return ["learned fields: silent until `mandelbot sync` has run"]
    if not (evidence or project.related.fields):
        return []
    from bot.related.fields import standings  # It loads the text tools, which `status` can spare.

    found, lines = standings(evidence, project), []
    for field, settings in project.related.learned.items():
        own = (each for each in found if each.field == field)
        told = [each for each in own if settings.values or (each.is_live and each.suggested)]
        lines += [one_line(f"{field} {each.value}: {_how(each)}") for each in told]
        if not told and field != "component":
            lines.append(f"{field}: silent, as no value was right often enough at the last sync")
    return lines


def _how(standing: "Standing") -> str:
    state = "live" if standing.is_live else "silent"
    if not standing.suggested:
        return f"{state}, with no past ticket to try it on"
    share = standing.right / standing.suggested
    return f"{state}, right for {share:.0%} of {count(standing.suggested, 'past ticket')}"
