"""From the stored link blobs to a sparse matrix, by keys alone and without unzipping an address."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tamis.arrays import Ints, Mask
from tamis.arrays.sparse import Sparse
from tamis.content.links import Links, Role
from tamis.graph.aliases import Aliases
from tamis.graph.keys import ABSENT, KeyIndex
from tamis.graph.nodes import CitedOnly, KeptPages, Nodes
from tamis.store.database import Database, as_json
from tamis.store.filters import Filters

PAGES_A_READ = 1000

_COUNTED = np.isin(np.arange(256), [Role.ANCHOR, Role.PART, Role.TRANSLATION])
_BLOBS = """
    SELECT wanted.key, l.links FROM json_each(?) wanted CROSS JOIN links l ON l.page = wanted.value
"""


@dataclass(frozen=True)
class Graph:
    """`weights` counts the links from each node to each other one.

    `links` and `citations` count, for each node, the links from other sites and those sites.
    """

    nodes: Nodes
    weights: Sparse
    links: Ints
    citations: Ints


class _Batch(NamedTuple):
    """For each link, the number of its page among the kept ones, and the keys of its target."""

    sources: Ints
    keys: Ints
    sites: Ints


class _Edges(NamedTuple):
    """For each link, the numbers of its page and its target, and whether it leaves its site."""

    sources: Ints
    targets: Ints
    external: Mask


def load_graph(db: Database, filters: Filters, pages: bool, everything: bool) -> Graph:
    """The graph of the kept `pages`, or of their sites. `everything` adds all that they cite."""
    kept, aliases = KeptPages(db, filters), Aliases(db)
    batches = _batches(db, kept, aliases)
    (sources, targets, external), cited_only = _edges(batches, kept, pages, everything)
    nodes = Nodes(kept.ids if pages else kept.one_of_each_site(), cited_only, pages)
    size = len(nodes)
    cited = targets[external]
    by_site = Sparse.counted(kept.sites.take(sources[external]), cited, size)
    weights = Sparse.counted(sources, targets, size) if pages else by_site
    links = np.bincount(cited, minlength=size)
    return Graph(nodes, weights, links, by_site.column_sizes())


def _batches(db: Database, kept: KeptPages, aliases: Aliases) -> Iterator[_Batch]:
    for start in range(0, len(kept.ids), PAGES_A_READ):
        ids = as_json(kept.ids[start : start + PAGES_A_READ])
        if rows := db.execute(_BLOBS, (ids,)).fetchall():
            found = [Links(blob) for _, blob in rows]
            numbers = np.array([start + place for place, _ in rows], np.int32)
            batch = _Batch(
                np.repeat(numbers, [len(links) for links in found]),
                np.concatenate([links.keys for links in found]),
                np.concatenate([links.sites for links in found]),
            )
            counted = _COUNTED.take(np.concatenate([links.roles for links in found]))
            moved = aliases.follow(batch.keys, batch.sites)
            counted[_repeats(batch, counted, moved)] = False
            yield _Batch(*(column[counted] for column in batch))


def _repeats(batch: _Batch, counted: Mask, moved: Mask) -> Ints:
    """The links that, once redirects are followed, repeat another link of the same page."""
    pairs = batch.keys ^ batch.sources  # Keys are hashes, so this stands for the pair.
    candidates = np.flatnonzero(counted & (KeyIndex(pairs[moved]).find(pairs) != ABSENT))
    return np.delete(candidates, np.unique(pairs[candidates], return_index=True)[1])


def _edges(
    batches: Iterator[_Batch], kept: KeptPages, pages: bool, everything: bool
) -> tuple[_Edges, CitedOnly]:
    inside = kept.keys if pages else kept.site_keys
    index, own_sites = KeyIndex(inside), kept.site_keys[kept.sites]
    parts = [_Edges(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, bool))]
    unknown: list[Ints] = [np.zeros(0, np.int64)]
    for batch in batches:
        external = batch.sites != own_sites.take(batch.sources)
        wanted = batch.keys != kept.keys.take(batch.sources) if pages else external
        keys = (batch.keys if pages else batch.sites)[wanted]
        part = _Edges(batch.sources[wanted], index.find(keys), external[wanted])
        known = part.targets != ABSENT
        if everything:
            unknown.append(keys[~known])
        parts.append(part if everything else _Edges._make(column[known] for column in part))
    edges = _Edges(*map(np.concatenate, zip(*parts, strict=True)))
    return edges, _number_cited_only(edges, np.concatenate(unknown), len(inside), kept.ids)


def _number_cited_only(edges: _Edges, keys: Ints, first: int, page_ids: Ints) -> CitedOnly:
    """Give the absent targets, whose `keys` these are, numbers from `first` on, in place."""
    absent = edges.targets == ABSENT
    distinct, numbers = np.unique(keys, return_inverse=True)
    edges.targets[absent] = first + numbers
    citers = np.zeros(len(distinct), np.int32)
    citers[numbers] = edges.sources[absent]
    return CitedOnly(distinct, page_ids[citers])
