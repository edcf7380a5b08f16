"""Who may ask: the Host, user, Origin and token checks, and the headers that confine each page."""

import hmac
import ipaddress
import re
import secrets
from collections import deque

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tamis.ui.failures import explain
from tamis.ui.peers import is_stranger

COOKIE = "tamis_session"
MOST_SESSIONS = 200
KNOWN_CONNECTIONS = 32
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would hide the Origin of our own forms too.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Lock:
    """A browser trades the token for a random cookie, which lasts until it signs out."""

    def __init__(self, token: str) -> None:
        self._token, self._sessions = token, deque[str](maxlen=MOST_SESSIONS)

    def fits(self, token: str) -> bool:
        return _same(token, self._token)

    def admits(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.fits(token.strip())
        return self._session_of(request) is not None

    def remember(self, request: Request, response: Response) -> None:
        """Behind a TLS proxy, only the browser's Origin may say that it uses https."""
        is_secure = request.headers.get("origin", str(request.url)).startswith("https:")
        self._sessions.append(session := secrets.token_urlsafe())
        name = _cookie_name(request)
        response.set_cookie(name, session, httponly=True, samesite="lax", secure=is_secure)

    def forget(self, request: Request, response: Response) -> None:
        if session := self._session_of(request):
            self._sessions.remove(session)
        response.delete_cookie(_cookie_name(request))

    def _session_of(self, request: Request) -> str | None:
        given = request.cookies.get(_cookie_name(request), "")
        return next((session for session in tuple(self._sessions) if _same(given, session)), None)


def _cookie_name(request: Request) -> str:
    """A browser shares cookies among all the ports of a host."""
    port = re.search(r":(\d+)$", request.headers.get("host", ""))
    return f"{COOKIE}_{port[1]}" if port else COOKIE


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


class Guard:
    def __init__(self, app: ASGIApp, lock: Lock | None) -> None:
        self._app, self._lock = app, lock
        self._own_clients = deque[object](maxlen=KNOWN_CONNECTIONS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = self._app
        if scope["type"] == "http" and (refusal := self._refusal(request := Request(scope))):
            answer = explain(request, refusal)
        await answer(scope, receive, send_confined)

    def _refusal(self, request: Request) -> HTTPException | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        # Any site can point its own name at loopback. With a token, that gains it nothing.
        if not self._lock and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return HTTPException(403, "Without --token, Tamis answers only as localhost.")
        if not self._lock and self._is_from_stranger(request.scope):
            return HTTPException(403, "Without --token, Tamis answers only the user who runs it.")
        if _is_from_elsewhere(request, host):
            return HTTPException(403, "This request came from another site, so Tamis refused it.")
        is_public = path == "/login" or path.startswith("/static/")
        if self._lock and not (is_public or self._lock.admits(request)):
            return HTTPException(401, "Send the token as: Authorization: Bearer TOKEN")
        return None

    def _is_from_stranger(self, scope: Scope) -> bool:
        """A connection is known by its `client` object, since a later one may reuse its port."""
        client, server = scope.get("client"), scope.get("server")
        if not (client and server and is_loopback(client[0])):
            return False
        if not any(client is known for known in self._own_clients):
            if is_stranger(client, server):
                return True
            self._own_clients.append(client)
        return False


def _is_from_elsewhere(request: Request, host: str) -> bool:
    """Another site may link to a page, and nothing more. Programs send none of these headers."""
    if origin := request.headers.get("origin"):
        return origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}")
    is_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    return request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
