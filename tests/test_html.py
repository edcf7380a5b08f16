"""What is read from a page besides its text: links, forwarding, and the limits on its size."""

import pytest

from tamis.content import html
from tamis.content.links import ADDRESS_CHARACTERS, Links
from tamis.net.content_encoding import UnreadableError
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
        lambda: f'<p><a href="{"x" * 100_000}">' + "<p>x" * 1000,
    ],
    ids=["tiny elements", "unclosed formatting", "an unclosed link"],
)
def test_a_page_that_would_fill_the_memory_is_refused(markup):
    with pytest.raises(UnreadableError) as refusal:
        read(markup())
    assert refusal.value.outcome is Outcome.TOO_LARGE
