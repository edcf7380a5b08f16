"""The workers of a machine share its memory, and all large pages still come whole."""

import gzip
import socket
from collections import Counter
from contextlib import closing

import pytest

from tamis.net import body_budget
from tamis.net.content_encoding import UnreadableError, decode
from tamis.net.http import Request
from tamis.store import database
from tamis.workers import memory
from tamis.workers.launch import InProcess
from tamis.workers.memory import MachineMemory, Share, Turn
from tamis.workers.messages import Channel, Kind, Setup, Task
from tamis.workers.placement import Assignment
from tamis.workers.pool import WorkerPool

from web import Reply, page, prose

PADDING = b"<!--" + b"straw " * 400_000 + b"-->"
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"


class Threads(InProcess):
    def wanted(self):
        return 4


def test_workers_take_turns_at_large_pages(serve, monkeypatch):
    monkeypatch.setattr(body_budget, "SHARED_BYTES", 2**20)
    monkeypatch.setattr(body_budget, "RESERVED_BYTES", 4 * 2**20)
    monkeypatch.setattr(memory, "BYTES_BEING_READ", 3 * 2**20)
    packed = gzip.compress(PADDING, 1)

    def large(asked):
        start = page(asked.path, text=prose(asked.path)).encode()
        return [
            Reply(start + PADDING),
            Reply(raw=OK + start + PADDING),
            Reply(gzip.compress(start) + packed, headers={"Content-Encoding": "gzip"}),
        ][int(asked.path[1:]) % 3]

    held, most, granted, plain_send = Counter(), Counter(), Counter(), Channel.send

    def send(channel, message):
        if isinstance(message, Turn):
            kind, is_grant = "loan" if message.task is None else "read", channel in channels
            granted[kind] += is_grant
            held[kind] += 1 if is_grant else -(not message.size)
            most[kind] = max(most[kind], held[kind])
        plain_send(channel, message)

    web, results = serve({"*": large}), []
    with closing(WorkerPool(Threads(), Setup(mapper=abs))) as pool:
        while not all(stats.machine for stats in pool.workers):
            pool.collect(0.1)
        channels = [worker.channel for worker in pool._all()]
        monkeypatch.setattr(Channel, "send", send)
        for number in range(12):
            url = f"{web.url}/{number}"
            pool.submit(Task(number, Kind.PAGE, Request(url, trusted=True), url), Assignment())
        while len(results) < 12:
            results += pool.collect(0.1)[0]
    assert {(each.page.title, each.size > len(PADDING)) for each in results} == {
        (f"/{number}", True) for number in range(12)
    }
    assert len(web.log) == granted["read"] == 12 and granted["loan"] >= 8
    assert most["read"] == 1 and most["loan"] <= memory.LOANS


@pytest.mark.parametrize("task", [None, 7])
def test_the_turn_of_a_worker_that_dies_goes_to_the_next(task):
    pairs = [socket.socketpair() for _ in range(3)]
    ours, theirs = ([Channel(pair[side]) for pair in pairs] for side in (0, 1))
    machine, turn = MachineMemory(), Turn(task, memory.BYTES_BEING_READ // 2 if task else 1)
    for worker in ours:
        machine.join(worker)
        machine.hear(worker, turn)
    assert [turn in each.receive() for each in theirs] == [True, True, False]
    machine.leave(ours[0])
    assert theirs[2].receive() == [turn, Share(2)]
    for each in (*ours, *theirs):
        each.socket.close()


def test_a_large_body_of_several_gzip_members_is_too_large_and_not_cut_short():
    with pytest.raises(UnreadableError, match="over 1 MB"):
        decode(gzip.compress(b"<p>") + gzip.compress(bytes(2**21)), "gzip", 2**20)


def test_large_texts_are_read_a_few_at_a_time(serve, collection, monkeypatch):
    paths = [f"/{number}" for number in range(5)]
    web = serve({"/": page("Home", *paths)} | {p: page(p, text=prose(p, 400)) for p in paths})
    monkeypatch.setattr(database, "BYTES_A_READ", 3000)
    collection.crawl("http://a.test/", **web.quickly)
    with database.reading(collection.folder) as db:
        reads = db.chunks("SELECT version, texts FROM contents WHERE version > ?", blob="texts")
        assert [len(rows) for rows in reads] == [3, 2, 1]
    assert len(list(collection.pages())) == 6
    assert all(collection.search(prose(path, 2)) for path in paths)
