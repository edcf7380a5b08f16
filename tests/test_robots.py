"""robots.txt and the robots directives of a page."""

import gzip
import os

import pytest
from hypothesis import given
from test_urls import addresses, jumbles, seeded

from tamis.net.content_encoding import UnreadableError
from tamis.net.http import retry_after
from tamis.net.robots import LARGEST_ROBOTS, Robots, directives, robots_text
from tamis.net.urls import normalize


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
        ("User-agent: tamis\nContent-Signal: a=b\n\nOdd\nUser-agent: x\nDisallow: /a", "/b", "/a"),
        ("User-agent: tamis\nCrawl-delay: 1\nUser-agent: x\nDisallow: /a", "/b", "/a"),
        ("User-agent: *\nCrawl-delay: 1\n\nUser-agent: x\nDisallow: /a", "/b", "/a"),
        ("User-agent: x\nCrawl-delay: 1\n\n# Us\nUser-agent: *\nDisallow: /a", "/b", "/a"),
        ("User-agent: *\n\nCrawl-delay: 1\n\nDisallow: /a\n\nDisallow: /b", "/c", "/a /b"),
        ("User-agent: *\n# No \u2028User-agent: x\x0cDisallow: /b\nDisallow: /a", "/b", "/a"),
        ("User-agent: tamis\nDisallow:\nUser-agent: *\nDisallow: /", "/a", ""),
        ("User-agent: *\nAllow: /*é\nDisallow: /private/", "/é", "/private/é"),
        ("User-agent: *\nAllow: /*?\nDisallow: /abc", "/x?y", "/abc?y"),
        ("useragent *\ndisalow /a # no\nAllow: /a/index.html", "/a/ /a/index.html", "/a /a/b"),
        ("User-agent: *\nDisallow: /a*ab$\nDisallow: /c$", "/ab /cc /aabc", "/aab /aabab /c"),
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
        ("360Spider: noindex", False),
        ("Mail.RU_Bot: noindex, Sogou web spider: none, Googlebot/2.1: noindex", False),
        ("360Spider: nofollow, *: noindex", True),
        ("*: 360Spider: noindex", False),
        ("max-snippet:0 noindex", True),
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


@pytest.mark.parametrize(
    ("text", "opt_out"),
    [
        ("User-agent: *\nContent-Signal: search=yes, AI-Train=no\nAllow: /", True),
        ("Content-Signal: ai-train=no\nUser-agent: x\nDisallow: /", True),
        ("User-agent: *\nContent-Signal: ai-train=yes, ai-input=no\n# ai-train=no", False),
        ("User-agent: x\nContent-Signal: ai-train=no\nAllow: /\nUser-agent: *\nAllow: /", False),
        ("User-agent: *\nAllow: /\nContent-Signal: ai-train=no\nUser-agent: tamis", False),
    ],
)
def test_a_content_signal_counts_when_it_is_for_us(text, opt_out):
    assert Robots(text).opt_out == opt_out


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    ("lines", "delay"),
    [
        ("User-agent: x,Crawl-delay: 9,User-agent: *,Disallow: /a", 0),
        ("User-agent: *,Crawl-delay: 9,User-agent: x,Disallow: /a", 9),
        ("User-agent: *,Crawl-delay: 1,User-agent: x,Crawl-delay: 9,Disallow: /a", 1),
        ("User-agent: *,Crawl-delay: 1,User-agent: x,Disallow: /a,Crawl-delay: 9", 1),
        ("User-agent: *,User-agent: x,Disallow: /a,Crawl-delay: 9", 9),
        ("User-agent: *,Disallow: /a,User-agent: x,Crawl-delay: 9", 0),
        ("User-agent: tamis,Crawl-delay: 1,User-agent: *,Crawl-delay: 9", 1),
    ],
)
def test_a_delay_is_for_the_agents_named_since_the_last(lines, gap, delay):
    assert Robots(lines.replace(",", gap)).delay == delay


def test_a_zipped_robots_txt_may_be_cut_by_our_limit_but_not_by_the_server():
    packed = gzip.compress(b"User-agent: *\nDisallow: /\n" + os.urandom(2 * LARGEST_ROBOTS))
    assert not Robots(robots_text(packed[: LARGEST_ROBOTS + 1], "gzip")).allows("http://a.test/")
    with pytest.raises(UnreadableError, match="no end"):
        robots_text(packed[:1000], "gzip")
