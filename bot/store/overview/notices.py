"""A tracker's health in words: what has stopped, what waits, and what to do about it."""

from collections.abc import Iterator

from bot.display import count, duration
from bot.store.overview.health import Delay, Health, TrackerHealth
from bot.store.tables import TicketState
from bot.writes import WriteState


def notices(health: TrackerHealth, whole: Health) -> Iterator[str]:
    yield from stoppages(health, whole)
    tickets, writes = health.tickets.counts, health.writes.counts
    for number, noun, meaning in (
        (tickets[TicketState.WAITING], "ticket", "waiting for analysis"),
        (tickets[TicketState.HELD], "ticket", "held as a flood: see `mandelbot flood show`"),
        (writes[WriteState.QUEUED] + writes[WriteState.SENDING], "write", "waiting to be sent"),
        (writes[WriteState.REVIEW], "write", "awaiting approval: see `mandelbot approve`"),
        (tickets[TicketState.PARKED], "ticket", "parked: `mandelbot retry` tries again"),
    ):
        if number:
            yield f"{count(number, noun)} {meaning}"
    for noun, queue in (("analysis", health.tickets), ("write", health.writes)):
        yield from (_delay(noun, delay, whole.now) for delay in queue.delays)


def _delay(noun: str, delay: Delay, now: float) -> str:
    more = f" and {delay.tickets - 1:,} more" if delay.tickets > 1 else ""
    cause = delay.setback or "`wait_minutes` gives the reporter time to add to it"
    return f"ticket {delay.key}{more}, next {noun} in {duration(delay.due_at - now)}: {cause}"


def stoppages(health: TrackerHealth, whole: Health) -> Iterator[str]:
    tracker, now = health.tracker, whole.now
    if tracker.refused_secret:
        yield f"STOPPED: {tracker.error}. Replace the secret, or run `mandelbot retry`"
    else:
        yield from (f"the last poll FAILED: {error}" for error in health.errors)
    if whole.pause:
        since = f"{duration(now - whole.pause.paused_at)} ago by {whole.pause.paused_by}"
        yield f"writes were PAUSED {since}: `mandelbot resume` starts them again"
    if tracker.blocked_until > now:
        yield f"the tracker asked for a rest of another {duration(tracker.blocked_until - now)}"
    if tracker.capped_until > now:
        yield f"writes_per_hour is used up for another {duration(tracker.capped_until - now)}"
