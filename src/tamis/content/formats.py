"""From a body to a `Document`, by its format."""

import re
from typing import Literal

from tamis.content import html
from tamis.content.document import Anchors, Document
from tamis.content.furniture import Furniture
from tamis.content.head import one_line
from tamis.content.links import LONGEST_ANCHOR, LinkCollector
from tamis.content.metadata import opts_out
from tamis.content.selectors import Selectors
from tamis.net.content_encoding import UnreadableError, decode_start
from tamis.net.media_types import is_office, media_type
from tamis.net.robots import directives
from tamis.outcomes import Outcome

HEAD_BYTES = 1024

_MARKUP = re.compile(rb"<(?:!doctype html|html|head|body|title|p|div|h1|a|meta)[\s>]", re.I)
_PDF = re.compile(rb"(?:\xef\xbb\xbf|\s)*%PDF-")
# RTF, Office's binary formats, or a zip file whose first member belongs to an office package.
_OFFICE = re.compile(
    rb"\{\\rtf|\xd0\xcf\x11\xe0"
    rb"|PK\x03\x04.{26}(?:\[Content_Types]|_rels/|docProps/|word/|ppt/|xl/"
    rb"|mimetype.{0,64}application/vnd\.oasis\.opendocument\.(?:text|spreadsheet|presentation))",
    re.DOTALL,
)
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def format_of(body: bytes, headers: dict[str, str]) -> Literal["html", "pdf", "office", "text"]:
    """By the Content-Type where that is definite, and by the first bytes where it is not."""
    kind, head = media_type(headers), body[:HEAD_BYTES]
    if _PDF.match(head):
        return "pdf"
    if _OFFICE.match(head) or (head.startswith(b"PK\3\4") and is_office(kind)):
        return "office"
    if kind.endswith("pdf") and (b"%PDF-" in head or not _MARKUP.search(head)):
        return "pdf"  # Otherwise it is a page that stands in for the file, such as a login form.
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


def may_take_seconds(body: bytes, headers: dict[str, str]) -> bool:
    """Whether a body, which may still be compressed, could cost far more than its size says."""
    try:
        head = decode_start(body, headers.get("content-encoding", ""), HEAD_BYTES)
        return format_of(head, headers) not in ("html", "text")
    except UnreadableError:
        return False


def read(
    body: bytes,
    url: str,
    headers: dict[str, str],
    anchors: Anchors = "links",
    *,
    furniture: Furniture | None = None,
    selectors: Selectors | None = None,
) -> Document:
    """Read a decoded body. Raises `UnreadableError` if it is no document."""
    content_type = headers.get("content-type", "")
    match format_of(body, headers):
        case "html":
            tree = html.parse(body, content_type)
            return html.read_html(
                tree, url, anchors, headers=headers, furniture=furniture, selectors=selectors
            )
        case "pdf" | "office" as kind:
            document = _extracted(kind, body, url, anchors)
        case "text":
            document = Document(text=html.plain_text(body, content_type).strip())
    document.title = document.title or document.text[:200].partition("\n")[0].strip("# \r")
    document.robots = directives(headers.get("x-robots-tag", ""))
    document.opt_out = opts_out(headers, {}, document.robots)
    return document


def _extracted(kind: str, body: bytes, url: str, anchors: Anchors) -> Document:
    from tamis.content.documents.supervisor import supervisor

    found, links = supervisor.read(kind, body), LinkCollector(url)
    for href, anchor in found.links if anchors != "none" else ():
        links.add(href, one_line(anchor, LONGEST_ANCHOR))
    return Document(
        title=one_line(found.title),
        text=found.text,
        aside=found.aside,
        description=one_line(found.description),
        keywords=one_line(found.keywords),
        date=found.date or None,
        author=one_line(found.author) or None,
        links=links.pack(),
        contexts=[""] * len(links) if anchors == "contexts" else [],
        dropped_links=links.dropped,
    )
