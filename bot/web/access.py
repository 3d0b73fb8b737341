"""Who is asking: a browser with a session, or a program with a token."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Connection, select

from bot.config.settings import Config
from bot.config.web import WebConfig
from bot.store.database import Database
from bot.store.rows import all_rows
from bot.store.tables import TicketRow
from bot.store.users import accounts, logins
from bot.store.users.accounts import User
from bot.store.work import gates
from bot.web.site import Site, SiteNeeded

LARGEST_ID = 2**63 - 1
RowId = Annotated[int, Path(ge=0, le=LARGEST_ID)]

_BEARER = HTTPBearer(auto_error=False, description="From `mandelbot users token`.")


@dataclass(frozen=True)
class Visit:
    site: Site
    user: User
    session: str
    paused_by: str | None

    @property
    def config(self) -> Config:
        return self.site.config

    @property
    def database(self) -> Database:
        return self.site.database

    @property
    def csrf(self) -> str:
        """Every form sends this back. Only a page that was served to this session has it."""
        return self.signature("csrf")

    def signature(self, text: str) -> str:
        return hmac.digest(self.session.encode(), text.encode(), "sha256").hex()

    def ticket(self, connection: Connection, row_id: int, *, lock: bool = False) -> TicketRow:
        return self.tickets(connection, [row_id], lock=lock)[0]

    def tickets(
        self, connection: Connection, ids: Sequence[int], *, lock: bool = False
    ) -> list[TicketRow]:
        """Another project's ticket looks like one that does not exist."""
        query = select(TicketRow).where(TicketRow.id.in_(ids), self.user.sees())
        rows = all_rows(connection, query.with_for_update() if lock else query)
        if len(rows) < len(set(ids)):
            raise HTTPException(404, "There is no such ticket in your projects.")
        return sorted(rows, key=lambda row: ids.index(row.id))

    def administers(self, ticket: TicketRow) -> bool:
        return (ticket.tracker, ticket.project) in self.user.administers


def cookie_name(web: WebConfig) -> str:
    """With the prefix, a browser lets no neighbouring domain set the cookie."""
    return "__Host-mandelbot" if web.is_https else "mandelbot"


async def _sent_csrf(request: Request) -> str:
    return str((await request.form()).get("csrf", "")) if request.method == "POST" else ""


def _visit(
    request: Request,
    site: SiteNeeded,
    token: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
    sent_csrf: Annotated[str, Depends(_sent_csrf)],
) -> Visit:
    session = "" if token else request.cookies.get(cookie_name(site.config.web), "")
    with site.database.connect() as connection:
        secret = token.credentials if token else session
        name = logins.holder_of(connection, secret, is_token=token is not None)
        if name is None:
            advice = "Log in, or send a valid API token."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        user, pause = accounts.load(connection, name, site.config), gates.current_pause(connection)
    visit = Visit(site, user, session, pause.paused_by if pause else None)
    request.state.visit = visit
    is_proven = token or hmac.compare_digest(
        sent_csrf.encode(errors="replace"), visit.csrf.encode()
    )
    if request.method != "GET" and not is_proven:
        raise HTTPException(
            403, "That page belongs to another session, so nothing was done. Try again."
        )
    return visit


Visiting = Annotated[Visit, Depends(_visit)]


async def _admin(visit: Visiting) -> Visit:
    if not (visit.user.administers or visit.user.is_global_admin):
        raise HTTPException(403, "This needs the admin role.")
    return visit


async def _global_admin(visit: Visiting) -> Visit:
    if not visit.user.is_global_admin:
        raise HTTPException(403, "This affects every project, so it needs the admin role in all.")
    return visit


Admin = Annotated[Visit, Depends(_admin)]
GlobalAdmin = Annotated[Visit, Depends(_global_admin)]
