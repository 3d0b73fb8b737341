"""Log lines on standard error, each with the tracker and ticket being worked on."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

from bot.display import one_line
from bot.redaction import RedactingFormatter

_subject: ContextVar[Mapping[str, str]] = ContextVar("subject", default=MappingProxyType({}))


@contextmanager
def about(**subject: str) -> Iterator[None]:
    token = _subject.set({**_subject.get(), **subject})
    try:
        yield
    finally:
        _subject.reset(token)


class _Structured(RedactingFormatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        # Redacted before it is quoted: an escaped secret would no longer be recognised.
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            **_subject.get(),
            "message": super().format(record),
        }
        if self._as_json:
            return json.dumps(fields)
        return " ".join(f"{name}={_quote(value)}" for name, value in fields.items())


class _ForPeople(RedactingFormatter):
    def format(self, record: logging.LogRecord) -> str:
        level = [record.levelname.lower()] if record.levelno > logging.INFO else []
        message = ": ".join([*level, *_subject.get().values(), super().format(record)])
        lines = f"{self.formatTime(record, '%X')} {message}".split("\n")
        return "\n".join(map(one_line, lines))


def _quote(value: str) -> str:
    is_plain = value.isprintable() and not set(value) & set(' "=')
    return value if is_plain else json.dumps(value)


def configure(log_format: str, level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    is_watched = log_format == "text" and handler.stream.isatty()
    handler.setFormatter(_ForPeople() if is_watched else _Structured(log_format == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("bot", "workers"):
        logging.getLogger(package).setLevel(level)
    # It warns at each tick that falls within a long poll.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
