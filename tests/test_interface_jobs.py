"""Imports, changes of topics, saved manners, and the interface among real TLS and a failing hub."""

import asyncio
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import httpx
import trustme
from test_interface import SKY, alert_of, visiting
from test_interface_runs import ended
from test_interface_tasks import OF_BIRDS, OF_STARS, link_named, words_of

from web import Reply, page, prose


def test_a_folder_is_imported_searched_to_its_end_and_given_topics(collection):
    texts = (f"{OF_BIRDS if n % 2 else OF_STARS} Shared. {prose(n)}" for n in range(30))
    files = [
        ("folder", (f"notes/{n}.html", page(f"Note {n}", text=t))) for n, t in enumerate(texts)
    ]
    files.append(("files", ("../outside.html", page("Outside"))))
    with visiting(collection) as client:
        assert "Choose some files" in alert_of(client.post("/import", data={"paths": "/"}))
        client.post("/import", files=files)
        ended(client)
        assert "Stored 30 pages, and kept 30" in client.get("/import").text
        assert collection.page("file:///uploads/notes/7.html").page.title == "Note 7"
        found = client.get("/search?q=shared")
        assert "30 pages" in found.text
        assert client.get("/search" + link_named(found, "Next")).text.count("<h2 dir") == 10

        client.post("/categorize", data={"topic": "astronomy, birds", "model": "none"})
        assert ended(client)["counts"] == {"astronomy": 15, "birds": 15}
        assert "The new labels keep 30 of the 30 stored pages" in client.get("/categorize").text
    assert [run.command for run in collection.status().runs] == ["import"]


def certified(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


def test_a_crawl_over_https_keeps_its_manners_when_the_server_starts_again(
    collection, serve, tmp_path, monkeypatch
):
    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    web = serve({"/": page("Home", "/next"), "/next": page("Next")}, tls=certified(authority))
    typed = {"urls": f"127.0.0.1:{web.port}", "delay": "0.01", "user_agent": "Ours/1"}
    with visiting(collection) as client:
        client.post("/crawl", data=typed | {"max_pages": "1,000", "workers": "1"})
        report = ended(client)["report"]
        assert (report["stored"], report["budget"]) == (2, 1000)
        refused = client.post("/crawl", data={"lang": "fr"})
        assert "Tick “Accept changes” to relabel what is stored." in alert_of(refused)
        assert client.get("/api/progress").json()["report"] == report
        client.post("/crawl", data={})
        ended(client)
        assert "Kept2in the collection; this run stored none" in words_of(client.get("/crawl"))
    assert [each.url for each in collection.pages()] == [f"{web.url}/", f"{web.url}/next"]
    with visiting(collection) as client:
        assert "<dt>Delay</dt><dd>0.01</dd>" in client.get("/refresh").text
        client.post("/refresh", data={})
        assert ended(client)["report"]["manners"] == {"delay": 0.01, "user_agent": "Ours/1"}
        assert "a budget of" not in words_of(client.get("/refresh"))
    assert [asked.headers["user-agent"] for asked in web.asked] == ["Ours/1"] * 4


def test_a_quick_pace_lapses_on_a_new_site_and_any_manner_can_be_forgotten(
    collection, serve, caplog
):
    web = serve({"*": lambda asked: page(asked.url)})
    saved = {"delay": 0, "per_site": 4, "timeout": 9}
    collection.crawl(SKY, proxy=web.url, **saved)
    assert collection.crawl(f"{SKY}mars", proxy=web.url).manners == saved
    assert collection.crawl("http://other.test/", proxy=web.url).manners == {"timeout": 9}
    assert "saved --delay of 0 was for other sites" in caplog.text
    assert collection.crawl(proxy=web.url, forget="timeout").manners == {}


def test_a_hub_that_fails_is_named_beside_the_model(collection, serve, tmp_path, monkeypatch):
    hub, web = serve({"*": Reply("Not here", 403)}), serve({"/": page("Home", text=OF_STARS)})
    for name in ("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / name))
    for name, value in {"HF_ENDPOINT": hub.url, "HF_HUB_OFFLINE": "0", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("tamis.ui.runner.STARTING_SECONDS", 60)
    typed = {"urls": web.url, "topic": "astronomy: planet, star", "delay": "0"}
    with visiting(collection) as client:
        refused = client.post("/crawl", data=typed | {"model": "some/model"})
        assert re.search('id="model" [^>]*aria-invalid', refused.text)
        assert "some/model" in alert_of(refused)
        client.post("/crawl", data=typed)
        assert ended(client)["report"]["kept"] == 1
        assert "Using the topics' own words" in words_of(client.get("/crawl"))
    assert hub.asked


@contextmanager
def tls_proxy(port, context):
    """Ends TLS and passes the bytes on, so the server is told nothing of it. Gives its port."""

    async def pass_on(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def connect(reader, writer):
        back_reader, back_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pass_on(reader, back_writer), pass_on(back_reader, writer))

    async def close():
        server.close()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(connect, "127.0.0.1", 0, ssl=context))
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def test_signing_in_works_behind_a_tls_proxy(tamis):
    (authority := trustme.CA()).configure_trust(trust := ssl.create_default_context())
    argv = tamis.argv("serve", "--port", 0, "--token", "secret")
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"127.0.0.1:(\d+)", server.stderr.readline())[1])
            with (
                tls_proxy(port, certified(authority)) as outer,
                httpx.Client(
                    verify=trust, trust_env=False, follow_redirects=True, timeout=60
                ) as tab,
            ):
                home = tab.headers["Origin"] = f"https://127.0.0.1:{outer}"
                assert tab.get(f"{home}/crawl").status_code == 401
                entered = tab.post(f"{home}/login", data={"token": "secret", "wanted": "/crawl"})
                assert (entered.status_code, entered.url) == (200, f"{home}/crawl")
                assert "; Secure" in entered.history[0].headers["set-cookie"]
                tab.post(f"{home}/logout")
                assert tab.get(f"{home}/crawl").status_code == 401
        finally:
            server.terminate()
