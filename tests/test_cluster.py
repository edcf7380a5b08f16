"""Crawls on a real Ray cluster, whose nodes are processes on loopback."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from tamis import Collection
from tamis.cache import cache_folder
from tamis.store import database
from tamis.workers import ray_bridge
from tamis.workers.ray_cluster import offline_settings

from conftest import Command
from web import Reply, page, prose

pytestmark = pytest.mark.xdist_group("ray")

TOPICS = ["astronomy: telescope, galaxy, nebula", "cooking: simmer, butter, broth"]
SUBJECTS = {
    "stars": "The telescope shows a galaxy, a nebula and the orbit of a planet around its star.",
    "soup": "Simmer the onions in butter, add flour and broth, and season the soup with pepper.",
}
KEEPER = """
import contextlib, os, psutil, sys
from ray.cluster_utils import Cluster

small = {"num_cpus": 1, "object_store_memory": 80_000_000}
cluster, usual_path = Cluster(), os.environ.get("PYTHONPATH", "")

def started(tries=3, **options):
    # Ray gives a node half a minute to start, which a busy machine may not meet.
    before, head = psutil.Process().children(), cluster.head_node
    try:
        node = cluster.add_node(wait=False, **small, **options)
    except Exception:
        kill(set(psutil.Process().children()).difference(before))  # Or it would join late.
        if tries == 1 or cluster.head_node is not head:  # No node could join a dead head.
            raise
        return started(tries - 1, **options)
    cluster.wait_for_nodes(timeout=120)
    return node

def kill(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()

nodes = [started(include_dashboard=False, temp_dir=os.environ["HOME"])]
try:
    print("ready", cluster.address, flush=True)
    for line in sys.stdin:
        order, _, path = line.strip().partition(" ")
        if order == "add":
            os.environ["PYTHONPATH"] = path or usual_path
            nodes.append(started())
        else:
            # A node's actors outlive it for a moment, in which they could finish their requests.
            raylet = nodes[-1].all_processes["raylet"][0].process
            actors = psutil.Process(raylet.pid).children(recursive=True)
            cluster.remove_node(nodes.pop(), allow_graceful=False)
            kill(actors)
        print("ready", cluster.address, flush=True)
finally:
    cluster.shutdown()
"""


class Nodes:
    """A head, and nodes that come and go. Ray keeps global state, so another process holds them."""

    def __init__(self, folder):
        quick = {"RAY_health_check_period_ms": "300", "RAY_health_check_initial_delay_ms": "0"}
        quick["RAY_gcs_server_port_wait_time_s"] = "120"
        token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        models = {"HF_HOME": os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))}
        models["XDG_CACHE_HOME"] = str(cache_folder().parent)
        # Ray notes a cluster's address in this folder, and does not make it.
        (folder / "ray").mkdir()
        self.folder, own = folder, {"RAY_TMPDIR": str(folder)}
        self.settings = os.environ | offline_settings(folder) | quick | token | models | own
        self.keeper = subprocess.Popen(
            [sys.executable, "-c", KEEPER],
            env=self.settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self._wait()

    def add(self, python_path=""):
        print("add", python_path, file=self.keeper.stdin, flush=True)
        self._wait()

    def kill_last(self):
        print("kill", file=self.keeper.stdin, flush=True)
        self._wait()

    def _wait(self):
        return next(line for line in self.keeper.stdout if line.startswith("ready")).split()[1]


@pytest.fixture(scope="module")
def cluster():
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        nodes = Nodes(Path(folder))
        try:
            nodes.add()
            yield nodes
        finally:
            nodes.keeper.communicate()


@pytest.fixture
def on_ray(cluster, collection):
    def crawl(*args, status=0):
        command, ray = Command(collection.folder), f"--ray={cluster.address}"
        return command("crawl", *args, ray, status=status, env=cluster.settings)

    return crawl


def small_web(sites, pages):
    def article(site, number):
        subject = list(SUBJECTS)[site % 2]
        own = " ".join(f"w{site}x{number}x{n}" for n in range(12))
        links = [f"/{number + 1}"] * (number + 1 < pages)
        return page(f"{subject} {site} {number}", *links, text=f"{SUBJECTS[subject]} {own}")

    web = {f"http://s{s}.test/{n}": article(s, n) for s in range(sites) for n in range(pages)}
    return web, [f"http://s{site}.test/0" for site in range(sites)]


def column(collection, sql):
    with database.reading(collection.folder) as db:
        return [row[0] for row in db.execute(sql)]


def pages_by_worker(collection):
    sql = "SELECT value ->> 'pages' FROM runs, json_each(report, '$.workers')"
    return [count for count in column(collection, sql) if count]


def test_two_nodes_give_the_pages_and_labels_of_a_local_run(serve, on_ray, collection, tmp_path):
    pages, seeds = small_web(sites=8, pages=4)
    web, local = serve(pages), Collection(tmp_path / "local")
    local.crawl(seeds, topic=TOPICS, **web.quickly)
    on_ray(*seeds, *(f"--topic={topic}" for topic in TOPICS), "--proxy", web.url, "--delay=0")

    labels = {stored.url: (stored.topic, stored.text) for stored in collection.pages(all=True)}
    assert labels == {stored.url: (stored.topic, stored.text) for stored in local.pages(all=True)}
    assert labels.keys() == pages.keys()
    assert {topic for topic, _ in labels.values()} == {"astronomy", "cooking"}
    assert len(pages_by_worker(collection)) == 2


def test_the_delay_the_headers_and_the_guard_hold_on_the_nodes(serve, on_ray, collection):
    private = serve({"*": page("Private")})
    links = ["/a", "/b", "/c", f"{private.url}/secret"]
    web = serve({"/": page("Home", *links), "*": lambda asked: page(prose(asked.path, 5))})
    on_ray(web.url, "--scope=web", "--delay=0.3", "--per-site=4", "--header=X-Key: sesame")

    assert sorted(web.paths) == ["/", "/a", "/b", "/c"]
    assert min(later.at - sooner.at for sooner, later in pairwise(web.log)) > 0.25
    assert {asked.headers["x-key"] for asked in web.log} == {"sesame"}
    assert not private.log
    assert "private address" in column(collection, "SELECT outcome FROM pages")


def test_a_node_dies_and_another_joins_with_nothing_lost(serve, cluster, on_ray, collection):
    pages, seeds = small_web(sites=8, pages=6)
    midway, replaced = threading.Semaphore(0), threading.Event()

    def answer(asked):
        if asked.path == "/3" and not replaced.is_set():
            midway.release()
            replaced.wait(60)
        # A cookie keeps a site on its node, even if that is the slower one.
        return Reply(pages[asked.url], headers={"Set-Cookie": "stay=1"})

    def replace_node():
        for _ in seeds:
            midway.acquire(timeout=60)
        cluster.kill_last()
        replaced.set()
        cluster.add()

    web = serve({"*": answer})
    (accident := threading.Thread(target=replace_node)).start()
    on_ray(*seeds, "--proxy", web.url, "--delay=0")
    accident.join()

    assert max(Counter(asked.url for asked in web.asked).values()) == 2
    assert {stored.url for stored in collection.pages(all=True)} == pages.keys()
    assert column(collection, "SELECT count(*) FROM versions") == [len(pages)]


def test_an_open_session_is_left_open_and_a_full_cluster_has_room_for_one_more(cluster):
    script = f"""
import ray
from tamis.workers.ray_cluster import connected
ray.init({cluster.address!r})
with connected("local", None) as launcher:
    assert launcher.wanted() == 2
    assert all(line.socket.recv(1) for line in [launcher.launch() for _ in range(3)])
assert ray.get(ray.put(7)) == 7 and ray.get_runtime_context().gcs_address == {cluster.address!r}
"""
    subprocess.run([sys.executable, "-c", script], env=cluster.settings, check=True, timeout=90)


def test_an_actor_that_has_long_been_unheard_begins_no_more_tasks(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(ray_bridge, "UNREAD_SECONDS", 0)
    actor = ray_bridge.Actor()
    with actor._socket:
        assert actor.pull()
    actor.push(b"This would fail on the closed socket.")
    assert actor.pull() == b""


def test_another_version_of_ray_is_named(cluster):
    script = """
import ray
from tamis.cli.main import main
ray.__version__ = "2.0.1"
main()
"""
    argv = [sys.executable, "-c", script, "crawl", "http://a.test", "--ray", cluster.address]
    done = subprocess.run(
        argv, env=cluster.settings, cwd=cluster.folder, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "2.0.1" in done.stderr and "Use the same Ray and Python" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_node_without_this_tamis_is_named(serve, cluster, on_ray, tmp_path):
    web = serve({})
    cluster.add(python_path=tmp_path)
    try:
        for source, said in [('__version__ = "0.0.1"', "Tamis 0.0.1"), ("import gone", "no Tamis")]:
            (tmp_path / "tamis.py").write_text(source)
            assert f"has {said}. Install Tamis" in on_ray(web.url, status=1).stderr
    finally:
        cluster.kill_last()
    assert not web.log


def test_no_thread_is_left_in_ray_when_a_run_ends_while_a_node_joins(cluster, tmp_path):
    """Ray ends the whole process if a thread calls it after its shutdown."""
    probed = str(tmp_path / "probed")
    (tmp_path / "tamis.py").write_text(f"import time; open({probed!r}, 'w'); time.sleep(600)")
    script = f"""
import os, time
from tamis.workers.ray_cluster import connected
import ray
ray.init({cluster.address!r})
with connected("local", None) as launcher:
    print("connected", flush=True)
    while not os.path.exists({probed!r}):
        time.sleep(0.1)
assert not launcher._monitor.is_alive()
"""
    argv = [sys.executable, "-c", script]
    with subprocess.Popen(argv, env=cluster.settings, stdout=subprocess.PIPE, text=True) as run:
        assert "connected\n" in iter(run.stdout.readline, "")
        cluster.add(python_path=tmp_path)
        try:
            assert run.wait(120) == 0
        finally:
            run.kill()
            cluster.kill_last()


def test_an_unreachable_cluster_is_one_line(tamis):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        done = tamis("crawl", "http://a.test", "--ray", address, status=1)
    assert f"Cannot use the Ray cluster at {address}" in done.stderr
    assert len(done.stderr.strip().splitlines()) == 1
    assert "HOST:PORT" in tamis("crawl", "http://a.test", "--ray", "head", status=2).stderr
    done = tamis("crawl", "http://a.test", "--ray", f"ray://{address}", status=2)
    assert "Ray's client is not supported" in done.stderr


def test_a_local_cluster_lasts_for_the_run(serve, tamis, collection):
    processes = []

    def home(asked):
        (run,) = [p for p in psutil.Process().children() if "local" in p.cmdline()]
        processes.extend(run.children(recursive=True))
        return page("Home")

    argv = tamis.argv("crawl", serve({"/": home}).url, "--ray", "local", "--workers=1", "--delay=0")
    # Ray gives itself half a minute to start, which a busy machine may not meet.
    for _ in range(4):
        done = subprocess.run(argv, capture_output=True, text=True, timeout=120)
        if "timed out during startup" not in done.stderr:
            break
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr

    assert [stored.title for stored in collection.pages()] == ["Home"]
    deadline = time.monotonic() + 15
    while (left := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert processes and not left


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_plugin_selectors_and_cookies_need_no_file_on_the_nodes(
    on_ray, cluster, serve, collection, tmp_path
):
    pages, seeds = small_web(1, 3)
    web = serve(pages)
    (plugin := tmp_path / "mine.py").write_text("def keep(page): return page.url[-1] != '1'")
    (jar := tmp_path / "jar").write_text("s0.test\tFALSE\t/\tFALSE\t0\tid\tOPEN-SESAME")
    options = ("--plugin", plugin, "--cookies", jar, "--select", "nav")
    on_ray(*seeds, *options, "--proxy", web.url, "--delay", 0)
    assert {each.url[-1]: each.text[:4] for each in collection.pages()} == {
        "0": "more",
        "2": "The ",
    }
    assert {asked.headers["cookie"] for asked in web.asked} == {"id=OPEN-SESAME"}
    logs = [path for path in cluster.folder.glob("**/logs/**/*") if path.is_file()]
    assert logs
    assert not any(b"OPEN-SESAME" in path.read_bytes() for path in logs)
