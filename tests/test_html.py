"""What is read from a page besides its text: links, forwarding, and the limits on its size."""

import json
from urllib.parse import urljoin

import pytest

from tamis.content import html
from tamis.content.links import ADDRESS_CHARACTERS, Links
from tamis.net.content_encoding import UnreadableError
from tamis.net.urls import normalize
from tamis.outcomes import Outcome

URL = "http://site.test/a/page"


def read(markup, **options):
    return html.read_html(html.parse(markup.encode(), "text/html; charset=utf-8"), URL, **options)


def test_a_refresh_header_forwards_like_the_meta_tag():
    document = read('<base href="/other/"><p>Moved', headers={"refresh": '0; url="next?a=1&b=2"'})
    assert document.forwards and Links(document.links).urls == ["http://site.test/a/next?a=1&b=2"]
    assert not read("<p>Scores", headers={"refresh": "5"}).forwards


def test_embedded_documents_are_links():
    document = read('<embed src="/one.pdf"><object data="two.pdf">No viewer</object>')
    assert Links(document.links).urls == ["http://site.test/one.pdf", "http://site.test/a/two.pdf"]


def test_a_long_base_does_not_multiply_into_every_link():
    anchors = "".join(f'<a href="{number}">x</a>' for number in range(10_000))
    document = read(f'<base href="/{"x" * 8000}/">{anchors}')
    urls = Links(document.links).urls
    assert 0 < sum(map(len, urls)) < 1.01 * ADDRESS_CHARACTERS
    assert len(urls) + document.dropped_links == 10_000


def test_one_wide_cell_does_not_pad_every_row():
    document = read(f"<table><tr><td>{'wide ' * 800}<td>end{'<tr><td>left<td>right' * 2000}")
    assert document.text.count("right") == 2000 and len(document.text) < 40_000


@pytest.mark.parametrize(
    "markup",
    [
        lambda: "<p>a" * (html.MOST_TAGS + 1),
        lambda: "<p>" + "".join(f"<b id={n}>" for n in range(99)) + f"<p>{'x' * 50}" * 100_000,
        lambda: '<a href="/"><object>' * 200 + "x" * 300_000,
    ],
    ids=["tiny elements", "unclosed formatting", "nested links"],
)
def test_a_page_that_would_fill_the_memory_is_refused(markup):
    with pytest.raises(UnreadableError) as refusal:
        read(markup())
    assert refusal.value.outcome is Outcome.TOO_LARGE


def test_a_huge_unclosed_link_is_not_copied_into_every_block():
    document = read(f'<p><a href="{"x" * 100_000}">' + "<p>word" * 1000)
    assert document.text.count("word") > 900 and len(document.links) < 200_000


def described(**item):
    return f'<script type="application/ld+json">{json.dumps(item)}</script>'


@pytest.mark.parametrize(
    ("markup", "day"),
    [
        (
            described(datePublished="2021-03-04T23:00:00-05:00", dateModified="2024-01-01"),
            "2021-03-04",
        ),
        ('<meta property="article:published_time" content="2021-03-04T10:00Z">', "2021-03-04"),
        ('<h1>Ash</h1><div><time datetime="2021-03-04">Thursday</time></div>', "2021-03-04"),
        ("<h1>Ash</h1><div>Posted on March 4th, 2021</div>", "2021-03-04"),
        ("<h1>Asche</h1><div>4. März 2021</div>", "2021-03-04"),
        ("<h1>灰</h1><div>2021年3月4日</div>", "2021-03-04"),
        ("<h1>Ash</h1><div>03/04/2021</div>", None),
        ("<h1>Ash</h1><p>The list of entries will be closed on 4 March 2021.</p>", None),
        ('<meta name="date" content="2021-02-30"><script>x = "2021-03-04"</script>', None),
    ],
)
def test_the_day_of_publication(markup, day):
    assert read(f"{markup}<p>{'Ash and clay. ' * 20}</p>").date == day


def test_the_author():
    graph = [{"author": [{"@id": "#a"}, "Second Desk"]}, {"@id": "#a", "name": "First Desk"}]
    assert read(described(**{"@graph": graph})).author == "First Desk; Second Desk"
    assert read('<meta name="author" content="By News Desk">').author == "News Desk"
    assert read('<p>By <a rel="author" href="/desk">News Desk</a>').author == "News Desk"
    assert read('<meta property="article:author" content="http://site.test/desk">').author is None


def test_meta_has_json_ld_and_open_graph_within_a_bound():
    markup = (
        described(name="Jug", offers={"price": 4}) + '<meta property="og:type" content="product">'
    )
    assert read(markup).meta == {
        "json_ld": [{"name": "Jug", "offers": {"price": 4}}],
        "open_graph": {"og:type": "product"},
    }
    meta = read(described(name="Jug", reviews=[{"text": "good " * 999}] * 99) * 9).meta
    assert meta["json_ld"][0]["name"] == "Jug" and len(json.dumps(meta)) < 20_000
    assert read('<script type="application/ld+json">{"torn</script>').meta == {}


@pytest.mark.parametrize(
    ("markup", "headers", "is_reserved"),
    [
        ('<meta name="tdm-reservation" content="1">', {}, True),
        ('<meta name="tdm-reservation" content="0">', {"tdm-reservation": "1"}, False),
        ('<meta name="robots" content="index, noai">', {}, True),
        ("", {"tdm-reservation": "1"}, True),
        ("", {"x-robots-tag": "noai"}, True),
        ("", {"content-signal": "search=yes, ai-train=no"}, True),
        ("", {"content-signal": "search=yes, ai-train=yes"}, False),
    ],
)
def test_a_reservation_from_data_mining(markup, headers, is_reserved):
    assert read(f"{markup}<p>Ash", headers=headers).opt_out is is_reserved


def test_a_declarative_shadow_tree_is_read_with_its_links():
    inner = "<x-b><template shadowrootmode=closed><p>Deeper <a href=/in>words</a> too.</template>"
    markup = f"<x-a><template shadowrootmode=open><p>In the shadow.</p>{inner}</template></x-a>"
    document = html.read_html(html.parse(markup.encode()), "http://a.test/")
    assert document.text == "In the shadow.\n\nDeeper words too."
    assert Links(document.links).urls == ["http://a.test/in"]


def test_a_relative_link_is_resolved_for_each_folder_that_it_stands_in():
    hrefs = ["next.html#top", "../up", "?page=2", "/root", "./", "a:b", "next.html #x"]
    markup = "".join(f'<a href="{href}">link</a>' for href in hrefs).encode()
    for url in (
        "http://a.test/x/1",
        "http://a.test/x/2?q=/",
        "http://a.test/y/z/",
        "https://b.test/",
    ):
        found = Links(html.read_html(html.parse(markup), url).links).urls
        wanted = [normalize(urljoin(url, href)) for href in hrefs]
        assert found == list(dict.fromkeys(filter(None, wanted)))
