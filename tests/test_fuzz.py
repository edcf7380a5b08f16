"""Mangled input gives a result or a named refusal. Each case is seeded, and so can be repeated."""

import gzip
import io
import json
import os
import random
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest
from test_import import capture
from test_input_files import mangled
from test_web_archives import CHUNKED, arc_record

from tamis import TamisError
from tamis.content.dates import day_in
from tamis.content.formats import read
from tamis.content.furniture import furniture_of, revised
from tamis.content.page import digest
from tamis.content.sections import sections_of
from tamis.content.selectors import Selectors, first_value
from tamis.content.stored_body import StoredBody
from tamis.export.options import Selection, field_parts
from tamis.inputs.documents import read_items
from tamis.inputs.logins import Logins, with_header_files
from tamis.inputs.seeds import read_seeds
from tamis.inputs.topic_files import read_topics
from tamis.net import sitemaps
from tamis.net.content_encoding import UnreadableError
from tamis.net.http import http_date, retry_after
from tamis.net.robots import Robots, robots_text
from tamis.options import CrawlOptions
from tamis.refresh.detection.comparison import compare
from tamis.store.reader import Body
from tamis.times import iso, moment

from web import page, prose

ROUNDS = int(os.environ.get("TAMIS_FUZZ_ROUNDS", "200"))
URL, HTML = "http://a.test/2020/01/02/jug", {"content-type": "text/html; charset=utf-8"}
FIXTURES = Path(__file__).parent / "fixtures"

TAGS = (
    "a article aside b blockquote br button caption code dd details div dl dt figure footer form "
    "frameset h1 h2 h3 header img li main math nav noscript ol option p pre ruby script section "
    "select span sub summary sup svg table td template textarea th time title tr ul"
).split()
ATTRIBUTES = [
    *("", "", "", " hidden", " class=comments", " class='sidebar ad'", " id=a", " role=main"),
    *(" href=/a", " href='#a'", " href='http://['", " src=a.png alt=A width=²", " start=-9e9"),
    *(" colspan=99999 rowspan=0", " colspan=²", " datetime=0000-13-32", " class=language-c"),
    *(" style='display:none'", " itemprop=author", " rel=author", " alttext='x^2'"),
]
WORDS = [
    *("", " ", "\n\n", "&#0;", "&#xD800;", "```", "| a |", "# ", "¶", "\u2028", "\x0c", "\ue000"),
    *("كلمة", "日本語。", "31 February 2020", "12/13/14", "By A. Potter", "5 views", "3 days ago"),
    *(prose(number, 4 * number) + "." for number in range(1, 12)),
]
VALUES = [None, 1, 1e308, True, "", "2020-01-02", "٢٠٢٠-01-02", "Article", "x" * 999, [], {}]
KEYS = "@type @graph @id author name datePublished articleBody mainEntity headline".split()


def rounds():
    return map(random.Random, range(ROUNDS))


def soup(chance, depth=0):
    parts = []
    for _ in range(chance.randint(2, 6) if depth < 2 else chance.randint(0, 3)):
        tag, inside = (
            chance.choice(TAGS + ["p", "div"] * 8),
            soup(chance, depth + 1) if depth < 3 else "",
        )
        end = f"</{tag}>" * (chance.random() < 0.9)
        parts += [f"<{tag}{chance.choice(ATTRIBUTES)}>", chance.choice(WORDS), inside, end]
        parts.append(chance.choice(WORDS) * (chance.random() < 0.3))
    return "".join(parts)


def linked_data(chance, depth=0):
    if depth > 2 or (depth and chance.random() < 0.5):
        return chance.choice(VALUES)
    item = {key: linked_data(chance, depth + 1) for key in chance.sample(KEYS, 4)}
    return chance.choice([item, [item, chance.choice(VALUES)]])


def odd_page(chance):
    data = f"<script type=application/ld+json>{json.dumps(linked_data(chance))}</script>"
    return f"<title>Jug</title>{data}{soup(chance)}".encode()


def test_main_text_markdown_and_sections():
    for chance in rounds():
        body = odd_page(chance)
        chosen = [
            tuple(chance.sample([*TAGS, "html", "body", "*"], chance.randint(0, 2))) for _ in "ab"
        ]
        selectors = chance.choice([None, Selectors(*chosen)])
        document = read(body, URL, HTML, "contexts", selectors=selectors)
        assert not document.date or date.fromisoformat(document.date[:10])
        assert digest(document, URL).title == document.title
        stored = StoredBody(URL, document.text, HTML, body, None, selectors)
        assert "\0" not in stored.markdown()
        for as_markdown in (False, True):
            assert all(0 <= each.level <= 6 for each in sections_of(stored, as_markdown, True))
        assert "\n" not in (first_value(stored.tree(), chance.choice(TAGS), None) or "")


def test_furniture_is_cut_alike_with_a_parse_and_without():
    for chance in list(rounds())[::8]:
        top, bottom = soup(chance, 1), soup(chance, 1)
        bodies = [
            f"<html><h1>Jug {n}</h1>{top}<p>{prose(n)}</p>{soup(chance, 2)}{bottom}".encode()
            for n in range(8)
        ]
        alone = [read(body, URL, HTML) for body in bodies]
        furniture = furniture_of(each.blocks for each in alone)
        texts = revised(alone[0].text, alone[0].aside, alone[0].blocks, furniture)
        assert texts[0].split() == read(bodies[0], URL, HTML, furniture=furniture).text.split()
        assert not compare(Body(HTML, bodies[0]), Body(HTML, bodies[0] + b"<br>"), URL).is_change()


@pytest.mark.parametrize(
    "css", ["main > p.price:not([a='b'], :nth-child(2n+1))", "a[href$=x i]@id"]
)
def test_a_selector_that_is_accepted_can_be_used(css):
    tree = StoredBody(URL, "", HTML, page("Jug", "/x").encode()).tree
    for chance in rounds():
        typed = mangled(css.encode(), chance).decode(errors="surrogateescape")
        with suppress(TamisError):
            Selectors(tuple(CrawlOptions(select=typed).select), ("nav",)).apply(tree())
        with suppress(TamisError):
            (field,) = Selection(field=f"a={typed}").field
            assert first_value(tree(), *field_parts(field)[1:]) != "\0"


@pytest.mark.parametrize(
    "text",
    [
        "2020-01-02T03:04:05+06:00",
        "Thu, 02 Jan 2020 03:04:05 GMT",
        "January 2nd, 2020 or 2.1.2020",
        "2020年1月2日 ٢ يناير ٢٠٢٠",
        "1.5d",
    ],
)
def test_dates(text):
    for chance in rounds():
        typed = mangled(text.encode(), chance).decode(errors="replace")
        assert not (day := day_in(typed)) or date.fromisoformat(day[:10])
        assert isinstance(http_date(typed), int | float | None)
        assert 0 <= retry_after({"retry-after": typed, "date": typed}) <= 3600
        with suppress(TamisError):
            assert iso(moment(typed))


LISTINGS = [
    "<?xml version='1.0' encoding='utf-8'?><!DOCTYPE u [<!ENTITY e 'x'>]><urlset xmlns='a:b'><url>"
    "<loc><![CDATA[http://a.test/?a&b]]></loc><lastmod>2020-01-02</lastmod></url><!-- --></urlset>",
    "<rss><channel><item><title>A &amp; B&#233;</title><guid isPermaLink='true'>/a</guid>"
    "<pubDate>Thu, 02 Jan 2020 03:04:05 GMT</pubDate></item></channel></rss>",
    "<feed xml:base='http://a.test/'><entry xml:base='b/'><link rel='alternate' href='c'/>"
    "<updated>2020-01-02T03:04:05Z</updated></entry></feed>",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_sitemaps_feeds_and_robots_txt(encoding):
    rules = "User-agent: *\nCrawl-delay: 1.5\nDisallow: /*é%2f$\nAllow: /a\nSitemap: /map.xml\n"
    for chance in rounds():
        for listing in LISTINGS:
            body = mangled(listing.encode(encoding), chance)
            assert sitemaps.is_listing(body) in (True, False)
            assert all(entry.href for entry in sitemaps.entries(body))
        robots = Robots(robots_text(mangled(rules.encode(encoding), chance)))
        assert robots.allows("http://a.test/robots.txt") and robots.delay >= 0


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in members.items():
            package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


WARC = capture(URL, page("Jug")) + capture(f"{URL}s", "3\r\nJug\r\n0\r\n\r\n", headers=CHUNKED)
ARC = arc_record("filedesc://a.arc", "1 0 A\n") + arc_record(URL, "HTTP/1.0 200 OK\n\n<p>Jug") * 2
ARCHIVES = {
    "a.warc": WARC,
    "a.warc.gz": gzip.compress(WARC, mtime=0),
    "a.arc": ARC,
    "a.wacz": zipped({"archive/a.warc": WARC, "archive/b.arc.gz": gzip.compress(ARC, mtime=0)}),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_web_archives(tmp_path, name):
    for chance in rounds():
        (path := tmp_path / name).write_bytes(overwritten(ARCHIVES[name], chance))
        with suppress(TamisError):
            for item in read_items([path]):
                with suppress(UnreadableError):
                    assert item.failure or item.document().text is not None


def overwritten(data, chance):
    """Half of the time the length stays, or a file of offsets would be refused at first sight."""
    if chance.random() < 0.5:
        return mangled(data, chance)
    changed = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        changed[chance.randrange(len(data))] = chance.choice([0, 255, chance.randrange(256)])
    return bytes(changed)


def test_files_of_secrets_are_never_quoted(tmp_path, monkeypatch):
    monkeypatch.setenv("NETRC", str(path := tmp_path / "file"))
    readers = {
        b"# Netscape\n#HttpOnly_.a.test\tTRUE\t/\tFALSE\t4102444800.5\tid\tSESAME\n": lambda: (
            Logins.read(path, False).cookies_of(["a.test"])
        ),
        b"machine a.test login me password SESAME\nmacdef x\ny\n\n": lambda: Logins.read(
            None, True
        ).authorizations_of(["a.test"]),
        b"X-Key: SESAME\nCookie: a=b\n": lambda: with_header_files([f"@{path}"]),
    }
    for chance in rounds():
        for content, reader in readers.items():
            path.write_bytes(mangled(content, chance))
            try:
                assert reader()
            except TamisError as error:
                assert "SESAME" not in str(error)


def test_tables_of_topics(tmp_path):
    cells = ["", "", "topic", "Keywords", "weight", "url", "Birds", "nest", "a, b", "c:", "-d", "2"]
    for chance in list(rounds())[::2]:
        rows = [chance.choices(cells, k=chance.randint(1, 4)) for _ in range(chance.randint(1, 4))]
        (path := tmp_path / "t.csv").write_text("\n".join(map(";".join, rows)))
        with suppress(TamisError):
            assert all(topic.name for topic in read_topics(path))


@pytest.mark.parametrize("name", ["links.ods", "links.xls"])
def test_workbooks_with_hyperlinks(tmp_path, name):
    whole = (FIXTURES / name).read_bytes()
    for chance in rounds():
        if name.endswith(".ods") and chance.random() < 0.7:
            with zipfile.ZipFile(FIXTURES / name) as book:
                parts = {part: book.read(part) for part in book.namelist()}
            data = zipped(parts | {"content.xml": mangled(parts["content.xml"], chance)})
        else:
            data = overwritten(whole, chance)
        (path := tmp_path / name).write_bytes(data)
        with suppress(TamisError):
            assert read_seeds(path)
