"""Bringing the index up to the store, by replaying the store's log of changed pages."""

import re
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from sqlite3 import Row

import tantivy

from tamis.compression import texts_of
from tamis.errors import TamisError
from tamis.net.urls import readable
from tamis.search.index import (
    FACETS,
    FOLDER,
    LOCK,
    TEXT_FIELDS,
    State,
    home_of,
    is_index_failure,
    latest,
    schema,
)
from tamis.store import database
from tamis.store.database import Database
from tamis.text.lexicon import Lexicon
from tamis.text.words import spelled_out, stemming_language

PAGES_A_COMMIT = 20_000
PAGES_A_READ = 32
HEAP_BYTES = 48_000_000
CHARACTERS_AT_ONCE = 1_000_000  # Analysing a text takes many times its size.
ORDERED_CHARACTERS = 2_000_000
CELL = 8

_PART = re.compile(rf".{{1,{CHARACTERS_AT_ONCE}}}\S{{0,1000}}", re.DOTALL)  # To the end of a word.
_CHANGES = """
    SELECT l.seq, p.id, p.kept, p.url, p.topic, p.lang, p.site, v.title, v.description, v.keywords,
        v.is_index, CASE WHEN p.kept THEN c.texts END AS texts
    FROM index_log l JOIN pages p ON p.id = l.page LEFT JOIN versions v ON v.id = p.version
    LEFT JOIN contents c ON c.version = p.version
    WHERE l.seq <= ? AND l.seq > max(?, ?)
"""


def update_index(
    folder: Path, wait: float = 600, anew: bool = False, go_on: Callable[[], bool] = bool
) -> None:
    """Index what has changed. Replaying twice does no harm, so a crash costs only time.

    For as long as `go_on` says so, later changes go into the same commit.
    """
    busy = f"Another Tamis is updating the index of {folder}. Try again in a moment."
    home = home_of(folder)
    with database.reading(folder) as db, database.locked(home / LOCK, busy, wait):
        state = State.load(db, home)
        if home != folder and not (state.seq or anew):
            state = _copy_index(db, home)
        for is_fresh in (anew or not state.seq, True):
            try:
                return _replay(db, home, State(state.collection) if is_fresh else state, go_on)
            except BaseException as error:
                if not is_index_failure(error):
                    raise
                if is_fresh:
                    raise TamisError(f"Cannot write the index in {home}: {error}") from error
    return None


def _copy_index(db: Database, home: Path) -> State:
    """Start from a read-only collection's own index, if it has one that can be used."""
    state = State.load(db, db.folder)
    if state.seq:
        try:
            shutil.rmtree(home / FOLDER, ignore_errors=True)
            (home / FOLDER).mkdir()
            for path in (db.folder / FOLDER).iterdir():
                if path.name != "state.json" and path.suffix != ".lock":
                    shutil.copyfile(path, home / FOLDER / path.name)
        except OSError:
            return State(state.collection)
        state.save(home)
    return state


def _replay(db: Database, home: Path, state: State, go_on: Callable[[], bool]) -> None:
    path, is_fresh = home / FOLDER, not state.seq
    if is_fresh:
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
    elif state.seq == latest(db):
        return
    index = tantivy.Index(schema(), str(path)) if is_fresh else tantivy.Index.open(str(path))
    writer, uncommitted = index.writer(HEAP_BYTES, 1), 0
    while True:
        end = latest(db)
        for rows in db.chunks(_CHANGES, end, state.seq, size=PAGES_A_READ, blob="texts"):
            for row in () if is_fresh else rows:
                writer.delete_documents_by_term("id", row["id"])
            for document in _documents([row for row in rows if row["kept"]], state):
                writer.add_document(document)
            if (uncommitted := uncommitted + len(rows)) >= PAGES_A_COMMIT:
                writer.commit()
                state.seq, uncommitted = rows[-1]["seq"], 0
                state.save(home)
        state.seq, is_fresh = end, False
        if not go_on():
            break
    writer.commit()
    state.save(home)
    writer.wait_merging_threads()


def _documents(rows: list[Row], state: State) -> list[tantivy.Document]:
    documents = []
    for lang in dict.fromkeys(stemming_language(row["lang"]) for row in rows):
        if lang not in state.langs:
            state.langs.append(lang)
        group = [row for row in rows if stemming_language(row["lang"]) == lang]
        texts = iter(_analysed([text for row in group for text in _texts(row)], lang))
        for row in group:
            documents.append(document := tantivy.Document())
            document.add_integer("id", row["id"])
            if row["is_index"]:
                document.add_boolean("is_index", True)
            for name in TEXT_FIELDS:
                document.add_text(name, next(texts))
            for name in FACETS:
                if row[name]:
                    document.add_text(name, row[name])
    return documents


def _texts(row: Row) -> list[str]:
    text, aside = texts_of(row["texts"])
    aside = f"{row['description']} {row['keywords']} {readable(row['url'])[7:]} {aside}"
    return [row["title"], text, aside]


def _analysed(texts: list[str], lang: str) -> list[str]:
    """What `index.analysed` gives for each text, but for the number of spaces."""
    if sum(map(len, texts)) <= CHARACTERS_AT_ONCE:
        return _at_once(texts, lang)
    return [_in_parts(text, lang) for text in texts]


def _in_parts(text: str, lang: str) -> str:
    """Past `ORDERED_CHARACTERS`, each word stands once and apart, which bounds the memory."""
    ordered, later = [], set[str]()
    for match in _PART.finditer(text):
        (part,) = _at_once([match[0]], lang)
        if match.start() < ORDERED_CHARACTERS:
            ordered.append(part)
        else:
            later.update(part.split())
    return " _ ".join(["".join(ordered), *sorted(later)])


def _at_once(texts: list[str], lang: str) -> list[str]:
    cells, bounds = _lexicon(lang).cells(texts)
    return [str(cells[bounds[n] : bounds[n + 1]].data, "utf-8") for n in range(len(texts))]


@cache
def _lexicon(lang: str) -> Lexicon:
    def padded(found: list[str]) -> list[bytes]:
        tokens = [token.encode() for token in spelled_out(found, lang)]
        return [token.ljust(len(token) // CELL * CELL + CELL) for token in tokens]

    return Lexicon(padded, f"u{CELL}")
