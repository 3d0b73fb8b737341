"""What every request can reach."""

from functools import cache
from typing import Annotated

from fastapi import Depends, Request

from bot.config.settings import Config
from bot.store.database import Database
from bot.trackers import connect
from bot.web.excerpts import Excerpts


class Site:
    def __init__(self, config: Config, database: Database) -> None:
        self.config = config
        self.database = database
        self.excerpts = Excerpts(config)
        self.tracker = cache(lambda name: connect(config.trackers[name]))
        """Only for reading."""


async def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


SiteNeeded = Annotated[Site, Depends(site_of)]
