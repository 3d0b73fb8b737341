import os
import threading

import pytest

from bot.repositories import RepositoryError
from tests.repositories.projects import contents
from tests.repositories.servers import GitServer, Proxy, basic

PASSWORD = "it's a $ecret %s \\n `id`"


@pytest.fixture
def secret(monkeypatch):
    monkeypatch.setenv("TEST_GIT_SECRET", PASSWORD)
    return {"env": "TEST_GIT_SECRET"}


@pytest.fixture
def tls_server(started, tmp_path, certificates):
    return started(GitServer(tmp_path, certificates))


def script(file, body):
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)
    return file


def test_the_secret_reaches_the_server_and_no_file_or_argument(
    project, server, repository, secret, tmp_path
):
    server.authorization = basic("bot", PASSWORD)
    trace = tmp_path / "trace"  # Git records the arguments of every process that it starts.
    (tmp_path / "gitconfig").write_text(f"[trace2]\neventTarget = {trace}\n")
    assert repository(url=server.url, login="bot", secret=secret).refresh()
    assert "remote-http" in trace.read_text()
    assert not [file for file, (data, _) in contents(tmp_path).items() if b"$ecret" in data]


def test_a_user_in_the_url_is_the_login(project, server, repository, secret):
    server.authorization = basic("bot@example.org", PASSWORD)
    url = server.url.replace("://", "://bot%40example.org@")
    assert repository(url=url, secret=secret).check() == f"{server.url} can be fetched"


def test_a_rotated_secret_needs_no_restart(project, server, repository, tmp_path):
    server.authorization = basic("git", "second-token")
    (file := tmp_path / "token").write_text("first-token\n")
    clone = repository(url=server.url, secret={"file": file})
    with pytest.raises(RepositoryError, match="refused the login") as refusal:
        clone.refresh()
    assert "first-token" not in str(refusal.value)
    file.write_text("second-token\n")
    assert clone.refresh()


def test_a_secret_that_the_server_repeats_is_not_quoted(project, server, repository, secret):
    server.intercept = lambda request: (
        request.reply(500, {"Content-Type": "text/plain"}, f"bad: {PASSWORD}".encode()) or True
    )
    with pytest.raises(RepositoryError, match="bad: ") as failure:
        repository(url=server.url, secret=secret).check()
    assert "$ecret" not in str(failure.value)


def test_a_redirect_does_not_take_the_secret_to_another_server(
    project, server, started, repository, secret, tmp_path
):
    other = started(GitServer(tmp_path))
    other.authorization = basic("git", PASSWORD)
    origin = other.url.removesuffix("/project")
    server.intercept = lambda request: request.reply(302, {"Location": origin + request.path}) or 1
    with pytest.raises(RepositoryError):
        repository(url=server.url, secret=secret).check()
    assert {request.headers["Authorization"] for request in other.requests} == {None}


def test_nothing_prompts_for_a_missing_login(project, server, repository, tmp_path, monkeypatch):
    server.authorization = basic("bot", PASSWORD)
    prompt = script(tmp_path / "prompt", f"touch {tmp_path}/prompted")
    monkeypatch.setenv("GIT_ASKPASS", str(prompt))
    monkeypatch.setenv("SSH_ASKPASS", str(prompt))
    (tmp_path / "gitconfig").write_text(f"[core]\naskPass={prompt}\n[credential]\nhelper={prompt}")
    with pytest.raises(RepositoryError, match="set `login` and `secret`"):
        repository(url=server.url).check()
    assert not (tmp_path / "prompted").exists()


def test_a_private_authority_needs_the_ca_bundle(project, tls_server, repository, certificates):
    with pytest.raises(RepositoryError, match="set `ca_bundle`"):
        repository(url=tls_server.url).check()
    assert repository(url=tls_server.url, ca_bundle=certificates / "server.pem").refresh()


def test_a_certificate_for_another_host_is_named(project, tls_server, repository, certificates):
    url = tls_server.url.replace("127.0.0.1", "localhost")
    with pytest.raises(RepositoryError, match="for another host"):
        repository(url=url, ca_bundle=certificates / "server.pem").check()


def test_a_client_certificate_is_presented(project, started, repository, certificates, tmp_path):
    server = started(GitServer(tmp_path, certificates, wants_client_certificate=True))
    trusting = {"url": server.url, "ca_bundle": certificates / "server.pem"}
    with pytest.raises(RepositoryError, match="`client_certificate`"):
        repository(**trusting).check()
    certificate, key = certificates / "client.pem", certificates / "client.key"
    assert repository(**trusting, client_certificate=certificate, client_key=key).refresh()


def test_a_missing_file_is_named_with_its_key(server, repository, tmp_path):
    with pytest.raises(RepositoryError, match=r"absent\.pem: correct `ca_bundle`"):
        repository(url=server.url, ca_bundle=tmp_path / "absent.pem").check()


def test_the_proxy_is_used_with_its_own_login(
    project, tls_server, started, repository, certificates, monkeypatch
):
    proxy = started(Proxy(tls_server))
    proxy.authorization = basic("gate", "right-word")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    settings = {"url": tls_server.url, "ca_bundle": certificates / "server.pem"}
    address = f"127.0.0.1:{proxy.server_port}"
    with pytest.raises(RepositoryError, match="proxy refused the login") as refusal:
        repository(**settings, proxy=f"http://gate:wrong-word@{address}").check()
    assert "wrong-word" not in str(refusal.value)
    monkeypatch.setenv("TEST_PROXY_URL", f"http://gate:right-word@{address}")
    assert repository(**settings, proxy={"env": "TEST_PROXY_URL"}).refresh()
    assert proxy.requests


@pytest.mark.parametrize("redirects", [False, True])
def test_a_sign_on_page_is_told_apart(server, repository, redirects):
    def sign_on(request):
        if redirects and request.path != "/login":
            request.reply(302, {"Location": "/login"})
        else:
            request.reply(200, {"Content-Type": "text/html"}, b"<html>\n<p>Sign in</p>\n</html>\n")
        return True

    server.intercept = sign_on
    with pytest.raises(RepositoryError, match="single-sign-on"):
        repository(url=server.url).check()


def test_a_silent_server_times_out(server, repository):
    release = threading.Event()
    server.intercept = lambda request: release.wait(60)
    with pytest.raises(RepositoryError, match="`timeout_seconds`"):
        repository(url=server.url, timeout_seconds=0.3).check()
    release.set()


def test_the_name_of_a_repository_does_not_decide_the_diagnosis(server, repository):
    with pytest.raises(RepositoryError, match="no such repository"):
        repository(url=server.url + "-certificate-407").check()


def test_ssh_gets_the_key_and_may_not_prompt(project, repository, tmp_path, monkeypatch):
    arguments = tmp_path / "arguments"
    script(tmp_path / "bin/ssh", f'echo "$@" > {arguments}; for last; do :; done; sh -c "$last"')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    (key := tmp_path / "deploy key").touch()
    assert repository(url=f"git@git.invalid:{project}", ssh_key=key).refresh()
    assert f"BatchMode=yes -o IdentitiesOnly=yes -i {key}" in arguments.read_text()
