"""The real server on a free loopback port, in front of a whole installation."""

import re
from contextlib import ExitStack
from functools import cache

import pytest
import requests

from bot.store.users import accounts, logins
from bot.web.server import serving

PASSWORD = "correct horse battery"


@cache
def _password_hash():
    return accounts.hash_password(PASSWORD)


class Client(requests.Session):
    def __init__(self, address):
        super().__init__()
        self.address, self.trust_env = address, False

    def request(self, method, url, **options):
        return super().request(method, self.address + url, **options)

    def log_in(self, name, password=PASSWORD, query=""):
        return self.post(f"/login{query}", {"name": name, "password": password})

    def csrf(self):
        return re.search(r'name="csrf" value="(\w+)"', self.get("/tickets").text)[1]

    def json(self, path, **query):
        reply = self.get(f"/api{path}", params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def act(self, path, status=204, /, **body):
        reply = self.post(f"/api{path}", json=body or None)
        assert reply.status_code == status, reply.text


class Web:
    def __init__(self, bot):
        self.bot, self._stack = bot, ExitStack()
        self.restart(mode="review")

    def restart(self, settings="", **changes):
        """`settings` are more lines of the config's top."""
        self._stack.close()
        self.bot.configure(top=f"web.port = 0\n{settings}", **changes)
        runtime = self.bot.runtime
        self.address = self._stack.enter_context(serving(runtime.config, runtime.database))
        self.stranger = self.client()

    def client(self):
        return self._stack.enter_context(Client(self.address))

    def add_user(self, name, role="reviewer", project=None):
        with self.bot.runtime.database.transaction() as connection:
            accounts.add(connection, name, _password_hash())
            place = ("main", project) if project else accounts.EVERYWHERE
            accounts.grant(connection, name, place, role)

    def user(self, name="rita", role="reviewer", project=None):
        """A new user's client, with an API token."""
        self.add_user(name, role, project)
        client = self.client()
        with self.bot.runtime.database.transaction() as connection:
            token = logins.issue(connection, name, "tests", 3600)
        client.headers["Authorization"] = f"Bearer {token}"
        return client

    def triaged(self, *report, **fields):
        """A new ticket's id in the tracker, and its path here."""
        ticket = self.bot.triaged(*report, **fields)
        return ticket, f"/tickets/{self.bot.entry(ticket).id}"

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
