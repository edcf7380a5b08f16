import csv
import gzip
import json
import resource
import subprocess
import sys
from dataclasses import dataclass

import duckdb
import pandas as pd
import pytest
from warcio.archiveiterator import ArchiveIterator

from tamis import Collection
from tamis.errors import UsageError
from tamis.export.spreadsheet import LONGEST_CELL
from tamis.export.tables import write_records

from conftest import Command
from web import Reply, Web, page

ARABIC = "هذه صفحة عن علم الفلك والنجوم والكواكب في السماء وهي مكتوبة باللغة العربية الفصحى."
ARTICLE = page(
    "Comets",
    text="A comet is an icy body that warms and releases gases when it passes close to the Sun.",
    head='<meta name="author" content="Ada Vega"><meta name="date" content="2020-03-04">',
    extra="<h2>Tails</h2><p>Its tail is <b>long</b>, as <a href='tails'>this note</a> shows, and"
    " <a href='javascript:alert(1)'>it</a> always points away. &lt;script&gt;</p>",
)


def chunked(body):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\n"
    head += b"Set-Cookie: session=secret\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
    packed = gzip.compress(body.encode())
    return Reply(raw=head + b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(
        {
            "/": page("Home", "/comets", "/hidden", "/sum", "http://b.test/ar", "/last"),
            "/comets": chunked(ARTICLE),
            "/hidden": page("Hidden", head='<meta name="robots" content="noindex">'),
            "/sum": page("=SUM(A1:A9)", text="@cmd is what this page says about the sum."),
            "/ar": page("الفلك", text=ARABIC),
            "/last": page("Last", "/unvisited"),
        }
    )
    collection = Collection(tmp_path_factory.mktemp("export") / "collection")
    collection.crawl("http://a.test/", scope="web", max_pages=6, **web.quickly)
    web.close()
    return collection


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_a_pipe_and_a_file_get_the_same_kept_pages(crawled, tmp_path):
    piped = [json.loads(line) for line in Command(crawled.folder)("export").stdout.splitlines()]
    assert crawled.export(tmp_path / "kept.jsonl").pages == 5
    assert lines(tmp_path / "kept.jsonl") == piped
    assert crawled.export(tmp_path / "all.jsonl", all=True).pages == 6


def test_filters_narrow_the_export(crawled, tmp_path):
    for wanted in ({"lang": "ar"}, {"site": "b.test"}):
        crawled.export(tmp_path / "some.jsonl", **wanted)
        assert [row["text"] for row in lines(tmp_path / "some.jsonl")] == [ARABIC]
    assert crawled.export(tmp_path / "then.jsonl", as_of="2001-01-01").pages == 0


def test_csv_opens_in_a_spreadsheet_with_no_formula(crawled, tmp_path):
    crawled.export(path := tmp_path / "pages.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfurl,")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = {row["url"]: row for row in csv.DictReader(file)}
    assert rows["http://b.test/ar"]["text"] == ARABIC
    assert rows["http://a.test/sum"]["title"] == "'=SUM(A1:A9)"
    assert rows["http://a.test/sum"]["text"].startswith("'@cmd")


@dataclass
class Part:
    name: str


@dataclass
class Record:
    text: str
    number: float | None
    scores: dict[str, float]
    parts: list[Part]


def test_csv_keeps_numbers_and_nests_as_json(tmp_path):
    path = tmp_path / "records.csv"
    assert write_records([Record("x", -1.5, {"a": 1.0}, [Part("q")])], Record, path) == 1
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["text", "number", "scores", "parts"],
            ["x", "-1.5", '{"a":1.0}', '[{"name":"q"}]'],
        ]


@pytest.mark.parametrize(
    "text",
    ["😀" * LONGEST_CELL, 'Say "a, b"\r\n' * 9000, "x =" * 30_000, "x" * LONGEST_CELL + "007"],
    ids=["wide", "quoted", "formulas", "number"],
)
def test_a_long_text_goes_on_in_further_columns_that_a_spreadsheet_holds(tmp_path, text):
    texts, path = ["before", text, "after"], tmp_path / "records.csv"
    records = [Record(each, 1, {}, [Part(each)]) for each in texts]
    write_records(records, Record, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[0][:5] == ["text", "number", "scores", "parts", "text_2"]
    assert len(set(map(len, rows))) == 1
    for cell in (cell for row in rows for cell in row):
        assert len(cell.encode("utf-16-le")) <= 2 * LONGEST_CELL
        assert not cell.lstrip().startswith("=")
    frame = pd.read_csv(path)
    for name, whole in (("text", texts), ("parts", [[{"name": each}] for each in texts])):
        joined = frame.filter(regex=rf"^{name}(_\d+)?$").fillna("").agg("".join, axis=1)
        assert list(joined if name == "text" else joined.map(json.loads)) == whole


def test_parquet_has_one_schema_whether_full_or_empty(crawled, tmp_path):
    crawled.export(full := tmp_path / "full.parquet")
    crawled.export(empty := tmp_path / "empty.parquet", lang="fr")
    assert list(pd.read_parquet(full).text) == [each.text for each in crawled.pages()]
    described = [duckdb.sql(f"DESCRIBE FROM '{path}'").fetchall() for path in (full, empty)]
    assert described[0] == described[1]
    write_records([Record("x", None, {"a": 0.5}, [Part("q")])], Record, full)
    assert duckdb.sql(f"SELECT scores['a'], parts[1].name FROM '{full}'").fetchall() == [(0.5, "q")]


@pytest.mark.parametrize("name", ["pages.warc", "pages.warc.gz"])
def test_a_warc_is_valid_and_imports_back_to_the_same_pages(crawled, collection, tmp_path, name):
    crawled.export(path := tmp_path / name, all=True)
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", path], check=True)
    with path.open("rb") as file:
        for record in ArchiveIterator(file):
            assert record.rec_headers.protocol == "WARC/1.1"
            if headers := record.http_headers:
                assert int(headers["Content-Length"]) == len(record.raw_stream.read())
                assert not headers["Transfer-Encoding"] and not headers["Set-Cookie"]
    collection.import_(path)
    before, after = (
        [(p.url, p.title, p.text, p.fetched_at, p.kept) for p in each.pages(all=True)]
        for each in (crawled, collection)
    )
    assert after == before


def test_markdown_keeps_structure_and_only_links_to_the_web(crawled, tmp_path):
    crawled.export(path := tmp_path / "pages.md")
    text = path.read_text("utf-8")
    assert "# Comets\n\n<http://a.test/comets>" in text
    assert "## Tails" in text and "**long**" in text and "[this note](http://a.test/tails)" in text
    assert "javascript" not in text and "\\<script" in text
    rows = Command(crawled.folder).rows("export", "--markdown")
    assert any("## Tails" in row["text"] for row in rows)


def test_clean_text_comes_with_author_and_date(crawled, tmp_path):
    crawled.export(path := tmp_path / "clean.jsonl", clean=True)
    comets = next(row for row in lines(path) if row["title"] == "Comets")
    assert (comets["author"], comets["date"]) == ("Ada Vega", "2020-03-04")
    assert "icy body" in comets["text"]


def test_a_datasheet_says_where_the_pages_came_from(crawled, tmp_path):
    exported = crawled.export(tmp_path / "pages.csv", site="a.test", datasheet=True)
    sheet = json.loads(exported.datasheet.read_bytes())
    assert sheet["seeds"] == ["http://a.test/"] and sheet["settings"]["scope"] == "web"
    assert sheet["pages_by_largest_site"] == {"a.test": 4} and sheet["pages"] == 4
    assert sheet["selection"]["site"] == "a.test" and sheet["runs"][0]["stored"] == 6


def test_pending_addresses_are_exported_too(crawled, tmp_path):
    tamis = Command(crawled.folder)
    tamis("export", "--pending", "-o", path := tmp_path / "pending.jsonl")
    assert [row["url"] for row in lines(path)] == ["http://a.test/tails", "http://a.test/unvisited"]
    assert tamis.rows("export", "--pending") == lines(path)


def test_pruned_pages_are_left_out_of_a_warc(crawled, collection, tmp_path):
    crawled.export(path := tmp_path / "pages.warc")
    collection.import_(path)
    collection.prune(keep=2)
    exported = collection.export(path, all=True)
    assert (exported.pages, exported.without_body) == (2, 3)
    assert collection.export(tmp_path / "pages.md", all=True).pages == 5


@pytest.mark.parametrize("name", ["pages.jsonl", "pages.parquet", "pages.warc"])
def test_a_write_that_fails_leaves_the_old_file_whole(collection, tmp_path, name):
    rows = [{"text": " ".join(str(n**7 + k) for n in range(9000))} for k in range(3)]
    (source := tmp_path / "source.jsonl").write_text("\n".join(map(json.dumps, rows)))
    collection.import_(source)
    (folder := tmp_path / "out").mkdir()
    (path := folder / name).write_text("old")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    done = Command(collection.folder)(
        "export", "--all", "-o", path, status=1, preexec_fn=little_room
    )
    assert f"Cannot write {path}" in done.stderr
    assert path.read_text() == "old" and list(folder.iterdir()) == [path]


def test_what_cannot_be_written_is_refused_by_name(crawled, tmp_path):
    with pytest.raises(UsageError, match=r"pages\.xls.*\.parquet.*\.warc"):
        crawled.export(tmp_path / "pages.xls")
    with pytest.raises(UsageError, match="--clean"):
        crawled.export(tmp_path / "pages.warc", clean=True)
    with pytest.raises(UsageError, match=r"\.csv"):
        write_records([], Record, tmp_path / "records.md")
    assert not list(tmp_path.iterdir())
