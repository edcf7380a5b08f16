"""Addresses, robots.txt and sitemaps as pure functions: examples, properties and seeded noise."""

import gzip
from urllib.parse import unquote_to_bytes, urlsplit
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.net import sitemaps
from tamis.net.guard import is_plainly_private
from tamis.net.http import retry_after
from tamis.net.robots import LARGEST_ROBOTS, Robots, directives, robots_text
from tamis.net.urls import endpoint_of, normalize, origin_of, readable, redirect_target, site_of

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def jumbles(*pieces, most=12):
    """Text made of telling pieces and stray characters."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=most).map("".join)


HOSTS = ("a.test", "A.Test.", "مثال.test", "127.1", "[::1]", "a.test:80", "u:p@a.test:81", "xn--")
TAILS = (
    *("/", "//", ".", "..", "%2e", "%2F", "%25", "%", "%4", "%41", "41", "%d8%a7", "%E3", "é", " "),
    *("?", "&", "=", "#", ";", "\\", "\ud800", "utm_x=1", ";jsessionid=1", ";jsession", "id=1"),
    *("/(S(abcdefghijklmnopqrstuvwx))", "sid=0123456789abcdef"),
)
addresses = st.builds(
    "{}://{}{}".format,
    st.sampled_from(["http", "HTTPS"]),
    st.sampled_from(HOSTS) | jumbles(*HOSTS, most=2),
    jumbles(*TAILS).map("/".__add__),
)
parts = st.lists(
    st.sampled_from(
        ["a", "B", "~", "%7e", "%2F", "%3f", "%26", "%3D", "%25", "%e3", "ب", " ", "+"]
    ),
    min_size=1,
    max_size=4,
).map("".join)


@pytest.mark.parametrize(
    ("typed", "spelled"),
    [
        ("HTTP://A.Test.:80", "http://a.test/"),
        ("https://a.test:443/a/./b/../%7ec%2f?#top", "https://a.test/a/~c%2F"),
        ("http://ann:secret@a.test/", "http://a.test/"),
        ("http://a.test/?b=2&utm_source=x&a=1", "http://a.test/?b=2&a=1"),
        ("http://a.test/cart;jsessionid=A1?sid=7", "http://a.test/cart?sid=7"),
        ("http://a.test/%%34%31", "http://a.test/%%34%31"),
        ("http://مثال.test/ب", "http://xn--mgbh0fb.test/%D8%A8"),
        ("ftp://a.test/", None),
        ("http://a b.test/", None),
        ("/relative", None),
    ],
)
def test_an_address_has_one_spelling(typed, spelled):
    assert normalize(typed) == spelled


def test_a_site_is_a_registered_domain():
    hosts = ["www.bbc.co.uk", "ann.github.io", "x.y.a.test", "10.0.0.1:81", "[::1]:81", "co.uk"]
    sites = ["bbc.co.uk", "ann.github.io", "a.test", "10.0.0.1", "[::1]", "co.uk"]
    assert [site_of(f"http://{host}/") for host in hosts] == sites


@settings(seeded, max_examples=1000)
@given(addresses)
def test_normalizing_twice_changes_nothing_and_the_rest_can_be_derived(typed):
    if url := normalize(typed):
        assert normalize(url) == url and url.isascii() and url.startswith(origin_of(url))
        assert site_of(url) in endpoint_of(url)
        assert normalize(readable(url)) == url
        assert is_plainly_private(url) in (True, False)


@seeded
@given(st.lists(parts, max_size=4), st.lists(st.tuples(parts, parts), max_size=3))
def test_a_server_reads_the_same_path_and_query_after_normalizing(segments, pairs):
    def meaning(url):
        _, _, path, query, _ = urlsplit(url)
        fields = [list(map(unquote_to_bytes, pair.split("="))) for pair in query.split("&")]
        return list(map(unquote_to_bytes, path.split("/"))), fields, query.count("+")

    typed = f"http://a.test/{'/'.join(segments)}?{'&'.join(map('='.join, pairs))}#end"
    assert meaning(normalize(typed)) == meaning(typed)


@seeded
@given(addresses | jumbles(*TAILS, "http:", "file:"))
def test_any_location_leads_to_the_web_or_nowhere(location):
    target = redirect_target("http://a.test/here", location)
    assert target is None or normalize(target).startswith(("http://", "https://"))


@pytest.mark.parametrize(
    ("rules", "allowed", "forbidden"),
    [
        ("Disallow: /a\nUser-agent: *\nDisallow: /b\nDisallow:", "/a /B", "/b /bc"),
        ("User-agent: *\nDisallow: /\n\nUser-agent: TAMIS\nDisallow: /b", "/a", "/b"),
        ("User-agent: *\rDisallow: /a\rUser-agent: Tamis/1.0 # us\rDisallow: /b", "/a", "/b"),
        ("User-agent: tam\nUser-agent: tamis-x\nAllow: /\nUser-agent: *\nDisallow: /", "", "/a"),
        ("User-agent: tamis\n\nSitemap: /m\nUser-agent: x\nDisallow: /a", "/b", "/a"),
        ("User-agent: tamis\nDisallow: /a\nUser-agent: tamis\nDisallow: /b", "/c", "/a /b"),
        ("User-agent: *\nAllow: /a\nDisallow: /a/b\nDisallow: /c\nAllow: /c", "/a/c /c", "/a/b"),
        ("User-agent: *\nDisallow: /*.gif$\nDisallow: /*?q=", "/a.gif?x /q=", "/a/b.gif /s?q=1"),
        ("User-agent: *\nDisallow: /%62\nDisallow: /ツ\nDisallow: /a%2fb", "/a/b", "/b /ツ /a%2Fb"),
        ("User-agent: *\nDisallow: /a-%2A\nDisallow: /b-%24", "/a-x /b-", "/a-* /b-$"),
        ("User-agent: *\nDisallow: /%E3%D5", "/%DA%C7%E3", "/%e3%d5%d1"),
        ("User-agent: *\nDisallow: /", "/robots.txt", "/ //a /?a"),
    ],
)
def test_robots_rules_match_as_rfc_9309_says(rules, allowed, forbidden):
    robots, paths = Robots(rules), f"{allowed} {forbidden}".split()
    assert [p for p in paths if robots.allows(normalize(f"http://a.test{p}"))] == allowed.split()


def test_robots_txt_is_read_in_whole_lines_up_to_its_limit():
    rules = "User-agent: *\nDisallow: /\n"
    long = rules.ljust(LARGEST_ROBOTS - len("Allow: /"), "\n").encode() + b"Allow: /public\n"
    texts = [robots_text(long), robots_text(gzip.compress(long * 3), "gzip")]
    texts += [robots_text(rules.encode(encoding)) for encoding in ("utf-8-sig", "utf-16")]
    assert not any(Robots(text).allows("http://a.test/private") for text in texts)


@pytest.mark.parametrize(
    ("value", "is_noindex"),
    [
        ("NONE", True),
        ("max-image-preview:none", False),
        ("noindex; max-snippet: 0", True),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 GMT, noindex", True),
        ("otherbot: nofollow, noindex", False),
        ("otherbot: nofollow, tamis: noindex", True),
    ],
)
def test_directives_are_taken_only_when_they_are_for_us(value, is_noindex):
    assert ("noindex" in directives(value)) == is_noindex


@seeded
@given(
    jumbles(
        *("User-agent: *\n", "User-agent:", "tamis", "Disallow: ", "Allow:", "Crawl-delay: ", "\n"),
        *("Sitemap: ", "Request-rate: ", "Visit-time: ", "*", "$", "%", "/", "-1", "nan", "1e999"),
        most=25,
    ),
    addresses,
)
def test_no_robots_txt_or_header_raises(text, typed):
    robots = Robots(robots_text(text.encode(errors="replace")))
    assert robots.allows(normalize(typed) or "http://a.test/") in (True, False)
    assert 0 <= robots.delay < float("inf")
    assert isinstance(directives(text), set) and retry_after({"retry-after": text}) >= 0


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
