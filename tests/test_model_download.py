"""The word model comes through the user's proxy, and by no other way."""

import socket
import socketserver
import threading
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from tamis.errors import TamisError
from tamis.topics.embeddings import load_embeddings
from tamis.topics.word_model.download import model_folder

from web import Reply, moved, page

FILES = {
    "config.json": b"{}",
    "tokenizer.json": b'{"version": 1}',
    "model.safetensors": save({"weights": np.ones(4)}),
}
HUB = {
    "/some/model/resolve/main/config.json": Reply(FILES["config.json"]),
    "/some/model/resolve/main/tokenizer.json": Reply(FILES["tokenizer.json"]),
    "/some/model/resolve/main/model.safetensors": moved(
        "http://storage.test/weights", **{"X-Xet-Hash": "0" * 64}
    ),
    "http://storage.test/weights": Reply(FILES["model.safetensors"]),
}


@pytest.fixture
def direct(serve, tmp_path, monkeypatch):
    """The hub, which must hear nothing, with caches that are empty."""
    web = serve({})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    template = web.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    yield web
    assert not web.log


def downloaded(proxy):
    return {
        path.name: path.read_bytes() for path in Path(model_folder("some/model", proxy)).iterdir()
    }


def test_it_comes_through_an_http_proxy_once(direct, serve, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "token")
    proxy = serve(HUB)
    address = proxy.url.replace("//", "//me:secret@")
    assert downloaded(address) == FILES == downloaded(address)
    assert [asked.headers.get("authorization") for asked in proxy.log] == [
        *["Bearer token"] * 3,
        None,
    ]
    assert proxy.log[0].headers["proxy-authorization"].endswith(b64encode(b"me:secret").decode())


def test_it_comes_through_a_socks_proxy(direct, serve):
    behind = serve(HUB)

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Socks(socketserver.BaseRequestHandler):
        """Leads to one server, whatever is asked for."""

        def handle(self):
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(answer)
            with socket.create_connection(("127.0.0.1", behind.port)) as far:
                threading.Thread(target=pump, args=(self.request, far), daemon=True).start()
                pump(far, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            assert downloaded(f"socks5h://127.0.0.1:{proxy.server_address[1]}") == FILES
        finally:
            proxy.shutdown()


def test_a_proxys_own_page_is_not_taken_for_the_model(direct, serve):
    proxy = serve({"*": page("Please sign in")})
    with pytest.raises(TamisError, match="through the proxy"):
        downloaded(proxy.url)
    proxy.pages = HUB
    assert downloaded(proxy.url) == FILES


def test_a_failure_does_not_show_the_password(direct, serve, caplog):
    refusing = serve({"*": Reply(status=407)})
    assert not load_embeddings(None, proxy=refusing.url.replace("//", "//me:a#secret@"))
    assert "through the proxy" in caplog.text and "secret" not in caplog.text


def test_a_collection_crawled_by_proxy_never_downloads_without_one(
    direct, serve, collection, caplog
):
    web = serve({"/": page("Comets")})
    collection.crawl("http://a.test/", **web.quickly)
    assert [each.topic for each in collection.categorize(topic="comets")] == ["comets"]
    assert "HTTPS_PROXY" in caplog.text
