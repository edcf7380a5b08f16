"""Reading a collection's stored bodies again, for a better reader or other selectors.

No request is made and no page is reported as changed. A pruned page stays as it is.
"""

import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Row

from tamis.content import READER
from tamis.engine.site_furniture import apply_furniture
from tamis.ingest.analyst import Analyst
from tamis.inputs.batch_job import mapped, weight_of
from tamis.inputs.items import Item
from tamis.options import WorkOptions
from tamis.search.indexer import update_index
from tamis.store import database
from tamis.store.bodies import REREADING, begin_rereading, mark_as_read
from tamis.store.curation.rulings import is_rejected
from tamis.store.curation.vetoes import Vetoes
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.labels import Labeller, labeller_for
from tamis.store.pages import Copy, PageWriter
from tamis.store.reader import body_of
from tamis.store.refocus import reopen_backlog
from tamis.workers.launch import launcher_for

_OUTDATED = """
    FROM versions v JOIN contents c ON c.version = v.id JOIN pages p ON p.id = v.page
    WHERE v.reader != ?
"""
_VERSIONS = f"""
    SELECT v.id AS version, p.id, p.url, p.outcome, p.version AS current, v.opt_out
    {_OUTDATED} AND v.id > ?
"""

log = logging.getLogger("tamis")


def reread(folder: Path) -> None:
    with database.writing(folder, wait=0) as db:
        read_outdated(db)
    update_index(folder)


def read_outdated(db: Database) -> None:
    """It commits as it goes, so after an interruption the next command goes on with it."""
    if db.setting("reader") == READER:
        return
    if db.one(f"SELECT 1 {_OUTDATED}", READER) or db.setting("reader") == REREADING:
        focus = Focus.load(db)
        labeller = labeller_for(db, focus, download=False)
        db.save_setting("reader", REREADING)
        _rewrite(db, focus, labeller)
        reopen_backlog(db)  # Links may have come to light.
        apply_furniture(db, labeller)
        if labeller:
            labeller.relabel()
    db.save_setting("reader", READER)


def _rewrite(db: Database, focus: Focus, labeller: Labeller | None) -> None:
    pages, asked, vetoes = PageWriter(db, 0), deque[Row](), Vetoes(db, focus)
    count = db.one(f"SELECT count(*) {_OUTDATED}", READER)
    log.info("Reading the stored pages again, with no request: %s in all.", f"{count:,}")
    begin_rereading(db, READER)

    def items() -> Iterator[Item]:
        for row in db.rows(_VERSIONS, READER):
            if body := body_of(db, row["version"]):
                asked.append(row)
                yield Item(row["url"], row["url"], headers=body.headers, body=body.raw)

    with launcher_for(WorkOptions(), count) as launcher:
        for batch in mapped(launcher, Analyst.of(focus, labeller), items(), weight_of):
            rewritten = []
            for copy in batch:
                row = asked.popleft()
                if isinstance(copy, Copy):
                    veto = vetoes.of(row["url"], copy.page.flaw, is_rejected(db, row["version"]))
                    pages.rewrite(row, copy.page, focus.speaks(copy.page.lang), veto)
                    rewritten.append(row["id"])
                else:  # It is past a limit that is newer than it is, and keeps the text it has.
                    mark_as_read(db, row["version"], READER)
            if labeller:
                labeller.expire(rewritten)
            db.commit()
