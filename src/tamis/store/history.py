"""Writing the record of runs, of the looks that refreshes took, and of what listings claimed."""

from collections.abc import Iterable

from tamis.store.database import Database, as_json

_MISS = """
    UPDATE pages SET misses = misses + 1, checked_at = ?, outcome = iif(misses, 'gone', outcome)
    WHERE id = ?
"""
_CLAIM = """
    INSERT INTO claims VALUES (?1, ?3, ?2, min(?2, ?4))
    ON CONFLICT DO UPDATE SET (listing, modified, noticed_at) = (?3, ?2, ?4) WHERE ?2 > modified
"""
_FORGET = "DELETE FROM claims WHERE listing = ? AND key NOT IN (SELECT value FROM json_each(?))"


def begin_run(db: Database, command: str, now: float) -> int:
    sql = "INSERT INTO runs (command, started_at) VALUES (?, ?)"
    return db.execute(sql, (command, now)).lastrowid or 0


def save_report(db: Database, run: int, report: object) -> None:
    db.execute("UPDATE runs SET report = ? WHERE id = ?", (as_json(report), run))


def log_check(
    db: Database, page: int, run: int, span: tuple[float, float], change: str | None, links: int
) -> None:
    """`span` runs from the look before to this one, and `links` counts the new ones."""
    db.execute(
        "INSERT INTO checks VALUES (NULL, ?, ?, ?, ?, ?, ?)", (page, run, *span, change, links)
    )


def confirm_page(db: Database, page: int, now: float) -> None:
    sql = "UPDATE pages SET checked_at = ?, misses = 0, failures = 0 WHERE id = ?"
    db.execute(sql, (now, page))


def count_failure(db: Database, page: int) -> None:
    db.execute("UPDATE pages SET failures = min(failures + 1, 9) WHERE id = ?", (page,))


def count_miss(db: Database, page: int, now: float) -> None:
    """The second miss in a row makes a page gone."""
    db.execute(_MISS, (now, page))


def save_validators(db: Database, version: int, headers: dict[str, str]) -> None:
    """`headers` must describe the very bytes that the version holds."""
    sql = "UPDATE versions SET headers = ?, conditional = 1 WHERE id = ?"
    db.execute(sql, (as_json(headers), version))


def add_listing(db: Database, page: int, claims: Iterable[tuple[int, float]], now: float) -> None:
    """Each claim is the key of an address, and when the listing says that it changed."""
    db.execute("INSERT OR IGNORE INTO listings (page) VALUES (?)", (page,))
    db.executemany(_CLAIM, [(*claim, page, now) for claim in claims])


def keep_claims(db: Database, listing: int, keys: list[int]) -> None:
    """Forget what a listing said of any other address."""
    db.execute(_FORGET, (listing, as_json(keys)))


def save_trust(db: Database, listing: int, true_claims: int, false_claims: int) -> None:
    sql = "UPDATE listings SET true_claims = ?, false_claims = ? WHERE page = ?"
    db.execute(sql, (true_claims, false_claims, listing))
