import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tamis import Collection
from tamis.store import database

from web import Reply, Web, page

COUNT = 80
# Runs the command line, and kills it at a given call of a function.
DYING = """
import importlib, itertools, os, signal, sys
from tamis.cli.main import main
from tamis.search import background
background.FIRST_SECONDS = float("inf")  # However slow the run, it indexes in this process.
module, name, nth = importlib.import_module(sys.argv.pop(1)), sys.argv.pop(1), int(sys.argv.pop(1))
real, calls = getattr(module, name), itertools.count(1)
def dying(*args, **kwargs):
    if next(calls) == nth:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*args, **kwargs)
setattr(module, name, dying)
main()
"""


def edition(word):
    filler = {n: random.Random(f"{word}{n}").randbytes(3000).hex(" ", 50) for n in range(COUNT)}
    pages = {f"/{n}": page(f"Page {n}", text=f"{word} {text}") for n, text in filler.items()}
    return {"/": page("Home", *pages)} | pages


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    web, folder = Web(edition("first")), tmp_path_factory.mktemp("durability") / "collection"
    Collection(folder).crawl("http://a.test/", **web.quickly)
    web.close()
    return folder


@pytest.fixture
def collection(original, tmp_path):
    return Collection(shutil.copytree(original, tmp_path / "collection"))


@pytest.fixture
def archive(tmp_path):
    pages = edition("imported").items()
    rows = (json.dumps({"url": f"http://b.test{path}", "html": html}) for path, html in pages)
    (tmp_path / "pages.jsonl").write_text("\n".join(rows))
    return tmp_path / "pages.jsonl"


def killed_at(where, nth, tamis, *words):
    argv = [sys.executable, "-c", DYING, *where.rsplit(".", 1), str(nth), *tamis.argv(*words)[3:]]
    assert subprocess.run(argv, capture_output=True, timeout=60).returncode == -signal.SIGKILL


def on_a_full_disk(room, tamis, *words):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    last_line = tamis(*words, status=1, preexec_fn=limit).stderr.splitlines()[-1]
    assert last_line.startswith("tamis: Cannot write")


def count(collection, word):
    """The kept pages with this word. The file must be sound, and search must agree with it."""
    with closing(sqlite3.connect(collection.folder / database.FILE)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    urls = {each.url for each in collection.pages() if each.text.startswith(word)}
    assert {hit.url for hit in collection.search(word, limit=2 * COUNT)} == urls
    return len(urls)


def test_a_killed_refresh_keeps_its_finds_and_their_new_links(collection, tamis, serve):
    web, is_asked = serve(edition("second")), threading.Event()
    home = page("Home", *list(web.pages)[1:], "/new")
    web.pages |= {"/": home, "/new": lambda _: is_asked.set() or Reply(wait=60)}
    argv = tamis.argv("refresh", "--proxy", web.url, "--delay", 0)
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as refresh:
        try:
            assert is_asked.wait(60)
            for _ in range(600):
                if "http://a.test/" in {change.url for change in collection.changes()}:
                    break
                web.closing.wait(0.1)
        finally:
            refresh.kill()
    assert count(collection, "first") + count(collection, "second") == COUNT
    assert collection.status().runs[-1].stopped is None
    web.pages["/new"] = page("New")
    collection.refresh(**web.quickly)
    assert count(collection, "second") == COUNT
    assert len(list(collection.changes())) == COUNT + 2


def test_a_refresh_on_a_full_disk_loses_nothing(collection, tamis, serve):
    web = serve(edition("second"))
    on_a_full_disk(400_000, tamis, "refresh", "--proxy", web.url, "--delay", 0)
    assert count(collection, "first") + count(collection, "second") == COUNT
    collection.refresh(**web.quickly)
    assert count(collection, "second") == len(list(collection.changes())) == COUNT


@pytest.mark.parametrize("where", ["tamis.store.pages.site_of", "tamis.search.indexer.texts_of"])
def test_a_killed_import_is_finished_by_the_next(collection, tamis, archive, where):
    killed_at(where, COUNT // 2, tamis, "import", archive)
    assert count(collection, "first") == COUNT
    collection.import_(archive)
    assert count(collection, "imported") == COUNT


def test_an_import_on_a_full_disk_is_finished_by_the_next(collection, tamis, archive):
    on_a_full_disk(400_000, tamis, "import", archive)
    assert count(collection, "first") == COUNT
    collection.import_(archive)
    assert count(collection, "imported") == COUNT


def test_a_prune_killed_while_it_builds_the_index_leaves_search_right(collection, tamis):
    killed_at("tamis.search.indexer.texts_of", 5, tamis, "prune", "--keep", 20, "--yes")
    assert collection.status().kept == 20
    assert count(collection, "first") in (19, 20)


def test_a_prune_on_a_full_disk_drops_whole_pages_or_none(collection, tamis):
    on_a_full_disk(40_000, tamis, "prune", "--keep", 20, "--yes")
    assert count(collection, "first") == COUNT
    assert collection.prune(20).pages == COUNT + 1 - 20


def test_a_failed_export_leaves_the_old_file_and_the_next_clears_up(collection, tamis, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (output := folder / "pages[1].jsonl").write_text("The last export")
    on_a_full_disk(100_000, tamis, "export", "-o", output)
    assert list(folder.iterdir()) == [output]
    killed_at("tamis.store.reader.texts_of", COUNT // 2, tamis, "export", "-o", output)
    assert output.read_text() == "The last export"
    assert len(list(folder.iterdir())) == 2
    (still_writing := folder / f".{os.getppid()}.partial.{output.name}").touch()
    assert collection.export(output).pages == COUNT + 1
    assert set(folder.iterdir()) == {output, still_writing}
