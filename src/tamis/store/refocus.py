"""Changing what a collection collects, and updating its pages to match."""

from dataclasses import replace

from tamis.errors import UsageError
from tamis.net.urls import key_of
from tamis.outcomes import Outcome
from tamis.store.addresses import drop_sample
from tamis.store.bodies import outdate_all
from tamis.store.curation.rulings import forget_rulings
from tamis.store.database import Database, as_json
from tamis.store.focus import Focus
from tamis.store.method import Method


def refocus(db: Database, wishes: dict[str, object], may_change: bool) -> Focus:
    """Save new values for fields of the `Focus`, and update the stored pages to match."""
    old = Focus.load(db)
    new = replace(old, **wishes)  # type: ignore[arg-type]
    has_pages = db.one("SELECT 1 FROM versions")
    for name, was, now in (("topics", old.names, new.names), ("languages", old.langs, new.langs)):
        differs = was != now or (name == "topics" and old.topics != new.topics)
        if differs and has_pages and not may_change:
            raise UsageError(
                f"This collection has other {name} ({', '.join(was) or 'none'}). Add --change to"
                " relabel what is stored, or use another --dir."
            )
    if (new.select, new.drop) != (old.select, old.drop) and has_pages:
        if not may_change:
            raise UsageError(
                "This collection's pages were read with other selectors"
                f" ({', '.join([*old.select, *old.drop]) or 'none'}). Add --change to read them"
                " again, which takes no request."
            )
        outdate_all(db)
    if old.removed and not new.removed:
        db.execute("UPDATE pages SET retry_at = 0 WHERE outcome = ?", (Outcome.REMOVED,))
    if wishes.get("used_plugin") is False:
        forget_rulings(db)
    if new.langs != old.langs:
        db.execute(
            "UPDATE pages SET in_language = ?1 = '[]'"
            " OR coalesce(lang IN (SELECT value FROM json_each(?1)), 0) WHERE version",
            (as_json(new.langs),),
        )
        db.execute("UPDATE sites SET pages = 0, native = 0")
    if new.topics != old.topics:
        Method.load(db).save(db)
        drop_sample(db)
        db.execute("UPDATE pages SET model = NULL WHERE model NOT NULL")  # To be labelled again.
    if new != old:
        reopen_backlog(db)
    examples = [
        (key_of(url), url, t.name)
        for t in new.topics
        for url, text in t.examples.items()
        if not text
    ]
    db.executemany("INSERT OR IGNORE INTO taught (key, url, topic) VALUES (?, ?, ?)", examples)
    new.save(db)
    return new


def reopen_backlog(db: Database) -> None:
    """What is to be collected has changed, so any stored link may be worth following now."""
    db.execute("INSERT OR IGNORE INTO backlog SELECT page, 0, 0 FROM links WHERE NOT nofollow")
