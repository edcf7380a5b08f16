"""A worker's work on a response: from its bytes to a page or a listing."""

from dataclasses import asdict

from tamis.content import html
from tamis.content.links import LinkCollector, Role
from tamis.content.page import Page, digest
from tamis.content.reading import format_of, read
from tamis.content.terms import Bag
from tamis.net import sitemaps
from tamis.net.coding import GZIP_MAGIC, LARGEST_DOCUMENT, LARGEST_SITEMAP, UnreadableError, decode
from tamis.net.urls import key_of
from tamis.outcomes import Outcome
from tamis.packing import squeeze
from tamis.workers.messages import Listing, Result, Setup


def analyse(result: Result, url: str, setup: Setup, is_listing: bool = False) -> None:
    """Fill in the result of a request that succeeded. Whatever a page holds, this never raises."""
    response = result.response
    try:
        coding = response.headers.get("content-encoding", "")
        body = decode(response.body, coding, LARGEST_SITEMAP)  # A seed may be a sitemap too.
        is_packed = len(body) > len(response.body)
        if body.startswith(GZIP_MAGIC):
            body, is_listing = decode(body, "gzip", LARGEST_SITEMAP), True
        if is_listing or sitemaps.is_listing(body):
            result.outcome, result.listing = Outcome.LISTING, _listing(body, url)
        elif len(body) > LARGEST_DOCUMENT:
            raise UnreadableError(Outcome.TOO_LARGE, f"over {LARGEST_DOCUMENT >> 20} MB")
        else:
            result.page, result.size = _page(body, url, response.headers, setup), len(body)
            if not is_packed:
                response.body, result.squeezed = squeeze(response.body), True
    except UnreadableError as error:
        result.outcome, result.detail = error.outcome, str(error)
    except Exception as error:  # A parser's bug costs one page, not the crawl.
        result.outcome, result.detail = Outcome.UNREADABLE, ascii(error)[:200]
    if not result.page:
        response.body = b""


def _page(body: bytes, url: str, headers: dict[str, str], setup: Setup) -> Page:
    document = read(body, url, headers, with_contexts=setup.prior is not None)
    page = digest(document, url, setup.thorough_language)
    if setup.prior:
        (page.evidence,) = setup.prior.evidence([Bag.unpack(page.bag)])
        page.link_contexts = setup.prior.of_passages(document.contexts).tobytes()
    if setup.with_forms and page.form_count:
        page.forms = forms_in(body, url, headers)
    return page


def forms_in(body: bytes, url: str, headers: dict[str, str]) -> list[dict[str, object]]:
    from tamis.forms.extract import forms_of

    if format_of(body, headers) != "html":
        return []
    tree = html.parse(body, headers.get("content-type", ""))
    return [asdict(form) for form in forms_of(tree, html.base_of(tree, url))]


def _listing(body: bytes, url: str) -> Listing:
    links, modified = LinkCollector(url, most=sitemaps.MOST_ENTRIES), []
    for entry in sitemaps.entries(body):
        role = Role.LISTING if entry.is_listing else Role.ANCHOR
        is_new = links.add(entry.href, " ".join(entry.title.split()), role)
        if is_new and entry.modified is not None:
            modified.append((key_of(links.last_url), entry.modified))
    return Listing(links.pack(), modified)
