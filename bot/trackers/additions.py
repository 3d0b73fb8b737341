"""What a reporter adds soon after filing, and how much of it is read."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from bot.comment import MARKER
from bot.ticket import Ticket
from bot.trackers.errors import RefusedError, TicketGoneError

EARLY = timedelta(hours=24)
MAX_COMMENTS = 5
MAX_ATTACHMENTS = 3
MAX_ATTACHMENT_BYTES = 5_000_000
MAX_CHARACTERS_EACH = 20_000
DOWNLOAD_SECONDS = 10.0

_TEXT_ENDINGS = (".log", ".txt", ".out", ".err", ".trace", ".stacktrace")
_PATCH_ENDINGS = (".patch", ".diff")


@dataclass(frozen=True, slots=True)
class Remark:
    id: str
    author: str | None
    time: datetime
    text: str
    is_public: bool


@dataclass(frozen=True, slots=True)
class Attachment:
    id: str
    author: str | None
    time: datetime
    name: str
    media_type: str
    size: int
    is_public: bool

    @property
    def is_text(self) -> bool:
        name = self.name.lower()
        if name.endswith(_PATCH_ENDINGS):
            return False
        return self.media_type.startswith("text/plain") or name.endswith(_TEXT_ENDINGS)


Download = Callable[[Attachment, float], bytes]
"""Fetches an attachment, and may stop at a deadline on the monotonic clock."""


def marked_by(account: str, remarks: Iterable[Remark]) -> str | None:
    return next((r.id for r in remarks if r.author == account and MARKER in r.text), None)


def additions(
    ticket: Ticket,
    remarks: Iterable[Remark],
    attachments: Iterable[Attachment],
    download: Download,
    environment: str = "",
) -> str:
    said = (r.text for r in remarks if _belongs(r, ticket) and r.text and MARKER not in r.text)
    logs = (a for a in attachments if _belongs(a, ticket) and a.is_text)
    small = (log for log in logs if log.size <= MAX_ATTACHMENT_BYTES)
    parts = [environment, *islice(said, MAX_COMMENTS)]
    parts += _contents(islice(small, MAX_ATTACHMENTS), download)
    return "\n\n".join(_both_ends(part.strip()) for part in parts if part.strip())


def _belongs(item: Remark | Attachment, ticket: Ticket) -> bool:
    created = ticket.report.created
    is_early = created is not None and item.time <= created + EARLY
    return (
        item.is_public and is_early and item.author is not None and item.author == ticket.reporter
    )


def _contents(attachments: Iterable[Attachment], download: Download) -> Iterator[str]:
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    for attachment in attachments:
        if time.monotonic() >= deadline:
            return
        try:
            content = download(attachment, deadline)
        except (TicketGoneError, RefusedError):
            continue  # deleted or hidden since it was listed
        if b"\0" not in content:
            yield content.decode("utf-8-sig", errors="replace")


def _both_ends(text: str) -> str:
    """A log's failure is as often at its end as at its start."""
    half = MAX_CHARACTERS_EACH // 2
    return text if len(text) <= MAX_CHARACTERS_EACH else f"{text[:half]}\n{text[-half:]}"
