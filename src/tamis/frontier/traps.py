"""Ending endless spaces, such as a calendar or a mirror, by what they yield.

A page is barren if its site has said the same before. Its links are then doubtful, and wait behind
the others. Each part of a site may give only so many barren pages in a row by such links.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from xxhash import xxh3_64_intdigest

from tamis.compression import texts_of
from tamis.content.fingerprints import figures
from tamis.engine.lease import Visit
from tamis.net.urls import key_of, site_of
from tamis.store.database import Database
from tamis.store.frontier import save_trap

PATIENCE = 80.0
PROVEN_PATIENCE = 400.0  # Of a part that has had something new after a run of barren pages.
SITE_PATIENCE = 800.0
COPY_COST = 4.0  # Of a page that is an earlier one byte for byte, as in a mirror.
BARREN_RUN = 5
RECOVERY = 0.1
REMEMBERED = 200_000


@dataclass(slots=True)
class _Record:
    key: int
    barren: float
    patience: float


class Traps:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._said: set[int] = set()
        self._records: dict[int, _Record] = {}
        self._has_records = bool(db.one("SELECT 1 FROM traps"))

    def has_ended(self, url: str) -> bool:
        """Whether a doubtful link to this address is no longer worth a request."""
        return any(record.barren >= record.patience for record in self._records_of(url))

    def is_barren(self, visit: Visit, site: int) -> bool:
        """Take note of a page. Its figures are costly, so they wait until its wording repeats."""
        lease, result, _ = visit
        assert result.page
        if len(self._said) > REMEMBERED:
            self._said.clear()
        wording, cost = site ^ result.page.gist, 0.0
        if self._repeats(wording):
            numbers = figures("\n".join(texts_of(result.page.texts)), lease.url)
            is_copy = self._repeats(site ^ xxh3_64_intdigest(result.response.body))
            cost = (COPY_COST if is_copy else 1) * self._repeats(wording ^ numbers)
        if lease.is_doubtful or (self._has_records and not cost):
            for record in self._records_of(lease.url):
                self._count(record, cost, lease.is_doubtful)
        return bool(cost)

    def _repeats(self, key: int) -> bool:
        is_known = key in self._said
        self._said.add(key)
        return is_known

    def _count(self, record: _Record, cost: float, was_doubtful: bool) -> None:
        before = record.barren
        if cost:
            record.barren += cost
        elif not was_doubtful:
            record.barren = max(0, before - RECOVERY)
        else:
            record.barren = 0
            record.patience = max(record.patience, PROVEN_PATIENCE * (before >= BARREN_RUN))
        if record.barren != before:
            self._has_records = True
            save_trap(self._db, record.key, record.barren, record.patience)

    def _records_of(self, url: str) -> Iterator[_Record]:
        site = site_of(url)
        if len(self._records) > REMEMBERED:
            self._records.clear()
        for name, patience in ((site, SITE_PATIENCE), (f"{site}/{_part_of(url)}", PATIENCE)):
            if not (record := self._records.get(key := key_of(name))):
                row = self._db.execute("SELECT * FROM traps WHERE key = ?", (key,)).fetchone()
                record = self._records[key] = _Record(*row) if row else _Record(key, 0, patience)
            yield record


def _part_of(url: str) -> str:
    """An address's first folder, or its script's name. Numbered ones are all one part."""
    path, mark, _ = url.split("/", 3)[3].partition("?")
    first, slash, _ = path.partition("/")
    return first if (slash or mark) and not any(map(str.isdigit, first)) else ""
