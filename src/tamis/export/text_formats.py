"""A stored page's text made anew from its body: as Markdown, or by trafilatura."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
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


@dataclass(frozen=True)
class CleanPage(StoredPage):
    """`date` is the day of publication that the page itself gives, as YYYY-MM-DD."""

    author: str | None = None
    date: str | None = None


@cache
def trafilatura() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # It warns about a downloader that is not used.
        return import_extra("trafilatura", "clean")


def cleaned(page: StoredPage, body: Body | None, markdown: bool) -> CleanPage:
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
        return CleanPage(**vars(in_markdown(page, body) if markdown else page))
    return CleanPage(**vars(page) | {"text": found.text}, author=found.author, date=found.date)


def in_markdown(
    page: StoredPage, body: Body | None, furniture: Furniture | None = None
) -> StoredPage:
    text = ""
    with suppress(UnreadableError):  # A page that was stored under wider limits keeps its text.
        if tree := _tree(body):
            text = markdown_of(tree, page.url, furniture)
    return replace(page, text=text or escaped(page.text))


def escaped(text: str) -> str:
    """Markdown that reads as this plain text, with a paragraph for each line."""
    markup = "".join(f"<p>{escape(' '.join(line.split()))}</p>" for line in text.splitlines())
    return turbohtml.parse(markup).to_markdown().strip()


def _tree(body: Body | None) -> turbohtml.Document | None:
    if body and format_of(data := body.decoded(), body.headers) == "html":
        return html.parse(data, body.headers.get("content-type", ""))
    return None
