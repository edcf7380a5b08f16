"""The form database. Forms are read from the stored bodies when first asked for, then saved."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row
from typing import Any

import orjson

from tamis.deepweb.forms import FormField, forms_in
from tamis.errors import TamisError
from tamis.net.urls import normalize
from tamis.store import database
from tamis.store.bodies import save_forms
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus

_PAGES = """
    SELECT p.id, p.url, p.site, p.version, f.forms
    FROM pages p CROSS JOIN versions v ON v.id = p.version LEFT JOIN forms f ON f.version = v.id
    WHERE v.form_count AND p.outcome = 'stored' AND p.id > ?
"""


@dataclass(frozen=True)
class FoundForm:
    """`url` is the first page that holds it, and `topic` is its site's."""

    url: str
    index: int
    kind: str
    action: str
    method: str
    fields: tuple[FormField, ...]
    structured: bool
    site: str
    topic: str | None


def catalogue(
    folder: Path, everything: bool, structured: bool, output: Path | None
) -> Iterator[FoundForm]:
    if output:
        from tamis.export.tables import write_records

        write_records(_forms(folder, everything, structured), FoundForm, output)
    return _forms(folder, everything, structured)


def _forms(folder: Path, everything: bool, structured: bool) -> Iterator[FoundForm]:
    with database.reading(folder) as db:
        has_topics, topics = bool(Focus.load(db).topics), site_topics(db)
        seen: set[tuple[object, ...]] = set()
        for rows in db.chunks(_PAGES, size=200):
            wanted = [row for row in rows if everything or not has_topics or row["site"] in topics]
            for row, forms in zip(wanted, _read(db, wanted), strict=True):
                for parts in forms:
                    parts["fields"] = tuple(
                        FormField(**f | {"options": tuple(f["options"])}) for f in parts["fields"]
                    )
                    form = FoundForm(
                        row["url"], **parts, site=row["site"], topic=topics.get(row["site"])
                    )
                    if structured and not form.structured:
                        continue
                    if everything or (form.kind == "search" and _is_first(form, seen)):
                        yield form


def _is_first(form: FoundForm, seen: set[tuple[object, ...]]) -> bool:
    """A box that submits to its own page is the same box on every page of its site."""
    action, page = normalize(form.action) or form.action, form.url
    if form.method == "GET":  # The fields take the place of the action's own query.
        action, page = action.partition("?")[0], page.partition("?")[0]
    names = frozenset(field.name for field in form.fields if field.type != "hidden")
    identity = (form.site, "" if action == page else action, names)
    is_first = identity not in seen and (form.site, action, names) not in seen
    seen.update((identity, (form.site, action, names)))
    return is_first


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
        # Remembering is only a saving: a crawl may be writing, or the folder may be read-only.
        with suppress(TamisError), database.writing(db.folder, wait=0) as writer:
            save_forms(writer, fresh)
    return [orjson.loads(row["forms"] or fresh[row["version"]]) for row in rows]


def _extract(db: Database, row: Row) -> str:
    from tamis.store.reader import body_of

    body = body_of(db, row["version"])
    return as_json(forms_in(body.decoded(), row["url"], body.headers) if body else [])
