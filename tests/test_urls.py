"""Addresses as pure functions: examples, properties and seeded noise."""

from urllib.parse import unquote_to_bytes, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis.net.guard import is_plainly_private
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
