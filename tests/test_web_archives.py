"""WARC, ARC and WACZ files as other programs write and read them."""

import gzip
import zipfile

import pytest
from test_import import capture
from test_transport import PACKERS
from warcio.archiveiterator import ArchiveIterator

from tamis.errors import UsageError
from tamis.inputs.documents import read_items

from web import Reply, page

CHUNKED = "Content-Type: text/html\r\nTransfer-Encoding: chunked"


def fates(path, data):
    path.write_bytes(data)
    return [item.failure or item.document().title for item in read_items([path])]


def arc_record(url, block, kind="text/html"):
    return f"{url} 192.0.2.1 20050102030405 {kind} {len(block)}\n{block}\n".encode()


def test_a_record_is_read_by_what_it_holds_whatever_its_headers_say(tmp_path):
    whole = page("Whole")
    records = {
        capture("http://a.test/", page("Plain"), headers=CHUNKED): "Plain",
        capture("http://a.test/", "a\n" + page("Hex"), headers=CHUNKED): "Hex",
        capture("http://a.test/", page("Decoded"), headers="Content-Encoding: br"): "Decoded",
        capture("http://a.test/", f"{len(whole):x}\r\n{whole[:50]}", headers=CHUNKED): "cut short",
        capture("http://a.test/", whole, headers="Content-Length: 9999"): "cut short",
        capture("http://a.test/", whole, status=206): "cut short",
    }
    assert fates(tmp_path / "a.warc", b"".join(records)) == list(records.values())


@pytest.mark.parametrize("ending", ["\r\n", "\n"])
def test_lines_may_end_in_a_bare_line_feed(tmp_path, ending):
    block = f"HTTP/1.0 200 OK\nContent-Type: text/html\n\n{page('Unix')}"
    lines = ["WARC/1.0", "WARC-Type: response", "WARC-Target-URI: http://a.test/"]
    lines += ["Content-Type: application/http", f"Content-Length: {len(block)}", "", block, "", ""]
    assert fates(tmp_path / "a.warc", ending.join(lines).encode() * 2) == ["Unix"] * 2


def test_a_revisit_is_counted(collection, tmp_path):
    again = capture("http://a.test/", "", "2021-01-01").replace(b": response", b": revisit")
    (path := tmp_path / "a.warc").write_bytes(capture("http://a.test/", page("Once")) + again)
    imported = collection.import_(path)
    assert (imported.stored, imported.known, imported.skipped) == (1, 0, {"unchanged": 1})


@pytest.mark.parametrize("name", ["old.arc", "old.arc.gz", "old"])
def test_an_arc_gives_each_of_its_pages(collection, tmp_path, name):
    records = [
        arc_record("filedesc://old.arc", "1 0 Maker\nURL IP-address Archive-date\n", "text/plain"),
        arc_record("dns:a.test", "a.test. 60 IN A 192.0.2.1", "text/dns"),
        arc_record("http://a.test/a b", f"HTTP/1.0 200 OK\r\n\r\n{page('One')}"),
        arc_record("http://a.test/lost", "HTTP/1.0 404 No\r\n\r\n"),
        arc_record("http://a.test/bare", page("Two")),
    ]
    pack = gzip.compress if name.endswith(".gz") else bytes
    (path := tmp_path / name).write_bytes(b"".join(map(pack, records)))
    assert collection.import_(path).skipped == {"not found": 1}
    assert [(each.url, each.title, each.fetched_at[:19]) for each in collection.pages()] == [
        ("http://a.test/a%20b", "One", "2005-01-02T03:04:05"),
        ("http://a.test/bare", "Two", "2005-01-02T03:04:05"),
    ]


def test_a_wacz_gives_the_pages_of_its_warcs(tamis, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "site.wacz", "w") as package:
        package.writestr("pages/pages.jsonl", '{"url": "http://a.test/", "text": "An index"}')
        package.writestr(
            "archive/a.warc.gz", gzip.compress(capture("http://a.test/", page("Mars")))
        )
        package.writestr("archive/b.warc.gz", "torn")
        package.writestr("archive/c.warc", capture("http://b.test/", page("Bread")))
    assert fates(path, path.read_bytes()) == ["Mars", "unreadable", "Bread"]
    assert len(tamis.rows("categorize", path, "--topic", "planets: mars", "--model", "none")) == 2
    with pytest.raises(UsageError, match="not a zip file"):
        fates(path, b"notes")


def test_warcio_reads_every_exported_body(serve, collection, tmp_path):
    packers = PACKERS | {"x-gzip": lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:])}
    bodies = {name: page(name, text=f"{name} " * 200).encode() for name in packers}
    replies = {
        f"/{name}": Reply(pack(bodies[name]), headers={"Content-Encoding": name})
        for name, pack in packers.items()
    }
    web = serve(replies)
    collection.crawl([web.url + path for path in replies], delay=0)
    collection.export(path := tmp_path / "out.warc.gz", all=True)
    with path.open("rb") as file:
        records = (
            each for each in ArchiveIterator(file, check_digests="raise") if each.http_headers
        )
        assert {each.content_stream().read() for each in records} == set(bodies.values())
