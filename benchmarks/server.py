"""The one server: a keep-alive proxy on loopback that answers for every made-up site itself.

It forwards nothing. It has a process of its own, which reads a `Web` on each line of its input,
replies with the requests that came since the last line, and ends when its input does.
"""

import asyncio
import json
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.pages import Web, numbers_in
from benchmarks.prose import SUBJECTS, sentences
from benchmarks.timing import ROOT, end

SLOW_SECONDS = 5.0


class Request(NamedTuple):
    at: float
    site: int


class Server:
    """The benchmark's handle on the server's process."""

    def __init__(self, process: subprocess.Popen[str], web: Web) -> None:
        self._process, self.web = process, web
        self.proxy = f"http://127.0.0.1:{int(process.stdout.readline())}"
        self.change(web)

    def change(self, web: Web) -> list[Request]:
        self.web = web
        print(json.dumps(asdict(web)), file=self._process.stdin, flush=True)
        return list(map(Request._make, json.loads(self._process.stdout.readline())))

    def requests(self) -> list[Request]:
        """Those that came since the last call, in order."""
        return self.change(self.web)


@contextmanager
def serving(web: Web, certificate: Path | None = None) -> Iterator[Server]:
    argv = [sys.executable, "-m", "benchmarks.server", *filter(None, [certificate])]
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True, cwd=ROOT) as process:
        try:
            yield Server(process, web)
        finally:
            end(process)


class _Sites:
    def __init__(self, certificate: str | None = None) -> None:
        self._web, self._requests = Web(), []
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            self._tls.load_cert_chain(certificate)

    async def serve(self) -> None:
        server = await asyncio.start_server(self._talk, "127.0.0.1", 0, backlog=socket.SOMAXCONN)
        print(server.sockets[0].getsockname()[1], flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            self._web = Web(**json.loads(line))
            for subject in range(len(SUBJECTS)):  # Now, so that no crawl waits for them.
                sentences(self._web.lang, subject)
            print(json.dumps(self._requests), flush=True)
            self._requests.clear()

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tunnel = ""
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                method, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
                if method == "CONNECT":
                    tunnel = f"https://{target}"
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    await writer.start_tls(self._tls)
                else:
                    writer.write(await self._reply(*numbers_in(tunnel + target)))
        writer.close()

    async def _reply(self, site: int, page: int | None) -> bytes:
        web = self._web
        self._requests.append((time.time(), site))
        if site == web.dead_site:
            await asyncio.Event().wait()
        if seconds := SLOW_SECONDS if site == web.slow_site else web.answer_seconds:
            await asyncio.sleep(seconds)
        status, body = ("404 Not Found", b"") if page is None else ("200 OK", web.html(site, page))
        cookie = "Set-Cookie: visitor=1\r\n" * web.sets_cookies
        head = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n"
        return f"{head}{cookie}\r\n".encode() + body


if __name__ == "__main__":
    asyncio.run(_Sites(*sys.argv[1:]).serve())
