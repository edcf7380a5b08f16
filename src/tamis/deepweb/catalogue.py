"""The form database. Forms are read from the stored bodies when first asked for, then saved."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row
from typing import Any

import orjson

from tamis.deepweb.forms import Form, FormField, forms_in
from tamis.deepweb.identity import DistinctForms
from tamis.errors import TamisError
from tamis.export.tables import write_records
from tamis.store import database
from tamis.store.bodies import save_forms
from tamis.store.database import Database, as_json
from tamis.store.filters import Filters
from tamis.store.focus import Focus
from tamis.store.reader import body_of

_PAGES = """
    SELECT p.id, p.url, p.site, p.version, f.forms
    FROM pages p CROSS JOIN versions v ON v.id = p.version LEFT JOIN forms f ON f.version = v.id
    WHERE v.form_count AND p.outcome = 'stored' AND p.id > ?
"""


@dataclass(frozen=True)
class _OnPage:
    url: str


@dataclass(frozen=True)
class FoundForm(Form, _OnPage):  # In this order, `url` is the first field.
    """`url` is the first page that holds it, and `topic` is its site's."""

    site: str
    topic: str | None


def catalogue(
    folder: Path, everything: bool, structured: bool, filters: Filters, output: Path | None
) -> Iterator[FoundForm]:
    if output:
        write_records(_forms(folder, everything, structured, filters), FoundForm, output)
    return _forms(folder, everything, structured, filters)


def _forms(
    folder: Path, everything: bool, structured: bool, filters: Filters
) -> Iterator[FoundForm]:
    with database.reading(folder) as db:
        has_topics, topics = bool(Focus.load(db).topics), site_topics(db)
        filters = filters.checked(db)

        def is_wanted(site: str) -> bool:
            is_chosen = filters.site in (None, site) and filters.topic in (None, topics.get(site))
            return is_chosen and (everything or not has_topics or site in topics)

        seen = defaultdict[str, DistinctForms](DistinctForms)
        for rows in db.chunks(_PAGES, size=200):
            wanted = [row for row in rows if is_wanted(row["site"])]
            for row, forms in zip(wanted, _read(db, wanted), strict=True):
                url, site = row["url"], row["site"]
                for form in forms:
                    if structured and not form["structured"]:
                        continue
                    if everything or (form["kind"] == "search" and seen[site].add(form, url)):
                        yield _found(form, url, site, topics.get(site))


def _found(form: dict[str, Any], url: str, site: str, topic: str | None) -> FoundForm:
    fields = tuple(FormField(**f | {"options": tuple(f["options"])}) for f in form["fields"])
    parts: dict[str, Any] = form | {"fields": fields}
    return FoundForm(url, **parts, site=site, topic=topic)


def site_topics(db: Database) -> dict[str, str]:
    """Each on-topic site's main topic: a third of its pages, or ten, must have some topic."""
    sql = """
        SELECT site, topic, max(pages) FROM (
            SELECT site, topic, count(*) AS pages,
                sum(count(topic)) OVER site AS on_topic, sum(count(*)) OVER site AS stored
            FROM pages WHERE version AND in_language GROUP BY site, topic
            WINDOW site AS (PARTITION BY site)
        ) WHERE topic NOT NULL AND on_topic >= min(stored / 3.0, 10) GROUP BY site
    """
    return {site: topic for site, topic, _ in db.execute(sql)}


def _read(db: Database, rows: list[Row]) -> list[list[dict[str, Any]]]:
    fresh = {row["version"]: _extract(db, row) for row in rows if row["forms"] is None}
    if fresh:
        # Saving them only saves time: a crawl may be writing, or the folder may be read-only.
        with suppress(TamisError), database.writing(db.folder, wait=0) as writer:
            save_forms(writer, fresh)
    return [orjson.loads(row["forms"] or fresh[row["version"]]) for row in rows]


def _extract(db: Database, row: Row) -> str:
    body = body_of(db, row["version"])
    return as_json(forms_in(body.decoded(), row["url"], body.headers) if body else [])
