"""The copy of each ticket that the bot keeps: what it last saw, and how that is erased."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b

from pydantic import TypeAdapter
from sqlalchemy import Connection, delete, update

from bot.store.rows import Changes, storable
from bot.store.tables import ActionRow, FeedbackRow, TicketRow
from bot.store.work import decisions, outbox, verdicts
from bot.ticket import Ticket, with_additions
from bot.verdict import Verdict
from bot.writes import Observation

DAY_SECONDS = 86_400
LONGEST_SUMMARY = 1000
NO_VERDICT: Changes = dict.fromkeys(
    (
        TicketRow.verdict_id,
        TicketRow.listed_words,
        TicketRow.listed_label,
        TicketRow.listed_flags,
        TicketRow.listed_day,
        TicketRow.listed_file,
    )
)
_LONGEST_TEXT = 50_000
_LONGEST_LISTED = 300  # PostgreSQL refuses an index entry of over 2,700 bytes.
_DETAILS, _OBSERVATION = TypeAdapter(Ticket), TypeAdapter(Observation)


def text_columns(ticket: Ticket, additions: str) -> Changes:
    return {
        TicketRow.summary: _kept(ticket.report.summary, LONGEST_SUMMARY),
        TicketRow.description: _kept(ticket.report.description, _LONGEST_TEXT),
        TicketRow.additions: _kept(additions, _LONGEST_TEXT),
    }


def has_text(entry: TicketRow, ticket: Ticket, additions: str) -> bool:
    fresh = text_columns(ticket, additions)
    return (entry.summary, entry.description, entry.additions) == tuple(fresh.values())


def look_columns(ticket: Ticket, observation: Observation) -> Changes:
    bare = replace(ticket, report=replace(ticket.report, summary="", description=""))
    return {
        TicketRow.key: ticket.key,
        TicketRow.is_restricted: ticket.is_restricted is not False,
        TicketRow.details: _DETAILS.dump_python(bare, mode="json"),
        **observation_columns(observation),
    }


def observation_columns(observation: Observation) -> Changes:
    return {TicketRow.observation: _OBSERVATION.dump_python(observation, mode="json")}


def listing_columns(entry: TicketRow, verdict: Verdict) -> Changes:
    """Only a Mandelbug's best file is listed."""
    best = verdict.files[0] if verdict.files else None
    is_mandelbug = (verdict.label or "").startswith("bug/mandel")
    file = f"{best.repository}:{best.path}"[:_LONGEST_LISTED] if best and is_mandelbug else None
    return {
        TicketRow.listed_words: f"{entry.key} {entry.summary}".casefold()[:_LONGEST_LISTED],
        TicketRow.listed_label: verdict.label,
        TicketRow.listed_flags: " ".join(flag.kind for flag in verdict.flags) or None,
        TicketRow.listed_day: int((entry.filed_at or entry.arrived_at or 0) // DAY_SECONDS),
        TicketRow.listed_file: file,
    }


def ticket_of(entry: TicketRow) -> Ticket:
    """With the reporter's additions. The entry must have details."""
    bare = _DETAILS.validate_python(entry.details)
    report = replace(bare.report, summary=entry.summary or "", description=entry.description or "")
    return with_additions(replace(bare, report=report), entry.additions or "")


def observation_of(entry: TicketRow) -> Observation:
    return _OBSERVATION.validate_python(entry.observation or {})


def erase_suggestions(connection: Connection, ids: Sequence[int]) -> None:
    """Erases all that came from these tickets' projects and repositories."""
    verdicts.erase(connection, ids)
    decisions.erase_content(connection, ids)
    outbox.erase_content(connection, ids)
    unjudged = {**NO_VERDICT, TicketRow.edition: TicketRow.edition + 1}
    connection.execute(update(TicketRow).where(TicketRow.id.in_(ids)).values(unjudged))
    told = update(ActionRow).where(ActionRow.ticket.in_(ids))
    connection.execute(told.values({ActionRow.detail: ""}))


def erase(connection: Connection, ids: Sequence[int]) -> None:
    """Erases their text too, and all that came from it. What was posted stays on record."""
    erase_suggestions(connection, ids)
    copy = TicketRow.summary, TicketRow.description, TicketRow.additions, TicketRow.details
    connection.execute(update(TicketRow).where(TicketRow.id.in_(ids)).values(dict.fromkeys(copy)))
    connection.execute(delete(FeedbackRow).where(FeedbackRow.ticket.in_(ids)))


def _kept(text: str, longest: int) -> str:
    """The hash makes a change in the part that is left out a change of the copy too."""
    text = storable(text)
    if len(text) <= longest:
        return text
    rest = blake2b(text[longest:].encode(), digest_size=4).hexdigest()
    return f"{text[:longest]} [the rest, {rest}, is not stored]"
