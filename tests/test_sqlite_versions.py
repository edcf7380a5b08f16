import sqlite3
import threading

import pytest

from tamis.errors import TamisError
from tamis.store import database

AFFECTED = [(3, 35, 0), (3, 40, 1), (3, 44, 5), (3, 45, 9), (3, 50, 6), (3, 51, 2)]
FIXED = [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 53, 0)]


@pytest.mark.parametrize("version", AFFECTED + FIXED)
def test_a_second_connection_checkpoints_only_where_that_is_safe(tmp_path, monkeypatch, version):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    monkeypatch.setattr(database, "CHECKPOINT_SECONDS", 0.001)
    statements, worked, connect = [], threading.Event(), sqlite3.connect

    def traced(*args, **options):
        db = connect(*args, **options)
        db.set_trace_callback(lambda sql: (statements.append(sql), worked.set()))
        return db

    with database.writing(tmp_path, create=True):
        monkeypatch.setattr(sqlite3, "connect", traced)
        monkeypatch.setattr(database.os, "fsync", lambda _: worked.set())
        with database.checkpointing(tmp_path):
            assert worked.wait(60)
    assert set(statements) == ({"PRAGMA wal_checkpoint(PASSIVE)"} if version in FIXED else set())


def test_the_writer_alone_keeps_its_log_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 40, 1))
    with database.writing(tmp_path, create=True) as db, database.checkpointing(tmp_path):
        bound = db.one("PRAGMA wal_autocheckpoint") * db.one("PRAGMA page_size")
        for step in range(24):
            db.save_setting("filler", bytes([step]) * (bound // 16))
            db.commit()
        assert (tmp_path / f"{database.FILE}-wal").stat().st_size < 1.2 * bound


def test_a_sqlite_that_is_too_old_is_refused(collection, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(TamisError, match=r"needs SQLite 3\.35"):
        collection.crawl("http://127.0.0.1:1/")
