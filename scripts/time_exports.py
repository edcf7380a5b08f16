"""Time the exports for retrieval on collections of small pages, and print their peak memory.

python scripts/time_exports.py 1000 10000 100000

A hundred pages are imported, and their rows are copied under other addresses.
"""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from tamis import Collection
from tamis.net.urls import key_of
from tamis.store import database

ORIGINALS = 100
EXPORTS = {
    "folder": ["-o", "out/"],
    "chunks": ["--chunks", "-o", "out.jsonl"],
    "since": ["--since", "2001-01-01", "-o", "out.jsonl"],
    "field": ["--field", "price=.price", "-o", "out.jsonl"],
    "no-links": ["--no-links", "-o", "out.jsonl"],
    "match": ["--match", "7$", "-o", "out.jsonl"],
}
CHANGED = {
    "versions": {"id": "id + ?1", "page": "page + ?1"},
    "contents": {"version": "version + ?1"},
    "pages": {
        "id": "id + ?1",
        "version": "version + ?1",
        "url": "'https://example.org/' || (id + ?1)",
        "key": "key_of('https://example.org/' || (id + ?1))",
    },
}


def small_page(number: int) -> str:
    pick = random.Random(number).choices
    words = "the a hat of wool is worn in winter and keeps its shape when washed by hand".split()
    parts = (f"<h2 id=s{n}>Part {n}</h2><p>{' '.join(pick(words, k=100))}</p>" for n in range(3))
    return (
        f"<title>Hat {number}</title><nav><a href=/>Home</a></nav><main><h1>Hat {number}</h1>"
        f"{''.join(parts)}<p class=price>{number} euros</p></main>"
    )


def build(scratch: Path, pages: int) -> None:
    (scratch / "in").mkdir()
    for number in range(ORIGINALS):
        (scratch / "in" / f"{number}.html").write_text(small_page(number))
    Collection(scratch / "tamis-data").import_(scratch / "in")
    with closing(sqlite3.connect(scratch / "tamis-data" / database.FILE)) as db, db:
        db.create_function("key_of", 1, key_of)
        for table, changed in CHANGED.items():
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(name, name) for name in names)
            sql = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE rowid <= {ORIGINALS}"
            db.executemany(sql, zip(range(ORIGINALS, pages, ORIGINALS)))


def measured(command: list[str], folder: str) -> tuple[float, int, str]:
    """Memory is sampled, since a child's recorded peak starts at its parent's."""
    child = psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)
    peak = 0
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.02)
    return ended[2].ru_utime + ended[2].ru_stime, peak >> 20, child.stderr.read().strip()


def main() -> None:
    for pages in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            build(Path(scratch), pages)
            for name, options in EXPORTS.items():
                command = [sys.executable, "-m", "tamis", "export", *options]
                seconds, megabytes, said = measured(command, scratch)
                print(f"{name:9} {seconds:6.1f} s of CPU {megabytes:4} MB  {said}", flush=True)
                shutil.rmtree(Path(scratch) / "out", ignore_errors=True)


if __name__ == "__main__":
    main()
