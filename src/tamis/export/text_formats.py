"""A stored page's text made anew from its body: as Markdown, or by trafilatura."""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cache
from html import escape
from types import ModuleType

import turbohtml

from tamis.content import html
from tamis.content.formats import format_of
from tamis.content.furniture import Furniture
from tamis.content.markdown import markdown_of
from tamis.errors import import_extra
from tamis.net.content_encoding import UnreadableError
from tamis.store.reader import Body, StoredPage

LINES_AT_ONCE = 10_000  # A tree takes some hundred bytes for each line.


@cache
def trafilatura() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # It warns about a downloader that is not used.
        return import_extra("trafilatura", "clean")


def cleaned(page: StoredPage, body: Body | None, markdown: bool) -> StoredPage:
    """Where trafilatura finds no text, as in a PDF, the page keeps the text that it has."""
    tree = _tree(body)
    found = tree and trafilatura().bare_extraction(
        tree.serialize(),
        url=page.url,
        with_metadata=True,
        include_comments=False,
        include_formatting=markdown,
        include_links=markdown,
        date_extraction_params={"original_date": True, "extensive_search": False},
    )
    if not (found and found.text):
        return in_markdown(page, body) if markdown else page
    author, date = found.author or page.author, found.date or page.date
    return replace(page, text=found.text, author=author, date=date)


def in_markdown(
    page: StoredPage, body: Body | None, furniture: Furniture | None = None
) -> StoredPage:
    text = ""
    with suppress(UnreadableError):  # Past the reader's limits, the stored text will do.
        if tree := _tree(body):
            text = markdown_of(tree, page.url, furniture)
    return replace(page, text=text or escaped(page.text))


def escaped(text: str) -> str:
    """Markdown that reads as this plain text, with a paragraph for each line."""
    lines, parts = text.replace("\xa0", " ").splitlines(), []
    for start in range(0, len(lines), LINES_AT_ONCE):
        some = lines[start : start + LINES_AT_ONCE]
        markup = "".join([f"<p>{escape(line.strip())}</p>" for line in some])
        parts.append(turbohtml.parse(markup).to_markdown().strip())
    return "\n\n".join(filter(None, parts))


def _tree(body: Body | None) -> turbohtml.Document | None:
    if body and format_of(data := body.decoded(), body.headers) == "html":
        return html.parse(data, body.headers.get("content-type", ""))
    return None
