"""Which tickets the bot leaves alone."""

from collections.abc import Iterable

from bot.config.projects import ProjectConfig
from bot.ticket import Ticket


def skip_reason(ticket: Ticket, project: ProjectConfig) -> str | None:
    if ticket.is_restricted is not False and not project.include_restricted:
        return "it is restricted" if ticket.is_restricted else "it may be restricted"
    if ticket.is_open is False:
        return "it is closed"
    rules, report = project.skip, ticket.report
    text = f"{report.summary}\n{report.description}".casefold()
    if _shares(ticket.labels, [rules.opt_out]) or f"[{rules.opt_out}]".casefold() in text:
        return f"it opts out with {rules.opt_out}"
    for rule, values, skipped in (
        ("reporters", [ticket.reporter], rules.reporters),
        ("types", [report.reported_type], rules.types),
        ("components", ticket.components, rules.components),
        ("labels", ticket.labels, rules.labels),
    ):
        if _shares(values, skipped):
            return f"it matches skip.{rule}"
    return None


def _shares(values: Iterable[str | None] | None, listed: Iterable[str]) -> bool:
    present = {value.casefold() for value in values or () if value}
    return any(name.casefold() in present for name in listed)
