import gzip
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tamis import Collection
from tamis.errors import TamisError, UsageError
from tamis.inputs.documents import read_file, read_items
from tamis.net.content_encoding import LARGEST_DOCUMENT

from web import page

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 44>>stream
BT /F 12 Tf 20 40 Td (Quasars shine far) Tj ET
endstream endobj
trailer<</Root 1 0 R>>"""


def capture(url, body, date="2020-01-01", status=200, headers="Content-Type: text/html"):
    block = f"HTTP/1.1 {status} Reply\r\n{headers}\r\n\r\n{body}".encode()
    head = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: <{url}>\r\n"
        f"WARC-Date: {date}T00:00:00Z\r\nContent-Type: application/http; msgtype=response\r\n"
        f"Content-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


@pytest.fixture
def write(tmp_path):
    def write(name, *parts):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


def test_a_folder_becomes_a_collection_that_can_be_searched(tamis, collection, write, tmp_path):
    mars = write("in/b/red planet.html", page("Mars", "other.html", text="Mars has two moons."))
    write("in/a.txt", "Bread\nKnead the dough well.")
    write("in/c.pdf", PDF)
    write("in/d.html.gz", page("Zipped"))
    write("in/logo.png", b"\x89PNG\0\0")
    write("in/.hidden.html", page("Hidden"))
    write("in/torn.pdf", "%PDF-1.4 and no more")
    done = tamis("import", tmp_path / "in", "--json")
    assert json.loads(done.stdout)["skipped"] == {"not a document": 1, "unreadable": 1}
    assert "torn.pdf: unreadable" in done.stderr
    titles = [each.title for each in collection.pages()]
    assert titles == ["Bread", "Mars", "Quasars shine far", "Zipped"]
    assert [hit.url for hit in collection.search("moons")] == [mars.as_uri()]
    assert collection.import_(tmp_path / "in").known == 4


def test_files_come_back_from_a_warc_under_their_own_addresses(collection, write, tmp_path):
    collection.import_(mars := write("red planet.html", page("Mars")))
    collection.export(tmp_path / "out.warc")
    (other := Collection(tmp_path / "other")).import_(tmp_path / "out.warc")
    assert [(each.url, each.title) for each in other.pages()] == [(mars.as_uri(), "Mars")]
    assert collection.import_(tmp_path / "out.warc").stored == 0


def test_a_collection_is_not_imported_into_itself(collection, write, tmp_path):
    write("a.html", page("Mars"))
    collection.import_(tmp_path)
    assert collection.import_(tmp_path).skipped == {}


def test_only_a_newer_capture_becomes_a_new_version(collection, write):
    url = "http://a.test/news"
    collection.import_(write("2021.warc", capture(url, page("Middle"), "2021-01-01")))
    later = write(
        "mixed.warc.gz",
        capture(url, page("Old"), "2020-01-01"),
        capture(url, page("New"), "2022-01-01"),
        capture(url, page("Equal"), "2022-01-01"),
        capture(url, page("Error"), "2023-01-01", status=500),
    )
    imported = collection.import_(later)
    assert (imported.stored, imported.known, imported.skipped) == (1, 2, {"server error": 1})
    assert [each.title for each in collection.pages()] == ["New"]
    assert [each.title for each in collection.pages(as_of="2021-06-01")] == ["Middle"]


def test_chunks_are_joined_and_cookies_are_never_saved(collection, write):
    body = page("Chunked")
    headers = "Content-Type: text/html\r\nSet-Cookie: id=hush-hush\r\nTransfer-Encoding: chunked"
    wire = f"{len(body):x}\r\n{body}\r\n0\r\n\r\n"
    collection.import_(write("a.warc", capture("http://a.test/", wire, headers=headers)))
    assert [each.text for each in collection.pages()] == ["This page tells all about Chunked."]
    files = [path for path in collection.folder.rglob("*") if path.is_file()]
    assert not any(b"hush-hush" in path.read_bytes() for path in files)


def test_pages_are_labelled_and_the_run_is_recorded(collection, write):
    collection.import_(write("a.html", page("Mars", text="The planet orbits a star.")))
    collection.categorize(topic="astronomy: planet, star, orbit")
    write("more/b.html", page("Venus", text="A telescope shows this planet in its orbit."))
    folder = write("more/c.html", page("Bread", text="Knead the dough and bake it.")).parent
    imported = collection.import_(folder)
    assert (imported.stored, imported.kept) == (2, 1)
    assert [each.topic for each in collection.pages(all=True)] == ["astronomy", "astronomy", None]
    with closing(sqlite3.connect(collection.folder / "collection.sqlite")) as db:
        command, report = db.execute("SELECT command, report FROM runs WHERE id = 2").fetchone()
    assert (command, json.loads(report)["outcomes"]) == ("import", {"stored": 2})


KILLED_MIDWAY = """
import os, sys, tamis, tamis.engine.run_writer as run_writer
run_writer.COMMIT_SECONDS = 0
die_midway = lambda done: done > 200 and os.kill(os.getpid(), 9)
tamis.Collection(sys.argv[1]).import_(sys.argv[2], progress=die_midway)
"""


def test_a_killed_import_keeps_its_pages_and_a_rerun_adds_the_rest(collection, write):
    rows = [
        {"url": f"http://a.test/{n}", "title": f"Page {n}", "text": "Words"} for n in range(400)
    ]
    path = write("pages.jsonl", "\n".join(map(json.dumps, rows)))
    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, collection.folder, path])
    before = len(list(collection.pages(all=True)))
    assert killed.returncode == -9 and 200 < before < 400
    imported = collection.import_(path)
    assert (imported.known, imported.stored) == (before, 400 - before)
    assert [each.url for each in collection.pages(all=True)] == [row["url"] for row in rows]


def test_json_lines_give_text_or_html_and_a_bad_line_costs_only_itself(write):
    path = write(
        "rows.jsonl.gz",
        '\ufeff{"url": "HTTP://A.test", "title": "1 < 2", "text": "<b> stays text"}\r\n\n',
        '{"html": "<title>Markup</title><p>A <b>bold</b> word"}\n',
        'oops\n[1]\n{"url": "http://a.test/empty"}',
    )
    first, second, *bad = read_items([path])
    assert (first.url, first.document().title) == ("http://a.test/", "1 < 2")
    assert first.document().text == "<b> stays text"
    assert (second.name, second.document().text) == (f"{path}#3", "A bold word")
    assert [item.failure for item in bad] == ["unreadable", "unreadable", "not a document"]


def test_the_size_limit_of_a_crawl_holds_after_unzipping(write):
    huge = "a" * (LARGEST_DOCUMENT + 1)
    paths = [
        write("huge.txt.gz", huge),
        write("huge.warc.gz", capture("http://a.test/", huge), capture("http://b.test/", "<p>Hi")),
        write("huge.jsonl.gz", f'{{"text": "{huge}{huge}"}}\n{{"text": "Hi"}}'),
    ]
    failures = [item.failure for item in read_items(paths)]
    assert failures == ["too large", "too large", None, "too large", None]


@pytest.mark.parametrize("name", ["torn.warc", "torn.warc.gz"])
def test_a_torn_warc_gives_its_whole_records(write, name):
    parts = [capture(f"http://a.test/{n}", os.urandom(40_000).hex()) for n in range(4)]
    path = write(name, *parts)
    path.write_bytes(path.read_bytes()[:-500])
    *whole, last = read_items([path])
    assert [item.failure for item in whole] == [None] * 3 and last.failure


def test_a_missing_or_broken_file_is_named(collection, write, tmp_path):
    with pytest.raises(UsageError, match="nowhere"):
        collection.import_(tmp_path / "nowhere")
    assert not collection.folder.exists()
    with pytest.raises(UsageError, match=r"Cannot read .*notes\.warc"):
        collection.import_(write("notes.warc", "These are notes.\n"))
    with pytest.raises(TamisError, match=r"no page to read in .*rows\.jsonl"):
        collection.import_(write("rows.jsonl", "url,text\n"))
    with pytest.raises(UsageError, match=r"logo\.png: not a document"):
        read_file(write("logo.png", b"\x89PNG\0\0"))
