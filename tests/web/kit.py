"""The real server on a free loopback port, in front of a whole installation."""

from contextlib import ExitStack

import pytest
import requests

from bot.web.server import serving

PASSWORD = "correct horse battery"


class Client(requests.Session):
    def __init__(self, address):
        super().__init__()
        self.address, self.trust_env = address, False

    def request(self, method, url, **options):
        return super().request(method, self.address + url, **options)


class Web:
    def __init__(self, bot):
        self.bot, self._stack = bot, ExitStack()
        self.restart()

    def restart(self, settings="", **changes):
        """`settings` are more lines of the config's top."""
        self._stack.close()
        self.bot.configure(top=f"web.port = 0\n{settings}", **changes)
        runtime = self.bot.runtime
        self.address = self._stack.enter_context(serving(runtime.config, runtime.database))
        self.stranger = self.client()

    def client(self):
        return self._stack.enter_context(Client(self.address))

    def close(self):
        self._stack.close()


def _served(bot):
    web = Web(bot)
    yield web
    web.close()


@pytest.fixture
def web(bot):
    """On Bugzilla with SQLite, and on Jira with PostgreSQL."""
    yield from _served(bot)


@pytest.fixture
def local_web(local_bot):
    yield from _served(local_bot)
