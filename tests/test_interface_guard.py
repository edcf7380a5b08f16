"""Who the interface answers, and how `tamis serve` fails."""

import os
import re
import socket
import subprocess
import sys
from http.client import HTTPConnection

import psutil
import pytest
from test_interface import visiting

from tamis import TamisError, UsageError
from tamis.ui import peers

TOKEN = "open sesame ✓"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:1", "127.0.0.1:8765", "[::1]:8765"])
def test_loopback_names_are_answered(collection, host):
    assert visiting(collection).get("/", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test", "127.0.0.1.other.test:8765", "a@localhost", ""]
)
def test_other_names_are_refused(collection, host):
    for path in ("/", "/api/progress", "/static/base.css"):
        assert visiting(collection).get(path, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize(
    ("method", "headers", "is_refused"),
    [
        ("POST", {"Origin": "http://localhost:8765"}, False),
        ("POST", {}, False),
        ("POST", {"Origin": "http://other.test"}, True),
        ("POST", {"Origin": "http://localhost:9999"}, True),
        ("POST", {"Origin": "null"}, True),
        ("POST", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, True),
        ("GET", {"Origin": "http://other.test"}, True),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, True),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, False),
    ],
)
def test_another_site_may_only_link_here(collection, method, headers, is_refused):
    path = "/stop" if method == "POST" else "/"
    answer = visiting(collection).request(method, path, headers=headers)
    assert answer.status_code == (403 if is_refused else 200)


def test_every_answer_is_confined(collection):
    for token in (None, TOKEN):
        client = visiting(collection, token)
        for path in ("/", "/nowhere", "/api/status", "/static/icon.svg"):
            headers = client.get(path).headers
            assert "default-src 'none'" in headers["content-security-policy"]
            assert "unsafe" not in headers["content-security-policy"]
            assert headers["x-content-type-options"] == "nosniff"


def test_a_program_sends_the_token_in_a_header(collection):
    client = visiting(collection, "secret")
    for path in ("/", "/crawl", "/docs", "/openapi.json", "/api/progress", "/export/download"):
        assert client.get(path).status_code == 401
    assert client.post("/api/stop").status_code == 401
    for given, status in (("Bearer secret", 200), ("Bearer secre", 401), ("Bearer", 401)):
        headers = {"Authorization": given, "Host": "tamis.test"}
        assert client.get("/api/progress", headers=headers).status_code == status


def test_a_person_trades_the_token_for_a_cookie(collection):
    client = visiting(collection, TOKEN)
    assert "Sign in" in client.get("/").text
    assert client.post("/login", data={"token": "wrong"}).status_code == 401
    assert not client.cookies
    answer = client.post("/login", data={"token": TOKEN}, follow_redirects=False)
    assert "HttpOnly" in answer.headers["set-cookie"]
    assert "sesame" not in answer.headers["set-cookie"]
    assert client.get("/").status_code == 200
    assert client.post("/stop", headers={"Origin": "http://other.test"}).status_code == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "tamis.test"])
def test_another_address_needs_a_token(collection, host, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(UsageError, match="--token"):
        collection.serve(host=host, port=0, token="")


def test_a_port_in_use_is_named(collection, serve):
    with pytest.raises(TamisError, match="Try another --port"):
        collection.serve(port=serve({}).port)


def test_a_missing_extra_is_named(collection, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(TamisError, match=r'pip install ".\[ui\]"'):
        collection.serve(port=0)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="It needs a second user.")
@pytest.mark.parametrize(("user", "status"), [(0, 200), (65534, 403)])
def test_with_no_token_another_user_of_the_machine_is_refused(tmp_path, user, status):
    argv = [sys.executable, "-m", "tamis", "serve", "--dir", tmp_path / "c", "--port", "0"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r":(\d+)/ ", server.stderr.readline())[1])
            os.seteuid(user)
            try:
                connection = HTTPConnection("127.0.0.1", port)
                connection.sock = socket.socket()
            finally:
                os.seteuid(0)
            connection.sock.connect(("127.0.0.1", port))
            for headers in ({}, {"X-Forwarded-For": "192.0.2.1"}):
                connection.request("GET", "/api/progress", headers=headers)
                (answer := connection.getresponse()).read()
                assert answer.status == status
            connection.close()
        finally:
            server.kill()


@pytest.fixture(params=["Windows", "macOS"])
def other_system(request, monkeypatch):
    """Neither has /proc. Windows lists every socket, and macOS only those of one's own programs."""

    def denied(*_):
        raise psutil.AccessDenied

    def of_own_program(process, kind, listed=psutil.Process.net_connections):
        return listed(process, kind) if process.uids().real == os.getuid() else denied()

    monkeypatch.setattr(peers, "TABLES", ())
    if request.param == "macOS":
        monkeypatch.setattr(psutil, "net_connections", denied)
        monkeypatch.setattr(psutil.Process, "net_connections", of_own_program)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="It needs a second user.")
@pytest.mark.parametrize("user", [0, 65534])
def test_other_systems_tell_another_user_too(other_system, user):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        server = listener.getsockname()
        argv = ["bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{server[1]}; read"]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, user=user, cwd="/"):
            connection, client = listener.accept()
            with connection:
                assert peers.is_stranger(client, server) == bool(user)


def test_a_client_is_known_by_its_whole_address_and_only_while_it_is_there(other_system):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(server := listener.getsockname()) as own:
            client = own.getsockname()
            assert not peers.is_stranger(client, server)
            assert peers.is_stranger(("127.0.0.2", client[1]), server)
        assert peers.is_stranger(client, server)
