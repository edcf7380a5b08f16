"""A stored page's text and fields, made anew from its body in the form that was asked for."""

import warnings
from copy import copy
from functools import cache
from types import ModuleType

from tamis.content.selectors import first_value
from tamis.content.stored_body import StoredBody
from tamis.errors import import_extra
from tamis.export.conversion import Original
from tamis.export.options import Selection, field_parts
from tamis.store.reader import StoredPage


@cache
def trafilatura() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # It warns about a downloader that is not used.
        return import_extra("trafilatura", "clean")


def as_asked(selection: Selection, original: Original) -> StoredPage:
    page, body = original
    if body is None:
        return page
    tree = body.tree() if selection.field else None
    for name, css, attribute in map(field_parts, selection.field):
        page.fields[name] = first_value(tree, css, attribute) if tree else None
    if selection.clean:
        return _cleaned(page, body, selection)
    return _with(page, text=body.markdown(not selection.no_links)) if selection.markdown else page


def _with(page: StoredPage, **changes: object) -> StoredPage:
    """Unlike `dataclasses.replace`, this keeps the place of the page's body."""
    vars(changed := copy(page)).update(changes)
    return changed


def _cleaned(page: StoredPage, body: StoredBody, selection: Selection) -> StoredPage:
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
        return _with(page, text=body.markdown(not selection.no_links)) if markdown else page
    author, date = found.author or page.author, found.date or page.date
    return _with(page, text=found.text, author=author, date=date)
