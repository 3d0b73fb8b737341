"""How the scheduler and the workers reach their Redis, and whether they can."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from bot.config.section import Secret
from bot.config.settings import Config
from bot.errors import ConfigError, MandelbotError
from bot.redaction import redact, remember
from bot.setup.findings import Finding, ok

if TYPE_CHECKING:
    from kombu import Connection

_SOCKET_SECONDS = 5
_TIMEOUTS = {"socket_connect_timeout": _SOCKET_SECONDS, "socket_timeout": _SOCKET_SECONDS}
_TRANSPORT = {
    **_TIMEOUTS,
    "socket_keepalive": True,
    "max_retries": 0,
    # The database brings back a lost message. Kombu's own record of them is shared with any other
    # Celery application on the server, and a worker that fails to clear it takes no more work.
    "ack_emulation": False,
}
_TLS_KEYS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_check_hostname")
_SENTINEL_KEYS = ("master_name", "sentinel_username", "sentinel_password")
_QUERY_KEYS = {
    "redis": (),
    "rediss": _TLS_KEYS,
    "sentinel": _SENTINEL_KEYS,
    "sentinels": _SENTINEL_KEYS + _TLS_KEYS,
    "unix": ("db",),
    "redis+socket": ("virtual_host",),
}
_FORMS = (
    "broker: set it to redis://HOST:6379/0, rediss://HOST:6379/0, unix:///PATH?db=0 or "
    "sentinel://HOST:26379,HOST:26379/0?master_name=NAME"
)
_PROBE = "mandelbot.doctor"


class BrokerUnavailableError(MandelbotError):
    pass


@dataclass(frozen=True)
class Broker:
    """The setting `broker`, in kombu's terms."""

    place: str
    url: str = field(repr=False)
    tls: dict[str, Any] | None = None
    options: dict[str, Any] = field(default_factory=_TRANSPORT.copy, repr=False)

    def connection(self) -> "Connection":
        from kombu import Connection

        return Connection(self.url, ssl=self.tls, transport_options=self.options)


def broker_of(config: Config) -> Broker:
    setting = config.broker.reveal() if isinstance(config.broker, Secret) else config.broker
    try:
        return _parse(urlsplit(setting or ""))
    except ValueError:  # Its message can quote a part of the password.
        raise ConfigError(_FORMS) from None


def _parse(url: SplitResult) -> Broker:
    if url.scheme not in _QUERY_KEYS:
        raise ValueError
    query = dict(parse_qsl(url.query))
    for password in unquote(url.password or ""), query.get("sentinel_password", ""):
        remember(password)
    if not query.keys() <= set(allowed := _QUERY_KEYS[url.scheme]):
        takes = f"only {', '.join(allowed)}" if allowed else "nothing"
        raise ConfigError(f"broker: a {url.scheme}:// URL takes {takes} after the `?`")
    login, at, hosts = url.netloc.rpartition("@")
    if url.scheme in ("unix", "redis+socket"):
        number = int(next(iter(query.values()), 0))
        return Broker(url.path, f"redis+socket://{login}{at}{url.path}?virtual_host={number}")
    number = int(url.path.strip("/") or 0)
    for host in hosts.split(","):
        _ = urlsplit(f"//{host}").port
    tls = _tls(query) if url.scheme in ("rediss", "sentinels") else None
    if url.scheme in ("redis", "rediss"):
        return Broker(hosts, f"redis://{url.netloc}/{number}", tls)
    if not (master := query.get("master_name")):
        raise ValueError
    sentinel = {key: query.get(f"sentinel_{key}") for key in ("username", "password")}
    to_sentinels = {**_TIMEOUTS, **sentinel, "ssl": bool(tls), **(tls or {})}
    return Broker(
        f"{master}, through {hosts},",
        ";".join(f"sentinel://{login}{at}{host}/{number}" for host in hosts.split(",")),
        tls,
        {**_TRANSPORT, "master_name": master, "sentinel_kwargs": to_sentinels},
    )


def _tls(query: dict[str, str]) -> dict[str, Any]:
    """Left to itself, kombu accepts any certificate."""
    wanted = query.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    checks_name = query.get("ssl_check_hostname", "true").lower() != "false"
    return {
        **{key: value for key, value in query.items() if key in _TLS_KEYS},
        "ssl_cert_reqs": "none" if wanted == "none" else "required",
        "ssl_check_hostname": checks_name and wanted != "none",
    }


@contextmanager
def reaching_the_broker() -> Iterator[None]:
    from kombu.exceptions import KombuError
    from redis import RedisError

    try:
        yield
    except (KombuError, RedisError, OSError) as error:
        cause = redact(str(error)).rstrip(".")
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            cause += ". Use the certificate's host name, and give its issuer as ?ssl_ca_certs=FILE"
        raise BrokerUnavailableError(f"cannot use the broker: {cause}") from None


def check_broker(config: Config) -> Iterator[Finding]:
    broker = broker_of(config)
    try:
        connection = broker.connection()
    except ModuleNotFoundError as error:
        raise ConfigError(f"{error.name} is missing: pip install 'mandelbot[cluster]'") from None
    try:
        # A message's whole way, since a replica, a full server and a narrow ACL all answer a ping.
        with reaching_the_broker(), connection, connection.SimpleQueue(_PROBE) as queue:
            queue.put("")
            queue.get(timeout=_SOCKET_SECONDS).ack()
            queue.queue.delete()
    except BrokerUnavailableError as error:
        yield Finding("failed", f"check `broker`, and that Redis runs; {error}")
        return
    yield ok(f"Redis at {broker.place} takes messages")
    if broker.tls and not broker.tls["ssl_check_hostname"]:
        yield Finding("warning", "any server could pose as Redis: use ?ssl_ca_certs=FILE instead")
