"""Who may use the review page, and for which projects."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from bot.config.settings import Config
from bot.errors import InputError
from bot.store.project_keys import Place, in_projects, place_name, places_of
from bot.store.rows import all_rows
from bot.store.tables import CredentialRow, GrantRow, TicketRow, UserRow

Role = Literal["reviewer", "admin"]

EVERYWHERE: Place = ("", "")
SHORTEST_PASSWORD = 12

_HASHER = PasswordHasher()
_ONE_HASH_AT_A_TIME = threading.Lock()  # Each takes 64 MB.


@dataclass(frozen=True, slots=True)
class User:
    name: str
    reviews: tuple[Place, ...]
    administers: tuple[Place, ...]
    is_global_admin: bool

    def sees(self, project: str = "") -> ColumnElement[bool]:
        """The user's tickets. Being a reviewer says nothing of one's rights in the tracker."""
        reviews, administers = (named(each, project) for each in (self.reviews, self.administers))
        if reviews == administers:
            return in_projects(administers)
        return in_projects(administers) | (in_projects(reviews) & ~TicketRow.is_restricted)

    def manages(self) -> ColumnElement[bool]:
        return in_projects(self.administers)


def named(places: Iterable[Place], project: str) -> list[Place]:
    """By PROJECT or TRACKER/PROJECT, in any case. An empty name means them all."""
    name = project.casefold()
    return [p for p in places if name in ("", p[1].casefold(), place_name(p).casefold())]


def canonical(name: str) -> str | None:
    """None if nobody can have that name."""
    name = unicodedata.normalize("NFKC", name.strip()).casefold()
    return name if re.fullmatch(r"[\w.@+-]{1,64}", name) else None


def load(connection: Connection, name: str, config: Config) -> User:
    roles = {(row.tracker, row.project): row.role for row in grants_of(connection, name)}
    held = {p: {roles.get(p), roles.get(EVERYWHERE)} for p in places_of(config.projects)}
    return User(
        name,
        reviews=tuple(place for place in held if held[place] != {None}),
        administers=tuple(place for place in held if "admin" in held[place]),
        is_global_admin=roles.get(EVERYWHERE) == "admin",
    )


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(UserRow.name).order_by(UserRow.name)))


def add(connection: Connection, name: str, password_hash: str, identity: str | None = None) -> None:
    row = {UserRow.name: name, UserRow.password_hash: password_hash, UserRow.identity: identity}
    connection.execute(insert(UserRow).values(row))


def known_as(connection: Connection, identity: str) -> str | None:
    name: str | None = connection.scalar(select(UserRow.name).where(UserRow.identity == identity))
    return name


def any_has_password(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(UserRow.password_hash != ""))))


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(UserRow).where(UserRow.name == name))


def set_password(connection: Connection, name: str, password_hash: str) -> None:
    """Ends the user's sessions and tokens too: the old password may have leaked."""
    this = UserRow.name == name
    connection.execute(update(UserRow).where(this).values({UserRow.password_hash: password_hash}))
    connection.execute(delete(CredentialRow).where(CredentialRow.holder == name))


def password_hash_of(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(UserRow.password_hash).where(UserRow.name == name)) or None


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"Use a password of at least {SHORTEST_PASSWORD} characters.")
    return _HASHER.hash(_bytes_of(password))


def is_password(password: str, password_hash: str | None) -> bool:
    """Takes as long for a user who does not exist."""
    with _ONE_HASH_AT_A_TIME:
        if password_hash is None:
            _HASHER.hash(_bytes_of(password))
            return False
        try:
            return _HASHER.verify(password_hash, _bytes_of(password))
        except VerificationError:
            return False


def grant(connection: Connection, name: str, place: Place, role: Role) -> None:
    revoke(connection, name, place)
    where = {GrantRow.tracker: place[0], GrantRow.project: place[1]}
    connection.execute(
        insert(GrantRow).values({GrantRow.holder: name, GrantRow.role: role, **where})
    )


def revoke(connection: Connection, name: str, place: Place | None) -> int:
    """With no place, every role of the user."""
    held = delete(GrantRow).where(GrantRow.holder == name)
    if place:
        held = held.where(GrantRow.tracker == place[0], GrantRow.project == place[1])
    return connection.execute(held).rowcount


def grants_of(connection: Connection, name: str) -> Sequence[GrantRow]:
    held = (
        select(GrantRow).where(GrantRow.holder == name).order_by(GrantRow.tracker, GrantRow.project)
    )
    return all_rows(connection, held)


def _bytes_of(password: str) -> bytes:
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
