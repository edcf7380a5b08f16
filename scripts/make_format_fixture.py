"""Write the test fixture of the current collection format: the demo, taught and pruned a little.

python scripts/make_format_fixture.py

Run it once, when a format is new. The fixture of a released format is never made again.
"""

import gzip
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tamis import Collection
from tamis.store import database

FIXTURES = Path(__file__).parent.parent / "tests" / "fixtures"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        collection = Collection(Path(scratch) / "demo")
        collection.demo()
        collection.teach({"http://fixtures.test/": "birds"})
        collection.prune(collection.status().stored - 2)
        with closing(sqlite3.connect(collection.folder / database.FILE)) as db:
            db.execute("VACUUM INTO ?", (str(copy := Path(scratch) / "copy"),))
        packed = gzip.compress(copy.read_bytes(), mtime=0)
    (FIXTURES / f"format-{database.FORMAT}.sqlite.gz").write_bytes(packed)


if __name__ == "__main__":
    main()
