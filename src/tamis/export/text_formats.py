"""A stored page's text made anew from its body by trafilatura."""

import warnings
from dataclasses import replace
from functools import cache
from types import ModuleType

from tamis.content.stored_body import StoredBody
from tamis.errors import import_extra
from tamis.export.options import Selection
from tamis.store.reader import StoredPage


@cache
def trafilatura() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # It warns about a downloader that is not used.
        return import_extra("trafilatura", "clean")


def cleaned(page: StoredPage, body: StoredBody, selection: Selection) -> StoredPage:
    """Where trafilatura finds no text, as in a PDF, the page keeps the text that it has."""
    tree, markdown = body.tree(), selection.markdown
    if tree and body.selectors and body.selectors.apply(tree) is not None:
        tree = None  # The user has said what its text is.
    found = tree and trafilatura().bare_extraction(
        tree.serialize(),
        url=page.url,
        with_metadata=True,
        include_comments=False,
        include_formatting=markdown,
        include_links=markdown and not selection.no_links,
        date_extraction_params={"original_date": True, "extensive_search": False},
    )
    if not (found and found.text):
        return replace(page, text=body.markdown(not selection.no_links)) if markdown else page
    author, date = found.author or page.author, found.date or page.date
    return replace(page, text=found.text, author=author, date=date)
