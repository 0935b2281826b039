"""The checks that every request passes, and the headers that every answer carries."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lipline.web.access import COOKIE, Access
from lipline.web.problems import problem

MOST_BODY_BYTES = 1 << 20
_HEADERS = {
    # No script runs but the package's own files, so a name that slipped into markup could still do nothing.
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store" if _is_private(scope) else "no-cache")
            await send(message)

        return await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if not self._access.knows_host(host):
            return problem(400, "unknown_host", "this server has another name; see --allow-host")
        if request.method not in ("GET", "HEAD"):
            # Programs send neither header. Browsers always say whose page is asking.
            ours = (None, f"http://{host}", f"https://{host}")
            if headers.get("origin") not in ours or headers.get("sec-fetch-site") not in (
                None,
                "same-origin",
            ):
                return problem(403, "foreign_origin", "changes must come from this server's own pages")
            length = headers.get("content-length", "0")
            if "transfer-encoding" in headers or not length.isdecimal() or float(length) > MOST_BODY_BYTES:
                return problem(413, "over_limit", "a request must state its length, of 1 MiB at most")
        if _is_private(request.scope) and request.scope["path"] != "/api/session":
            scheme, _, token = headers.get("authorization", "").partition(" ")
            token = token if scheme.lower() == "bearer" else ""
            if not self._access.admits(token=token, cookie=request.cookies.get(COOKIE, "")):
                return problem(401, "token_needed", "send the token as Authorization: Bearer TOKEN")
        return None


def _is_private(scope: Scope) -> bool:
    """Pages and their assets are the same everywhere. All that is known of an archive is under /api."""
    return bool(scope["path"].startswith("/api/"))
