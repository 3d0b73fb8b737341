"""For load balancers and monitors. These need no login, so they name nothing."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from bot.health import Health, judge
from bot.store.database import DatabaseUnavailableError
from bot.web.site import Site, SiteNeeded

router = APIRouter(tags=["monitoring"])


class Probe(BaseModel):
    ok: bool
    failing: list[str]


@router.get("/livez")
async def live() -> Probe:
    """This process answers. Restart it if it does not."""
    return Probe(ok=True, failing=[])


@router.get("/readyz", responses={503: {"model": Probe}})
def ready(site: SiteNeeded, response: Response) -> Probe:
    """The database answers, and every project has finished a poll."""
    if (whole := _check(site)) is None:
        return _answer(response, {"database"})
    return _answer(response, set() if whole.has_started else {"poll"})


@router.get("/healthz", responses={503: {"model": Probe}})
def healthy(site: SiteNeeded, response: Response) -> Probe:
    """Polls, analyses and writes are being finished, on whichever machine."""
    if (whole := _check(site)) is None:
        return _answer(response, {"database"})
    return _answer(response, set(whole.failing))


def _check(site: Site) -> Health | None:
    try:
        with site.database.connect() as connection:
            return judge(connection, site.config)
    except DatabaseUnavailableError:
        return None


def _answer(response: Response, failing: set[str]) -> Probe:
    response.status_code = 503 if failing else 200
    return Probe(ok=not failing, failing=sorted(failing))
