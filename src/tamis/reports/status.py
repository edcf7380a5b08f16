"""What a collection holds and how its runs went. This stays quick, so it imports no arrays."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row
from typing import Any

import orjson

from tamis.engine.report import has_run_dry
from tamis.outcomes import Outcome
from tamis.refresh.forecast import Forecast
from tamis.store import database
from tamis.store.focus import Focus
from tamis.times import iso

CURVE_POINTS = 20
SHOWN_RUNS = 50
_NO_REQUEST = (Outcome.ROBOTS, Outcome.ROBOTS_UNAVAILABLE)
_DEFERRED = "SELECT count(*) FROM pages WHERE retry_at IS NOT NULL AND outcome != ?"
_LARGEST_SITES = """
    SELECT site, kept FROM site_tallies WHERE kept > 0 AND site != ''
    ORDER BY kept DESC, site LIMIT 20
"""


@dataclass(frozen=True)
class RunSummary:
    """`stopped` is None while the run goes on, or if it was killed."""

    id: int
    command: str
    started_at: str
    seconds: float
    requests: int
    pages_per_second: float
    bytes: int
    stored: int
    kept: int
    stopped: str | None
    outcomes: dict[str, int]
    skipped: dict[str, int]
    changes: dict[str, int]
    blocked: dict[str, str]
    workers: list[dict[str, Any]]
    coordinator_seconds: float


@dataclass(frozen=True)
class HarvestPoint:
    """The share of a stretch of addresses that was kept, in all and by topic. It ends at `done`."""

    done: int
    rate: float
    topics: dict[str, float]


@dataclass(frozen=True)
class Status:
    """`harvest_rate` is kept pages over addresses asked for. `freshness` is the estimated share of
    kept pages that are current. `recrawl_bytes` is the cost of fetching them all, uncompressed.
    `pending` is a lower bound when `more_pending` is true. `runs` are the latest, oldest first.
    `on_topic_left` estimates how many pending addresses are on a topic, and a crawl `has_run_dry`
    if its last stretch found next to nothing.
    """

    stored: int
    kept: int
    done: int
    pending: int
    more_pending: bool
    on_topic_left: int | None
    has_run_dry: bool
    harvest_rate: float
    freshness: float | None
    recrawl_bytes: int
    is_running: bool
    topics: dict[str, int]
    wanted_langs: list[str]
    langs: dict[str, int]
    sites: dict[str, int]
    outcomes: dict[str, int]
    dropped: dict[str, int]
    harvest: list[HarvestPoint]
    runs: list[RunSummary]


def status(folder: Path) -> Status:
    with database.reading(folder) as db:
        db.execute("BEGIN")  # One view for all the counts, though a crawl is writing.
        focus = Focus.load(db)
        tallies = db.execute("SELECT * FROM tallies WHERE pages > 0").fetchall()
        kept = [row for row in tallies if row["verdict"] == "kept"]
        stored = [row for row in tallies if row["outcome"] in (Outcome.STORED, Outcome.GONE)]
        asked = _total([row for row in tallies if row["outcome"] not in _NO_REQUEST])
        queue = orjson.loads(
            db.one("SELECT report FROM runs WHERE command = 'crawl' ORDER BY id DESC") or "{}"
        )
        runs = db.execute("SELECT * FROM runs ORDER BY id DESC LIMIT ?", (SHOWN_RUNS,)).fetchall()
        return Status(
            stored=_total(stored),
            kept=_total(kept),
            done=_total(tallies),
            pending=max(queue.get("pending", 0), db.one(_DEFERRED, Outcome.ROBOTS)),
            more_pending=queue.get("more_pending", False),
            on_topic_left=queue.get("on_topic_left"),
            has_run_dry=has_run_dry(queue.get("stretch_requests", 0), queue.get("stretch_kept", 0)),
            harvest_rate=_total(kept) / (asked or 1),
            freshness=Forecast.load(db).freshness(db, time.time()),
            recrawl_bytes=sum(row["bytes"] for row in kept),
            is_running=database.has_writer(folder),
            topics=dict.fromkeys(focus.names, 0) | _by("topic", kept),
            wanted_langs=focus.langs,
            langs=_by("lang", kept),
            sites=dict(map(tuple, db.execute(_LARGEST_SITES))),
            outcomes=_by("outcome", tallies),
            dropped=_by("verdict", [row for row in stored if row["verdict"] != "kept"]),
            harvest=_curve(tallies, focus.names),
            runs=[_summary(row) for row in reversed(runs)],
        )


def _total(rows: list[Row]) -> int:
    return sum(row["pages"] for row in rows)


def _by(column: str, rows: list[Row]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row[column]] += row["pages"]
    return {name: count for name, count in counts.most_common() if name}


def _curve(tallies: list[Row], names: list[str]) -> list[HarvestPoint]:
    stretches: dict[int, list[Row]] = {}
    last = max((row["stretch"] for row in tallies), default=0)
    for row in sorted(tallies, key=lambda row: row["stretch"]):
        stretches.setdefault(row["stretch"] * CURVE_POINTS // (last + 1), []).append(row)
    groups = list(stretches.values())
    if len(groups) > 1 and 2 * _total(groups[-1]) < _total(groups[-2]):
        groups[-2:] = [groups[-2] + groups[-1]]  # A few last pages would end the curve in a spike.
    points, done = [], 0
    for rows in groups:
        done += (count := _total(rows))
        kept = [row for row in rows if row["verdict"] == "kept"]
        by_topic = _by("topic", kept)
        shares = {name: round(by_topic.get(name, 0) / count, 3) for name in names}
        points.append(HarvestPoint(done, round(_total(kept) / count, 3), shares))
    return points


def _summary(row: Row) -> RunSummary:
    report = orjson.loads(row["report"])
    seconds, requests = report.get("seconds", 0.0), report.get("requests", 0)
    return RunSummary(
        id=row["id"],
        command=row["command"],
        started_at=iso(row["started_at"]),
        seconds=round(seconds, 2),
        requests=requests,
        pages_per_second=round(requests / seconds, 1) if seconds else 0.0,
        stopped=report.get("stopped"),
        workers=report.get("workers", []),
        coordinator_seconds=round(report.get("coordinator_seconds", 0.0), 2),
        **{name: report.get(name, 0) for name in ("bytes", "stored", "kept")},
        **{name: report.get(name, {}) for name in ("outcomes", "skipped", "changes", "blocked")},
    )
