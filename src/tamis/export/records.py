"""The chosen pages as records, with their texts and fields in the form that was asked for."""

from collections.abc import Iterator
from functools import partial
from sqlite3 import Row
from typing import TYPE_CHECKING

from tamis.export.options import Selection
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
    from tamis.export.conversion import Original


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
        from tamis.export.conversion import converted
        from tamis.export.text_formats import as_asked

        return converted(originals_of(db, selection), partial(as_asked, selection))
    return (
        gone_page(row) if is_gone else stored_page(row).placed(db.folder, row["version"])
        for row, is_gone in chosen_rows(db, selection)
    )


def originals_of(db: Database, selection: Selection) -> Iterator[Original]:
    from tamis.export.conversion import Original
    from tamis.export.text_formats import trafilatura

    if selection.clean:
        trafilatura()  # A missing extra is named even when no page is chosen.
    bodies = BodyReader(db)
    for row, is_gone in chosen_rows(db, selection):
        if is_gone:
            yield Original(gone_page(row))
        else:
            page = stored_page(row).placed(db.folder, row["version"])
            yield Original(page, bodies.read(page.url, page.text, row["version"]))
