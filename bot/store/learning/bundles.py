"""Retrained bundles by checksum, and which of them serves. With none, the base bundle does."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection, delete, exists, insert, select, update
from sqlalchemy.exc import IntegrityError

from bot.errors import InputError
from bot.store.clock import NOW
from bot.store.rows import Changes, all_rows, first_row
from bot.store.tables import BundleRow, PromotionRow, RetrainingRow
from bot.store.users import activity_log

SHORT_CHECKSUM = 12
_KEPT = 5
_STANDING = (
    select(PromotionRow)
    .where(PromotionRow.rolled_back_by.is_(None))
    .order_by(PromotionRow.id.desc())
    .limit(1)
)
_WAS_PROMOTED = exists().where(PromotionRow.bundle == BundleRow.checksum)
_NEWEST_FIRST = BundleRow.created_at.desc()

State = Literal["active", "candidate", "refused", "retired"]


@dataclass(frozen=True, slots=True)
class Listed:
    checksum: str
    created_at: float
    created_by: str
    parent: str | None
    state: State
    summary: str
    comparison: str | None


def add(connection: Connection, folder: Path, checksum: str, about: Changes) -> None:
    """Stores a candidate, and drops the oldest bundles."""
    archive = BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as zipped:
        for file in folder.iterdir():
            zipped.write(file, file.name)
    whole: Changes = {
        **about,
        BundleRow.archive: archive.getvalue(),
        BundleRow.created_at: NOW,
        BundleRow.comparison: None,
        BundleRow.is_refused: False,
    }
    same = update(BundleRow).where(BundleRow.checksum == checksum)
    if not connection.execute(same.values(whole)).rowcount:
        connection.execute(insert(BundleRow).values({BundleRow.checksum: checksum, **whole}))
    activity_log.record(connection, str(about[BundleRow.created_by]), "trained", name_of(checksum))
    _prune(connection)


def provenance_of(connection: Connection, checksum: str) -> tuple[str, bytes]:
    """A hash of the models that it builds on, and what it learned from."""
    stored = select(BundleRow.base, BundleRow.memory).where(BundleRow.checksum == checksum)
    base, memory = connection.execute(stored).one()
    return base, memory


def listing(connection: Connection) -> list[Listed]:
    serving, row = active(connection), BundleRow
    shown = row.checksum, row.created_at, row.created_by, row.parent, row.summary, row.comparison
    rows = connection.execute(select(*shown, row.is_refused, _WAS_PROMOTED).order_by(_NEWEST_FIRST))
    listed = []
    for checksum, created_at, by, parent, summary, comparison, is_refused, was_promoted in rows:
        state: State = "refused" if is_refused else "retired" if was_promoted else "candidate"
        state = "active" if checksum == serving else state
        listed.append(Listed(checksum, created_at, by, parent, state, summary, comparison))
    return listed


def active(connection: Connection) -> str | None:
    standing = first_row(connection, _STANDING)
    return standing.bundle if standing else None


def record_comparison(connection: Connection, checksum: str, text: str, is_refused: bool) -> None:
    found = {BundleRow.comparison: text, BundleRow.is_refused: is_refused}
    connection.execute(update(BundleRow).where(BundleRow.checksum == checksum).values(found))


def promote(connection: Connection, checksum: str, by: str) -> None:
    connection.execute(
        insert(PromotionRow).values({PromotionRow.bundle: checksum, PromotionRow.promoted_by: by})
    )
    activity_log.record(connection, by, "promoted", name_of(checksum))


def name_of(checksum: str | None) -> str:
    return f"bundle {checksum[:SHORT_CHECKSUM]}" if checksum else "the base bundle"


def last_promotions(connection: Connection) -> Sequence[PromotionRow]:
    """The one that a rollback would take back, and the one that it would return to."""
    return all_rows(connection, _STANDING.limit(2))


def roll_back(connection: Connection, by: str, promotion: int | None = None) -> str | None:
    """Takes back the last promotion that stands. Returns the bundle that serves from now on."""
    standing = first_row(connection, _STANDING.with_for_update())
    if promotion is not None and (standing is None or standing.id != promotion):
        raise InputError("The bundle in service has changed meanwhile, so nothing was rolled back.")
    if standing is None:
        raise InputError("There is nothing to roll back: the base bundle is serving.")
    taken_back = update(PromotionRow).where(PromotionRow.id == standing.id)
    connection.execute(taken_back.values({PromotionRow.rolled_back_by: by}))
    serving = active(connection)
    activity_log.record(connection, by, "rolled back", f"to {name_of(serving)}")
    return serving


def claim_period(connection: Connection, seconds: int) -> bool:
    """True for one caller in each period of this length."""
    now = int(connection.execute(select(NOW)).scalar_one())
    period = now - now % seconds
    if connection.scalar(select(exists().where(RetrainingRow.period >= period))):
        return False
    try:
        connection.execute(insert(RetrainingRow).values({RetrainingRow.period: period}))
    except IntegrityError:
        return False
    return True


def archive_of(connection: Connection, checksum: str) -> bytes:
    stored = select(BundleRow.archive).where(BundleRow.checksum == checksum)
    archive: bytes = connection.execute(stored).scalar_one()
    return archive


def _prune(connection: Connection) -> None:
    """Keeps the bundles that rollbacks would reach first, and the newest of the others."""
    standing = connection.scalars(_STANDING.with_only_columns(PromotionRow.bundle).limit(_KEPT))
    others = select(BundleRow.checksum).where(BundleRow.checksum.not_in(standing.all()))
    dropped = connection.scalars(others.order_by(_NEWEST_FIRST).offset(_KEPT)).all()
    connection.execute(delete(PromotionRow).where(PromotionRow.bundle.in_(dropped)))
    connection.execute(delete(BundleRow).where(BundleRow.checksum.in_(dropped)))
