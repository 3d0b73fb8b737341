"""Which of a project's learned values are live, and how often they were right."""

from collections.abc import Sequence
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
        if field not in project.related.fields:  # the component, which can have dozens
            lines += [f"{field}: live, {_record(told)}"] if told else []
        elif told:
            lines += [one_line(f"{field} {each.value}: {_how(each)}") for each in told]
        else:
            lines.append(f"{field}: silent, as no value was right often enough at the last sync")
    return lines


def _how(standing: "Standing") -> str:
    record = _record([standing]) if standing.suggested else "never guessed for a past ticket"
    return f"{'live' if standing.is_live else 'silent'}, {record}"


def _record(standings: Sequence["Standing"]) -> str:
    suggested = sum(each.suggested for each in standings)
    share = sum(each.right for each in standings) / suggested
    return f"right for {share:.0%} of {count(suggested, 'past ticket')}"
