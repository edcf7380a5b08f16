"""A fetched page, reduced by a worker to what the coordinator stores and decides on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from xxhash import xxh3_64_intdigest

from tamis.compression import compress
from tamis.content import fingerprints
from tamis.content.document import Document
from tamis.content.fingerprints import Bands, Fingerprint
from tamis.content.placeholders import Barrier, says_not_found
from tamis.outcomes import Flaw
from tamis.text.language import identify
from tamis.text.terms import packed_bags, sample


class Facts(NamedTuple):
    """What a page says of itself, and what kind of page it is. `meta` is compressed JSON."""

    date: str | None = None
    author: str | None = None
    lang_share: float | None = None
    is_index: bool = False
    opt_out: bool = False
    meta: bytes | None = None


@dataclass(slots=True)
class Page:
    """`texts` is the main text, a NUL and the other text, compressed. `bag` is a packed `Bag`.

    `is_notice` is true of a page that says there is no such page, whatever its other flaws.
    With topics, `evidence` is packed `Evidence`, and `link_contexts` holds a float32 for each link
    and topic: how close the words around the link are to the topic.
    """

    title: str
    meta_title: str
    description: str
    keywords: str
    canonical: str | None
    lang: str | None
    flaw: Flaw | None
    is_notice: bool
    nofollow: bool
    needs_script: bool
    texts: bytes
    length: int
    digest: int
    gist: int
    links: bytes
    dropped_links: int
    form_count: int
    facts: Facts
    blocks: bytes
    forms: list[dict[str, Any]] | None = None
    bag: bytes = b""
    barrier: Barrier | None = None
    bands: Bands = Bands(0, 0, 0, 0)
    evidence: bytes = b""
    link_contexts: bytes = b""

    @property
    def sketch(self) -> bytes:
        return fingerprints.term_sketch(self.bag)

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.digest, self.sketch)


def digest(document: Document, url: str, thorough_language: bool = False) -> Page:
    """The work on a page that is done for it alone. `add_terms` does the rest, for many at once."""
    text = document.text.encode(errors="replace").replace(b"\0", b"")
    texts = b"\0".join([text, document.aside.encode(errors="replace")])
    telling = (
        text if document.unselected is None else document.telling_text.encode(errors="replace")
    )
    is_notice = says_not_found(document)
    lang, share = identify(document, thorough_language)
    meta = compress(orjson.dumps(document.meta)) if document.meta else None
    return Page(
        title=document.title,
        meta_title=document.meta_title,
        description=document.description,
        keywords=document.keywords,
        canonical=document.canonical,
        lang=lang,
        flaw=_flaw(document, is_notice),
        is_notice=is_notice,
        nofollow="nofollow" in document.robots,
        needs_script=document.needs_script,
        texts=compress(texts),
        length=len(document.telling_text),
        digest=xxh3_64_intdigest(telling) >> 1,
        gist=fingerprints.gist(document.title, texts if telling is text else telling, url),
        links=document.links,
        dropped_links=document.dropped_links,
        form_count=document.form_count,
        facts=Facts(
            document.date, document.author, share, document.is_index, document.opt_out, meta
        ),
        blocks=document.blocks,
    )


def bags_of(pages: Sequence[tuple[str, str, str | None]]) -> list[bytes]:
    """The packed `Bag` of each page, from its title, its main text and its language."""
    return packed_bags([sample(title, text) for title, text, _ in pages], [p[2] for p in pages])


def add_terms(pages: Sequence[Page], documents: Sequence[Document]) -> None:
    bags = bags_of([(d.title, d.text, p.lang) for p, d in zip(pages, documents, strict=True)])
    for page, bag in zip(pages, bags, strict=True):
        page.bag = bag
        page.bands = Bands.of(page.title, page.sketch, page.digest)


def _flaw(document: Document, is_notice: bool) -> Flaw | None:
    if "noindex" in document.robots:
        return Flaw.NOINDEX
    if document.forwards:
        return Flaw.FORWARDS
    if is_notice:
        return Flaw.SOFT_404
    return None if document.text.strip() else Flaw.EMPTY
