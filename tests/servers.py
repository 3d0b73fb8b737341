"""Real Redis and PostgreSQL servers on free loopback ports. Import the fixtures that you need."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest

POSTGRESQL_BIN = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/missing"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        # Not under pytest's folder, which only its owner may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="mandelbot-server-"))
        self.account = {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(self.command(), cwd=self.folder, **quiet, **self.account)
        wait_until(self.answers, f"{type(self).__name__} to start")

    @property
    def pid(self):
        return self._process.pid

    def stop(self):
        self._process.send_signal(self.stop_signal)
        self._process.wait()

    def restart(self):
        self.stop()
        self.start()


class Redis(Server):
    """Keeps nothing on disk, so a restart loses every message."""

    def __init__(self, *options):
        super().__init__()
        self.options = [str(option) for option in options]

    @staticmethod
    def missing():
        return not (shutil.which("redis-server") and find_spec("celery"))

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        usual = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        return ["redis-server", *usual, *self.options]

    def client(self):
        import redis

        return redis.Redis(host="127.0.0.1", port=self.port)

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Sentinel(Redis):
    """Watches `master` under the name "main"."""

    def __init__(self, master, *lines):
        super().__init__()
        own = ["bind 127.0.0.1", f"port {self.port}", *lines]
        watch = [f"monitor main 127.0.0.1 {master.port} 1", "down-after-milliseconds main 1000"]
        text = "\n".join([*own, *(f"sentinel {line}" for line in watch)])
        (self.folder / "sentinel.conf").write_text(text)

    def command(self):
        return ["redis-server", "sentinel.conf", "--sentinel"]


class PostgreSQL(Server):
    stop_signal = signal.SIGINT  # Does not wait for clients.

    def __init__(self, durable=False):
        super().__init__()
        self._durable = durable
        if os.geteuid() == 0:  # PostgreSQL will not run as root.
            shutil.chown(self.folder, "postgres")
            self.account = {"user": "postgres", "group": "postgres", "extra_groups": []}
        options = ["-D", "data", "-U", "bot", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run(
            [POSTGRESQL_BIN / "initdb", *options],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self.account,
        )

    @staticmethod
    def missing():
        return not ((POSTGRESQL_BIN / "initdb").exists() and find_spec("psycopg"))

    def command(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [POSTGRESQL_BIN / "postgres", *options, *([] if self._durable else ["-F"])]

    def answers(self):
        probe = [POSTGRESQL_BIN / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(probe, check=False).returncode == 0

    def new_database(self, options=""):
        """The URL of an empty database."""
        import psycopg

        server, name = f"postgresql://bot@127.0.0.1:{self.port}", f"test_{secrets.token_hex(4)}"
        with closing(psycopg.connect(f"{server}/postgres", autocommit=True)) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"


def _started(kind, package):
    if kind.missing():
        refuse = pytest.fail if os.getenv("CI") else pytest.skip
        refuse(f"needs Debian's {package} package, and mandelbot[cluster]")
    with kind() as server:
        yield server


@pytest.fixture(scope="session")
def postgresql():
    yield from _started(PostgreSQL, "postgresql")


@pytest.fixture
def redis():
    yield from _started(Redis, "redis-server")
