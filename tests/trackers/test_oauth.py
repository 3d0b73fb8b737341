import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from bot.cli.authorize import authorize
from bot.errors import ConfigError, InputError
from bot.redaction import redact
from bot.trackers.errors import LoginError, UnavailableError
from bot.trackers.jira.oauth import CLOUD_SCOPES, OAuth

pytestmark = pytest.mark.parametrize("site", ["jira-cloud", "jira-dc"], indirect=True)


@pytest.fixture
def settings(site, tmp_path):
    """Those of a client that has a grant. Only the token endpoint takes its secret."""
    site.expire_token()
    site.token, site.own_settings = site.oauth.client_secret, {"kind": "jira"}
    oauth = {"client_id": site.oauth.client_id, "cloud_server": site.url}
    if site.deployment == "Cloud":
        site.use_scopes(*CLOUD_SCOPES)
    return {"oauth": oauth | {"token_file": tmp_path / "tokens.json"}}


@pytest.fixture
def grant(site, settings, tmp_path):
    config = site.config(tmp_path, **settings)
    return lambda: OAuth(config, config.oauth).redeem(site.oauth.code)


@pytest.mark.parametrize("state", ["same-state", "other-state"])
def test_a_person_authorizes_the_bot_once(site, settings, tmp_path, monkeypatch, state):
    monkeypatch.setattr("bot.cli.authorize.token_urlsafe", lambda _: "same-state")
    with pytest.raises(ConfigError, match="mandelbot authorize"):
        site.connect(tmp_path, **settings).log_in()
    (config := tmp_path / "mandelbot.toml").write_text(site.toml(tmp_path, **settings))
    pasted = f"http://localhost/?code={site.oauth.code}&state={state}\n"
    result = CliRunner().invoke(authorize, ["main", "--config", config], pasted)
    assert re.search(r"/authorize\?client_id=mandelbot-client.*state=same-state", result.stdout)
    if state == "other-state":
        assert (type(result.exception), site.oauth.grants) == (InputError, [])
        return
    assert site.bot in result.stderr
    assert stat.S_IMODE((tmp_path / "tokens.json").stat().st_mode) == 0o600
    assert site.oauth.refresh_token not in redact(site.oauth.refresh_token)


def test_workers_that_start_anew_refresh_a_rotating_token_once(site, settings, grant, tmp_path):
    site.oauth.lifetime = 0
    grant()
    site.oauth.lifetime = 3600
    workers = [site.connect(tmp_path, **settings) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda worker: worker.log_in().account, workers)) == {site.bot}
    assert site.oauth.grants == ["authorization_code", "refresh_token"]


def test_a_token_that_ends_early_is_renewed_and_hides_no_ticket(site, settings, grant, tmp_path):
    grant()
    tracker, since, ticket_id = site.connect(tmp_path, **settings), site.now(), site.file("Leak")
    for use in (lambda: [tracker.read(ticket_id)], lambda: [*tracker.changed_since("DEMO", since)]):
        assert [ticket.id for ticket in use()] == [ticket_id]
        site.oauth.access_tokens.clear()
        with pytest.raises(UnavailableError, match="replaced"):
            use()
    site.oauth.access_tokens.clear()
    assert tracker.log_in().account == site.bot


def test_an_outage_keeps_the_grant_and_a_revoked_one_names_the_fix(site, settings, grant, tmp_path):
    site.oauth.lifetime = 0
    grant()
    tracker, site.oauth.lifetime = site.connect(tmp_path, **settings), 3600
    site.fail_next(503)
    with pytest.raises(UnavailableError, match="no access token"):
        tracker.log_in()
    assert tracker.log_in().account == site.bot
    site.oauth.access_tokens, site.oauth.refresh_token = set(), "revoked"
    with pytest.raises(LoginError, match="mandelbot authorize"):
        tracker.log_in()


def test_no_token_is_spent_that_could_not_be_kept(site, settings, tmp_path):
    (tmp_path / "a-file").touch()
    settings["oauth"]["token_file"] = tmp_path / "a-file" / "tokens.json"
    config = site.config(tmp_path, **settings)
    with pytest.raises(ConfigError, match="cannot keep"):
        OAuth(config, config.oauth).redeem(site.oauth.code)
    assert site.oauth.grants == []


def test_a_service_account_needs_no_file(site, settings, tmp_path):
    del settings["oauth"]["token_file"]
    tracker, ticket_id = site.connect(tmp_path, **settings), site.file("Leak")
    tracker.change_labels(ticket_id, ["leak"], [])
    assert (site.labels(ticket_id), site.oauth.grants) == ({"leak"}, ["client_credentials"])
