"""Logging in, and the sessions and API tokens that stand for a login. Only digests are stored."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from secrets import token_urlsafe

from sqlalchemy import Connection, delete, func, insert, select

from bot.errors import InputError, MandelbotError
from bot.store.clock import NOW
from bot.store.database import Database
from bot.store.project_keys import Place
from bot.store.rows import all_rows
from bot.store.tables import CredentialRow, LoginAttemptRow
from bot.store.users import accounts, activity_log

THROTTLE_SECONDS = 900
# The tightest limit is on a name from one address, so that a stranger cannot easily lock it out.
_PER_NAME_AND_ADDRESS, _PER_ADDRESS, _PER_NAME = 5, 50, 100


class ThrottledError(MandelbotError):
    pass


def log_in(
    database: Database, typed_name: str, password: str, address: str, seconds: float
) -> str | None:
    """A session's secret, or None if the name or the password is wrong."""
    name = accounts.canonical(typed_name) or ""
    digest = _digest(name)
    with database.transaction() as connection:
        _count_attempt(connection, digest, address)
        password_hash = accounts.password_hash_of(connection, name)
    if not accounts.is_password(password, password_hash):
        return None
    with database.transaction() as connection:
        if accounts.password_hash_of(connection, name) != password_hash:
            return None
        own = LoginAttemptRow.name_digest == digest, LoginAttemptRow.address == address
        connection.execute(delete(LoginAttemptRow).where(*own))
        activity_log.record(connection, name, "logged in", f"from {address}")
        return issue(connection, name, None, seconds)


def log_in_as(
    database: Database,
    identity: str,
    name: str,
    roles: Mapping[Place, accounts.Role],
    address: str,
    seconds: float,
) -> str:
    """For someone whom the identity provider vouches for. These roles replace all that they had."""
    with database.transaction() as connection:
        if known := accounts.known_as(connection, identity):
            accounts.revoke(connection, name := known, None)
        elif roles and name in accounts.names(connection):
            raise InputError(f"Another user here is called {name}. An admin can remove that one.")
        elif roles:
            accounts.add(connection, name, "", identity)
        for place, role in roles.items():
            accounts.grant(connection, name, place, role)
        if roles:
            activity_log.record(connection, name, "logged in", f"from {address}, by single sign-on")
            return issue(connection, name, None, seconds)
    raise InputError("None of your groups has a role here. Ask an admin to give one a role.")


def issue(connection: Connection, name: str, purpose: str | None, seconds: float) -> str:
    connection.execute(delete(CredentialRow).where(CredentialRow.expires_at < NOW))
    secret = f"mbt_{token_urlsafe(32)}"
    row = {
        CredentialRow.digest: _digest(secret),
        CredentialRow.holder: name,
        CredentialRow.purpose: purpose,
        CredentialRow.expires_at: NOW + seconds,
    }
    connection.execute(insert(CredentialRow).values(row))
    return secret


def holder_of(connection: Connection, secret: str, *, is_token: bool) -> str | None:
    row = CredentialRow
    kind = row.purpose.is_not(None) if is_token else row.purpose.is_(None)
    valid = select(row.holder).where(row.digest == _digest(secret), row.expires_at > NOW, kind)
    holder: str | None = connection.scalar(valid)
    return holder


def log_out(connection: Connection, secret: str) -> None:
    connection.execute(delete(CredentialRow).where(CredentialRow.digest == _digest(secret)))


def tokens_of(connection: Connection, name: str) -> Sequence[CredentialRow]:
    row = CredentialRow
    tokens = select(row).where(row.holder == name, row.purpose.is_not(None))
    return all_rows(connection, tokens.order_by(row.purpose))


def revoke_token(connection: Connection, name: str, purpose: str) -> int:
    this = CredentialRow.holder == name, CredentialRow.purpose == purpose
    return connection.execute(delete(CredentialRow).where(*this)).rowcount


def forgive(connection: Connection, name: str) -> None:
    connection.execute(delete(LoginAttemptRow).where(LoginAttemptRow.name_digest == _digest(name)))


def _count_attempt(connection: Connection, digest: str, origin: str) -> None:
    """Before the password is checked, so that guesses sent all at once count as well."""
    row = LoginAttemptRow
    connection.execute(delete(LoginAttemptRow).where(row.made_at < NOW - THROTTLE_SECONDS))
    name, address = row.name_digest == digest, row.address == origin
    limits = (name & address, _PER_NAME_AND_ADDRESS), (address, _PER_ADDRESS), (name, _PER_NAME)
    reached = select(*(func.count().filter(these) >= limit for these, limit in limits))
    if any(connection.execute(reached).one()):
        raise ThrottledError(f"Too many failed logins. Wait {THROTTLE_SECONDS // 60} minutes.")
    connection.execute(insert(row).values({row.name_digest: digest, row.address: origin}))


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()
