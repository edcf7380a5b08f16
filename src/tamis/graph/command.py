"""`tamis rank`: sites or pages in the order of their links."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tamis import plots
from tamis.arrays import Floats, Ints
from tamis.errors import UsageError
from tamis.graph.edges import Graph, load_graph
from tamis.graph.export import check_graph_path, export_graph
from tamis.graph.measures import hits, pagerank
from tamis.graph.nodes import CitedOnly, Nodes
from tamis.net.urls import readable
from tamis.store import database
from tamis.store.database import Database
from tamis.store.filters import Filters
from tamis.store.saved_results import Arrays, saved_or

MEASURES = {
    "citations": "Other sites that link here",
    "links": "Links from other sites",
    "pagerank": "PageRank",
    "hub": "Hub score (HITS)",
    "authority": "Authority score (HITS)",
}
# The fewest referring links in each band.
BANDS = {"low": 0, "medium": 100, "high": 1000}
MOST_BARS = 50

Measures = dict[str, Floats | Ints]


@dataclass(frozen=True)
class RankQuery:
    """`top` is None or 0 for every row. `filters` narrow the graph, and `band` only the rows."""

    by: str = "citations"
    top: int | None = 20
    all: bool = False
    pages: bool = False
    filters: Filters = field(default_factory=Filters)
    band: str | None = None

    def __post_init__(self) -> None:
        if self.by not in MEASURES:
            raise UsageError(f"Cannot rank by {self.by!r}. Choose from: {', '.join(MEASURES)}.")
        if self.band is not None and self.band not in BANDS:
            raise UsageError(f"There is no band {self.band!r}. Choose from: {', '.join(BANDS)}.")

    @property
    def noun(self) -> str:
        return "pages" if self.pages else "sites"


@dataclass(frozen=True)
class RankedSite:
    """`topic` is that of most of the site's kept pages."""

    site: str
    topic: str | None
    citations: int
    links: int
    pagerank: float
    hub: float
    authority: float


@dataclass(frozen=True)
class RankedPage(RankedSite):
    url: str


@dataclass(frozen=True)
class Ranking:
    """The best `rows` first. `bands` counts everything that was ranked, shown or not."""

    rows: list[RankedSite]
    bands: dict[str, int]

    def __iter__(self) -> Iterator[RankedSite]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: int) -> RankedSite:
        return self.rows[place]


def rank(
    folder: Path,
    query: RankQuery,
    plot: str | Path | None = None,
    plot_degrees: str | Path | None = None,
    graph: str | Path | None = None,
) -> Ranking:
    plots.check_paths(plot, plot_degrees)
    if graph:
        check_graph_path(Path(graph))
    # Only the nodes and their measures are saved, so what shows the links must read them again.
    web = _graph(folder, query) if graph or plot_degrees else None
    nodes, measures = (web.nodes, _measures(web)) if web else _saved(folder, query)
    bands = np.digitize(measures["links"], list(BANDS.values())) - 1
    with database.reading(folder) as db:
        rows = _rows(db, nodes, measures, _best(measures, bands, query))
        if web and graph:
            export_graph(Path(graph), nodes.describe(db, range(len(nodes))), web.weights, measures)
    if plot:
        _plot_top(Path(plot), rows[:MOST_BARS], query)
    if web and plot_degrees:
        _plot_degrees(Path(plot_degrees), web, query)
    sizes = np.bincount(bands, minlength=len(BANDS)).tolist()
    return Ranking(rows, dict(zip(BANDS, sizes, strict=True)))


def _graph(folder: Path, query: RankQuery) -> Graph:
    with database.reading(folder) as db:
        return load_graph(db, query.filters, query.pages, query.all)


def _saved(folder: Path, query: RankQuery) -> tuple[Nodes, Measures]:
    def compute() -> Arrays:
        web = _graph(folder, query)
        return {"kept": web.nodes.kept, **web.nodes.cited_only._asdict(), **_measures(web)}

    saved = saved_or(compute, folder, "rank", query.filters, query.pages, query.all)
    nodes = Nodes(saved["kept"], CitedOnly(saved["keys"], saved["citers"]), query.pages)
    return nodes, {name: saved[name] for name in MEASURES}


def _measures(web: Graph) -> Measures:
    scores: list[Any] = [web.citations, web.links, pagerank(web.weights), *hits(web.weights)]
    # Rounding lets equal scores tie, whatever the order in which they were summed.
    return {name: values.round(15) for name, values in zip(MEASURES, scores, strict=True)}


def _best(measures: Measures, bands: Ints, query: RankQuery) -> list[int]:
    """Ties go to the node with more citations, then more links, then the lower number."""
    numbers = np.arange(len(bands))
    if query.band:
        numbers = numbers[bands == list(BANDS).index(query.band)]
    if query.top and query.top < len(numbers):
        scores = measures[query.by][numbers]
        numbers = numbers[scores >= np.partition(scores, -query.top)[-query.top]]
    order = np.lexsort([-measures[name][numbers] for name in ("links", "citations", query.by)])
    best: list[int] = numbers[order[: query.top or None]].tolist()
    return best


def _rows(db: Database, nodes: Nodes, measures: Measures, numbers: list[int]) -> list[RankedSite]:
    rows: list[RankedSite] = []
    for number, node in zip(numbers, nodes.describe(db, numbers), strict=True):
        fields: dict[str, Any] = {name: values[number].item() for name, values in measures.items()}
        fields |= {"site": node.site, "topic": node.topic}
        rows.append(
            RankedPage(**fields, url=node.name) if nodes.are_pages else RankedSite(**fields)
        )
    return rows


def _plot_top(path: Path, rows: list[RankedSite], query: RankQuery) -> None:
    bars = [plots.Bar(_short_name(row), getattr(row, query.by), row.topic) for row in rows]
    plots.top_bars(path, bars, f"Top {query.noun} by {query.by}", MEASURES[query.by])


def _short_name(row: RankedSite) -> str:
    """With a scheme before it, an Arabic address would seem to begin with its last part."""
    return readable(row.url.partition("://")[2] if isinstance(row, RankedPage) else row.site)


def _plot_degrees(path: Path, web: Graph, query: RankQuery) -> None:
    degrees = {"in": web.weights.column_sizes(), "out": web.weights.row_sizes}
    plots.degree_distribution(path, degrees, query.noun)
