"""One command, timed through each of the four doors of Tamis.

The command line is timed from its start to its exit. The Python API is timed around the call, in
a new interpreter, with every result read. The web interface is timed from the request to the last
byte, or to the end of the run, in a server that stays up, and its memory is that server's.
MCP is timed likewise, from a tool's call to its result.
"""

import json
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks import timing
from benchmarks.timing import Timing
from tamis import Collection

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Command:
    """`route` is its web door, if it has one. With a `body`, the request is a POST.

    `tool` has the arguments of the MCP tool of the method's name, if there is one.
    """

    method: str
    arguments: list[Any] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    route: str = ""
    body: dict[str, Any] | None = None
    tool: dict[str, Any] | None = None


def command_line(folder: Path, command: Command) -> Timing:
    words = [w for each in command.arguments for w in (each if isinstance(each, list) else [each])]
    consent = ["--yes"] * (command.method in ("prune", "remove"))
    return timing.tamis(command.method.rstrip("_"), *words, *consent, dir=folder, **command.options)


def python_api(folder: Path, command: Command) -> Timing:
    run = timing.call(call_method, folder, command.method, command.arguments, command.options)
    return replace(run, seconds=run.answer)


def call_method(folder: str, method: str, arguments: list[Any], options: dict[str, Any]) -> float:
    began = time.perf_counter()
    result = getattr(Collection(folder), method)(*arguments, **options)
    if isinstance(result, Iterator):
        deque(result, maxlen=0)
    return time.perf_counter() - began


@dataclass(frozen=True)
class Interface:
    """A running `tamis serve`."""

    pid: int
    port: int

    def time(self, command: Command) -> Timing:
        with timing.watching(self.pid) as timed:
            self.ask(command.route, command.body)
            if command.method in ("crawl", "refresh"):
                self._wait_for_run()
        return timed

    def ask(self, route: str, body: dict[str, Any] | None = None) -> bytes:
        """The start of the answer. The rest is read and dropped, since it may be a whole export."""
        with closing(HTTPConnection("127.0.0.1", self.port, timing.LONGEST_SECONDS)) as line:
            if body is None:
                line.request("GET", route)
            else:
                line.request("POST", route, json.dumps(body), {"Content-Type": "application/json"})
            response = line.getresponse()
            start = response.read(2**20)
            while response.read(2**20):
                pass
        if response.status >= 300:
            raise RuntimeError(f"{route} gave status {response.status}: {start[:300]!r}")
        return start

    def _wait_for_run(self) -> None:
        deadline = time.monotonic() + timing.LONGEST_SECONDS
        while (progress := json.loads(self.ask("/api/progress")))["running"]:
            if time.monotonic() > deadline:
                self.ask("/api/stop", {})
                raise TimeoutError("The run did not end.")
            time.sleep(POLL_SECONDS)
        if progress["error"]:
            raise RuntimeError(progress["error"])


@contextmanager
def web_interface(folder: Path, log: Path) -> Iterator[Interface]:
    argv = [sys.executable, "-m", "tamis", "serve", "--port=0", f"--dir={folder}"]
    with log.open("w") as file:
        server = subprocess.Popen(argv, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 60
        while not (address := re.search(r"127\.0\.0\.1:(\d+)/", log.read_text())):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The web interface did not start: {log.read_text()}")
            time.sleep(POLL_SECONDS)
        interface = Interface(server.pid, int(address[1]))
        interface.ask("/api/progress")
        yield interface
    finally:
        timing.end(server)


@dataclass(frozen=True)
class Assistant:
    """The client of a running `tamis mcp`."""

    server: subprocess.Popen[str]

    def time(self, command: Command) -> Timing:
        with timing.watching(self.server.pid) as timed:
            result = self.ask("tools/call", {"name": command.method, "arguments": command.tool})
        if result.get("isError"):
            raise RuntimeError(str(result)[:300])
        return timed

    def ask(self, method: str, parameters: dict[str, Any]) -> dict[str, Any]:
        self.tell(method, id=time.monotonic_ns() % 10**12, params=parameters)
        return json.loads(self.server.stdout.readline())["result"]

    def tell(self, method: str, **more: Any) -> None:
        message = {"jsonrpc": "2.0", "method": method, **more}
        print(json.dumps(message), file=self.server.stdin, flush=True)


@contextmanager
def assistant(folder: Path) -> Iterator[Assistant]:
    # With --allow-crawl it starts before there is a collection.
    argv = [sys.executable, "-m", "tamis", "mcp", "--allow-crawl", f"--dir={folder}"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            client, about = Assistant(server), {"name": "benchmark", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
            client.ask("initialize", hello)
            client.tell("notifications/initialized")
            yield client
        finally:
            timing.end(server)
