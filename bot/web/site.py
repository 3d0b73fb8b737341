"""What every request can reach."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from bot.config.settings import Config
from bot.store.database import Database


@dataclass(frozen=True)
class Site:
    config: Config
    database: Database


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


SiteNeeded = Annotated[Site, Depends(site_of)]
