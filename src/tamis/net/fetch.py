"""Many requests at once over libcurl, with the limits and the address guard applied."""

import os
import selectors
import socket
import time
from collections.abc import Callable
from typing import Any

import pycurl

from tamis.net.content_encoding import LARGEST_DOCUMENT
from tamis.net.guard import is_global, is_plainly_private
from tamis.net.http import Request, Response
from tamis.net.media_types import may_be_document
from tamis.outcomes import Outcome

LARGEST_HEADERS = 64 * 1024
LARGEST_ERROR_PAGE = 256 * 1024
OPEN_CONNECTIONS = 400
REQUESTS_A_COOKIE_JAR = 20_000

_ACCEPT = (
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding: gzip, br, zstd, deflate",
)
_FAILURES = {
    pycurl.E_OPERATION_TIMEDOUT: Outcome.TIMEOUT,
    pycurl.E_COULDNT_RESOLVE_HOST: Outcome.NO_SUCH_HOST,
    pycurl.E_COULDNT_RESOLVE_PROXY: Outcome.NO_CONNECTION,
    pycurl.E_COULDNT_CONNECT: Outcome.NO_CONNECTION,
    pycurl.E_SSL_CONNECT_ERROR: Outcome.NO_CONNECTION,
    pycurl.E_PEER_FAILED_VERIFICATION: Outcome.BAD_CERTIFICATE,
    pycurl.E_SSL_CACERT_BADFILE: Outcome.BAD_CERTIFICATE,
    pycurl.E_URL_MALFORMAT: Outcome.UNREADABLE,
    100: Outcome.HEADERS_TOO_LARGE,  # CURLE_TOO_LARGE, which pycurl does not name.
}
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}

Done = Callable[[Response], None]


class _Transfer:
    """One libcurl handle, used for one request after another."""

    request: Request
    response: Response
    done: Done

    def __init__(self, options: dict[int, Any]) -> None:
        self.curl = pycurl.Curl()
        self._lines: list[bytes] = []
        self._pieces: list[bytes] = []
        self._room = 0
        callbacks: dict[int, Any] = {
            pycurl.HEADERFUNCTION: self._lines.append,
            pycurl.WRITEFUNCTION: self._write,
            pycurl.OPENSOCKETFUNCTION: self._open_socket,
        }
        for option, value in (options | callbacks).items():
            self.curl.setopt(option, value)

    def begin(self, request: Request, done: Done) -> None:
        self.request, self.done, self.response = request, done, Response(sent_at=time.monotonic())
        self.curl.setopt(pycurl.URL, request.url)
        self.curl.setopt(pycurl.PROXY, request.proxy)
        own = [line.encode() for line in request.headers]
        names = {line.partition(":")[0].lower() for line in request.headers}
        usual = [line for line in _ACCEPT if line.partition(":")[0].lower() not in names]
        self.curl.setopt(pycurl.HTTPHEADER, [*usual, *own])

    def end(self, code: int = 0, message: str = "") -> Response:
        response = self.response
        if code and sum(map(len, self._lines)) > LARGEST_HEADERS:
            response.failure = Outcome.HEADERS_TOO_LARGE
        elif code and not response.failure and not response.status >= 300:
            tunnel = self.curl.getinfo(pycurl.HTTP_CONNECTCODE) >= 300
            failure = Outcome.NO_CONNECTION if tunnel else _FAILURES.get(code, Outcome.CUT_SHORT)
            response.failure, response.detail = failure, message
        elif not response.status:
            self._read_headers()
        response.body = b"".join(self._pieces)
        response.size += len(response.body)
        response.seconds = self.curl.getinfo(pycurl.TOTAL_TIME)
        # libcurl's clock starts later than ours, so count back from now to err on the late side.
        answering = response.seconds - self.curl.getinfo(pycurl.PRETRANSFER_TIME)
        response.sent_at = time.monotonic() - answering
        self._lines.clear()
        self._pieces.clear()
        return response

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        if self.request.trusted or self.request.proxy or is_global(address.addr[0]):
            return socket.socket(address.family, address.socktype, address.protocol)
        self.response.failure, self.response.detail = Outcome.PRIVATE_ADDRESS, address.addr[0]
        return pycurl.SOCKET_BAD

    def _read_headers(self) -> None:
        response, head = self.response, b"".join(self._lines)
        if not head:
            return
        # An answer has come, so an address that the guard refused on the way does not matter.
        response.failure, response.size = None, len(head)
        final = head.rstrip().rpartition(b"\r\n\r\nHTTP/")[2]
        status, *lines = final.decode("utf-8", "backslashreplace").replace("\r", "").split("\n")
        response.status = int(code) if (code := status.partition(" ")[2][:3]).isdecimal() else 500
        for line in lines:
            name, _, value = line.partition(":")
            name, value = name.lower(), value.strip()
            if name in ("set-cookie", "set-cookie2"):
                response.sets_cookie = True
            elif name in response.headers and name != "location":
                # Each robots line says for itself whom it addresses.
                response.headers[name] += f", {'*: ' * (name == 'x-robots-tag')}{value}"
            elif value:
                response.headers[name] = value
        self._room = self.request.limit or LARGEST_DOCUMENT
        if len(head) > LARGEST_HEADERS:
            response.failure = Outcome.HEADERS_TOO_LARGE
        elif response.status >= 300:
            self._room = LARGEST_ERROR_PAGE
        elif not (self.request.any_type or may_be_document(response.headers)):
            response.failure = Outcome.NOT_A_DOCUMENT
            response.detail = response.headers["content-type"]

    def _write(self, piece: bytes) -> int | None:
        """Returning 0 makes libcurl give up."""
        if not self.response.status:
            self._read_headers()
        if self.response.failure:
            return 0
        self._pieces.append(piece)
        self._room -= len(piece)
        if self._room < 0 and self.response.status < 300:
            self.response.failure = Outcome.TOO_LARGE
        return 0 if self._room < 0 else None


class Fetcher:
    """Keeps connections and a disposable cookie jar. Redirects are the caller's to follow."""

    def __init__(self, user_agent: str, timeout: float) -> None:
        self._selector = selectors.DefaultSelector()
        self._watched: dict[int, int] = {}
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._on_socket)
        self._multi.setopt(pycurl.M_MAXCONNECTS, OPEN_CONNECTIONS)
        self._idle: list[_Transfer] = []
        self._busy: dict[pycurl.Curl, _Transfer] = {}
        self._started = 0
        shared = pycurl.CurlShare()
        shared.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_COOKIE)
        self._options: dict[int, Any] = {
            pycurl.SHARE: shared,
            pycurl.COOKIEFILE: "",
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_2TLS,
            pycurl.USERAGENT: user_agent.encode(),
            pycurl.TIMEOUT_MS: max(1, round(timeout * 1000)),
            pycurl.NOSIGNAL: 1,
            pycurl.NOPROXY: "",
            pycurl.BUFFERSIZE: 65536,
            pycurl.CAINFO: _authorities(),
        }

    def __len__(self) -> int:
        return len(self._busy)

    def start(self, request: Request, done: Done) -> None:
        """Begin a request. `poll` calls `done` with its response."""
        if request.proxy and not request.trusted and is_plainly_private(request.url):
            return done(Response(failure=Outcome.PRIVATE_ADDRESS, sent_at=time.monotonic()))
        transfer = self._idle.pop() if self._idle else _Transfer(self._options)
        self._started += 1
        if self._started % REQUESTS_A_COOKIE_JAR == 0:
            transfer.curl.setopt(pycurl.COOKIELIST, "ALL")
        transfer.begin(request, done)
        self._busy[transfer.curl] = transfer
        self._multi.add_handle(transfer.curl)
        return None

    def get(self, request: Request) -> Response:
        """Make one request and wait for it."""
        responses: list[Response] = []
        self.start(request, responses.append)
        while not responses:
            self.poll(1)
        return responses[0]

    def watch(self, wake: socket.socket, events: int) -> None:
        """Have `poll` return early when another socket is ready."""
        self._register(wake.fileno(), events, data=False)

    def poll(self, seconds: float) -> None:
        """Move the transfers on, waiting at most `seconds` for something to happen."""
        if (due := self._multi.timeout()) >= 0:
            seconds = min(seconds, due / 1000)
        for key, events in self._selector.select(seconds):
            if key.data:
                ready = pycurl.CSELECT_IN if events & selectors.EVENT_READ else 0
                ready |= pycurl.CSELECT_OUT if events & selectors.EVENT_WRITE else 0
                self._multi.socket_action(key.fd, ready)
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        _, succeeded, failed = self._multi.info_read()
        ended = [self._end(curl) for curl in succeeded] + [self._end(*each) for each in failed]
        for done, response in ended:
            done(response)

    def close(self) -> None:
        for curl in list(self._busy):
            self._end(curl)
        self._multi.close()
        for transfer in self._idle:
            transfer.curl.close()
        self._selector.close()

    def _end(self, curl: pycurl.Curl, code: int = 0, message: str = "") -> tuple[Done, Response]:
        self._multi.remove_handle(curl)
        self._idle.append(transfer := self._busy.pop(curl))
        return transfer.done, transfer.end(code, message)

    def _on_socket(self, what: int, fd: int, _multi: object, _data: object) -> None:
        if what in _EVENTS:
            self._register(fd, _EVENTS[what], data=True)
        elif self._watched.pop(fd, None):
            self._selector.unregister(fd)

    def _register(self, fd: int, events: int, data: bool) -> None:
        before, self._watched[fd] = self._watched.get(fd), events
        if before != events:
            (self._selector.modify if before else self._selector.register)(fd, events, data)


def _authorities() -> str:
    if path := os.environ.get("SSL_CERT_FILE"):
        return path
    import certifi

    return certifi.where()
