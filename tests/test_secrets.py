"""Where headers go, the guard behind an inherited proxy, and the contact."""

import socket

import pytest

from tamis.errors import TamisError, UsageError
from tamis.options import WorkOptions
from tamis.workers import launch

from web import page, prose

KEY = "X-Key: secret"


def anything(asked):
    return page(asked.url, "/1", "/2", text=prose(asked.url))


def told(web):
    hosts = {asked.url.split("/")[2] for asked in web.log if "x-key" in asked.headers}
    web.log.clear()
    return hosts


def test_a_header_goes_only_to_the_origins_that_it_was_given_with(serve, collection):
    web = serve({"*": anything})
    collection.crawl("http://public.test/", max_pages=1, **web.quickly)
    collection.crawl("http://inner.test/", header=KEY, **web.quickly)
    assert told(web) == {"inner.test"}
    collection.refresh(header=KEY, **web.quickly)
    assert told(web) == {"inner.test"}
    collection.crawl("http://other.test/", header="X-Key: another", **web.quickly)
    assert told(web) == {"other.test"}
    with pytest.raises(UsageError, match="--header-origin"):
        collection.refresh(header=KEY, **web.quickly)
    collection.refresh(header=KEY, header_origin="http://inner.test", **web.quickly)
    assert told(web) == {"inner.test"}


def test_a_header_never_goes_in_clear_to_an_address_typed_with_no_scheme(serve, collection):
    web = serve({"*": anything})
    seed = f"127.0.0.1:{web.port}"
    with pytest.raises(TamisError, match="give it as http://"):
        collection.crawl(seed, header=KEY, delay=0)
    assert collection.crawl(seed, change=True, delay=0).kept == 3
    collection.refresh(header=KEY, delay=0)
    assert not told(web)


def test_an_inherited_proxy_does_not_lift_the_guard_for_names(serve, collection, monkeypatch):
    known = {"printer.test": "192.168.1.9", "public.test": "93.184.215.14"}

    def look_up(host, *args, **kwargs):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (known[host], 0))]

    links = [f"http://{host}/" for host in (*known, "unknown.test")]
    web = serve({"http://a.test/": page("Home", *links), "*": lambda asked: page(asked.url)})
    real_launcher = launch.launcher_for
    monkeypatch.setattr(launch, "launcher_for", lambda *_: real_launcher(WorkOptions(), 1, False))
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setenv("http_proxy", web.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    report = collection.crawl("http://a.test/", scope="web", delay=0)
    assert set(web.hosts) == {"a.test", "public.test", "unknown.test"}
    assert report.outcomes["private address"] == 1


def test_a_contact_is_sent_saved_and_forgotten(serve, collection, monkeypatch):
    web = serve({"*": anything})

    def last_sent(**options):
        collection.crawl("http://a.test/", max_pages=1, **options, **web.quickly)
        return web.log[-1].headers.get("from"), web.log[-1].headers["user-agent"]

    monkeypatch.setenv("TAMIS_CONTACT", "crawl@example.org")
    sender, agent = last_sent()
    assert sender == "crawl@example.org" and agent.endswith("crawler; crawl@example.org)")
    monkeypatch.delenv("TAMIS_CONTACT")
    assert last_sent() == (sender, agent)
    assert last_sent(forget="contact")[0] is None
    with pytest.raises(UsageError, match="--contact must be an email address"):
        last_sent(contact="just me")
