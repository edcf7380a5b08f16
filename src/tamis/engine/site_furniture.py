"""Correcting stored texts by what their hosts' pages have in common.

A host's furniture comes from the pages with the least digests. So the texts depend on which pages
are stored, and never on the order in which they came.
"""

from collections.abc import Iterator
from sqlite3 import Row

from tamis.batches import batches
from tamis.compression import compress, texts_of
from tamis.content.furniture import Furniture, furniture_of, moves, revised
from tamis.content.page import bags_of
from tamis.store.bodies import save_furniture, save_texts
from tamis.store.database import BYTES_A_READ, Database
from tamis.store.labels import Labeller
from tamis.store.reader import furniture_at
from tamis.text.terms import Bag

SAMPLED_PAGES = 100
PAGES_A_BATCH = 100

_SAMPLE = """
    SELECT min(blocks) FROM outlines WHERE host = ? AND length(blocks)
    GROUP BY digest ORDER BY digest LIMIT ?
"""
_OUTLINES = "SELECT page, blocks, is_revised FROM outlines WHERE host = ?"
_SIZE = "SELECT length(texts) FROM pages JOIN contents USING (version) WHERE id = ?"
_PAGE = """
    SELECT v.title, p.lang, c.texts FROM pages p JOIN versions v ON v.id = p.version
    JOIN contents c ON c.version = v.id WHERE p.id = ?
"""


def apply_furniture(db: Database, labeller: Labeller | None) -> None:
    """Revise each host that has new pages. The labels of the texts that change then expire."""

    def size_of(row: Row) -> int:
        return int(db.one(_SIZE, row["page"]) or 0)

    for (host,) in db.execute("SELECT DISTINCT host FROM outlines WHERE NOT is_revised").fetchall():
        old = furniture_at(db, host)
        new = furniture_of(blocks for (blocks,) in db.execute(_SAMPLE, (host, SAMPLED_PAGES)))
        if old or new:
            rows = db.execute(_OUTLINES + " AND NOT is_revised" * (old == new), (host,))
            for batch in batches(_affected(rows, old, new), size_of, PAGES_A_BATCH, BYTES_A_READ):
                _revise(db, labeller, batch, old, new)
        save_furniture(db, host, new.pack())


def _affected(rows: Iterator[Row], old: Furniture, new: Furniture) -> Iterator[Row]:
    for row in rows:
        if moves(row["blocks"], new) != moves(row["blocks"], old if row["is_revised"] else None):
            yield row


def _revise(
    db: Database, labeller: Labeller | None, rows: list[Row], old: Furniture, new: Furniture
) -> None:
    ids, pages, packed = [row["page"] for row in rows], [], []
    for page, blocks, is_revised in rows:
        title, lang, stored = db.execute(_PAGE, (page,)).fetchone()
        text, aside = revised(*texts_of(stored), blocks, new, old if is_revised else None)
        pages.append((title, text, lang))
        packed.append(compress(f"{text}\0{aside}".encode()))
    bags = bags_of(pages)
    evidence = [b""] * len(bags)
    if labeller:
        evidence = labeller.prior.evidence(list(map(Bag.unpack, bags)), [p[2] for p in pages])
        labeller.expire(ids)
    save_texts(db, list(zip(ids, packed, bags, evidence, strict=True)))
