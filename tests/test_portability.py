"""Tamis keeps within what Windows has, as far as Linux can imitate that. Windows is not run."""

import os
import socket
import subprocess
import sys

from tamis.workers.messages import Channel, Machine
from tamis.workers.subprocesses import SECRET_BYTES, ChildProcess

from web import page, prose

# Python imports this as it starts, so it holds in each child too.
SITECUSTOMIZE = """
import os, select, selectors, signal, socket, stat, subprocess, sys
import psutil  # It has its own code for each system.

for module, names in {
    os: "fork killpg setsid setpgid getpgid sched_getaffinity mkfifo pipe2 getuid geteuid",
    signal: "pthread_sigmask pthread_kill alarm setitimer SIG_BLOCK SIGHUP SIGALRM SIGPIPE",
    socket: "AF_UNIX send_fds recv_fds MSG_DONTWAIT",
}.items():
    for name in names.split():
        delattr(module, name)
sys.modules["fcntl"], os.process_cpu_count = None, os.cpu_count

def pair():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return socket.create_connection(listener.getsockname()), listener.accept()[0]

def only_sockets(*waited, plain=select.select):
    assert 0 < max(map(len, waited[:3])) <= 512
    for each in (each for group in waited[:3] for each in group):
        assert stat.S_ISSOCK(os.fstat(each if isinstance(each, int) else each.fileno()).st_mode)
    return plain(*waited)

class Popen(subprocess.Popen):
    def __init__(self, args, **options):
        assert not options.keys() & {"pass_fds", "preexec_fn"}
        with open(os.environ["STARTED"], "a") as file:
            print(*args, file=file)
        super().__init__(args, **options)

socket.socketpair, select.select, subprocess.Popen = pair, only_sockets, Popen
selectors.DefaultSelector = selectors.SelectSelector
"""
RUN_FROM_THE_INTERFACE = """
import sys, time
from pathlib import Path
from tamis.ui.runner import Runner
from tamis.ui.uploads import Uploads

runner = Runner(Path(sys.argv[1]))
options = {"urls": "http://a.test/0", "proxy": sys.argv[2], "delay": 0, "workers": 2}
runner.start("crawl", options | {"max_pages": 10**6}, Uploads())
started = Path(sys.argv[3])
while runner.progress.running and "tamis.search.background" not in started.read_text():
    time.sleep(0.02)
runner.close()
print(runner.progress.error, runner.progress.report.stopped)
"""


MANY_AT_ONCE = """
import socket, sys
from tamis.net.fetch import Fetcher
from tamis.net.http import Request
from tamis.workers.link import WorkerLink
from tamis.workers.messages import Setup
from tamis.workers.pool import WorkerPool

fetcher, responses = Fetcher("Tamis", 60), []
fetcher.poll(0)
for number in range(700):
    fetcher.start(Request(f"{sys.argv[1]}/{number}", trusted=True), responses.append)
while len(fetcher):
    fetcher.poll(1)
fetcher.close()

class Cluster:
    listener = socket.create_server(("127.0.0.1", 0), backlog=700)
    def wanted(self):
        return 600
    def launch(self):
        return WorkerLink(socket.create_connection(self.listener.getsockname()), lambda: None)

(pool := WorkerPool(Cluster(), Setup())).collect(0)
print(sum(response.status == 200 for response in responses), len(pool))
"""


def like_windows(folder):
    (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path, "STARTED": str(folder / "started")}


def test_no_more_sockets_are_watched_than_windows_allows(serve, tmp_path):
    argv = [sys.executable, "-c", MANY_AT_ONCE, serve({"*": "Hello"}).url]
    env = like_windows(tmp_path)
    done = subprocess.run(argv, env=env, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("700 511\n", "")


def endless(asked):
    number = int(asked.path[1:])
    return page(prose(-number, 3), *[f"/{3 * number + n}" for n in (1, 2, 3)], text=prose(number))


def test_the_interface_crawls_indexes_and_stops_without_posix_names(serve, tamis, tmp_path):
    env, started = like_windows(tmp_path), tmp_path / "started"
    argv = [sys.executable, "-c", RUN_FROM_THE_INTERFACE, tamis.folder, serve({"*": endless}).url]
    done = subprocess.run([*argv, started], env=env, capture_output=True, text=True, timeout=120)
    assert not done.stderr, done.stderr
    assert done.stdout == "None it was interrupted\n"
    assert started.read_text().count("tamis.workers.child") == 2
    assert "http://a.test/0" in tamis("search", prose(0, 1), "--json", env=env).stdout


def test_only_the_child_is_heard_on_its_port():
    child = ChildProcess("tamis.workers.child")
    silent, wrong = (socket.create_connection(("127.0.0.1", child.port)) for _ in range(2))
    wrong.sendall(bytes(SECRET_BYTES))
    with silent, wrong, child.accept() as connection:
        assert connection.getpeername() not in (silent.getsockname(), wrong.getsockname())
        channel, heard = Channel(connection), []
        connection.setblocking(True)
        while not heard:
            heard = channel.receive()
        assert isinstance(heard[0], Machine) and heard[0].name.endswith(f":{child.process.pid}")
    assert child.process.wait(60) == 0


def test_a_child_that_never_connects_gives_a_socket_that_has_ended():
    child = ChildProcess("tamis.errors")
    with child.accept() as connection:
        assert connection.recv(1) == b""
