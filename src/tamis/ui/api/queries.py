"""The routes that look into the collection."""

from collections import deque
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from tamis.deepweb.catalogue import FoundForm
from tamis.errors import UsageError
from tamis.export.chunks import Chunk
from tamis.graph.command import RankedPage, RankedSite
from tamis.labels.taught import TaughtLabel
from tamis.labels.teach import Lesson, Precision
from tamis.refresh.history import Change, PageVersion
from tamis.reports.clusters import Cluster
from tamis.reports.pending import Pending
from tamis.reports.status import Status
from tamis.reports.why import Explanation, PageView
from tamis.search.command import Results
from tamis.store.reader import StoredPage
from tamis.ui.parameters import (
    MOST_ROWS,
    Address,
    Chosen,
    Existing,
    Filtered,
    Groups,
    OfSites,
    Rows,
    RunNumber,
    Version,
    Windowed,
)

Measure = Literal["citations", "links", "pagerank", "hub", "authority"]
Band = Literal["low", "medium", "high"]

router = APIRouter()


@dataclass(frozen=True)
class Ranks:
    """The best `rows` first. `bands` counts all that was ranked by how many links it gets.

    `total` counts the rows that `offset` can reach.
    """

    rows: list[RankedPage | RankedSite]
    bands: dict[str, int]
    total: int


@dataclass(frozen=True)
class Difference:
    """`diff` is a unified diff, and empty if no earlier version has another text."""

    url: str
    diff: str


@router.get("/status")
def status(collection: Existing) -> Status:
    """What the collection holds, its runs, its harvest rate and its freshness."""
    return collection.status()


@router.get("/search")
def search(
    collection: Existing,
    filters: Filtered,
    window: Windowed,
    q: Annotated[str, Query(description="Any text. Put a phrase in double quotes.")],
) -> Results:
    """The kept pages that match best, with counts by topic, language and site."""
    if not q.strip():
        raise UsageError("Give some words as q. To list the kept pages, use /api/pages.")
    return collection.results(q, filters, window.limit, window.offset)


@router.get("/pages")
def pages(collection: Existing, chosen: Chosen, window: Windowed) -> Rows[StoredPage]:
    """The kept pages with their text, in the order in which they were found."""
    return window.onto(collection.pages(**chosen))


@router.get("/chunks")
def chunks(
    collection: Existing,
    chosen: Chosen,
    window: Windowed,
    chunk_size: Annotated[int | None, Query(description="Characters in a chunk, at most.")] = None,
) -> Rows[Chunk]:
    """The same pages as passages, cut at their headings."""
    return window.onto(collection.chunks(**chosen, chunk_size=chunk_size))


@router.get("/page")
def page(collection: Existing, url: Address) -> PageView:
    """One stored page, with its reasons, links and versions."""
    return collection.page(url)


@router.get("/why")
def why(collection: Existing, url: Address) -> Explanation:
    """Why an address was kept, dropped or never fetched."""
    return collection.why(url)


@router.get("/pending")
def pending(collection: Existing, window: Windowed) -> Rows[Pending]:
    """The addresses that are queued for a later run."""
    return window.onto(collection.pending())


@router.get("/forms")
def forms(
    collection: Existing,
    window: Windowed,
    all: Annotated[bool, Query(description="Every form of every page, of all kinds.")] = False,
    structured: Annotated[bool, Query(description="Only forms with several fields.")] = False,
    topic: Annotated[str | None, Query(description="Only those of sites on this topic.")] = None,
    site: Annotated[str | None, Query(description="Only those of this site.")] = None,
) -> Rows[FoundForm]:
    """The search forms of on-topic sites, each once."""
    return window.onto(collection.forms(all=all, structured=structured, topic=topic, site=site))


@router.get("/rank")
def rank(
    collection: Existing,
    by: Measure = "citations",
    top: Annotated[int, Query(ge=1, le=MOST_ROWS, description="Rows to give.")] = 20,
    all: Annotated[bool, Query(description="Also what is cited but has no kept page.")] = False,
    pages: Annotated[bool, Query(description="Rank pages, not sites.")] = False,
    topic: str | None = None,
    lang: str | None = None,
    band: Band | None = None,
    offset: Annotated[int, Query(ge=0, le=10**9, description="Rows to pass over.")] = 0,
) -> Ranks:
    """Sites or pages, ranked by the links of the kept pages."""
    found = collection.rank(
        by, top=offset + top, all=all, pages=pages, topic=topic, lang=lang, band=band
    )
    total = found.bands[band] if band else sum(found.bands.values())
    return Ranks(found.rows[offset:], found.bands, total)


@router.get("/clusters")
def clusters(collection: Existing, k: Groups = None, sites: OfSites = False) -> list[Cluster]:
    """Groups of the kept pages, each named by its terms."""
    return collection.clusters(k, sites=sites)


@router.get("/cluster")
def cluster(
    collection: Existing,
    window: Windowed,
    group: Annotated[int, Query(description="The group's number.")],
    k: Groups = None,
    sites: OfSites = False,
) -> Rows[StoredPage]:
    """The pages of one group, the most typical first."""
    return window.onto(collection.cluster(group, k, sites=sites))


@router.get("/versions")
def versions(collection: Existing, url: Address) -> list[PageVersion]:
    """A page's stored versions, oldest first."""
    return collection.versions(url)


@router.get("/labels")
def labels(collection: Existing, window: Windowed) -> Rows[TaughtLabel]:
    """The labels that people have given."""
    return window.onto(collection.labels())


@router.get("/changes")
def changes(
    collection: Existing,
    window: Windowed,
    since: Annotated[str | None, Query(description="A date, a time, or an age like 7d.")] = None,
    run: RunNumber = None,
) -> Rows[Change]:
    """The changed, new and gone pages that refreshes have found, newest first."""
    newest = deque(collection.changes(since=since, run=run), window.offset + window.limit + 1)
    return window.onto(reversed(newest))


@router.get("/diff")
def diff(
    collection: Existing, url: Address, old: Version = None, new: Version = None
) -> Difference:
    """How two versions of a page differ: by default, its last two."""
    return Difference(url, collection.diff(url, old, new))


@router.get("/lessons")
def lessons(
    collection: Existing,
    limit: Annotated[int, Query(ge=1, le=100, description="Pages to give.")] = 10,
    at_random: Annotated[bool, Query(description="Random kept pages, for precision.")] = False,
) -> list[Lesson]:
    """Pages for a person to label: those that the model is least sure of."""
    return collection.lessons(limit, at_random=at_random)


@router.get("/precision")
def precision(collection: Existing) -> Precision | None:
    """The share of right labels among the pages checked at random, if any have been."""
    return collection.precision()
