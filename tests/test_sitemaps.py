"""Sitemaps and feeds, well formed or not."""

from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_urls import addresses, jumbles, seeded

from tamis.net import sitemaps
from tamis.net.urls import normalize


def hrefs(text, encoding="utf-8"):
    return [entry.href for entry in sitemaps.entries(text.encode(encoding))]


@seeded
@given(st.lists(addresses.map(normalize).filter(bool), max_size=3), st.booleans())
def test_a_sitemap_gives_back_its_addresses(urls, as_cdata):
    spelled = (f"<![CDATA[{url}]]>" if as_cdata else escape(url) for url in urls)
    picture = "<image:image><image:loc>http://a.test/x.png</image:loc></image:image>"
    body = "".join(f"<url>{picture}<loc>\n {each} </loc></url>" for each in spelled)
    assert [each.href for each in sitemaps.entries(f"<urlset>{body}</urlset>".encode())] == urls


def test_a_feed_is_read_in_its_encoding_and_past_its_oddities():
    feed = f"""<?xml version="1.0" encoding="windows-1256"?><!-- made by hand --><rss><channel>
        <link>/</link><item><title>نجوم</title><image><url>/star.png</url></image>
        <link>/نجوم</link><pubDate>Thu, 01 Jan 1970 00:01:00 GMT</pubDate></item>
        <item><title>&#{"9" * 5000};</title><link>/b?x=1&copy=2</link></item>"""
    first, second = sitemaps.entries(feed.encode("cp1256"))
    assert first == ("/نجوم", "نجوم", 60, False) and second.href == "/b?x=1&copy=2"


def test_a_sitemap_is_read_up_to_its_stated_size():
    assert len(sitemaps.entries(b"<urlset>" + b"<url><loc>/a</loc></url>" * 50_010)) == 50_000


@seeded
@given(
    st.sampled_from(["<urlset>", "<sitemapindex>", "<rss>", "<feed>", ""]),
    st.sampled_from(["", "utf-16", "hex", "idna", "punycode", "undefined", "klingon"]),
    jumbles(
        *("<url>", "</url>", "<loc>", "<item>", "</item>", "<link href='", "<lastmod>", "<title>"),
        *("<![CDATA[", "]]>", "&#", "&#xD800;", ">", "http://a.test/", "\n", "0001-01-01T00:00+01"),
        *("<pubDate>", "1 Jan 99999999999 00:00", "31 Feb 2020 25:61 +9999"),
        most=25,
    ),
)
def test_no_listing_raises(root, encoding, text):
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>' * bool(encoding)
    body = (declaration + root + text).encode(errors="replace")
    assert all(entry.href for entry in sitemaps.entries(body))


def test_an_item_with_no_link_is_found_by_its_permanent_guid():
    feed = """<rss><channel><item><guid>http://a.test/1</guid></item>
        <item><guid>http://a.test/?p=2</guid><link>http://a.test/2</link></item>
        <item><guid isPermaLink="false">http://a.test/3</guid></item>
        <item><guid>tag:a.test,2020:4</guid></item></channel></rss>"""
    assert hrefs(feed) == ["http://a.test/1", "http://a.test/2"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_read(encoding):
    text = '<?xml version="1.0" encoding="UTF-16"?><urlset><url><loc>/é</loc></url></urlset>'
    assert sitemaps.is_listing(text.encode(encoding)) and hrefs(text, encoding) == ["/é"]


def test_an_entry_has_its_own_link_under_its_own_base():
    feed = """<feed xml:base="http://a.test/blog/"><entry xml:base="2020/">
        <source><link href="/elsewhere"/></source><link rel="edit" href="edit"/><link href="a"/>
        </entry><entry><link href="b?x=1&amp;y=2"/></entry></feed>"""
    assert hrefs(feed) == ["http://a.test/blog/2020/a", "http://a.test/blog/b?x=1&y=2"]


def test_comments_and_cdata_hold_no_markup():
    feed = """<rss><!-- <item><link>/old</link></item> --><item>
        <description><![CDATA[<link>/quoted</link></item>]]></description>
        <title><![CDATA[1 < 2]]> &amp; 3</title><link>/a<!-- x --><![CDATA[?b&amp;c]]></link>
        </item>"""
    assert sitemaps.entries(feed.encode()) == [("/a?b&amp;c", "1 < 2 & 3", None, False)]


@pytest.mark.parametrize(
    "middle",
    [
        "<item><title>a < b \x0b&nbsp;</title><link>/2</link></item>",
        "<item><description>a<br>b</p></description><link>/2</link></item>",
        "<item id=2><link href=/2 /></item>",
        "<item><link>/2</link>",
        "<item><link>/2</item>",
        "</channel></rss><?xml version='1.0'?><rss><item><link>/2</link></item>",
        "<?php oops <item><link>/2</link></item>",
    ],
)
def test_a_fault_costs_no_entry(middle):
    first, last = "<item><link>/1</link></item>", "<item><link>/3</link></item><item><link>/cu"
    feed = f"<b>Warning</b>\n<?xml version='1.0'?><rss><channel>{first}{middle}{last}"
    assert hrefs(feed) == ["/1", "/2", "/3"]


def test_no_entity_is_expanded():
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    text = f'<!DOCTYPE urlset [<!ENTITY e0 "x">{nested}]><urlset><url><loc>/&e12;</loc></url>'
    assert sitemaps.is_listing(text.encode()) and hrefs(text) == ["/&e12;"]
