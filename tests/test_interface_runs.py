"""Crawls and refreshes started from the interface."""

import re
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager

import httpx
import psutil
import pytest
from test_interface import SKY, alert_of, small_web, visiting

from tamis import UsageError
from tamis.options import CrawlOptions, RefreshOptions, declared
from tamis.ui.wording import in_page_words

from web import page


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ended(client):
    until(lambda: not client.get("/api/progress").json()["running"])
    return client.get("/api/progress").json()


def endless_web():
    """At the usual delay, no test comes to the end of it."""
    return {"*": lambda asked: page(f"Page {asked.path}", *(f"/{n}" for n in range(500)))}


@contextmanager
def served(tamis):
    """`tamis serve` on a free port: its process and its address."""
    argv = tamis.argv("serve", "--port", 0)
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture
def client(collection):
    with visiting(collection) as client:
        yield client


@pytest.mark.parametrize(
    ("path", "options"), [("crawl", CrawlOptions), ("refresh", RefreshOptions)]
)
def test_the_form_has_every_option_of_the_command_once(client, path, options):
    form = client.get(f"/{path}").text
    for name, option, _ in declared(options):
        assert form.count(f' name="{name}"') == (not option.is_local)
        is_upload = f'type="file" id="{name}"' in form
        assert is_upload == (option.metavar == "FILE" and not option.is_local)


@pytest.mark.parametrize(
    "wrong", [{"max_pages": "lots"}, {"scope": "all"}, {"lang": "xx"}, {"urls": "ftp://sky.test"}]
)
def test_a_bad_option_fails_as_on_the_command_line(client, collection, serve, wrong):
    given = {"urls": SKY, "topic": "astronomy", "model": "none", **serve({}).quickly, **wrong}
    with pytest.raises(UsageError) as raised:
        collection.crawl(**given)
    answer = client.post("/crawl", data=given)
    assert (answer.status_code, alert_of(answer)) == (400, in_page_words(str(raised.value)))
    assert f">{given['urls']}</textarea>" in answer.text


def test_secrets_are_used_but_never_shown_or_saved(client, collection, serve):
    web = serve(small_web())
    given = {"urls": SKY, "delay": "0", "header": "X-Key: hush"}
    given["proxy"] = web.url.replace("//", "//me:hush@")
    refused = client.post("/crawl", data=given | {"per_site": "0"})
    assert "Give these again: Proxy, Headers." in refused.text
    shown = [refused.text, client.post("/crawl", data=given).text, str(ended(client))]
    shown += [client.get(path).text for path in ("/crawl", "/refresh", "/api/status")]
    assert web.asked[0].headers["x-key"] == "hush"
    assert "hush" not in "".join(shown)
    files = [path for path in collection.folder.rglob("*") if path.is_file()]
    assert not any(b"hush" in path.read_bytes() for path in files)
    assert "never saved" in alert_of(client.post("/crawl", data={}))


def test_files_are_uploads_that_go_when_the_run_ends(
    client, collection, serve, tmp_path, monkeypatch
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    given = {"model": "none", "topic_set": "deep-web", **serve(small_web()).quickly}
    empty = client.post("/crawl", data=given, files={"seeds": ("../seeds.txt", "nothing here")})
    assert alert_of(empty) == "_seeds.txt holds no web address."
    files = {"seeds": ("seeds.txt", SKY), "topics": ("topics.toml", 'sky = ["planet", "star"]')}
    client.post("/crawl", data=given, files=files)
    assert ended(client)["report"]["stored"] == 6
    assert "sky" in collection.status().topics
    assert len(collection.status().topics) > 2
    assert not any(scratch.iterdir())


def test_no_field_names_a_path_on_the_server(client, collection, serve, tmp_path):
    (private := tmp_path / "private.txt").write_text(SKY)
    given = {"model": "none", **serve({}).quickly}
    assert "Give an address" in alert_of(client.post("/crawl", data=given | {"seeds": private}))
    assert client.post("/api/crawl", json=given | {"seeds": str(private)}).status_code == 400
    for field in ("model", "topic_set"):
        assert client.post("/crawl", data=given | {field: tmp_path}).status_code == 400
    topics = {"topics": ("topics.csv", f"topic,example\nsky,{private}")}
    assert "must be http or https" in alert_of(client.post("/crawl", data=given, files=topics))
    assert not collection.folder.exists()


def test_a_crawl_that_stores_nothing_says_why_and_keeps_what_was_typed(client, serve):
    client.post("/crawl", data={"urls": SKY, **serve({}).quickly})
    ended(client)
    answer = client.get("/crawl")
    assert "still empty" in alert_of(answer)
    assert f">{SKY}</textarea>" in answer.text


def test_the_api_runs_one_thing_at_a_time(client, serve):
    web = serve(endless_web())
    assert client.post("/api/crawl", json={"urls": [SKY], "proxy": web.url}).status_code == 202
    assert client.post("/api/refresh", json=web.quickly).status_code == 409
    until(lambda: client.get("/api/status").json()["kept"])
    assert client.get("/search?q=page").status_code == 200
    client.post("/api/stop")
    assert ended(client)["report"]["stopped"] == "it was interrupted"
    client.post("/api/refresh", json={"budget": 1, **web.quickly})
    assert ended(client)["report"]["requests"] == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_crawl_stops_cleanly_with_the_server(tamis, collection, serve, ending):
    options = {"urls": [SKY], "proxy": serve(endless_web()).url}
    with served(tamis) as (server, url):
        httpx.post(f"{url}/api/crawl", json=options, timeout=60, trust_env=False).raise_for_status()
        until(lambda: collection.status().stored)
        children = psutil.Process(server.pid).children(recursive=True)
        server.send_signal(ending)
        assert server.wait() == (0 if ending == signal.SIGINT else -ending)
    until(lambda: not any(map(is_alive, children)))
    assert collection.status().runs[-1].stopped == "it was interrupted"


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
