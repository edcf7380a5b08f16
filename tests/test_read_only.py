"""Collections that can be read but not written, as on a shared disk or in an archive."""

import gzip
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tamis.store import database

from conftest import Command
from web import page

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1.sqlite.gz"
PUFFINS = "http://seabirds.test/puffins"


class Reader(Command):
    """Runs `tamis` as someone whom permissions bind. Root must give up a capability for that."""

    def __init__(self, folder, cache):
        self.folder, self.cache = folder, cache
        self.prefix = ["env", f"XDG_CACHE_HOME={cache}"]
        if os.geteuid() == 0:
            self.prefix += ["setpriv", "--bounding-set=-dac_override"]
        cache.mkdir(0o555)
        if subprocess.run([*self.prefix, "test", "!", "-w", cache]).returncode:
            pytest.skip("Permissions do not bind here.")
        cache.chmod(0o755)

    def argv(self, name, *args):
        return [*self.prefix, *super().argv(name, *args)]

    def finds(self, query):
        return [hit["title"] for hit in self.rows("search", query)]


@pytest.fixture
def reader(collection, tmp_path):
    return Reader(collection.folder, tmp_path / "cache")


def set_writable(folder, writable):
    for path in [folder, *folder.rglob("*")]:
        path.chmod((0o555 if path.is_dir() else 0o444) | 0o200 * writable)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def add(collection, title):
    (path := collection.folder.with_name(f"{title}.html")).write_text(page(title))
    collection.import_(path)


@pytest.mark.parametrize("index", ["current", "stale", "absent", "old layout", "damaged"])
def test_search_works_whatever_the_state_of_the_index(collection, reader, tmp_path, index):
    add(collection, "comets")
    shutil.copytree(own := collection.folder / "index", tmp_path / "earlier")
    add(collection, "quasars")
    if index in ("stale", "absent"):
        shutil.rmtree(own)
    if index == "stale":
        shutil.copytree(tmp_path / "earlier", own)
    if index == "old layout":
        (state := own / "state.json").write_text(state.read_text().replace('ut":', 'ut":-'))
    if index == "damaged":
        (own / "meta.json").write_text("{")
    set_writable(collection.folder, False)
    before = contents(collection.folder)
    assert sorted(reader.finds("quasars comets")) == ["comets", "quasars"]
    assert contents(collection.folder) == before


def test_a_reader_sees_what_the_owner_adds_and_needs_no_cache(collection, reader):
    add(collection, "comets")
    set_writable(collection.folder, False)
    assert reader.finds("comets") == ["comets"]
    set_writable(collection.folder, True)
    add(collection, "quasars")
    set_writable(collection.folder, False)
    assert reader.finds("quasars") == ["quasars"]
    set_writable(reader.cache, False)
    assert reader.finds("quasars") == ["quasars"]


def test_every_reading_command_works_on_the_first_format(collection, reader, tmp_path):
    collection.folder.mkdir()
    (collection.folder / database.FILE).write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    set_writable(collection.folder, False)
    before = contents(collection.folder)
    assert reader.finds("red giant")[0] == "Red giant stars"
    assert reader.rows("status")[0]["stored"] == 40
    assert len(reader.rows("forms")) == 4
    for command in (["why", PUFFINS], ["rank"], ["clusters"], ["changes"], ["teach"], ["export"]):
        assert reader.rows(*command)
    assert "read-only" in reader("prune", "--keep", 5, "--yes", status=1).stderr
    assert contents(collection.folder) == before


def test_a_backup_with_a_log_but_no_shared_memory_is_read_whole(collection, reader, tmp_path):
    add(collection, "comets")
    reader.folder = tmp_path / "backup"
    with closing(sqlite3.connect(collection.folder / database.FILE)) as db:
        db.executescript("UPDATE versions SET title = 'Only in the log'")
        shutil.copytree(collection.folder, reader.folder, ignore=shutil.ignore_patterns("*-shm"))
    set_writable(reader.folder, False)
    assert reader.finds("comets") == ["Only in the log"]
