"""The chosen pages as records, with their texts and fields in the form that was asked for."""

from collections.abc import Iterator
from dataclasses import replace
from sqlite3 import Row
from typing import TYPE_CHECKING

from tamis.export.options import Selection, field_parts
from tamis.store.database import Database
from tamis.store.filters import Filters
from tamis.store.reader import (
    BodyReader,
    StoredPage,
    changed_rows,
    gone_page,
    page_rows,
    stored_page,
)
from tamis.text.patterns import compile_patterns, matches
from tamis.times import moment

if TYPE_CHECKING:
    from tamis.content.stored_body import StoredBody


def chosen_rows(db: Database, selection: Selection) -> Iterator[tuple[Row, bool]]:
    """Each row, and whether it only says that its page is gone."""
    filters = Filters(selection.topic, selection.lang, selection.site, selection.min_score)
    if selection.since is not None:
        changed = changed_rows(db, filters, selection.all, moment(selection.since))
        rows = ((row, not row["is_chosen"]) for row in changed)
    else:
        as_of = None if selection.as_of is None else moment(selection.as_of)
        rows = ((row, False) for row in page_rows(db, filters, selection.all, as_of))
    if patterns := compile_patterns(selection.match):
        return (each for each in rows if matches(patterns, each[0]["url"]))
    return rows


def pages_of(db: Database, selection: Selection) -> Iterator[StoredPage]:
    if selection.clean or selection.markdown or selection.field:
        return (page for page, _ in with_bodies(db, selection))
    return (
        gone_page(row) if is_gone else stored_page(row).placed(db.folder, row["version"])
        for row, is_gone in chosen_rows(db, selection)
    )


def with_bodies(
    db: Database, selection: Selection
) -> Iterator[tuple[StoredPage, "StoredBody | None"]]:
    from tamis.content.selectors import first_value
    from tamis.export.text_formats import cleaned, trafilatura

    if selection.clean:
        trafilatura()  # A missing extra is named even when no page is chosen.
    bodies, fields = BodyReader(db), list(map(field_parts, selection.field))
    for row, is_gone in chosen_rows(db, selection):
        if is_gone:
            yield gone_page(row), None
            continue
        page = stored_page(row)
        body = bodies.read(page.url, page.text, row["version"])
        tree = body.tree() if fields else None
        for name, css, attribute in fields:
            page.fields[name] = first_value(tree, css, attribute) if tree else None
        if selection.clean:
            page = cleaned(page, body, selection)
        elif selection.markdown:
            page = replace(page, text=body.markdown(not selection.no_links))
        yield page.placed(db.folder, row["version"]), body
