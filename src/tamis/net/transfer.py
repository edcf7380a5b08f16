"""One request on one libcurl handle, with the limits and the address guard applied."""

import io
import re
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pycurl

from tamis.net.body_budget import BodyBudget
from tamis.net.content_encoding import LARGEST_DOCUMENT
from tamis.net.failures import PROXY_LOGIN, explain
from tamis.net.guard import is_global
from tamis.net.headers import (
    LARGEST_HEADERS,
    declared_length,
    is_partial,
    read_head,
    refresh_target,
)
from tamis.net.http import Request, Response
from tamis.net.media_types import may_be_document, media_type
from tamis.net.open_files import SHORTAGES
from tamis.net.proxy import checked_proxy, split_login
from tamis.outcomes import Outcome

LARGEST_ERROR_PAGE = 256 * 1024
# The kernel gives a request up this long after libcurl, which would otherwise connect again.
GRACE_MILLISECONDS = 200

_USUAL_HEADERS = {
    "accept": b"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "accept-encoding": b"Accept-Encoding: gzip, br, zstd, deflate",
    # Some bot filters insist on this header. "*" leaves each site to speak its own language.
    "accept-language": b"Accept-Language: *",
}
_NO_LISTING = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<!doctype html|<html|%PDF-)")

Done = Callable[[Response], None]
Sending = Callable[[], None] | None


class Transfer:
    """A handle is used for one request after another. It pauses when its body has no room."""

    request: Request
    response: Response
    done: Done
    sending: Sending
    is_http1: bool

    def __init__(
        self, options: dict[int, Any], budget: BodyBudget, on_pause: Callable[[Transfer], None]
    ) -> None:
        self.curl = pycurl.Curl()
        self._wanted, self.lacked_files = 0, False
        self._budget, self._on_pause, self._proxy = budget, on_pause, ""
        self.cookies: tuple[str, ...] = ()  # Those that its present jar began with.
        self._lines: list[bytes] = []
        self._body = io.BytesIO()  # Unlike a list of pieces, it gives its bytes with no copy.
        self._size = self._limit = self._most = self._unacknowledged_ms = 0
        callbacks: dict[int, Any] = {
            pycurl.HEADERFUNCTION: self._lines.append,
            pycurl.WRITEFUNCTION: self._write,
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
            pycurl.PREREQFUNCTION: self._connected,
        }
        for option, value in (options | callbacks).items():
            self.curl.setopt(option, value)

    def begin(
        self, request: Request, done: Done, sending: Sending, timeout: float, is_http1: bool
    ) -> None:
        self.request, self.done, self.sending = request, done, sending
        self.response = Response(sent_at=time.monotonic())
        self.is_http1, self.lacked_files, self._size = is_http1, False, 0
        version = pycurl.CURL_HTTP_VERSION_1_1 if is_http1 else pycurl.CURL_HTTP_VERSION_2TLS
        self.curl.setopt(pycurl.HTTP_VERSION, version)
        self.curl.setopt(pycurl.TIMEOUT_MS, max(1, round(timeout * 1000)))
        self._unacknowledged_ms = min(round(timeout * 1000) + GRACE_MILLISECONDS, 2**31 - 1)
        self.curl.setopt(pycurl.URL, request.url)
        self.curl.setopt(pycurl.HTTPHEADER, _header_lines(request.headers))
        if request.proxy != self._proxy:
            # libcurl quotes a proxy's address in its errors, so the login goes to it apart.
            address, login = split_login(request.proxy and checked_proxy(request.proxy))
            self.curl.setopt(pycurl.PROXY, address)
            self.curl.setopt(pycurl.PROXYUSERPWD, login or None)
            self._proxy = request.proxy

    def may_resume(self) -> bool:
        return self._budget.allows(self, self._wanted, self._most)

    def end(self, code: int = 0, message: str = "") -> Response:
        response = self.response
        if code and sum(map(len, self._lines)) > LARGEST_HEADERS:
            response.failure = Outcome.HEADERS_TOO_LARGE
        elif code and not response.failure and not response.status >= 300:
            tunnel = self.curl.getinfo(pycurl.HTTP_CONNECTCODE)
            response.failure, response.detail = explain(code, message, self._proxy, tunnel)
        elif not code and not response.status:
            self._read_headers(b"")
        if not response.failure or self._wants_start:
            response.body = self._body.getvalue()
        if not response.failure and is_partial(response):
            response.failure, response.detail = Outcome.CUT_SHORT, "only a part came (HTTP 206)"
        if "refresh" in response.headers:
            self._follow_refresh()
        response.size += self._size
        response.seconds = self.curl.getinfo(pycurl.TOTAL_TIME)
        # libcurl's clock starts later than ours, so count back from now to err on the late side.
        answering = response.seconds - self.curl.getinfo(pycurl.PRETRANSFER_TIME)
        response.sent_at = time.monotonic() - answering
        self._lines.clear()
        self._body = io.BytesIO()
        self._budget.release(self)
        self.response = Response()  # An idle handle must not keep the body alive.
        return response

    @property
    def _wants_start(self) -> bool:
        return 0 < self.request.limit < LARGEST_DOCUMENT

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        if not (self.request.trusted or self.request.proxy or is_global(address.addr[0])):
            self.response.failure, self.response.detail = Outcome.PRIVATE_ADDRESS, address.addr[0]
            return pycurl.SOCKET_BAD
        try:
            opened = socket.socket(address.family, address.socktype, address.protocol)
        except OSError as error:
            self.lacked_files |= error.errno in SHORTAGES
            return pycurl.SOCKET_BAD
        # Or a request that was given up in an outage would arrive after it, whatever the delay.
        if option := getattr(socket, "TCP_USER_TIMEOUT", None):
            with suppress(OSError):
                opened.setsockopt(socket.IPPROTO_TCP, option, self._unacknowledged_ms)
        return opened

    def _connected(self, *_ends: object) -> int:
        if self.sending:
            self.sending()
        return pycurl.PREREQFUNC_OK

    def _read_headers(self, start: bytes) -> None:
        """Decide from the headers and the `start` of the body whether the rest is wanted."""
        response, head = self.response, b"".join(self._lines)
        if not head:
            return
        # An answer has come, so an address that the guard refused on the way does not matter.
        response.failure, response.detail, response.size = None, "", len(head)
        read_head(head, response)
        self._limit = self.request.limit or LARGEST_DOCUMENT
        if self._limit > LARGEST_DOCUMENT and _NO_LISTING.match(start):
            self._limit = LARGEST_DOCUMENT  # A seed has a sitemap's limit in case it is one.
        declared = declared_length(response.headers) or 0
        if len(head) > LARGEST_HEADERS:
            response.failure = Outcome.HEADERS_TOO_LARGE
        elif response.status >= 300:
            self._limit = LARGEST_ERROR_PAGE
            response.detail = PROXY_LOGIN if response.status == 407 and self._proxy else ""
        elif not (self.request.any_type or may_be_document(response.headers)):
            response.failure = Outcome.NOT_A_DOCUMENT
            response.detail = response.headers["content-type"]
        elif declared > self._limit and not self._wants_start:
            response.failure, response.detail = Outcome.TOO_LARGE, f"over {self._limit >> 20} MB"
        self._most = min(declared or self._limit, self._limit)

    def _write(self, piece: bytes) -> int | None:
        """Returning 0 makes libcurl give up. After a pause it brings the same piece again."""
        if not self.response.status:
            self._read_headers(piece)
        if self.response.failure:
            return 0
        if not self._budget.allows(self, size := self._size + len(piece), self._most):
            self._wanted = size
            self._on_pause(self)
            return pycurl.WRITEFUNC_PAUSE
        self._body.write(piece)
        self._size = size
        if size <= self._limit:
            return None
        if self.response.status < 300:
            self.response.failure = Outcome.TOO_LARGE
        return 0

    def _follow_refresh(self) -> None:
        """A page of HTML is read first, and its reader treats the header as a meta refresh."""
        response, kind = self.response, media_type(self.response.headers)
        if response.status >= 300 or response.failure not in (None, Outcome.NOT_A_DOCUMENT):
            return
        if response.body.strip() and (self.request.any_type or not kind or "html" in kind):
            return
        if target := refresh_target(response.headers, self.request.url):
            response.headers["location"] = target
            response.forwards, response.failure, response.detail = True, None, ""


def _header_lines(own: list[str]) -> list[bytes]:
    """The first of a request's lines with a usual header's name takes that header's place."""
    usual, others = dict(_USUAL_HEADERS), []
    for line in reversed(own):
        if (name := line.partition(":")[0].lower()) in usual:
            usual[name] = line.encode()
        else:
            others.append(line.encode())
    return [*usual.values(), *reversed(others)]
