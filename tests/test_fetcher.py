"""The fetcher on a real machine: secrets, open files, memory, TLS, and answers that mislead."""

import base64
import os
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, datetime

import h2.config
import h2.connection
import h2.events
import pytest
import trustme
from test_transport import OK, PACKERS

from tamis.errors import UsageError
from tamis.net import body_budget, open_files
from tamis.net.content_encoding import LARGEST_SITEMAP, UnreadableError, decode
from tamis.net.fetch import Fetcher
from tamis.net.http import Request, retry_after
from tamis.net.proxy import Proxies, checked_proxy
from tamis.net.robots import LARGEST_ROBOTS

from web import Reply, page, prose


@pytest.fixture
def authority(tmp_path, monkeypatch):
    (trusted := trustme.CA()).cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return trusted


def context_for(certificate):
    certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    return context


def get(url, **fields):
    with closing(Fetcher("Tamis", 20)) as fetcher:
        return fetcher.get(Request(url, trusted=True, **fields))


@pytest.fixture
def listen():
    """Starts a server that hands each connection to a function, and gives its port."""
    doors = []

    def talk(speak, wire):
        with suppress(OSError), wire:
            speak(wire)

    def accept(door, speak):
        with suppress(OSError):
            while True:
                threading.Thread(target=talk, args=(speak, door.accept()[0]), daemon=True).start()

    def start(speak):
        doors.append(socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=accept, args=(doors[-1], speak), daemon=True).start()
        return doors[-1].getsockname()[1]

    yield start
    for door in doors:
        door.close()


@pytest.mark.parametrize("password", ["a#b", "a@b/c?d", "100%", "a b:c", "a://b", "pâté[\\]"])
def test_a_proxy_password_may_hold_any_character(serve, monkeypatch, password):
    web = serve({"*": page("Home")})
    monkeypatch.setenv("http_proxy", typed := f"http://me:{password}@127.0.0.1:{web.port}")
    inherited, named = Proxies(None), Proxies(checked_proxy(typed))
    assert inherited.is_inherited and not named.is_inherited
    for proxies in (inherited, named):
        assert get("http://a.test/", proxy=proxies.for_url("http://a.test/")).status == 200
    logins = [base64.b64decode(each.headers["proxy-authorization"][6:]) for each in web.log]
    assert logins == [f"me:{password}".encode()] * 2


@pytest.mark.parametrize("typed", ["http://me:hush", "ftp://me:hush@a", "me:hush@a:99999", "hush@"])
def test_a_malformed_proxy_is_refused_without_being_shown(monkeypatch, typed):
    monkeypatch.setenv("https_proxy", typed)
    with pytest.raises(UsageError, match="https_proxy must look like") as refusal:
        Proxies(None)
    assert "hush" not in str(refusal.value)


def test_a_proxy_that_refuses_the_login_is_named_and_the_login_is_not(listen, tamis):
    def refuse(wire):
        wire.recv(65536)
        wire.sendall(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

    proxy = f"http://me:x#hush@127.0.0.1:{listen(refuse)}"
    assert "password" in get("http://a.test/", proxy=proxy).detail
    said = tamis("crawl", "https://a.test/", "--proxy", proxy, status=1).stderr
    assert "407" in said and "hush" not in said
    assert not any(b"hush" in p.read_bytes() for p in tamis.folder.rglob("*") if p.is_file())


def test_a_login_stays_with_its_own_proxy(serve):
    first, second = serve({"*": "One"}), serve({"*": "Two"})
    with closing(Fetcher("Tamis", 20)) as fetcher:
        for proxy in (f"me:hush@127.0.0.1:{first.port}", second.url):
            fetcher.get(Request("http://a.test/", proxy=proxy))
    assert ["proxy-authorization" in web.log[0].headers for web in (first, second)] == [True, False]


def test_an_https_proxy_is_checked_by_the_same_authorities(serve, authority):
    good = serve({"*": "Hello"}, tls=context_for(authority.issue_cert("127.0.0.1")))
    bad = serve({"*": "Hello"}, tls=context_for(authority.issue_cert("another.test")))
    assert get("http://a.test/", proxy=good.url).body == b"Hello"
    assert get("http://a.test/", proxy=bad.url).detail.startswith("at the proxy")


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_each_failure_of_tls_has_its_cause(serve, authority):
    alone = authority.create_child_ca().issue_cert("127.0.0.1")
    alone = trustme.LeafCert(alone.private_key_pem.bytes(), alone.cert_chain_pems[0].bytes(), [])
    old = context_for(authority.issue_cert("127.0.0.1"))
    old.set_ciphers("ALL:@SECLEVEL=0")
    old.minimum_version = old.maximum_version = ssl.TLSVersion.TLSv1
    expired = authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC))
    own = trustme.CA()
    contexts = {
        "intermediate": context_for(alone),
        "old TLS": old,
        "expired": context_for(expired),
        "another host": context_for(authority.issue_cert("another.test")),
        "self-signed": context_for(
            trustme.LeafCert(own.private_key_pem.bytes(), own.cert_pem.bytes(), [])
        ),
    }
    for cause, context in contexts.items():
        response = get(serve({}, tls=context).url)
        assert response.outcome == "bad certificate" and cause in response.detail


def test_a_plain_server_spoken_to_in_tls_is_no_connection(listen):
    port = listen(lambda wire: wire.recv(65536) and wire.sendall(b"HTTP/1.1 400 What\r\n\r\n"))
    assert get(f"https://127.0.0.1:{port}/").outcome == "no connection"


def test_an_origin_whose_http2_fails_is_asked_in_http1_from_then_on(listen, authority):
    context, spoken = context_for(authority.issue_cert("127.0.0.1")), []
    context.set_alpn_protocols(["h2", "http/1.1"])
    lax = {"validate_outbound_headers": False, "normalize_outbound_headers": False}

    def speak(plain):
        with context.wrap_socket(plain, server_side=True) as wire:
            if wire.selected_alpn_protocol() != "h2":
                spoken.append(wire.recv(65536) and "1.1")
                return wire.sendall(OK + b"Content-Length: 5\r\n\r\nHello")
            peer = h2.connection.H2Connection(h2.config.H2Configuration(False, **lax))
            peer.initiate_connection()
            while data := wire.recv(65536):
                for event in peer.receive_data(data):
                    if isinstance(event, h2.events.RequestReceived):
                        spoken.append("2")
                        peer.send_headers(event.stream_id, [(":status", "200"), ("upgrade", "h2")])
                wire.sendall(peer.data_to_send())
        return None

    request = Request(f"https://127.0.0.1:{listen(speak)}/", trusted=True)
    with closing(Fetcher("Tamis", 20)) as fetcher:
        assert [fetcher.get(request).body for _ in range(2)] == [b"Hello"] * 2
    assert spoken == ["2", "1.1", "1.1"]


FEW_FILES = """
import os, resource, sys
from tamis.net.fetch import Fetcher
from tamis.net.http import Request
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
fetcher, responses = Fetcher("Tamis", 20), []
taken = [os.dup(0) for _ in range(int(sys.argv[1]))]
for url in sys.argv[2:] * 2:
    fetcher.start(Request(url, trusted=True), responses.append)
while len(fetcher):
    fetcher.poll(1)
print(*(response.status for response in responses))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs ulimit")
@pytest.mark.parametrize("taken", [0, 50])
def test_no_site_fails_for_want_of_open_files(serve, taken):
    urls = [serve({"*": Reply("Hello", wait=0.02)}).url for _ in range(40)]
    argv = [sys.executable, "-c", FEW_FILES, str(taken), *urls]
    done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.stdout.split(), done.stderr) == (["200"] * 80, "")


def test_a_request_counts_as_sent_only_once_it_has_a_connection(serve):
    web, events = serve({"/": "Hello"}), []
    with closing(Fetcher("Tamis", 30)) as fetcher, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for url in (f"http://127.0.0.1:{deaf.getsockname()[1]}/", web.url):
            responses = []
            fetcher.start(
                Request(url, trusted=True), responses.append, lambda: events.append("sent")
            )
            while not responses:
                fetcher.poll(1)
            events.append(responses[0].status)
    assert events == [0, "sent", 200]


def test_waiting_for_a_connection_or_for_memory_is_no_timeout(serve, monkeypatch):
    monkeypatch.setattr(open_files, "most_transfers", lambda: 4)
    monkeypatch.setattr(body_budget, "SHARED_BYTES", 2 * 2**20)
    monkeypatch.setattr(body_budget, "RESERVED_BYTES", 2 * 2**20)
    body, responses = os.urandom(2 * 2**20), []
    web = serve({"/small": "Hello", "*": Reply(body)})
    with closing(Fetcher("Tamis", 6)) as fetcher:
        for path in ["/small", *"/" * 8]:
            fetcher.start(Request(web.url + path, trusted=True), responses.append)
        until = time.monotonic() + 6.2
        while time.monotonic() < until or not responses or len(web.log) < 5:
            fetcher.poll(0.1, backlog=2**21)
        assert [response.body for response in responses] == [b"Hello"] and len(web.log) == 5
        while len(fetcher):
            fetcher.poll(1)
    assert [response.body == body for response in responses[1:]] == [True] * 8


def test_a_transfer_that_stalls_after_a_pause_still_times_out(listen):
    def stall(wire):
        wire.recv(65536)
        wire.sendall(OK + b"\r\n" + bytes(2**20))
        wire.recv(1)

    responses = []
    with closing(Fetcher("Tamis", 0.5)) as fetcher:
        fetcher.start(Request(f"http://127.0.0.1:{listen(stall)}/", trusted=True), responses.append)
        for _ in range(10):
            fetcher.poll(0.02, backlog=2**30)
        while not responses:
            fetcher.poll(1)
    assert responses[0].outcome == "timed out"


def test_a_body_that_is_declared_too_large_is_left(serve):
    def declaring(length, start):
        return Reply(raw=OK + b"Content-Length: %d\r\n\r\n" % length + start.ljust(2**20))

    web = serve({"/vast": declaring(2**32, b"# Rules"), "/page": declaring(30 * 2**20, b"<html>")})
    for path, limit in (("/vast", 0), ("/vast", LARGEST_SITEMAP), ("/page", LARGEST_SITEMAP)):
        response = get(web.url + path, limit=limit)
        assert response.outcome == "too large" and response.size < 1000
    assert get(f"{web.url}/vast", limit=LARGEST_ROBOTS).body.startswith(b"# Rules")


@pytest.mark.parametrize(
    ("span", "outcome"),
    [("0-4/5", "answered"), ("0-4/9", "cut short"), ("4-8/9", "cut short"), ("0-8/9", "cut short")],
)
def test_a_206_counts_only_if_it_holds_everything(serve, span, outcome):
    web = serve({"/": Reply("Hello", 206, {"Content-Range": f"bytes {span}"})})
    assert get(web.url).outcome == outcome


@pytest.mark.parametrize("coding", PACKERS)
def test_a_coding_that_is_cut_is_not_whole_and_one_that_is_named_twice_is(coding):
    packed = PACKERS[coding](body := prose(coding, 30_000).encode())
    for end in (len(packed) // 2, -1):
        with pytest.raises(UnreadableError) as failure:
            decode(packed[:end], coding)
        assert failure.value.outcome == "cut short"
    twice = f"{coding}, {coding}"
    assert decode(packed, twice) == decode(PACKERS[coding](packed), twice) == body


def test_a_doubled_header_keeps_one_meaning(serve):
    date = "Wed, 01 Jan 2020 00:00:00 GMT"
    lines = [f"Last-Modified: {date}", f"Date: {date}", 'ETag: "a"', "Vary: A"] * 2
    lines += ["Retry-After: 5", "Retry-After: 7", "Content-Type: text/html; charset=koi8-r"]
    head = "\r\n".join([*lines, "Content-Type: text/html", "", ""]).encode()
    headers = get(serve({"/": Reply(raw=OK + head)}).url).headers
    assert (headers["last-modified"], headers["date"], headers["etag"]) == (date, date, '"a"')
    assert (headers["content-type"], headers["vary"]) == ("text/html; charset=koi8-r", "A, A")
    assert retry_after(headers) == 7


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("1577836830", 30),
        ("1577836830000", 30),
        ("1500000000", 0),
        ("86400", 3600),
        ("1.5", 1.5),
        ("20, 20", 20),
        ("Wed, 01 Jan 2020 00:00:09 GMT, Wed, 01 Jan 2020 00:00:09 GMT", 9),
        ("Fri, 01 Jan 2100 00:00:00 GMT", 3600),
    ],
)
def test_retry_after_is_a_count_or_a_moment_and_at_most_an_hour(value, seconds):
    assert retry_after({"retry-after": value, "date": "Wed, 01 Jan 2020 00:00:00 GMT"}) == seconds


def test_a_refresh_header_on_an_answer_with_no_html_is_a_redirect(serve, collection):
    replies = {
        "/empty": Reply(headers={"Refresh": "0; url=/one"}),
        "/text": Reply("Moved", headers={"Refresh": "1;URL='two'"}, type="text/plain"),
        "/image": Reply("GIF89a", headers={"Refresh": "0, /three"}, type="image/gif"),
        "/slow": Reply("Slow", headers={"Refresh": "600; url=/never"}, type="text/plain"),
        "/self": Reply("Self", headers={"Refresh": "1; url=/self"}, type="text/plain"),
    }
    web = serve({"/": page("Home", *replies), **replies, "*": lambda asked: page(asked.path)})
    collection.crawl(web.url, delay=0)
    titles = {each.title for each in collection.pages(all=True)}
    assert titles == {"Home", "/one", "/two", "/three", "Slow", "Self"}


def test_any_language_is_accepted_unless_the_request_names_its_own(listen):
    port = listen(lambda wire: wire.sendall(OK + b"\r\n" + wire.recv(65536)))
    url = f"http://127.0.0.1:{port}/"
    assert b"Accept-Language: *\r\n" in get(url).body
    sent = get(url, headers=["accept-language: fr", "User-Agent: Mine", "Accept-Language: de"]).body
    assert sent.lower().count(b"accept-language") == sent.count(b"User-Agent") == 1
    assert b"accept-language: fr" in sent and b"Mine" in sent
