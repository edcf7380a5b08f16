"""Opening a collection's SQLite file: one writer at a time, and readers at any time."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
from xxhash import xxh3_64_hexdigest

from tamis.batches import batches
from tamis.cache import writable_cache
from tamis.content import READER
from tamis.errors import TamisError

BYTES_A_READ = 2 * 2**20
FILE = "collection.sqlite"
APPLICATION_ID = 0x54414D53
_SCRIPTS = Path(__file__).parent
# Script n takes a collection from format n to format n + 1.
MIGRATIONS = (
    "schema.sql",
    *sorted((path.name for path in _SCRIPTS.glob("format-*.sql")), key=lambda n: (len(n), n)),
)
FORMAT = len(MIGRATIONS)
LEAST_SQLITE = (3, 35, 0)  # For RETURNING, and for an upsert that names no conflict target.
CHECKPOINT_SECONDS = 0.5
MIGRATION_SECONDS = 10  # How long a reader waits for another one that is migrating.

_NEW_FILE = "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL;"
# With temp_store on disk, each insert that fires a trigger would write a journal file of its own.
_WRITER = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 16000;
    PRAGMA cache_size = -32000; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST;
    PRAGMA journal_size_limit = 200000000;
"""


class BusyError(TamisError):
    """Another process holds a lock."""


class Database(sqlite3.Connection):
    folder: Path

    def one(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return row and row[0]

    def setting(self, name: str) -> Any:
        value = self.one("SELECT value FROM settings WHERE name = ?", name)
        return orjson.loads(value) if isinstance(value, str) else value

    def save_setting(self, name: str, value: Any) -> None:
        stored = value if isinstance(value, bytes) else as_json(value)
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, stored))

    def chunks(
        self, sql: str, *parameters: Any, size: int = 500, blob: str = ""
    ) -> Iterator[list[sqlite3.Row]]:
        """Run a query in short reads, so that a slow reader never holds up the writer's log.

        Its first column must rise, and its last `?` is the value to go on after. A read ends early
        if the column that is named as `blob` is large.
        """
        last = -1
        while True:
            with closing(
                self.execute(f"{sql} ORDER BY 1 LIMIT {size}", (*parameters, last))
            ) as read:
                some = batches(read, lambda row: len(row[blob] or b""), size, BYTES_A_READ)
                rows = next(some, []) if blob else read.fetchall()
            if not rows:
                return
            last = rows[-1][0]
            yield rows

    def rows(
        self, sql: str, *parameters: Any, size: int = 500, blob: str = ""
    ) -> Iterator[sqlite3.Row]:
        for chunk in self.chunks(sql, *parameters, size=size, blob=blob):
            yield from chunk


def as_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS).decode()


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn the failures of the disk into messages."""
    try:
        yield
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise TamisError(
                f"Cannot write to {folder}: {error}. Is the disk full? What was stored is safe."
            ) from error
        if name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            raise TamisError(f"{folder / FILE} is damaged or is no collection: {error}.") from error
        if name.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")):
            raise TamisError(f"Cannot use {folder}: {error}.") from error
        raise


@contextmanager
def locked(path: Path, message: str, wait: float = 0) -> Iterator[None]:
    """A lock that ends with its process, on every system: an open SQLite transaction."""
    with closing(sqlite3.connect(path, timeout=wait, check_same_thread=False)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
            raise BusyError(message) from error
        yield


def exists(folder: Path) -> bool:
    return (folder / FILE).is_file()


def is_writable(folder: Path, *names: str) -> bool:
    """Whether the folder, its database and the other named files, if it has them, can change."""
    paths = [folder, *(folder / name for name in (FILE, "writer.lock", *names))]
    return all(os.access(path, os.W_OK) or not os.access(path, os.F_OK) for path in paths)


def cache_of(folder: Path) -> Path:
    """Where what is derived from a read-only collection is kept."""
    return writable_cache(f"read-only-{xxh3_64_hexdigest(os.fsencode(folder.resolve()))}")


@contextmanager
def reading(folder: Path) -> Iterator[Database]:
    """An older format is migrated first: in place, or in a copy if the collection is read-only."""
    _require(folder)
    with explained(folder):
        place = folder if is_writable(folder) else _readable(folder)
        with closing(_connect(place, _reading_mode(place))) as db:
            if _format(db) < FORMAT:
                with writing(place, wait=MIGRATION_SECONDS):
                    pass
            db.folder = folder
            yield db


@contextmanager
def writing(folder: Path, create: bool = False, wait: float = 1) -> Iterator[Database]:
    """The one writer. What the block leaves uncommitted is committed only if it succeeds."""
    _prepare(folder) if create else _require(folder)
    if not is_writable(folder):
        raise TamisError(f"Cannot use {folder}: it is read-only. Copy it to change it.")
    busy = f"Another Tamis is writing to {folder}. Wait for it, or use another --dir."
    with (
        explained(folder),
        locked(folder / "writer.lock", busy, wait),
        closing(_connect(folder, "rwc")) as db,
    ):
        version = _format(db)
        db.executescript(_NEW_FILE * (version == 0) + _WRITER)
        for number in range(version, FORMAT):
            script = (_SCRIPTS / MIGRATIONS[number]).read_text("utf-8")
            db.executescript(
                f"BEGIN; {script}\nPRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {number + 1}; COMMIT;"
            )
        if version == 0:
            db.save_setting("reader", READER)
            db.commit()
        yield db
        db.commit()


def has_wal_reset_bug(version: tuple[int, ...]) -> bool:
    """Whether a checkpoint beside another connection's write can corrupt the database."""
    fixed_in = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}.get((version[0], version[1]), (3, 51, 3))
    return version < fixed_in


@contextmanager
def checkpointing(folder: Path) -> Iterator[None]:
    """Copy the log into the file in a thread, so that the writer seldom waits for the disk.

    Where that is unsafe, the writer makes its own checkpoints. The thread then only flushes the
    log to the disk, which is the first half of a checkpoint's waiting.
    """

    def work() -> None:
        with suppress(sqlite3.Error, OSError):  # The writer will meet a disk's failure and say so.
            if has_wal_reset_bug(sqlite3.sqlite_version_info):
                # SQLite takes no lock on the log, so closing it here releases none.
                with (folder / f"{FILE}-wal").open("rb+", buffering=0) as log:
                    while not stop.wait(CHECKPOINT_SECONDS):
                        os.fsync(log.fileno())
                return
            with closing(_connect(folder, "rw")) as db:
                while not stop.wait(CHECKPOINT_SECONDS):
                    db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    stop, thread = threading.Event(), threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def has_writer(folder: Path) -> bool:
    try:
        with locked(folder / "writer.lock", ""):
            return False
    except BusyError:
        return True
    except sqlite3.Error:  # A folder that cannot be written to.
        return False


def _require(folder: Path) -> None:
    if not exists(folder):
        raise TamisError(f"There is no collection in {folder}. Start one with: tamis crawl URL")


def _prepare(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        strangers = (p for p in folder.iterdir() if not p.name.startswith((".", "writer.lock")))
        if not exists(folder) and any(strangers):
            raise TamisError(f"{folder} holds other files and no collection. Use another --dir.")
    except OSError as error:
        raise TamisError(f"Cannot make a collection in {folder}: {error.strerror}.") from error


def _reading_mode(folder: Path) -> str:
    """SQLite can read without making files only if a writer has made them, or if none can come."""
    has_log = all((folder / f"{FILE}-{part}").exists() for part in ("wal", "shm"))
    return "ro" if has_log or is_writable(folder) else "ro&immutable=1"


def _readable(folder: Path) -> Path:
    """The read-only folder itself, or a cached copy if it must be migrated or its log recovered."""
    files = [path for path in (folder / FILE, folder / f"{FILE}-wal") if path.exists()]
    mode = _reading_mode(folder)
    if mode == "ro" or not any(log.stat().st_size for log in files[1:]):
        with closing(_connect(folder, mode)) as db:
            if _format(db) == FORMAT:
                return folder
    stamp = as_json([(path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    copy = (cache := cache_of(folder)) / f"copy-{FORMAT}-{xxh3_64_hexdigest(stamp.encode())}"
    with locked(cache / "copy.lock", f"Another Tamis is copying {folder}.", 600):
        if not copy.exists():
            for outdated in cache.glob("copy-*"):
                shutil.rmtree(outdated, ignore_errors=True)
            (scratch := cache / "copy-partial").mkdir()
            if mode == "ro":  # A writer may be at work.
                with (
                    closing(_connect(folder, mode)) as db,
                    closing(_connect(scratch, "rwc")) as new,
                ):
                    db.backup(new)
            else:
                for path in files:
                    shutil.copyfile(path, scratch / path.name)
            with writing(scratch):
                pass
            scratch.rename(copy)
    return copy


def _connect(folder: Path, mode: str) -> Database:
    if sqlite3.sqlite_version_info < LEAST_SQLITE:
        raise TamisError(
            f"Tamis needs SQLite {LEAST_SQLITE[0]}.{LEAST_SQLITE[1]} or later, and this Python has"
            f" {sqlite3.sqlite_version}. Use a Python that is built with a newer one."
        )
    uri = f"{(folder / FILE).absolute().as_uri()}?mode={mode}"
    db = sqlite3.connect(uri, timeout=30, uri=True, factory=Database, check_same_thread=False)
    db.folder, db.row_factory = folder, sqlite3.Row
    return db


def _format(db: Database) -> int:
    version: int = db.one("PRAGMA user_version")
    if db.one("PRAGMA application_id") != APPLICATION_ID and db.one("PRAGMA schema_version"):
        raise TamisError(f"{db.folder / FILE} is not a Tamis collection.")
    if version > FORMAT:
        raise TamisError(f"{db.folder} was made by a newer Tamis. Upgrade Tamis to open it.")
    return version
