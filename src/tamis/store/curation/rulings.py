"""What a plug-in has made of pages and links."""

from typing import TYPE_CHECKING

from tamis.outcomes import Flaw
from tamis.store.bodies import log_revisions, outdate
from tamis.store.database import Database

if TYPE_CHECKING:
    from tamis.plugins import Ruling

_LATEST_FIELDS = """
    SELECT fields FROM rulings JOIN versions ON id = version WHERE page = ? ORDER BY id DESC
"""


def save_ruling(db: Database, page: int, plugin: str, ruling: Ruling) -> None:
    """It is of the page's current version."""
    if db.one(_LATEST_FIELDS, page) != ruling.fields:
        log_revisions(db, [page])
    sql = "INSERT OR REPLACE INTO rulings SELECT version, ?, ?, ?, ? FROM pages WHERE id = ?"
    db.execute(sql, (plugin, *ruling, page))


def is_rejected(db: Database, version: int) -> bool:
    return bool(db.one("SELECT keep = 0 FROM rulings WHERE version = ?", version))


def expire_rulings(db: Database) -> None:
    """They stand until the plug-in has ruled again."""
    db.execute("UPDATE rulings SET plugin = ''")


def forget_rulings(db: Database) -> None:
    with_fields = "SELECT id FROM pages JOIN rulings USING (version) WHERE fields NOT NULL"
    log_revisions(db, [page for (page,) in db.execute(with_fields)])
    db.execute("DELETE FROM rulings")
    rejected = db.execute("SELECT version FROM pages WHERE flaw = ?", (Flaw.REJECTED,))
    for (version,) in rejected.fetchall():
        outdate(db, version)


def save_link_score(db: Database, key: int, score: float) -> None:
    db.execute("INSERT OR REPLACE INTO plugin_scores VALUES (?, ?)", (key, score))


def link_score(db: Database, key: int) -> dict[str, float]:
    """The plug-in's part in a followed link's score, if it had one, by its name in `why`."""
    score = db.one("SELECT score FROM plugin_scores WHERE key = ?", key)
    return {} if score is None else {"plug-in": round(score, 2)}


def ruling_in_words(db: Database, version: int) -> list[str]:
    """A rejection is left out, since it is the page's flaw."""
    row = db.execute("SELECT keep, error FROM rulings WHERE version = ?", (version,)).fetchone()
    keep, error = row or (None, None)
    return ["the plug-in keeps it"] * bool(keep) + [f"the plug-in's {error}"] * bool(error)
