"""The wire: TLS, HTTP/2, codings, broken replies, limits, proxies and the address guard."""

import gzip
import socket
import ssl
import threading
import zlib
from compression import zstd
from contextlib import suppress

import brotli
import h2.config
import h2.connection
import h2.events
import pytest
import trustme

from tamis.errors import TamisError
from tamis.net.guard import is_global, is_plainly_private
from tamis.net.proxy import Proxies

from web import Reply, moved, page, prose

PACKERS = {
    "gzip": lambda body: gzip.compress(body, 1),
    "deflate": lambda body: zlib.compress(body, 1),
    "br": lambda body: brotli.compress(body, quality=1),
    "zstd": zstd.compress,
}
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n"


def leaf(asked):
    return page(asked.url, text=prose(asked.url))


def titles(collection):
    return {each.title for each in collection.pages()}


def fates(collection, web, paths):
    whys = {path: collection.why(web.url + path) for path in paths}
    return {
        path: "kept" if why.verdict == "kept" else why.reasons[0].partition(":")[0]
        for path, why in whys.items()
    }


@pytest.fixture
def certified(tmp_path, monkeypatch):
    """Gives a server's TLS context for a name, by an authority that the crawl trusts or not."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))

    def context_for(name, authority=trusted):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        return context

    return context_for


def test_a_seed_with_no_scheme_gets_https(serve, collection, certified):
    web = serve({"/": page("Home", "/next"), "*": leaf}, tls=certified("127.0.0.1"))
    collection.crawl(f"127.0.0.1:{web.port}", delay=0)
    assert [each.url for each in collection.pages()] == [f"{web.url}/", f"{web.url}/next"]


def test_a_bad_certificate_never_falls_back_to_http(serve, collection, certified):
    contexts = [certified("127.0.0.1", trustme.CA()), certified("another.test")]
    webs = [serve({"*": leaf}, tls=context) for context in contexts]
    with pytest.raises(TamisError, match="bad certificate"):
        collection.crawl([f"127.0.0.1:{web.port}" for web in webs], delay=0)
    assert not any(web.log for web in webs)
    assert collection.status().runs[-1].outcomes == {"bad certificate": 2}


def speak_http2(wire, pages):
    peer = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
    peer.initiate_connection()
    while data := wire.recv(65536):
        for event in peer.receive_data(data):
            if isinstance(event, h2.events.RequestReceived):
                body = pages.get(dict(event.headers)[b":path"].decode())
                headers = [(":status", "200" if body else "404"), ("content-type", "text/html")]
                peer.send_headers(event.stream_id, headers)
                peer.send_data(event.stream_id, (body or "").encode(), end_stream=True)
        wire.sendall(peer.data_to_send())


def test_http2_carries_a_whole_crawl_on_one_connection(collection, certified):
    pages = {f"/{n}": page(str(n), text=prose(n)) for n in range(10)}
    pages["/"] = page("Home", *pages, "/missing")
    context = certified("127.0.0.1")
    context.set_alpn_protocols(["h2"])

    def answer_once():
        with suppress(OSError), context.wrap_socket(door.accept()[0], server_side=True) as wire:
            door.close()
            speak_http2(wire, pages)

    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=answer_once, daemon=True).start()
        url = f"https://127.0.0.1:{door.getsockname()[1]}/"
        report = collection.crawl(url, delay=0, per_site=4, workers=1)
    assert report.outcomes == {"stored": 11, "not found": 1}


def test_http1_keeps_its_connection_alive(serve, collection):
    threads = set()  # The server has one for each connection.

    def noting(asked):
        threads.add(threading.current_thread())
        return page(asked.path, *(f"/{n}" for n in range(10)), text=prose(asked.path))

    collection.crawl(serve({"*": noting}).url, delay=0, workers=1)
    assert len(titles(collection)) == 11 and len(threads) == 1


def test_every_coding_is_undone(serve, collection):
    packers = {name: (name, pack) for name, pack in PACKERS.items()} | {
        "headless": ("deflate", lambda body: zlib.compress(body, wbits=-15)),
        "members": ("GZIP", lambda body: gzip.compress(body[:30]) + gzip.compress(body[30:])),
        "layers": ("gzip, br", lambda body: brotli.compress(gzip.compress(body))),
        "claimed": ("gzip", bytes),
        "unknown": ("utf-8", bytes),
    }
    pages = {
        f"/{name}": Reply(pack(page(name).encode()), headers={"Content-Encoding": coding})
        for name, (coding, pack) in packers.items()
    }
    web = serve({"/": page("Home", *pages), **pages})
    collection.crawl(web.url, delay=0)
    assert titles(collection) == {"Home", *packers}
    assert set(web.log[0].headers["accept-encoding"].split(", ")) == PACKERS.keys()


def test_each_broken_reply_has_its_reason_and_the_crawl_goes_on(serve, collection):
    def whole(name, head):
        return Reply(raw=head + page(name).encode())

    cases = {
        "/short": (whole("Short", OK + b"Content-Length: 9999\r\n\r\n"), "cut short"),
        "/chunks": (whole("Chunks", OK + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n"), "cut short"),
        "/garbage": (Reply(raw=b"\x00\xff this is no HTTP\r\n\r\n"), "cut short"),
        "/rotten": (
            Reply(b"\x1f\x8b" + b"x" * 99, headers={"Content-Encoding": "gzip"}),
            "unreadable",
        ),
        "/nowhere": (Reply(status=302), "bad redirect"),
        "/file": (moved("file:///no/such/file"), "bad redirect"),
        "/nothing": (Reply(status=204), "not a document"),
        "/teapot": (Reply(status=418), "refused by the server"),
        "/unmeasured": (whole("Unmeasured", OK + b"\r\n"), "kept"),
        "/unix": (whole("Unix", b"HTTP/1.0 200\nContent-Type: text/html\n\n"), "kept"),
        "/hints": (
            whole("Hints", b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\n"),
            "kept",
        ),
        "/latin": (whole("Latin", OK + b"X-Name: caf\xe9\r\n folded\r\n\r\n"), "kept"),
    }
    web = serve({"/": page("Home", *cases)} | {path: reply for path, (reply, _) in cases.items()})
    collection.crawl(web.url, delay=0)
    assert fates(collection, web, cases) == {path: fate for path, (_, fate) in cases.items()}


def test_the_timeout_is_a_deadline_for_the_whole_fetch(collection):
    def drip():
        with suppress(OSError), door.accept()[0] as wire:
            wire.sendall(OK + b"\r\n")
            while not done.wait(0.05):
                wire.sendall(b"#")

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=drip, daemon=True).start()
        with pytest.raises(TamisError, match="timed out"):
            collection.crawl(f"http://127.0.0.1:{door.getsockname()[1]}/", delay=0, timeout=0.3)
        done.set()


def test_each_limit_has_its_reason_and_what_is_within_it_is_kept(serve, collection):
    def chain(asked):
        start, _, left = asked.path.rpartition("-")
        return moved(f"{start}-{int(left) - 1}") if int(left) else leaf(asked)

    def with_headers(count):
        lines = b"".join(b"X-%d: %b\r\n" % (n, b"x" * 1000) for n in range(count))
        return Reply(raw=OK + lines + b"\r\n" + page(f"{count} headers").encode())

    vast = b" " * 60 * 2**20
    cases = {
        f"/{name}": (Reply(pack(vast), headers={"Content-Encoding": name}), "too large")
        for name, pack in PACKERS.items()
    } | {
        "/large": (Reply(vast[: 21 * 2**20]), "too large"),
        "/map.gz": (Reply(PACKERS["gzip"](b"<urlset>" + vast), type=None), "too large"),
        "/headers/60": (with_headers(60), "kept"),
        "/headers/70": (with_headers(70), "headers too large"),
        "/headers/400": (with_headers(400), "headers too large"),
        "/deep": (page("Deep", extra="<div><b>" * 50_000 + "bottom"), "kept"),
        "/" + "a" * 8100: (page("Long"), "kept"),
        "/" + "b" * 8200: (page("Too long"), "address too long"),
    }
    links = page("Links", *(f"http://127.0.0.1/{n}.png" for n in range(10_050)))
    loops = {"/loop": moved("/pool"), "/pool": moved("/loop"), "/links": links}
    home = page("Home", *cases, "/loop", "/links", "/ten-10", "/eleven-11")
    replies = {path: reply for path, (reply, _) in cases.items()}
    web = serve({"/": home, **replies, **loops, "*": chain})
    report = collection.crawl(web.url, delay=0)
    assert fates(collection, web, cases) == {path: fate for path, (_, fate) in cases.items()}
    assert "/ten-0" in web.paths and "/eleven-0" not in web.paths
    assert report.outcomes["too many redirects"] == 2 and report.skipped["too many links"] == 50


def test_the_usual_variables_name_the_proxy(serve, collection, monkeypatch):
    proxy, direct = serve({"*": leaf}), serve({"*": leaf})
    for name in ("http_proxy", "all_proxy", "ALL_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("no_proxy", f".near.test, 127.0.0.1:{direct.port}")
    assert Proxies(None).for_url("http://www.near.test/") == ""
    assert Proxies("http://named.test").for_url("http://www.near.test/") == "http://named.test"
    collection.crawl([f"{proxy.url}/", direct.url], delay=0)
    assert "proxy-connection" in proxy.asked[0].headers
    assert "proxy-connection" not in direct.asked[0].headers


def test_only_public_addresses_are_global():
    public = "8.8.8.8 2606:4700::1 [2001:4860::8] ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::"
    private = """0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.168.1.1 224.0.0.1
        255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1
        ::ffff:0:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::a00:1 2002:a00:1::"""
    assert [each for each in f"{private} {public}".split() if is_global(each)] == public.split()
    for host in ("localhost", "localhost.", "app.localhost:81", "10.0.0.1", "[::1]", "[::1]:81"):
        assert is_plainly_private(f"http://{host}/")
    assert not is_plainly_private("http://localhost.a.test/")


def test_a_page_cannot_steer_the_crawl_to_another_local_server(serve, collection):
    other = serve({"*": leaf})
    spellings = ("127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]")
    links = [f"http://{host}:{other.port}/{n}" for n, host in enumerate(spellings)]
    web = serve(
        {
            "/robots.txt": f"Sitemap: {other.url}/map",
            "/": page("Home", *links, "/hop"),
            "/hop": moved(f"{other.url}/hopped"),
            "/seed": moved(f"{other.url}/adopted"),
        }
    )
    report = collection.crawl([web.url, f"{web.url}/seed"], scope="web", delay=0)
    assert not other.log and report.outcomes["private address"] == 7
    collection.crawl(f"{other.url}/0", delay=0)
    assert "/0" in other.paths


def test_a_proxy_is_not_asked_for_local_addresses(serve, collection):
    other = serve({"*": leaf})
    hop = moved(f"http://localhost.:{other.port}/hopped")
    links = [other.url, f"http://localhost:{other.port}/"]
    web = serve({"http://a.test/": page("Home", *links, "/hop"), "/hop": hop, "*": leaf})
    report = collection.crawl("http://a.test/", scope="web", **web.quickly)
    assert all(asked.url.startswith("http://a.test/") for asked in web.log) and not other.log
    assert report.outcomes["private address"] == 3
