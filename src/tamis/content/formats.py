"""From a body to a `Document`, by its format."""

import re
from typing import Literal

from tamis.content import html
from tamis.content.document import Anchors, Document
from tamis.net.content_encoding import UnreadableError
from tamis.net.media_types import media_type
from tamis.net.robots import directives
from tamis.outcomes import Outcome

_MARKUP = re.compile(rb"<(?:!doctype html|html|head|body|title|p|div|h1|a|meta)[\s>]", re.I)
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def format_of(body: bytes, headers: dict[str, str]) -> Literal["html", "pdf", "text"]:
    """By the Content-Type where that is definite, and by the first bytes where it is not."""
    kind, head = media_type(headers), body[:1024]
    if head.lstrip().startswith(b"%PDF-") or kind == "application/pdf":
        return "pdf"
    if b"\0" in head[:64] and not head.startswith(_UTF16_MARKS):
        raise UnreadableError(Outcome.NOT_A_DOCUMENT, "binary data")
    if "html" in kind:
        return "html"
    if kind in ("text/plain", "text/markdown"):
        return "text"
    if _MARKUP.search(head) or head.startswith(_UTF16_MARKS):
        return "html"
    if not kind:
        return "text"
    raise UnreadableError(Outcome.NOT_A_DOCUMENT, kind)


def read(body: bytes, url: str, headers: dict[str, str], anchors: Anchors = "links") -> Document:
    """Read a decoded body. Raises `UnreadableError` if it is no document."""
    content_type = headers.get("content-type", "")
    match format_of(body, headers):
        case "html":
            document = html.read_html(html.parse(body, content_type), url, anchors)
        case "pdf":
            from tamis.content.pdf import read_pdf

            document = _titled(read_pdf(body))
        case "text":
            document = _titled(Document(text=html.plain_text(body, content_type).strip()))
    if header := headers.get("x-robots-tag"):
        document.robots |= directives(header)
    return document


def _titled(document: Document) -> Document:
    document.title = document.title or document.text[:200].partition("\n")[0].strip("# \r")
    return document
