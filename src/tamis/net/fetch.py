"""Many requests at once over libcurl, within this process's open files and memory."""

import os
import selectors
import socket
import time
from collections import deque
from typing import Any

import pycurl

from tamis.net import open_files
from tamis.net.body_budget import BodyBudget
from tamis.net.guard import is_plainly_private
from tamis.net.http import Request, Response
from tamis.net.transfer import Done, Sending, Transfer
from tamis.net.urls import origin_of
from tamis.outcomes import Outcome

OPEN_CONNECTIONS = 400
REQUESTS_A_COOKIE_JAR = 20_000
REMEMBERED_ORIGINS = 10_000
RECHECK_SECONDS = 0.05
SHORTAGE_SECONDS = 0.25
RECOVERY_SECONDS = 10.0

_HTTP2_ERRORS = (pycurl.E_HTTP2, 92)  # CURLE_HTTP2_STREAM, which pycurl does not name.
_NO_FILES = "this machine, not the site, has run out of open files; raise `ulimit -n`"
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class Fetcher:
    """Keeps connections and a disposable cookie jar. Redirects are the caller's to follow.

    A request may wait for a connection, and its body for memory. The timeout counts neither.
    """

    def __init__(self, user_agent: str, timeout: float) -> None:
        self._timeout = timeout
        self._selector = selectors.DefaultSelector()
        self._watched: dict[int, int] = {}
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._on_socket)
        self._allow(open_files.most_transfers())
        self.budget = BodyBudget()
        self._queued: deque[tuple[Request, Done, Sending]] = deque()
        self._idle: list[Transfer] = []
        self._busy: dict[pycurl.Curl, Transfer] = {}
        # libcurl's clock would run through a pause, so a transfer that has paused is timed here.
        self._paused_at: dict[Transfer, float] = {}
        self._deadlines: dict[Transfer, float] = {}
        self._http1_origins: dict[str, None] = {}
        self._started = 0
        self._held_until = self._short_since = 0.0
        self._jars = {tuple[str, ...](): _cookie_jar()}
        self._options: dict[int, Any] = {
            pycurl.SHARE: self._jars[()],
            pycurl.COOKIEFILE: "",
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.USERAGENT: user_agent.encode(),
            pycurl.NOSIGNAL: 1,
            pycurl.PROXY: "",
            pycurl.NOPROXY: "",
            pycurl.BUFFERSIZE: 65536,
            pycurl.CAINFO: _authorities(),
            pycurl.PROXY_CAINFO: _authorities(),
        }

    def __len__(self) -> int:
        return len(self._busy) + len(self._queued)

    def start(self, request: Request, done: Done, sending: Sending = None) -> None:
        """Begin a request. `poll` calls `sending` as it goes out, and `done` with its response."""
        if request.proxy and not request.trusted and is_plainly_private(request.url):
            done(Response(failure=Outcome.PRIVATE_ADDRESS, sent_at=time.monotonic()))
        else:
            self._queued.append((request, done, sending))
            self._begin_queued()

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

    def poll(self, seconds: float, backlog: int = 0) -> None:
        """Move the transfers on, waiting at most `seconds` for something to happen.

        `backlog` is the bytes of earlier responses that the caller holds. Large bodies wait on it.
        """
        self.budget.backlog, self.budget.wants_loan = backlog, False
        self._begin_queued()
        ended = self._resume() + self._expire()
        if self._deadlines or self._queued:
            seconds = min(seconds, RECHECK_SECONDS)
        if (due := 0 if ended else self._multi.timeout()) >= 0:
            seconds = min(seconds, due / 1000)
        if not self._watched:  # Windows refuses to wait on no socket.
            time.sleep(seconds)
        for key, events in self._selector.select(seconds) if self._watched else ():
            if key.data:
                ready = pycurl.CSELECT_IN if events & selectors.EVENT_READ else 0
                ready |= pycurl.CSELECT_OUT if events & selectors.EVENT_WRITE else 0
                self._multi.socket_action(key.fd, ready)
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        for transfer in self._paused_at.keys() - self._deadlines.keys():
            self._deadlines[transfer] = transfer.response.sent_at + self._timeout
            transfer.curl.setopt(pycurl.TIMEOUT_MS, 0)
        _, succeeded, failed = self._multi.info_read()
        ended += [self._end(curl) for curl in succeeded] + [self._end(*each) for each in failed]
        for done, response in filter(None, ended):
            done(response)

    def close(self) -> None:
        for curl in list(self._busy):
            self._end(curl)
        self._queued.clear()
        self._multi.close()
        for transfer in self._idle:
            transfer.curl.close()
        self._selector.close()

    def _allow(self, transfers: int) -> None:
        """At its total, libcurl closes an idle connection before it opens another."""
        self._most_busy = transfers
        self._multi.setopt(pycurl.M_MAXCONNECTS, min(OPEN_CONNECTIONS, transfers))
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, 2 * transfers)

    def _begin_queued(self) -> None:
        if self._held_until:
            if (now := time.monotonic()) < self._held_until:
                return
            if now > self._held_until + RECOVERY_SECONDS:
                self._held_until = 0.0
                self._allow(open_files.most_transfers())
        while self._queued and len(self._busy) < self._most_busy:
            request, done, sending = self._queued.popleft()
            if not self._idle:
                self._idle.append(Transfer(self._options, self.budget, self._on_pause))
            curl = (transfer := self._idle.pop()).curl
            self._started += 1
            if request.cookies != transfer.cookies:
                self._change_jar(transfer, request.cookies)
            if self._started % REQUESTS_A_COOKIE_JAR == 0 and not request.cookies:
                curl.setopt(pycurl.COOKIELIST, "ALL")
            is_http1 = bool(self._http1_origins) and origin_of(request.url) in self._http1_origins
            transfer.begin(request, done, sending, self._timeout, is_http1)
            self._busy[curl] = transfer
            self._multi.add_handle(curl)

    def _change_jar(self, transfer: Transfer, cookies: tuple[str, ...]) -> None:
        """A login has a jar of its own, in which the site can renew it and nothing else sees it."""
        if is_new := cookies not in self._jars:
            self._jars[cookies] = _cookie_jar()
        transfer.curl.unsetopt(pycurl.SHARE)
        transfer.curl.setopt(pycurl.SHARE, self._jars[cookies])
        transfer.cookies = cookies
        for line in cookies if is_new else ():
            transfer.curl.setopt(pycurl.COOKIELIST, line.encode())

    def _on_pause(self, transfer: Transfer) -> None:
        self._paused_at.setdefault(transfer, time.monotonic())

    def _resume(self) -> list[tuple[Done, Response] | None]:
        """Let the paused transfers go on as room is freed. Gives those that fail at once."""
        ended = []
        for transfer in filter(Transfer.may_resume, list(self._paused_at)):
            self._deadlines[transfer] += time.monotonic() - self._paused_at.pop(transfer)
            try:
                transfer.curl.pause(pycurl.PAUSE_CONT)
            except pycurl.error as error:
                ended.append(self._end(transfer.curl, *error.args))
        return ended

    def _expire(self) -> list[tuple[Done, Response] | None]:
        now, message = time.monotonic(), f"not finished after {self._timeout:g} s"
        return [
            self._end(transfer.curl, pycurl.E_OPERATION_TIMEDOUT, message)
            for transfer, deadline in list(self._deadlines.items())
            if deadline < now and transfer not in self._paused_at
        ]

    def _end(
        self, curl: pycurl.Curl, code: int = 0, message: str = ""
    ) -> tuple[Done, Response] | None:
        """Gives nothing if the request is queued to be made again."""
        self._multi.remove_handle(curl)
        self._idle.append(transfer := self._busy.pop(curl))
        self._paused_at.pop(transfer, None)
        self._deadlines.pop(transfer, None)
        response = transfer.end(code, message)
        self.budget.backlog += len(response.body)
        if code and not response.status and (transfer.lacked_files or open_files.has_run_out()):
            response.failure, response.detail = Outcome.CUT_SHORT, _NO_FILES
            again = self._wait_for_files()
        else:
            self._short_since = 0.0
            again = code in _HTTP2_ERRORS and self._give_up_http2(transfer, response)
        if not again:
            return transfer.done, response
        self._queued.appendleft((transfer.request, transfer.done, transfer.sending))
        return None

    def _give_up_http2(self, transfer: Transfer, response: Response) -> bool:
        if transfer.is_http1 or response.failure is not Outcome.CUT_SHORT:
            return False
        self._http1_origins[origin_of(transfer.request.url)] = None
        if len(self._http1_origins) > REMEMBERED_ORIGINS:
            del self._http1_origins[next(iter(self._http1_origins))]
        return True

    def _wait_for_files(self) -> bool:
        """Keep fewer connections and hold the queue briefly, unless that has long been in vain."""
        now = time.monotonic()
        self._short_since, self._held_until = self._short_since or now, now + SHORTAGE_SECONDS
        self._allow(max(1, len(self._busy) // 2))
        return bool(self._busy) or now < self._short_since + self._timeout

    def _on_socket(self, what: int, fd: int, _multi: object, _data: object) -> None:
        if what in _EVENTS:
            self._register(fd, _EVENTS[what], data=True)
        elif self._watched.pop(fd, None):
            self._selector.unregister(fd)

    def _register(self, fd: int, events: int, data: bool) -> None:
        before, self._watched[fd] = self._watched.get(fd), events
        if before != events:
            (self._selector.modify if before else self._selector.register)(fd, events, data)


def _cookie_jar() -> pycurl.CurlShare:
    jar = pycurl.CurlShare()
    jar.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_COOKIE)
    return jar


def _authorities() -> str:
    if path := os.environ.get("SSL_CERT_FILE"):
        return path
    import certifi

    return certifi.where()
