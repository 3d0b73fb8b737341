"""Logging in and out."""

import logging
import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from bot.store.users import accounts, activity_log, logins
from bot.web.access import Visiting, cookie_name
from bot.web.pages.drawing import go_to, page
from bot.web.site import Site, SiteNeeded

_OWN_PATH = re.compile(r"/\w[\w/?=&%+.~-]*", re.ASCII)

router = APIRouter()
log = logging.getLogger(__name__)

Then = Annotated[str, Query(alias="next")]
Typed = Annotated[str, Form()]


@router.get("/login")
def login_form(request: Request, site: SiteNeeded) -> Response:
    return _form(request, site)


@router.post("/login")
def log_in(
    request: Request, site: SiteNeeded, name: Typed = "", password: Typed = "", then: Then = "/"
) -> Response:
    web, address = site.config.web, request.client.host if request.client else ""
    try:
        session = logins.log_in(site.database, name, password, address, web.session_hours * 3600)
    except logins.ThrottledError as error:
        return _form(request, site, 429, str(error), name)
    if session is None:
        log.warning("failed login from %s", address)
        return _form(request, site, 401, "The name or the password is wrong.", name)
    response = go_to(then if _OWN_PATH.fullmatch(then) else "/")
    response.set_cookie(cookie_name(web), session, secure=web.is_https, httponly=True)
    return response


@router.post("/logout")
def log_out(visit: Visiting) -> Response:
    with visit.database.transaction() as connection:
        logins.log_out(connection, visit.session)
        activity_log.record(connection, visit.user.name, "logged out")
    response = go_to("/login")
    response.delete_cookie(cookie_name(visit.config.web), secure=visit.config.web.is_https)
    return response


def _form(
    request: Request, site: Site, status: int = 200, problem: str = "", name: str = ""
) -> Response:
    with site.database.connect() as connection:
        has_users = bool(accounts.names(connection))
    return page(request, "login", status=status, problem=problem, name=name, has_users=has_users)
