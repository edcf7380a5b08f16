"""`tamis clusters`: groups are fitted to an even sample, and the rest join them in chunks."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from tamis import plots
from tamis.arrays import Floats, Ints, Terms
from tamis.compression import texts_of
from tamis.errors import UsageError
from tamis.store import database
from tamis.store.database import Database, as_json
from tamis.store.reader import StoredPage, page_numbered, stored_page
from tamis.store.saved_results import Arrays, saved_or
from tamis.text.stopwords import MAIN_LANGUAGE_SHARE, stop_words
from tamis.text.terms import Bag, sample, spellings
from tamis.topics.clusters import Grouping, evenly, telling_terms

MOST_GROUPS = 200
SAMPLE = 5000
PAGES_A_READ = 2000
PAGES_A_SITE = 20
TERMS_A_SITE = 400
SHOWN_TERMS = 8
SHOWN_EXAMPLES = 3
PAGES_TO_SPELL = 40

_MAIN_LANGUAGES = """
    SELECT lang FROM tallies WHERE verdict = 'kept' GROUP BY lang
    HAVING sum(pages) >= ? * (SELECT sum(pages) FROM tallies WHERE verdict = 'kept')
"""
_BAGS = """
    SELECT f.bag FROM json_each(?) wanted CROSS JOIN features f ON f.page = wanted.value
    ORDER BY wanted.key
"""
_KEPT = """
    SELECT p.id, p.site FROM pages p CROSS JOIN features f ON f.page = p.id
    WHERE +p.kept AND p.id > ?
"""
_TEXT = """
    SELECT v.title, c.texts, p.lang FROM pages p JOIN versions v ON v.id = p.version
    LEFT JOIN contents c ON c.version = v.id WHERE p.id = ?
"""

log = logging.getLogger(__name__)

# The ids of the pages that stand for one thing to group: a page, or a site.
Item = Sequence[int]


@dataclass(frozen=True)
class Cluster:
    """`examples` are the addresses, or the sites, that lie nearest to the group's centre."""

    number: int
    size: int
    terms: list[str]
    examples: list[str]

    @property
    def name(self) -> str:
        return ", ".join(self.terms) or "(no words of its own)"


@dataclass(frozen=True)
class Members:
    """The kept pages of one group, or of its sites, the most typical first."""

    cluster: Cluster
    folder: Path
    ids: list[int]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[StoredPage]:
        with database.reading(self.folder) as db:
            for page in self.ids:
                if row := page_numbered(db, page):
                    yield stored_page(row).placed(self.folder, row["version"])


def clusters(
    folder: Path, k: int | None = None, sites: bool = False, plot: str | Path | None = None
) -> list[Cluster]:
    """The groups from the largest down."""
    plots.check_paths(plot)
    found = _found(folder, k, sites)
    groups, noun = _clusters_in(found), "sites" if sites else "pages"
    if k and 0 < len(groups) < k:
        log.info(f"These {noun} are too few or too alike for {k} groups.")
    if plot and groups:
        bars = [plots.Bar(f"{c.number}. {', '.join(c.terms[:4])}", c.size) for c in groups]
        plots.cluster_map(Path(plot), found["points"], found["point_labels"], bars, noun)
    return groups


def members(folder: Path, number: int, k: int | None, sites: bool) -> Members:
    """The same collection always gives the same groups, so a number is enough to name one."""
    if number > len(groups := _clusters_in(found := _found(folder, k, sites))):
        raise UsageError(f"There is no group {number}. There are {len(groups)}.")
    ids = found["pages"][found["labels"] == number - 1].tolist()
    return Members(groups[number - 1], folder, ids)


def _clusters_in(found: Arrays) -> list[Cluster]:
    return [Cluster(**fields) for fields in orjson.loads(found["clusters"].item())]


def _found(folder: Path, k: int | None, sites: bool) -> Arrays:
    def compute() -> Arrays:
        with database.reading(folder) as db:
            return _grouped(db, k, sites)

    if k and k > MOST_GROUPS:
        raise UsageError(f"-k must be at most {MOST_GROUPS}, not {k:,}.")
    return saved_or(compute, folder, "clusters", k, sites)


def _grouped(db: Database, k: int | None, sites: bool) -> Arrays:
    """The clusters as JSON, their pages with the most typical first, and the sample in a plane."""
    if not (by_site := _by_site(db)):
        return {"clusters": np.array(b"[]")}
    # In the order of their sites, so that an even sample takes its share of each site.
    whole: list[Item] = list(by_site) if sites else [(page,) for site in by_site for page in site]
    items = whole
    if sites:
        items = [[pages[place] for place in evenly(len(pages), PAGES_A_SITE)] for pages in whole]
    sampled = evenly(len(items), SAMPLE)
    bags = _bags(db, [items[place] for place in sampled])
    grouping = Grouping.fit(bags, k)
    labels, closeness = _assign(db, items, grouping, PAGES_A_READ // (PAGES_A_SITE if sites else 1))
    order, groups, stops = np.argsort(-closeness, kind="stable"), [], _stop_words(db)
    for group, terms in enumerate(telling_terms(bags, labels[sampled], labels.max() + 1)):
        places = order[labels[order] == group]
        typical = [items[place] for place in places[:PAGES_TO_SPELL]]
        examples = _names(db, typical[:SHOWN_EXAMPLES], sites)
        words = _spelled(db, terms, typical, stops)
        groups.append(Cluster(group + 1, len(places), words, examples))
    ordered = [whole[place] for place in order.tolist()]
    return {
        "clusters": np.array(orjson.dumps(groups)),
        "pages": np.array([page for pages in ordered for page in pages]),
        "labels": np.repeat(labels[order], list(map(len, ordered))),
        "points": grouping.flattened(bags),
        "point_labels": labels[sampled],
    }


def _by_site(db: Database) -> list[list[int]]:
    """The kept pages of each site, in the order of the sites' names."""
    by_site = defaultdict(list)
    for page, site in db.rows(_KEPT, size=5000):
        by_site[site].append(page)
    return [pages for _, pages in sorted(by_site.items())]


def _bags(db: Database, items: Sequence[Item]) -> list[Bag]:
    rows = db.execute(_BAGS, (as_json([page for item in items for page in item]),))
    return [_merged([Bag.unpack(next(rows)["bag"]) for _ in item]) for item in items]


def _merged(bags: list[Bag]) -> Bag:
    if len(bags) == 1:
        return bags[0]
    terms, places = np.unique(np.concatenate([bag.terms for bag in bags]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([bag.counts for bag in bags]))
    common = np.sort(np.argsort(-counts, kind="stable")[:TERMS_A_SITE])
    return Bag(terms[common], counts[common].astype(np.float32))


def _assign(db: Database, items: list[Item], grouping: Grouping, step: int) -> tuple[Ints, Floats]:
    """Each item's group, numbered from the largest down, and its cosine to the group's centre."""
    parts = [grouping.assign(_bags(db, items[at : at + step])) for at in range(0, len(items), step)]
    labels, closeness = map(np.concatenate, zip(*parts, strict=True))
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    return np.argsort(by_size)[labels], closeness


def _stop_words(db: Database) -> frozenset[str]:
    """Of the main languages. A page in two has lost only those of one."""
    langs = db.execute(_MAIN_LANGUAGES, (MAIN_LANGUAGE_SHARE,))
    return frozenset[str]().union(*(stop_words(lang or None) for (lang,) in langs))


def _spelled(db: Database, terms: Terms, typical: list[Item], stops: frozenset[str]) -> list[str]:
    """Terms are hashes of stems, so their words are looked for in the group's typical pages."""
    words: dict[int, str] = {}
    wanted = terms.tolist()
    pages = [item[turn] for turn in range(PAGES_A_SITE) for item in typical if turn < len(item)]
    for page in pages[:PAGES_TO_SPELL]:
        if all(term in words for term in wanted[:SHOWN_TERMS]):
            break
        title, texts, lang = db.execute(_TEXT, (page,)).fetchone()
        words = spellings(sample(title, texts_of(texts)[0]), lang) | words
    found = dict.fromkeys(words[term] for term in wanted if term in words)
    return [word for word in found if word not in stops][:SHOWN_TERMS]


def _names(db: Database, items: list[Item], sites: bool) -> list[str]:
    sql = f"SELECT {'site' if sites else 'url'} FROM pages WHERE id = ?"
    return [db.one(sql, item[0]) for item in items]
