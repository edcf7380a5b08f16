"""A loopback server for tests. It answers directly, or as the proxy for any made-up host."""

import random
import socket
import statistics
import struct
import sys
import threading
import time
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

SO_TIMESTAMPNS = 35  # Linux's, which Python does not name.


@dataclass
class Reply:
    """`raw` is written to the socket as it is, and the connection is then closed."""

    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str | None = "text/html; charset=utf-8"
    wait: float = 0.0
    raw: bytes | None = None


@dataclass
class Asked:
    method: str
    url: str
    path: str
    headers: dict
    at: float
    sent: int = 0
    peer: str = ""


def page(title, *hrefs, text=None, head="", extra=""):
    """A link is an address, or an address and its anchor."""
    pairs = [href if isinstance(href, tuple) else (href, "more") for href in hrefs]
    links = "".join(f'<li><a href="{escape(h)}">{escape(anchor)}</a></li>' for h, anchor in pairs)
    said = escape(text if text is not None else f"This page tells all about {title}.")
    return (
        f"<!DOCTYPE html><html><head>{head}<title>{escape(title)}</title></head><body>"
        f"<main><p>{said}</p>{extra}</main><nav><ul>{links}</ul></nav></body></html>"
    )


def prose(seed, length=40):
    """Made-up words, which are the same for one seed and unlike those of any other."""
    pick = random.Random(str(seed)).choice
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    return " ".join(pick(syllables) + pick(syllables) + pick(syllables) for _ in range(length))


def moved(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def in_turn(*replies):
    """Each reply once, and then the last for good."""
    left = list(replies)
    return lambda asked: left.pop(0) if len(left) > 1 else left[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self):
        """The kernel says when a request came. On a busy machine this thread hears of it late."""
        self.came_at = None
        if self.server.has_timestamps:
            for _, _, stamp in self.connection.recvmsg(1, 64, socket.MSG_PEEK)[1]:
                seconds, nanoseconds = struct.unpack("ll", stamp)
                self.came_at = seconds + nanoseconds / 1e9 - self.server.clock_offset
        super().handle_one_request()

    def do_GET(self):
        web = self.server.web
        proxied = self.path.startswith("http://")
        url = self.path if proxied else f"{web.scheme}://{self.headers['Host']}{self.path}"
        path = "/" + url.split("/", 3)[3]
        headers = {name.lower(): value for name, value in self.headers.items()}
        at, peer = self.came_at or time.monotonic(), self.client_address[0]
        web.log.append(asked := Asked(self.command, url, path, headers, at, peer=peer))
        reply = web.reply_to(asked)
        web.closing.wait(reply.wait)
        if reply.raw is not None:
            self.close_connection = True
            return self.wfile.write(reply.raw)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        lines = [f"HTTP/1.1 {reply.status} Reply", f"Content-Length: {len(body)}"]
        lines += [f"Content-Type: {reply.type}"] * bool(reply.type)
        lines += [f"{name}: {value}" for name, value in reply.headers.items()]
        wire = "\r\n".join([*lines, "", ""]).encode() + body
        asked.sent = len(wire)
        return self.wfile.write(wire)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN
    has_timestamps = False
    clock_offset = statistics.median(time.time() - time.monotonic() for _ in range(3))

    def handle_error(self, *_):
        """A crawler hangs up on purpose when it has seen enough."""


class Web:
    """`pages` maps a whole address, a path, or "*" to HTML, a `Reply`, or a function of `Asked`."""

    def __init__(self, pages, tls=None, host="127.0.0.1"):
        self.pages, self.log, self.closing = pages, [], threading.Event()
        self.scheme = "https" if tls else "http"
        self._server = _Server((host, 0), _Handler)
        self._server.web = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        elif sys.platform == "linux":
            self._server.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
            self._server.has_timestamps = True
        self.port = self._server.server_port
        self.url = f"{self.scheme}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def quickly(self):
        """Options for a crawl through this server as its proxy, with no delay."""
        return {"proxy": self.url, "delay": 0}

    @property
    def asked(self):
        """The requests so far, but for robots.txt."""
        return [asked for asked in self.log if asked.path != "/robots.txt"]

    @property
    def paths(self):
        return [asked.path for asked in self.asked]

    @property
    def hosts(self):
        return [urlsplit(asked.url).hostname for asked in self.asked]

    def reply_to(self, asked):
        anything = None if asked.path == "/robots.txt" else self.pages.get("*")
        reply = self.pages.get(asked.url) or self.pages.get(asked.path) or anything
        reply = reply(asked) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply or Reply("Gone away", 404)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
