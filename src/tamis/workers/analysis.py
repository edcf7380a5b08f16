"""A worker's work on a response: from its bytes to a page or a listing."""

from tamis.compression import compress
from tamis.content.document import Document
from tamis.content.formats import read
from tamis.content.links import LinkCollector, Links, Role
from tamis.content.page import Page, add_terms, digest
from tamis.content.placeholders import barrier_of
from tamis.net import sitemaps
from tamis.net.content_encoding import (
    GZIP_MAGIC,
    LARGEST_DOCUMENT,
    LARGEST_SITEMAP,
    UnreadableError,
    decode,
)
from tamis.net.urls import key_of
from tamis.outcomes import Flaw, Outcome
from tamis.text.terms import Bag
from tamis.workers.messages import Listing, Result, Setup


class Analysis:
    """Reads responses one by one, and then does their arithmetic together, which is far cheaper."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.limit = LARGEST_SITEMAP  # Of a decoded body. A seed may be a sitemap too.
        self._pages: list[Page] = []
        self._documents: list[Document] = []

    def add(
        self, result: Result, url: str, is_listing: bool = False, with_contexts: bool = False
    ) -> None:
        """Fill in the result of a request that succeeded. No page can make this raise."""
        response = result.response
        try:
            coding = response.headers.get("content-encoding", "")
            body = decode(response.body, coding, self.limit)
            is_packed = len(body) > len(response.body)
            if body.startswith(GZIP_MAGIC):
                body, is_listing = decode(body, "gzip", self.limit), True
            if is_listing or sitemaps.is_listing(body):
                result.outcome, result.listing = Outcome.LISTING, _listing(body, url)
            elif len(body) > LARGEST_DOCUMENT:
                raise UnreadableError(Outcome.TOO_LARGE, f"over {LARGEST_DOCUMENT >> 20} MB")
            else:
                result.page = self._page(body, url, response.headers, with_contexts)
                result.outcome, result.size = Outcome.STORED, len(body)
                if not is_packed:
                    response.body, result.compressed = compress(response.body), True
        except UnreadableError as error:
            result.outcome, result.detail = error.outcome, str(error)
        except Exception as error:  # A parser's bug costs one page, not the crawl.
            result.outcome, result.detail = Outcome.UNREADABLE, ascii(error)[:200]
        if not result.page:
            response.body = b""

    def finish(self) -> None:
        """Give the pages their terms, and what the topics make of them."""
        pages, documents, prior = self._pages, self._documents, self._setup.prior
        if not pages:
            return
        add_terms(pages, documents)
        if not prior:
            return
        evidence = prior.evidence(
            [Bag.unpack(page.bag) for page in pages], [page.lang for page in pages]
        )
        for page, document in zip(pages, documents, strict=True):
            if prior.embeddings and page.lang not in (None, "en"):  # The table cannot read them.
                document.contexts = []
        passages = [passage for document in documents for passage in document.contexts]
        closeness, end = prior.of_passages(passages), 0
        for page, document, packed in zip(pages, documents, evidence, strict=True):
            start, end = end, end + len(document.contexts)
            page.evidence, page.link_contexts = packed, closeness[start:end].tobytes()

    def _page(self, body: bytes, url: str, headers: dict[str, str], with_contexts: bool) -> Page:
        document = read(
            body,
            url,
            headers,
            "contexts" if with_contexts and self._setup.prior else "links",
            selectors=self._setup.selectors,
        )
        page = digest(document, url, self._setup.thorough_language)
        page.barrier = barrier_of(document, len(Links(page.links)), body, headers)
        if page.barrier:
            page.flaw = Flaw.BARRIER
        if self._setup.form_reader and page.form_count:
            page.forms = self._setup.form_reader(body, url, headers)
        self._pages.append(page)
        self._documents.append(document)
        return page


def _listing(body: bytes, url: str) -> Listing:
    links, modified = LinkCollector(url, most=sitemaps.MOST_ENTRIES), []
    for entry in sitemaps.entries(body):
        role = Role.LISTING if entry.is_listing else Role.ANCHOR
        is_new = links.add(entry.href, " ".join(entry.title.split()), role)
        if is_new and entry.modified is not None:
            modified.append((key_of(links.last_url), entry.modified))
    return Listing(links.pack(), modified)
