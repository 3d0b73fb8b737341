"""Health, parked work, models and the record of actions. An admin sees their own projects."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query
from sqlalchemy import select

from bot import health
from bot.display import count
from bot.store.learning import bundles, feedback
from bot.store.overview import progress
from bot.store.project_keys import places_of
from bot.store.tables import ActionRow, TicketRow, TicketState, VerdictRow
from bot.store.users import activity_log
from bot.store.work import floods, gates, ledger
from bot.web.access import LARGEST_ID, Admin, GlobalAdmin, Visit
from bot.web.api.shapes import Action, Feedback, Shape

_PARKED_SHOWN = 100

router = APIRouter(tags=["admin"])


class Project(Shape):
    name: str
    mode: str
    polled_at: datetime | None
    error: str | None


class Stage(Shape):
    counts: dict[str, int]
    last_finished_at: datetime | None


class Tracker(Shape):
    name: str
    stalled: list[str]
    """Of poll, analysis and publish."""
    is_login_refused: bool
    projects: list[Project]
    problems: list[str]
    """Each with its cause and its fix."""
    analysis: Stage | None = None
    """This and the next span projects, so only an admin of all gets them."""
    publish: Stage | None = None


class Parked(Shape):
    ticket: int
    key: str
    summary: str | None
    write: str | None
    """The kind of write, or null where the analysis was parked."""
    reason: str | None


class Health(Shape):
    paused_by: str | None
    trackers: list[Tracker]
    parked: list[Parked]


class Bundle(Shape):
    checksum: str
    state: bundles.State
    created_at: datetime
    created_by: str
    summary: str
    comparison: str | None


class Models(Shape):
    last_used: str | None
    """The checksum of the bundle that gave the newest verdict."""
    bundles: list[Bundle]
    """Retrained ones. With none active, the base bundle serves."""
    feedback: list[Feedback]
    """The newest."""


class Record(Shape):
    actions: list[Action]
    next_before: int | None


Before = Annotated[int, Query(ge=0, le=LARGEST_ID)]
Order = Literal["retry", "release", "discard"]


@router.get("/health")
def show_health(visit: Admin) -> Health:
    """Each tracker's state, and up to 100 parked tickets and writes."""
    with visit.database.connect() as connection:
        whole = health.judge(connection, visit.config)
        parked = progress.tickets_in(
            connection,
            TicketState.PARKED,
            _PARKED_SHOWN,
            TicketRow.tracker.in_(visit.config.trackers),
            visit.user.manages(),
        )
    trackers = (_tracker(visit, tracker) for tracker in whole.trackers.values())
    return Health(
        paused_by=whole.pause.paused_by if whole.pause else None,
        trackers=[tracker for tracker in trackers if tracker.projects],
        parked=parked,
    )


@router.get("/models")
def list_models(visit: Admin) -> Models:
    """The retrained bundles, and the feedback that the next one will learn from."""
    newest = select(VerdictRow.bundle)
    with visit.database.connect() as connection:
        return Models(
            last_used=connection.scalar(newest.order_by(VerdictRow.id.desc()).limit(1)),
            bundles=bundles.listing(connection),
            feedback=feedback.recent(connection, visit.user.administers),
        )


@router.get("/actions")
def list_actions(visit: Admin, before: Before = LARGEST_ID) -> Record:
    """Who did what, newest first, 50 at a time."""
    own = [] if visit.user.is_global_admin else [visit.user.manages()]
    with visit.database.connect() as connection:
        rows = activity_log.latest(connection, ActionRow.id < before, *own)
    return Record(actions=rows, next_before=rows[-1].id if len(rows) == activity_log.PAGE else None)


@router.post("/pause", status_code=204)
def pause(visit: GlobalAdmin) -> None:
    """Stops all writes, on every machine."""
    with visit.database.transaction() as connection:
        gates.pause(connection, visit.user.name)
        activity_log.record(connection, visit.user.name, "paused writes")


@router.post("/resume", status_code=204)
def resume(visit: GlobalAdmin) -> None:
    """Lets writes go out again, those that waited included."""
    with visit.database.transaction() as connection:
        if gates.resume(connection):
            activity_log.record(connection, visit.user.name, "resumed writes")


@router.post("/trackers/{tracker:path}/{order}", status_code=204)
def steer_tracker(visit: GlobalAdmin, tracker: str, order: Order) -> None:
    """Retries all that is parked, and a refused login; or releases or discards a held flood."""
    if tracker not in visit.config.trackers:
        raise HTTPException(404, "The config has no such tracker.")
    with visit.database.transaction() as connection:
        if order == "retry":
            gates.retry_login(connection, tracker)
            queued = ledger.retry(connection, tracker)
            done, what = "retried", count(queued, "ticket")
        else:
            decide = floods.release if order == "release" else floods.discard
            held = floods.held(connection, places_of(visit.config.projects_of(tracker)))
            done = "released" if order == "release" else "discarded"
            what = count(sum(decide(connection, flood) for flood in held), "held ticket")
        activity_log.record(connection, visit.user.name, done, f"{what} of {tracker}")


@router.post("/models/rollback", status_code=204)
def roll_back(visit: GlobalAdmin) -> None:
    """Goes back to the bundle that served before the last promotion."""
    with visit.database.transaction() as connection:
        serving = bundles.roll_back(connection, visit.user.name) or ""
        name = serving[: bundles.SHORT_CHECKSUM] or "the base bundle"
        activity_log.record(connection, visit.user.name, "rolled back", f"to {name}")


def _tracker(visit: Visit, tracker: health.TrackerHealth) -> Tracker:
    name = tracker.tracker.name
    modes = {project.name: project.mode for project in visit.config.projects_of(name)}
    own = [p for p in tracker.projects if (name, p.name) in visit.user.administers]
    problems = [p for p in tracker.problems if p.project in (None, *(each.name for each in own))]
    spanning = {"analysis": tracker.analysis, "publish": tracker.publish}
    return Tracker(
        name=name,
        stalled=sorted({problem.stage for problem in problems}),
        problems=[*map(str, problems)],
        is_login_refused=tracker.tracker.refused_secret is not None,
        projects=[
            Project(
                name=p.name,
                mode=modes[p.name],
                polled_at=p.polled_at,
                error=tracker.tracker.error or p.error,
            )
            for p in own
        ],
        **(spanning if visit.user.is_global_admin else {}),
    )
