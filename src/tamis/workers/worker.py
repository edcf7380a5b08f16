"""The worker's loop. It is the same in a thread, in a child process and in a Ray actor."""

import os
import re
import selectors
import shutil
import socket
import sys
import threading
import time
from collections import deque
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tamis.net.content_encoding import UnreadableError, decode
from tamis.net.fetch import Fetcher
from tamis.net.http import Response
from tamis.net.robots import robots_text
from tamis.net.urls import host_of
from tamis.outcomes import Outcome
from tamis.workers.analysis import Analysis
from tamis.workers.memory import LARGE_PAGE, Share, Turn, WorkerMemory
from tamis.workers.messages import Channel, Kind, Machine, Result, Setup, Task
from tamis.workers.spacing import Begun

if TYPE_CHECKING:
    from tamis.workers.browser import Browser

HEARTBEAT_SECONDS = 1.0
BATCH_SECONDS = 0.035
LOOKUPS_AT_ONCE = 24  # Each takes open files, which may be few.


_MARKUP = re.compile(r"\s*<")


def serve(sock: socket.socket) -> None:
    """Work for the coordinator at the other end of `sock`, until it goes."""
    with closing(sock), closing(Worker(Channel(sock))) as worker, suppress(EOFError):
        while True:
            worker.step()


class Worker:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._setup, self._fetcher = Setup(), Fetcher("", 1)
        self._browser: Browser | None = None
        self._ready: deque[tuple[Task, Response]] = deque()
        self._memory = WorkerMemory(channel)
        self._lookups, self._lookup_slots = 0, threading.Semaphore(LOOKUPS_AT_ONCE)
        self._last_sent = time.monotonic()
        channel.send(_this_machine())

    def step(self) -> None:
        """Take in tasks, move the transfers on, and work through what has come for a while."""
        writable = selectors.EVENT_WRITE * self._channel.is_backed_up
        self._fetcher.watch(self._channel.socket, selectors.EVENT_READ | writable)
        backlog = self._channel.unsent + sum(len(response.body) for _, response in self._ready)
        has_work = self._ready or self._memory.is_due
        wait = 0 if has_work else 0.005 if self._lookups else HEARTBEAT_SECONDS
        self._fetcher.poll(wait, backlog + self._memory.held_bytes)
        self._channel.flush()
        self._memory.settle(self._fetcher.budget)
        for message in self._channel.receive():
            self._take(message)
        analysis, began = Analysis(self._setup), time.monotonic()
        results = [self._finish(analysis, *each) for each in self._memory.due()]
        while self._ready and time.monotonic() < began + BATCH_SECONDS:
            results += self._finish_unless_large(analysis, *self._ready.popleft())
        analysis.finish()
        if (now := time.monotonic()) > self._last_sent + HEARTBEAT_SECONDS or results:
            for result in results:
                result.age, result.work = (
                    now - result.response.sent_at,
                    (now - began) / len(results),
                )
            self._channel.send(results)
            self._last_sent = now

    def close(self) -> None:
        self._fetcher.close()
        if self._browser:
            self._browser.close()

    def _take(self, message: Setup | Share | Turn | list[Task]) -> None:
        if isinstance(message, Setup):
            self._fetcher.close()
            self._setup, self._fetcher = message, Fetcher(message.user_agent, message.timeout)
        elif isinstance(message, Share | Turn):
            self._memory.hear(message, self._fetcher.budget)
        else:
            self._begin(message)

    def _begin(self, tasks: list[Task]) -> None:
        for task in tasks:
            if task.kind is Kind.LOOKUP:
                self._lookups += 1
                threading.Thread(target=self._look_up, args=(task,), daemon=True).start()
            elif task.request:
                sending = partial(self._channel.send, Begun(task.id)) if task.is_spaced else None
                self._fetcher.start(task.request, partial(self._arrived, task), sending)
            else:
                self._arrived(task, Response(sent_at=time.monotonic()))

    def _arrived(self, task: Task, response: Response) -> None:
        self._ready.append((task, response))

    def _look_up(self, task: Task) -> None:
        try:
            with self._lookup_slots:
                found = socket.getaddrinfo(host_of(task.payload), None, type=socket.SOCK_STREAM)
            response = Response(200, detail=" ".join(sorted({str(each[4][0]) for each in found})))
        except (OSError, UnicodeError) as error:
            response = Response(failure=Outcome.NO_SUCH_HOST, detail=str(error))
        self._arrived(task, response)

    def _finish_unless_large(
        self, analysis: Analysis, task: Task, response: Response
    ) -> list[Result]:
        if task.kind not in (Kind.PAGE, Kind.LISTING) or response.failure:
            return [self._finish(analysis, task, response)]
        body, limit, analysis.limit = response.body, analysis.limit, LARGE_PAGE
        result, analysis.limit = self._finish(analysis, task, response), limit
        if result.outcome is not Outcome.TOO_LARGE:
            return [result]
        response.body = body
        self._memory.hold(task, response)
        return []

    def _finish(self, analysis: Analysis, task: Task, response: Response) -> Result:
        if task.kind is Kind.ROBOTS and response.failure is Outcome.TOO_LARGE:
            response.failure = None  # Its start still counts.
        result = Result(task.id, response.outcome, response, response.detail)
        if task.kind is Kind.LOOKUP:
            self._lookups -= 1
        elif task.kind is Kind.MAP and self._setup.mapper:
            result.outcome, result.payload = Outcome.ANSWERED, self._setup.mapper(task.payload)
        elif task.kind is Kind.RENDER:
            self._render(analysis, task, result)
        elif result.outcome is not Outcome.ANSWERED or not task.request:
            response.body = b""
        elif task.kind in (Kind.PAGE, Kind.LISTING):
            analysis.add(result, task.payload, task.kind is Kind.LISTING, task.with_contexts)
        else:
            _unpack(task.kind, result)
            if task.kind is Kind.ROBOTS and _MARKUP.match(result.payload or ""):
                _read_as_page(Analysis(self._setup), task, result)
        return result

    def _render(self, analysis: Analysis, task: Task, result: Result) -> None:
        from tamis.workers.browser import Browser

        self._browser = self._browser or Browser(self._setup.user_agent)
        url, responses = task.payload
        markup, result.payload = self._browser.render(url, responses)
        headers = responses[url].headers | {"content-type": "text/html; charset=utf-8"}
        for name in ("content-encoding", "content-length"):  # They described the plain page.
            headers.pop(name, None)
        result.response = replace(result.response, status=200, headers=headers, body=markup)
        result.outcome = Outcome.ANSWERED if markup else Outcome.UNREADABLE
        if markup:
            analysis.add(result, url)


def _unpack(kind: Kind, result: Result) -> None:
    response = result.response
    coding = response.headers.pop("content-encoding", "")
    try:
        if kind is Kind.ROBOTS:
            result.payload, response.body = robots_text(response.body, coding), b""
        else:
            response.body = decode(response.body, coding)
    except UnreadableError as error:
        result.outcome, result.detail = error.outcome, str(error)


def _read_as_page(analysis: Analysis, task: Task, result: Result) -> None:
    """A page in the place of robots.txt is evidence of a wall, so it is read like any other."""
    headers = {"content-type": "text/html; charset=utf-8"}
    read = Result(0, result.outcome, Response(200, headers, result.payload.encode()))
    analysis.add(read, task.payload)
    analysis.finish()
    result.page = read.page


def _this_machine() -> Machine:
    import psutil

    memory, disk = psutil.virtual_memory().available, shutil.disk_usage(sys.prefix).free
    name = f"{socket.gethostname()}:{os.getpid()}"
    return Machine(name, os.process_cpu_count() or 1, memory, disk)
