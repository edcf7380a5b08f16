"""A worker's work on a response: from its bytes to a page or a listing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tamis.compression import compress
from tamis.content.document import Anchors, Document
from tamis.content.formats import read
from tamis.content.links import LinkCollector, Role, count_of
from tamis.content.page import add_terms, digest
from tamis.content.placeholders import Barrier, barrier_of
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


class _Reading(NamedTuple):
    """All that needs a page's body, which is then let go."""

    result: Result
    url: str
    document: Document
    barrier: Barrier | None
    forms: list[dict[str, Any]] | None


class Analysis:
    """Reads responses one by one, and then takes them through each later step together.

    That is far cheaper: arrays serve many pages at once, and each step's code stays in the cache.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.limit = LARGEST_SITEMAP  # Of a decoded body. A seed may be a sitemap too.
        self._readings: list[_Reading] = []

    def add(
        self, result: Result, url: str, is_listing: bool = False, with_contexts: bool = False
    ) -> None:
        """Read the response to a request that succeeded. A page is there only after `finish`."""
        response = result.response
        with _failing_alone(result):
            coding = response.headers.get("content-encoding", "")
            body = decode(response.body, coding, self.limit)
            is_packed = len(body) > len(response.body)
            if body.startswith(GZIP_MAGIC):
                body, is_listing = decode(body, "gzip", self.limit), True
            if is_listing or sitemaps.is_listing(body):
                result.outcome, result.listing = Outcome.LISTING, _listing(body, url)
                response.body = b""
            elif len(body) > LARGEST_DOCUMENT:
                raise UnreadableError(Outcome.TOO_LARGE, f"over {LARGEST_DOCUMENT >> 20} MB")
            else:
                reading = self._read(result, body, url, with_contexts)
                result.outcome, result.size = Outcome.STORED, len(body)
                if not is_packed:
                    response.body, result.compressed = compress(response.body), True
                self._readings.append(reading)

    def finish(self) -> None:
        """Make the pages, with their terms and what the topics make of them."""
        pages, documents, prior = [], [], self._setup.prior
        for result, url, document, barrier, forms in self._readings:
            with _failing_alone(result):
                result.page = page = digest(document, url, self._setup.thorough_language)
                page.barrier, page.forms = barrier, forms
                page.flaw = Flaw.BARRIER if barrier else page.flaw
                pages.append(page)
                documents.append(document)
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

    def _read(self, result: Result, body: bytes, url: str, with_contexts: bool) -> _Reading:
        setup, headers = self._setup, result.response.headers
        anchors: Anchors = "contexts" if with_contexts and setup.prior else "links"
        document = read(body, url, headers, anchors, selectors=setup.selectors)
        barrier = barrier_of(document, count_of(document.links), body, headers)
        read_forms = setup.form_reader if document.form_count else None
        forms = read_forms(body, url, headers) if read_forms else None
        return _Reading(result, url, document, barrier, forms)


@contextmanager
def _failing_alone(result: Result) -> Iterator[None]:
    """A parser's bug costs one page, not the crawl."""
    try:
        yield
    except UnreadableError as error:
        result.outcome, result.detail, result.response.body = error.outcome, str(error), b""
    except Exception as error:
        result.outcome, result.detail = Outcome.UNREADABLE, ascii(error)[:200]
        result.response.body = b""


def _listing(body: bytes, url: str) -> Listing:
    links, modified = LinkCollector(url, most=sitemaps.MOST_ENTRIES), []
    for entry in sitemaps.entries(body):
        role = Role.LISTING if entry.is_listing else Role.ANCHOR
        is_new = links.add(entry.href, " ".join(entry.title.split()), role)
        if is_new and entry.modified is not None:
            modified.append((key_of(links.last_url), entry.modified))
    return Listing(links.pack(), modified)
