"""The tantivy index beside the store. It is derived, so after any damage it can be rebuilt."""

from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

import orjson
import tantivy

from tamis.files import atomically
from tamis.store.database import Database, cache_of, is_writable
from tamis.text.words import ChunkCache, chunks, tokens

FOLDER, LOCK = "index", "index.lock"
LAYOUT = 3  # Raised when the fields or the analysis change, which makes the index start over.
TEXT_FIELDS = ("title", "text", "aside")
FACETS = ("topic", "lang", "site")


@dataclass
class State:
    """How far the index has replayed the log of which collection, and the stemmers that it used."""

    collection: float | None
    layout: int = LAYOUT
    seq: int = 0
    langs: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, db: Database, home: Path) -> State:
        blank = cls(db.one("SELECT started_at FROM runs ORDER BY id"))
        try:
            saved = cls(**orjson.loads((home / FOLDER / "state.json").read_bytes()))
        except OSError, ValueError, TypeError:
            return blank
        is_ours = (saved.collection, saved.layout) == (blank.collection, LAYOUT)
        return saved if is_ours and saved.seq <= latest(db) else blank

    def save(self, home: Path) -> None:
        with atomically(home / FOLDER / "state.json") as scratch:
            scratch.write_bytes(orjson.dumps(asdict(self)))


def home_of(folder: Path) -> Path:
    """The folder that holds a collection's index. Tantivy must write there even to read it."""
    return folder if is_writable(folder, FOLDER, LOCK) else cache_of(folder)


def latest(db: Database) -> int:
    return db.one("SELECT max(seq) FROM index_log") or 0


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_boolean_field("is_index", indexed=True)
    for name in TEXT_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace")
    for name in FACETS:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


@cache
def _stems(lang: str) -> ChunkCache[str]:
    return ChunkCache(lambda found: " ".join(tokens(found, lang)))


def analysed(text: str, lang: str) -> str:
    """A text as the index takes it: its tokens, with spaces between them."""
    return " ".join(map(_stems(lang).__getitem__, chunks(text)))


def is_index_failure(error: BaseException) -> bool:
    """Tantivy reports damage as a ValueError, or as a panic, whose class it does not export."""
    return type(error) in (ValueError, OSError) or type(error).__name__ == "PanicException"
