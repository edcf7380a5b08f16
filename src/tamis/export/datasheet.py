"""What an export holds and how it was collected, as a file to hand on with it."""

import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import orjson

from tamis import __version__
from tamis.files import atomically
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.reader import StoredPage
from tamis.store.seeds import seed_urls
from tamis.times import iso

LISTED_SITES = 100


class Datasheet:
    """Counts the pages of an export as they pass."""

    def __init__(self) -> None:
        self.pages = self._opted_out = 0
        self._topics, self._langs, self._sites = Counter[str](), Counter[str](), Counter[str]()
        self._first: str | None = None
        self._last: str | None = None

    def count(self, page: StoredPage) -> StoredPage:
        self.pages += 1
        self._opted_out += page.opt_out
        self._topics[page.topic or "(none)"] += 1
        self._langs[page.lang or "(unknown)"] += 1
        self._sites[page.site or "(files)"] += 1
        self._first = min(self._first or page.fetched_at, page.fetched_at)
        self._last = max(self._last or "", page.fetched_at)
        return page

    def write(self, db: Database, export: Path, selection: dict[str, object]) -> Path:
        sheet = {
            "file": export.name,
            "software": f"Tamis {__version__}",
            "exported_at": iso(time.time()),
            "selection": selection,
            "pages": self.pages,
            "pages_opted_out": self._opted_out,
            "first_fetched_at": self._first,
            "last_fetched_at": self._last,
            "pages_by_topic": dict(self._topics.most_common()),
            "pages_by_lang": dict(self._langs.most_common()),
            "sites": len(self._sites),
            "pages_by_largest_site": dict(self._sites.most_common(LISTED_SITES)),
            "seeds": seed_urls(db, only_given=True),
            "settings": _settings(Focus.load(db)),
            "runs": _runs(db),
        }
        with atomically(path := export.with_name(f"{export.name}.datasheet.json")) as scratch:
            scratch.write_bytes(orjson.dumps(sheet, option=orjson.OPT_INDENT_2) + b"\n")
        return path


def _settings(focus: Focus) -> dict[str, object]:
    """The text of an example file is its owner's, so only its name is handed on.

    A pattern that was removed may name a person, so those are only counted.
    """
    topics = [asdict(topic) | {"examples": list(topic.examples)} for topic in focus.topics]
    return asdict(focus) | {"topics": topics, "removed": len(focus.removed)}


def _runs(db: Database) -> list[dict[str, object]]:
    return [
        {"run": run, "command": command, "started_at": iso(started_at)}
        | {name: orjson.loads(report).get(name) for name in ("requests", "stored", "stopped")}
        for run, command, started_at, report in db.execute(
            "SELECT id, command, started_at, report FROM runs ORDER BY id"
        )
    ]
