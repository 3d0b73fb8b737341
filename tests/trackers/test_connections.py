"""Proxies and certificates, and telling their failures apart."""

import ssl

import pytest
import trustme

from bot.comment import Comment
from bot.errors import ConfigError
from bot.redaction import redact
from bot.trackers.errors import UnavailableError
from tests.standins import start
from tests.standins.server import Reply, Server

pytestmark = pytest.mark.parametrize("kind", ["bugzilla", "jira-dc"])


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority


@pytest.fixture
def tls(authority):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


def test_a_private_authority_is_trusted_only_with_its_bundle(kind, tls, tmp_path):
    with start(kind, tls) as site:
        with pytest.raises(UnavailableError, match=r"certificate .* not trusted .*`ca_bundle`"):
            site.connect(tmp_path).log_in()
        assert site.requests == []
        assert site.connect(tmp_path, ca_bundle=tmp_path / "ca.pem").log_in().account == site.bot


def test_a_client_certificate_is_shown(kind, tls, authority, tmp_path):
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.configure_trust(tls)
    own = authority.issue_cert("bot@example.com")
    own.cert_chain_pems[0].write_to_path(tmp_path / "bot.pem")
    own.private_key_pem.write_to_path(tmp_path / "bot.key")
    trust = {"ca_bundle": tmp_path / "ca.pem"}
    identity = {"client_certificate": tmp_path / "bot.pem", "client_key": tmp_path / "bot.key"}
    with start(kind, tls) as site:
        with pytest.raises(UnavailableError):
            site.connect(tmp_path, **trust).log_in()
        assert site.connect(tmp_path, **trust, **identity).log_in().account == site.bot


def test_a_client_key_with_a_passphrase_is_refused_and_never_prompts(kind, tls, tmp_path):
    (tmp_path / "bot.pem").write_text("-----BEGIN ENCRYPTED PRIVATE KEY-----\n")
    files = {"ca_bundle": tmp_path / "ca.pem", "client_certificate": tmp_path / "bot.pem"}
    with start(kind, tls) as site, pytest.raises(UnavailableError, match="encrypted"):
        site.connect(tmp_path, **files).log_in()


def test_a_missing_certificate_file_is_named(kind, tmp_path):
    with start(kind) as site, pytest.raises(ConfigError, match=r"ca_bundle, .*lost\.pem"):
        site.connect(tmp_path, ca_bundle=tmp_path / "lost.pem").log_in()


def test_requests_go_through_the_proxy_with_its_login(kind, tmp_path):
    with start(kind) as site, start(kind) as proxy:
        (tmp_path / "proxy").write_text(proxy.url.replace("//", "//ada:s3cret@"))
        site.connect(tmp_path, proxy={"file": tmp_path / "proxy"}).log_in()
        assert proxy.last_request.target.startswith(site.url)
        assert proxy.last_request.headers["Proxy-Authorization"] == "Basic YWRhOnMzY3JldA=="
        assert site.requests == []


@pytest.mark.parametrize("is_tunnel", [False, True])
def test_a_proxy_that_wants_a_login_is_blamed(kind, is_tunnel, tls, tmp_path):
    with start(kind, tls if is_tunnel else None) as site, Server(lambda _: Reply(407)) as proxy:
        tracker = site.connect(tmp_path, proxy=proxy.url.replace("//", "//ada:s3cret@"))
        with pytest.raises(UnavailableError, match=r"the proxy for .*`proxy`") as raised:
            tracker.log_in()
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("reply", "error", "fix"),
    [
        (Reply(200, "<html><form>Sign in</form>"), UnavailableError, "single-sign-on"),
        (Reply(403, "<html>Forbidden"), UnavailableError, "single-sign-on"),
        (Reply(404, "<html>Not Found"), UnavailableError, "set `url`"),
        (Reply(200, {"status": "healthy"}), UnavailableError, "set `url`"),
        (Reply(503, "<title>Bugzilla is Down</title>"), UnavailableError, "is down"),
    ],
)
def test_a_page_that_is_not_the_trackers_names_its_cause(kind, reply, error, fix, tmp_path):
    with start(kind) as site, pytest.raises(error, match=fix):  # noqa: PT012
        site.fail_next(reply, times=9)
        site.connect(tmp_path).log_in()


def test_an_access_proxy_gets_its_headers_which_stay_secret(kind, tmp_path):
    (tmp_path / "pass").write_text("an-access-pr0xy-pass")
    headers = {"CF-Access-Client-Secret": {"file": tmp_path / "pass"}}
    with start(kind) as site:
        site.proxy_headers = {"CF-Access-Client-Secret": "an-access-pr0xy-pass"}
        with pytest.raises(UnavailableError, match="`headers`"):
            site.connect(tmp_path).log_in()
        ticket_id, tracker = site.file("Leak"), site.connect(tmp_path, headers=headers)
        site.attach(ticket_id, "a.log", b"crashed")
        assert tracker.inspect(ticket_id).additions == "crashed"
    assert "pr0xy" not in redact("sent an-access-pr0xy-pass")


def test_a_tracker_that_has_moved_gives_its_new_address(kind, tmp_path):
    with start(kind) as site:
        moved = Server(
            lambda asked: Reply(301, headers={"Location": f"{site.url}/bugs{asked.path}"})
        )
        with moved, pytest.raises(UnavailableError, match=f"set `url` to {site.url}/bugs$"):
            site.connect(tmp_path, url=moved.url).log_in()


def test_a_write_to_a_server_that_has_stopped_is_known_not_to_be_applied(kind, tmp_path):
    with start(kind) as site:
        ticket_id, tracker = site.file("Leak"), site.connect(tmp_path)
        site.fail_next(Reply(503, "Stopping", {"Connection": "close"}), on="comment")
        with pytest.raises(UnavailableError):
            tracker.post_comment(ticket_id, Comment("Hello"))
    with pytest.raises(UnavailableError, match="cannot connect") as raised:
        tracker.set_field(ticket_id, "component", "UI")
    assert raised.type is UnavailableError
