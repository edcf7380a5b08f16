"""Bringing the index up to the store, by replaying the store's log of changed pages."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path
from sqlite3 import Row
from subprocess import Popen

import tantivy

from tamis.content.words import stemming_language
from tamis.errors import TamisError
from tamis.net.urls import readable
from tamis.packing import texts_of
from tamis.search.index import FOLDER, State, analysed, is_index_failure, latest, schema
from tamis.store import database
from tamis.store.database import Database
from tamis.workers.launch import python_module

PAGES_A_COMMIT = 20_000
HEAP_BYTES = 48_000_000
INDEXED_CHARACTERS = 2_000_000
PAUSE_SECONDS = 6.0

_CHANGES = """
    SELECT l.seq, p.id, p.kept, p.url, p.topic, p.lang, p.site, v.title, v.description, v.keywords,
        CASE WHEN p.kept THEN c.texts END AS texts
    FROM index_log l JOIN pages p ON p.id = l.page LEFT JOIN versions v ON v.id = p.version
    LEFT JOIN contents c ON c.version = p.version
    WHERE l.seq <= ? AND l.seq > max(?, ?)
"""


def update_index(folder: Path, wait: float = 600, anew: bool = False) -> None:
    """Replaying twice does no harm, so a crash at any point costs only time."""
    busy = f"Another Tamis is updating the index of {folder}. Try again in a moment."
    with database.reading(folder) as db, database.locked(folder / "index.lock", busy, wait):
        state = State.load(db)
        for is_fresh in (anew or not state.seq, True):
            try:
                return _replay(db, State(state.collection) if is_fresh else state)
            except BaseException as error:
                if not is_index_failure(error):
                    raise
                if is_fresh:
                    raise TamisError(f"Cannot write the index in {folder}: {error}") from error
    return None


def _replay(db: Database, state: State) -> None:
    path, end, is_fresh = db.folder / FOLDER, latest(db), not state.seq
    if is_fresh:
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
    elif state.seq == end:
        return
    index = tantivy.Index(schema(), str(path)) if is_fresh else tantivy.Index.open(str(path))
    writer = index.writer(HEAP_BYTES, 2)
    for count, row in enumerate(db.rows(_CHANGES, end, state.seq, size=50), 1):
        if not is_fresh:
            writer.delete_documents_by_term("id", row["id"])
        if row["kept"]:
            writer.add_document(_document(row, state))
        if count % PAGES_A_COMMIT == 0:
            writer.commit()
            state.seq = row["seq"]
            state.save(db.folder)
    writer.commit()
    state.seq = end
    state.save(db.folder)
    writer.wait_merging_threads()


def _document(row: Row, state: State) -> tantivy.Document:
    if (lang := stemming_language(row["lang"])) not in state.langs:
        state.langs.append(lang)
    text, aside = texts_of(row["texts"])
    aside = f"{row['description']} {row['keywords']} {readable(row['url'])[7:]} {aside}"
    document = tantivy.Document()
    document.add_integer("id", row["id"])
    for name, value in (("title", row["title"]), ("text", text), ("aside", aside)):
        document.add_text(name, analysed(value[:INDEXED_CHARACTERS], lang))
    for name in ("topic", "lang", "site"):
        if row[name]:
            document.add_text(name, row[name])
    return document


class BackgroundIndexer:
    """Updates the index in a child now and then, so that a running crawl can be searched."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._child: Popen[bytes] | None = None
        self._due: float | None = None

    def tick(self, now: float) -> None:
        if self._due is None or (self._child and self._child.poll() is None):
            self._due = now + PAUSE_SECONDS
        elif now > self._due:
            self._child, self._due = python_module(__name__, str(self._folder)), None

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.wait()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    with suppress(TamisError):  # The crawl's own last update will report it.
        update_index(Path(sys.argv[1]), wait=0)
