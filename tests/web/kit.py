"""The real server on a free loopback port, in front of a whole installation."""

import re
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import pytest
import requests
from sqlalchemy import insert, update

from bot.store import tables
from bot.store.learning import bundles
from bot.store.users import accounts, logins
from bot.verdict import Culprit, Duplicate, FieldGuess, Flag, Person
from bot.web.server import serving
from tests.standins.identity import CLIENT_ID, CLIENT_SECRET, Provider

PASSWORD = "correct horse battery"
DRIP = "It drips", "It must be a leak."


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
        reply = self.post(f"/api{path}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json() if reply.content else None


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

    def suggest(self, **parts):
        """Gives every verdict from now on these parts."""
        self.bot.runtime.memory.advise = lambda _, verdict, *__: replace(verdict, **parts)

    def end_sessions(self):
        with self.bot.runtime.database.connect() as connection:
            connection.execute(update(tables.CredentialRow).values(expires_at=1))

    def close(self):
        self._stack.close()


def promote(web, checksum):
    stored = {"checksum": checksum, "base": "", "created_by": "ada", "summary": "300 labels"}
    with web.bot.runtime.database.transaction() as connection:
        connection.execute(insert(tables.BundleRow), stored | {"archive": b"", "memory": b""})
        bundles.promote(connection, checksum, "ada")


def furnish(web, text):
    """Gives every page all that it can show, with this text. Returns them, a ticket's first."""
    bot, ada = web.bot, web.user("a" * 64, "admin")
    (bot.folder / "src").mkdir()
    (bot.folder / "src" / "pool.py").write_text(f"def drain():\n    return {text!r}\n")
    original, first = web.triaged(text, text)
    ada.act(f"{first}/correct", label="bug/mandel/nam/tim")
    web.suggest(
        duplicates=(Duplicate(original, original, 0.8, True, (text,), text, fixed_in="2.1"),),
        fields=(FieldGuess("priority", "High", 0.9, True), FieldGuess("labels", "db", 0.9, True)),
        people=(Person("Bob Ross", text),),
        culprit=Culprit("c0ffee" * 6, text, "Bob Ross", 0.6),
        flags=(Flag("data-loss", sign=text), Flag("regression"), Flag("incomplete", ("logs",))),
    )
    ticket, path = web.triaged(text, text)
    _, parked = web.triaged("RAISE", text)
    bot.later(100)
    bot.later(100)
    promote(web, "abc")
    web.restart(tracker={"flood_tickets": 1})
    web.triaged(text)
    ada.address = web.address
    [flood] = ada.json("/health")["floods"]
    return [
        *(path, f"{path}/correction?to=nonbug", f"{path}/duplicates/{original}", parked),
        *("/tickets", f"/batch?ticket={bot.entry(ticket).id}&ticket={bot.entry(original).id}"),
        *("/insights", "/health", f"/floods/{flood['name']}", "/models", "/actions"),
        *("/reference", "/login"),
    ]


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


@pytest.fixture
def provider(local_web, monkeypatch):
    monkeypatch.setenv("CLIENT_SECRET", CLIENT_SECRET)
    with Provider() as provider:
        local_web.restart(f"""
            [web.oidc]
            issuer = "{provider.issuer}"
            client_id = "{CLIENT_ID}"
            client_secret = {{ env = "CLIENT_SECRET" }}
            roles = [
                {{ group = "triage", project = "demo" }}, {{ group = "leads", role = "admin" }},
            ]
        """)
        yield provider
