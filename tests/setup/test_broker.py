import pytest
import trustme

from bot.config.settings import Config
from bot.errors import ConfigError
from bot.setup.broker import BrokerUnavailableError, broker_of, check_broker
from tests.servers import Redis, Sentinel, free_port

celery_app = pytest.importorskip("workers.celery_app", reason="needs mandelbot[cluster]")
kombu_pools = pytest.importorskip("kombu.pools")
pytestmark = pytest.mark.usefixtures("redis")


def checked(url):
    """What `doctor` finds, once it is clear that Celery fares the same."""
    config = Config(broker=url)
    findings = list(check_broker(config))
    kombu_pools.reset()  # They tell connections apart by their address alone.
    with celery_app.create_app(config) as app:
        if findings[0].level == "ok":
            celery_app.enqueue(app, "slow", [()])
            assert not celery_app.is_empty(app, "slow")
        else:
            with pytest.raises(BrokerUnavailableError):
                celery_app.enqueue(app, "slow", [()])
    return " ".join(f"{finding.level}: {finding.message}" for finding in findings)


@pytest.fixture
def tls(tmp_path):
    """A port, and the options of a server whose certificate there is for 127.0.0.1 alone."""
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    files = "--tls-cert-file", pem, "--tls-key-file", pem
    return port, ("--tls-port", port, "--tls-auth-clients", "no", *files)


def test_tls_wants_a_trusted_certificate_for_the_host(tls, tmp_path):
    (port, options), trust = tls, f"?ssl_ca_certs={tmp_path}/ca.pem"
    with Redis(*options):
        assert checked(f"rediss://127.0.0.1:{port}/0{trust}").startswith("ok")
        assert "give its issuer" in checked(f"rediss://127.0.0.1:{port}/0")
        assert "mismatch" in checked(f"rediss://localhost:{port}/0{trust}")
        assert "warning" in checked(f"rediss://localhost:{port}/0?ssl_cert_reqs=CERT_NONE")


@pytest.mark.parametrize(
    "form", ["unix://:p%40ss@{}?db=3", "redis+socket://:p%40ss@{}?virtual_host=3"]
)
def test_a_unix_socket_is_used_with_its_password_and_database(form):
    with Redis("--unixsocket", "redis.sock", "--requirepass", "p@ss") as server:
        assert checked(form.format(server.folder / "redis.sock")).startswith("ok")
        client = type(server.client())("127.0.0.1", server.port, db=3, password="p@ss")
        assert client.llen("mandelbot.slow") == 1


def test_any_sentinel_that_answers_will_do_and_each_side_has_its_password():
    with (
        Redis("--requirepass", "for-redis") as master,
        Sentinel(master, "requirepass for-sentinel") as sentinel,
    ):
        hosts = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"
        url = f"sentinel://:for-redis@{hosts}/1?sentinel_password=for-sentinel&master_name="
        assert checked(f"{url}main").startswith("ok")
        assert (refusal := checked(f"{url}other")).startswith("failed")
        assert "for-" not in refusal


def test_a_server_that_answers_but_takes_no_messages_fails(redis):
    redis.client().config_set("maxmemory", 1)
    assert "maxmemory" in checked(redis.url)


@pytest.mark.parametrize(
    "url",
    [
        "amqp://127.0.0.1",
        "redis://:hunter2/x@127.0.0.1/0",
        "redis://:hunter2?x=y@127.0.0.1/0",
        "redis://127.0.0.1:port/0",
        "redis://127.0.0.1/zero",
        "redis://127.0.0.1/0?ssl_ca_certs=ca.pem",
        "sentinel://127.0.0.1/0",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(ConfigError, match=r"^broker: ") as refusal:
        broker_of(Config(broker=url))
    assert "hunter2" not in str(refusal.value)
