import os
import subprocess

import pytest

from bot.repositories import Repository
from tests.repositories.projects import commit, configured, git
from tests.repositories.servers import GitServer


@pytest.fixture(autouse=True)
def _isolated_git(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def empty_project(tmp_path):
    git(tmp_path, "init", "--initial-branch=main", "project")
    return tmp_path / "project"


@pytest.fixture
def project(empty_project):
    commit(empty_project)
    return empty_project


@pytest.fixture
def started():
    servers = []

    def start(server):
        servers.append(server.start())
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(started, tmp_path):
    return started(GitServer(tmp_path))


@pytest.fixture
def repository(tmp_path):
    return lambda **settings: Repository("core", configured(**settings), tmp_path / "state")


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    for name in ("server", "client"):
        command = (
            "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -addext subjectAltName=IP:127.0.0.1 "
            f"-subj /CN={name} -keyout {name}.key -out {name}.pem"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder
