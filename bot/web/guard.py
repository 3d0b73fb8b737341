"""What every request passes: the Host and origin checks, and headers that confine the browser."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bot.config.web import WebConfig

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_WRONG_HOST = "This server is not known by that name. To allow it, set web.public_url."


class Guard:
    def __init__(self, app: ASGIApp, web: WebConfig) -> None:
        self._app, self._web = app, web
        self._names = {"localhost", web.host.lower(), urlsplit(web.public_url or "").hostname}
        # These tell nothing, or have a secret of their own, and are called by any service name.
        self._for_machines: tuple[str, ...] = ("/livez", "/readyz", "/healthz", "/webhooks/")
        if web.metrics_secret:
            self._for_machines += ("/metrics",)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                is_static = scope["path"].startswith("/static/")
                headers["Cache-Control"] = "no-cache" if is_static else "no-store"
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_confined)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        if scope["path"].startswith(self._for_machines):
            return None
        headers = Headers(scope=scope)
        if not self._is_ours(headers.get("host", "")):
            return PlainTextResponse(_WRONG_HOST, 400)
        if scope["method"] not in ("GET", "HEAD") and self._is_cross_origin(headers):
            return PlainTextResponse("Another site may not send this request.", 403)
        return None

    def _is_ours(self, host: str) -> bool:
        """Any address will do: only a name can be pointed at us by someone else."""
        with suppress(ValueError):
            if name := urlsplit(f"//{host}").hostname:
                return name in self._names or bool(ip_address(name))
        return False

    def _is_cross_origin(self, headers: Headers) -> bool:
        if relation := headers.get("sec-fetch-site"):
            return relation not in ("same-origin", "none")
        host = headers["host"]
        ours = (None, self._web.public_url, f"http://{host}", f"https://{host}")
        return headers.get("origin") not in ours
