"""A fetched page, reduced by a worker to what the coordinator stores and decides on."""

from dataclasses import dataclass
from typing import Any

from tamis.content import likeness
from tamis.content.document import Document
from tamis.content.language import language_of
from tamis.content.terms import packed_bag, sample
from tamis.net.urls import key_of
from tamis.outcomes import Flaw
from tamis.packing import squeeze


@dataclass(slots=True)
class Page:
    """`texts` is the main text, a NUL and the other text, squeezed. `bag` is a packed `Bag`.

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
    sketch: bytes
    bands: list[int]
    bag: bytes
    links: bytes
    dropped_links: int
    form_count: int
    forms: list[dict[str, Any]] | None = None
    evidence: bytes = b""
    link_contexts: bytes = b""


def digest(document: Document, url: str, thorough_language: bool = False) -> Page:
    """All the work on a page that grows with its size, but for what depends on the topics."""
    sketch, text_key = likeness.sketch(document.text), key_of(document.text)
    texts = f"{document.text.replace(chr(0), '')}\0{document.aside}".encode(errors="replace")
    is_notice = likeness.says_not_found(document)
    return Page(
        title=document.title,
        meta_title=document.meta_title,
        description=document.description,
        keywords=document.keywords,
        canonical=document.canonical,
        lang=language_of(document, thorough_language),
        flaw=_flaw(document, is_notice),
        is_notice=is_notice,
        nofollow="nofollow" in document.robots,
        needs_script=document.needs_script,
        texts=squeeze(texts),
        length=len(document.text),
        digest=text_key,
        gist=likeness.gist(document, url),
        sketch=sketch,
        bands=[*likeness.bands(sketch), text_key],
        bag=packed_bag(sample(document.title, document.text)),
        links=document.links,
        dropped_links=document.dropped_links,
        form_count=document.form_count,
    )


def _flaw(document: Document, is_notice: bool) -> Flaw | None:
    if "noindex" in document.robots:
        return Flaw.NOINDEX
    if document.forwards:
        return Flaw.FORWARDS
    return Flaw.SOFT_404 if is_notice else None
