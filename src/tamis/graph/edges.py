"""From the stored link blobs to a sparse matrix, by keys alone and without unzipping an address."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tamis.arrays import Ints, Mask
from tamis.content.links import Links, Role
from tamis.graph.aliases import Aliases
from tamis.graph.keys import ABSENT, KeyIndex
from tamis.graph.nodes import Members, Nodes, Outsiders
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
    weights: Any
    links: Ints
    citations: Ints

    def adjacency(self) -> Any:
        weights = self.weights
        return csr_array((np.ones(weights.nnz), weights.indices, weights.indptr), weights.shape)


class _Batch(NamedTuple):
    """For each link, the number of its page among the members, and the keys of its target."""

    sources: Ints
    keys: Ints
    sites: Ints


class _Edges(NamedTuple):
    """For each link, the numbers of its page and its target, and whether it leaves its site."""

    sources: Ints
    targets: Ints
    external: Mask


def load_graph(db: Database, filters: Filters, pages: bool, everything: bool) -> Graph:
    """The graph of the kept `pages` or of their sites, with `everything` that they cite or not."""
    members, aliases = Members(db, filters), Aliases(db)
    batches = _batches(db, members, aliases)
    (sources, targets, external), outsiders = _edges(batches, members, pages, everything)
    nodes = Nodes(db, members, outsiders, aliases, pages)
    size = len(nodes)
    cited = targets[external]
    by_site = _counted(members.sites.take(sources[external]), cited, size)
    weights = _counted(sources, targets, size) if pages else by_site
    links = np.bincount(cited, minlength=size)
    return Graph(nodes, weights, links, np.bincount(by_site.indices, minlength=size))


def _batches(db: Database, members: Members, aliases: Aliases) -> Iterator[_Batch]:
    for start in range(0, len(members.ids), PAGES_A_READ):
        ids = as_json(members.ids[start : start + PAGES_A_READ])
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
    """The links that, now that they have moved, say what another link of their page says."""
    pairs = batch.keys ^ batch.sources  # Keys are hashes, so this stands for the pair.
    suspects = np.flatnonzero(counted & (KeyIndex(pairs[moved]).find(pairs) != ABSENT))
    return np.delete(suspects, np.unique(pairs[suspects], return_index=True)[1])


def _edges(
    batches: Iterator[_Batch], members: Members, pages: bool, everything: bool
) -> tuple[_Edges, Outsiders]:
    inside = members.keys if pages else members.site_keys
    index, own_sites = KeyIndex(inside), members.site_keys[members.sites]
    parts = [_Edges(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, bool))]
    unknown = [np.zeros(0, np.int64)]
    for batch in batches:
        external = batch.sites != own_sites.take(batch.sources)
        wanted = batch.keys != members.keys.take(batch.sources) if pages else external
        keys = (batch.keys if pages else batch.sites)[wanted]
        part = _Edges(batch.sources[wanted], index.find(keys), external[wanted])
        known = part.targets != ABSENT
        if everything:
            unknown.append(keys[~known])
        parts.append(part if everything else _Edges(*(column[known] for column in part)))
    edges = _Edges(*map(np.concatenate, zip(*parts, strict=True)))
    return edges, _number_outsiders(edges, np.concatenate(unknown), len(inside), members.ids)


def _number_outsiders(edges: _Edges, keys: Ints, first: int, page_ids: Ints) -> Outsiders:
    """Give the absent targets, whose `keys` these are, numbers from `first` on, in place."""
    absent = edges.targets == ABSENT
    distinct, numbers = np.unique(keys, return_inverse=True)
    edges.targets[absent] = first + numbers
    witnesses = np.zeros(len(distinct), np.int32)
    witnesses[numbers] = edges.sources[absent]
    return Outsiders(distinct, page_ids[witnesses])


def _counted(rows: Ints, columns: Ints, size: int) -> Any:
    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), (size, size))
