"""Prometheus metrics. They come from the database, so one scrape covers every machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from hmac import compare_digest
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from bot import health
from bot.config.settings import Config
from bot.config.web import WebConfig
from bot.store.database import DatabaseUnavailableError
from bot.store.overview import activity, overrides
from bot.store.project_keys import in_projects, places_of
from bot.web.site import Site, SiteNeeded

router = APIRouter(tags=["monitoring"])

_MEANINGS = {
    "database_up": "Whether the database answered.",
    "paused": "Whether writes are paused.",
    "stalled": "Whether the stage has stopped finishing its work.",
    "login_refused": "Whether the tracker refused the bot's secret.",
    "write_cap_reached": "Whether writes_per_hour is used up.",
    "last_poll_timestamp_seconds": "When the project's last good poll ended.",
    "queue_rows": "Tickets in each state that is not final.",
    "queue_lag_seconds": "How long ago the oldest waiting ticket fell due.",
    "last_finished_timestamp_seconds": "When the stage last finished a ticket.",
    "recent_labels": "Labels that a person has seen, among the latest 1,000 tickets.",
    "recent_labels_overridden": "How many of those a person overrode.",
    "recent_labels_rejected": "How many of the others a person rejected.",
}

_Sample = tuple[str, dict[str, str], float]


@router.get("/metrics", response_class=Response)
def metrics(site: SiteNeeded, authorization: Annotated[str, Header()] = "") -> Response:
    """Needs `web.metrics_secret` as a bearer token, unless the server is on loopback alone."""
    if not _may_scrape(site.config.web, authorization):
        advice = "Set web.metrics_secret, and send it as a bearer token."
        raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
    return Response(generate_latest(_Store(site)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _may_scrape(web: WebConfig, authorization: str) -> bool:
    if web.metrics_secret is None:
        return web.is_local
    expected = f"Bearer {web.metrics_secret.reveal()}".encode()
    return compare_digest(authorization.encode("latin-1"), expected)


@dataclass
class _Store(Collector):
    site: Site

    def collect(self) -> Iterator[Metric]:
        try:
            with self.site.database.connect() as connection:
                whole = health.judge(connection, self.site.config)
                samples = list(_samples(connection, whole, self.site.config))
                counters = list(_counters(connection, whole))
        except DatabaseUnavailableError:
            samples, counters = [("database_up", {}, 0)], []
        gauges = {n: GaugeMetricFamily(f"mandelbot_{n}", text) for n, text in _MEANINGS.items()}
        for name, labels, value in samples:
            gauges[name].add_sample(gauges[name].name, labels, value)
        yield from (*gauges.values(), *counters)


def _counters(connection: Connection, whole: health.Health) -> Iterator[Metric]:
    _, verdicts = activity.mark(connection)
    yield CounterMetricFamily("mandelbot_verdicts", "Verdicts.", verdicts)
    writes = CounterMetricFamily("mandelbot_writes", "Requests that write.", labels=["tracker"])
    for name, tracker in whole.trackers.items():
        writes.add_metric([name], tracker.tracker.sends)
    yield writes


def _samples(connection: Connection, whole: health.Health, config: Config) -> Iterator[_Sample]:
    yield "database_up", {}, 1
    yield "paused", {}, whole.pause is not None
    if config.notifications:
        yield "stalled", {"stage": "notify"}, bool(whole.own_problems)
    for name, tracker in whole.trackers.items():
        for metric, labels, value in _of_tracker(connection, tracker, whole, config):
            yield metric, {"tracker": name, **labels}, value


def _of_tracker(
    connection: Connection, tracker: health.TrackerHealth, whole: health.Health, config: Config
) -> Iterator[_Sample]:
    stalled = {problem.stage for problem in tracker.problems}
    yield from (("stalled", {"stage": str(stage)}, stage in stalled) for stage in health.STAGES)
    yield "login_refused", {}, tracker.tracker.refused_secret is not None
    yield "write_cap_reached", {}, tracker.tracker.capped_until > whole.now
    for project in tracker.projects:
        yield "last_poll_timestamp_seconds", {"project": project.name}, project.polled_at or 0
    for stage, queue in (("analysis", tracker.analysis), ("publish", tracker.publish)):
        of_stage = {"stage": stage}
        yield "queue_lag_seconds", of_stage, max(whole.now - (queue.oldest_due_at or whole.now), 0)
        yield "last_finished_timestamp_seconds", of_stage, queue.last_finished_at or 0
        yield from (("queue_rows", {**of_stage, "state": s}, n) for s, n in queue.counts.items())
    own = in_projects(places_of(config.projects_of(tracker.tracker.name)))
    for label, given, overridden, rejected in overrides.by_label(connection, own):
        yield "recent_labels", {"label": label}, given
        yield "recent_labels_overridden", {"label": label}, overridden
        yield "recent_labels_rejected", {"label": label}, rejected
