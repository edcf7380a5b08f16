"""Putting the stored pages to a plug-in that has not seen them."""

import logging
from dataclasses import replace

from tamis.compression import texts_of
from tamis.errors import UsageError
from tamis.outcomes import Flaw
from tamis.plugins import Plugin, PluginPage
from tamis.store.curation.rulings import save_ruling
from tamis.store.curation.vetoes import set_vetoes
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.reader import BodyReader

PAGES_A_COMMIT = 50

_UNSEEN = """
    SELECT p.id, p.url, p.flaw, p.version, p.lang, v.title, c.texts
    FROM pages p CROSS JOIN versions v ON v.id = p.version JOIN contents c ON c.version = v.id
    LEFT JOIN rulings r ON r.version = v.id
    WHERE (p.flaw IS NULL OR p.flaw IN (?, ?)) AND (r.plugin IS NOT ? OR r.error NOT NULL)
        AND p.id > ?
"""

log = logging.getLogger("tamis")


def remember_plugin(db: Database, focus: Focus, plugin: Plugin | None, may_change: bool) -> Focus:
    """Only the fact is saved. A collection may come from anyone, so it never names code to run."""
    if focus.used_plugin and not plugin and not may_change:
        raise UsageError(
            "This collection was made with a plug-in (--plugin), which is never saved."
            " Give it again, or add --change to go on without."
        )
    (focus := replace(focus, used_plugin=bool(plugin))).save(db)
    return focus


def apply_plugin(db: Database, plugin: Plugin) -> None:
    """A page on which it failed gets another try."""
    bodies, given = BodyReader(db), (Flaw.DUPLICATE, Flaw.REJECTED, plugin.digest)
    for number, rows in enumerate(db.chunks(_UNSEEN, *given, size=PAGES_A_COMMIT)):
        if not number:
            log.info("Putting the stored pages to the plug-in, with no request.")
        vetoes = []
        for row in rows:
            body = bodies.read(row["url"], texts_of(row["texts"])[0], row["version"])
            ruling = plugin.rule(PluginPage(row["title"], row["lang"], body))
            save_ruling(db, row["id"], plugin.digest, ruling)
            vetoes.append((row, Flaw.REJECTED if ruling.keep is False else None))
        set_vetoes(db, vetoes)
        db.commit()
