"""The chance that a link leads to each topic, learned as the crawl goes.

The factors are those of the ranking model of Jaganathan and Karthikeyan: relevance of the anchor,
the address, the surrounding text and the parents; the site's record; promise; and authority.
"""

import time
from urllib.parse import unquote

import numpy as np

from tamis.arrays import Floats, Ints, load_arrays, positions, save_arrays, sigmoid, unit
from tamis.engine.lease import Lease
from tamis.frontier.factors import WEIGHTS, Factor
from tamis.frontier.queue import Frontier
from tamis.frontier.scorer import LinkScorer, Source
from tamis.text.terms import Bag, terms_of_each
from tamis.topics.embeddings import DIMENSIONS
from tamis.topics.prior import Prior

BIAS = -1.9  # So that half the links that score 0 were on topic in those crawls.
WORDS = 6
BUCKETS = 2**16
RIDGE = 1.5
CENTRAL_ODDS = 2.0
READ_SEEDS, READ_CHARACTERS = 24, 60
CLOSE_LOOKS_A_PAGE = 5
MOST_CLOSE_LOOKS = 96  # At one time, since no request leaves meanwhile.
CLOSE_LOOK_SECONDS, CLOSE_LOOK_SHARE = 3.0, 0.03
SMALL_BUDGET = 1000

_WEIGHTS = np.array([WEIGHTS[factor] for factor in sorted(Factor)], np.float32)


def link_text(url: str, anchor: str) -> str:
    """A link's anchor and the last part of its path, unless one repeats the other."""
    name = url.partition("?")[0].rstrip("/")[-120:].rpartition("/")[2]
    slug = unquote(name.rpartition(".")[0] or name).replace("_", " ").replace("-", " ")
    if anchor.startswith("http") or anchor.lower() in slug.lower():
        return slug
    return anchor if slug.isdigit() or slug.lower() in anchor.lower() else f"{anchor} {slug}"


def _relevance(source: Source) -> Floats:
    """A page's chances, graded by how central it is to each topic's description.

    A crawl that took every page at the topic's edge at full worth would drift over that edge.
    """
    assert source.chances is not None
    evidence = np.frombuffer(source.page.evidence if source.page else b"", np.float32)
    if not evidence[:2].any():  # The word model could not read it.
        return source.chances
    grade = sigmoid((evidence[DIMENSIONS:] - CENTRAL_ODDS) / 2) / 0.9
    graded: Floats = np.sqrt(source.chances) * grade
    return graded


class TopicScorer(LinkScorer):
    """A link's evidence is its count of parents and, for each topic, three sums over them:
    their chances, their chances shared among their links, and the surrounding text's closeness."""

    saved_as = "TopicRanker"
    is_selective = True

    def __init__(self, prior: Prior, capacity: int, budget: int) -> None:
        super().__init__()
        self._prior, topics = prior, len(prior.names)
        self.lanes, self.width = topics, 3 * topics + 1
        self._words = np.zeros((capacity, WORDS), np.uint32)
        self._rows = np.zeros((capacity, WORDS), np.int32)
        self._close: dict[int, Floats] = {}
        self._has_close = np.zeros(capacity, bool)
        self._parts = np.zeros((capacity, len(Factor)), np.float16)
        self._began, self._close_seconds = time.monotonic(), 0.0
        # The fewer the requests, the more it is worth to choose each one well.
        self._allowance = CLOSE_LOOK_SECONDS * min(1, SMALL_BUDGET / max(budget, 1))
        self._lessons: list[tuple[Floats, Source, int]] = []
        self._seeds: list[tuple[str, Floats]] = []
        # Each record's last column counts pages; the others sum their chances.
        self._records = {
            "total": np.zeros(topics + 1, np.float32),
            "terms": np.zeros((BUCKETS, topics + 1), np.float32),
            "sites": np.zeros((BUCKETS, topics + 1), np.float32),
            "new links": np.zeros(BUCKETS, np.float32),
            "pages": np.zeros((DIMENSIONS, topics + 1), np.float32),
            "seeds": np.zeros((DIMENSIONS, topics), np.float32),
            "gram": np.zeros((DIMENSIONS, DIMENSIONS), np.float32),
            "errors": np.zeros((DIMENSIONS, topics), np.float32),
        }
        self._directions = self._fit()

    def trails(self, source: Source, sites: Ints) -> Ints | int:
        is_off_topic = source.chances is not None and max(source.chances.tolist()) <= 0.3
        return min(source.trail + 1, 9) * is_off_topic

    def weigh(self, frontier: Frontier, source: Source, slots: Ints, places: Ints) -> None:
        topics = self.lanes
        chances = np.full(topics, 0.3, np.float32) if source.chances is None else _relevance(source)
        added = np.empty((len(slots), self.width), np.float32)
        added[:] = np.concatenate(
            [chances, chances / min(len(source.links), 500), 0.2 * chances, [1]]
        )
        if source.page and source.page.link_contexts:
            contexts = np.frombuffer(source.page.link_contexts, np.float32).reshape(-1, topics)
            added[:, 2 * topics : -1] = contexts[places]
        frontier.evidence[slots] += added

    def score(self, frontier: Frontier, slots: Ints) -> tuple[Floats, Ints]:
        self._digest_lessons()
        self._read_new(frontier, slots[frontier.is_new[slots]])
        parts = self._factors(frontier, slots)
        odds = np.tensordot(_WEIGHTS, parts, 1) + BIAS
        lanes, every = odds.argmax(1), np.arange(len(slots))
        self._parts[slots] = parts[:, every, lanes].T * _WEIGHTS
        return odds[every, lanes], lanes

    def reconsider(self, frontier: Frontier, order: Ints, taken: int) -> Ints:
        """The whole sentence model reads the best links' anchors, in a small share of the time."""
        began = time.monotonic()
        allowed = self._allowance + CLOSE_LOOK_SHARE * (began - self._began)
        if not self._prior.embeddings or self._close_seconds > allowed:
            return order[:0]
        self._read_seeds()
        head = order[:2000]
        head = head[~self._has_close[head] & (frontier.links["seed"][head] == 0)]
        count = min(CLOSE_LOOKS_A_PAGE * taken, MOST_CLOSE_LOOKS) // self.lanes + 4
        slots = np.concatenate([head[frontier.lane[head] == n][:count] for n in range(self.lanes)])
        texts = {s: link_text(frontier.urls[s], frontier.anchors[s]) for s in slots.tolist()}
        texts = {slot: text for slot, text in texts.items() if self._prior.embeddings.reads(text)}
        if texts:
            self._close |= zip(
                texts, self._prior.embeddings.encode(list(texts.values())), strict=True
            )
            self._has_close[list(texts)] = True
        self._close_seconds += time.monotonic() - began
        return slots

    def choose(self, frontier: Frontier, slot: int) -> bytes | None:
        return bytes(self._parts[slot])

    def learn(
        self, frontier: Frontier, lease: Lease, source: Source | None, new_links: int
    ) -> None:
        if source and source.page and source.chances is not None and lease.with_contexts:
            slot = lease.slot
            anchor = self._close[slot] if self._has_close[slot] else self._rows[slot].copy()
            self._lessons.append((anchor, source, new_links))
            is_telling = lease.is_seed and source.chances.max() > 0.5
            if is_telling and len(self._seeds) < READ_SEEDS:
                self._seeds.append((source.page.title[:READ_CHARACTERS], _relevance(source)))

    def save(self) -> bytes:
        self._digest_lessons()
        return save_arrays(self._records)

    def load(self, saved: bytes) -> None:
        self._records = load_arrays(saved)
        self._directions = self._fit()

    def _read_seeds(self) -> None:
        """The seeds that are on topic show what kind of page the user has in mind."""
        seeds = [seed for seed in self._seeds if seed[0] and self._prior.embeddings.reads(seed[0])]
        self._seeds = []
        if seeds:
            titles = self._prior.embeddings.encode([title for title, _ in seeds])
            shares = np.array([relevance for _, relevance in seeds])
            self._records["seeds"] += titles.T @ (shares * (shares > 0.2))
            self._directions = self._fit()

    def _read_new(self, frontier: Frontier, slots: Ints) -> None:
        if not len(slots):
            return
        places = slots.tolist()
        found, owner = terms_of_each(
            [link_text(frontier.urls[s], frontier.anchors[s]) for s in places]
        )
        column = np.arange(len(owner)) - owner.searchsorted(owner)
        words = np.zeros((len(slots), WORDS), np.uint32)
        words[owner[column < WORDS], column[column < WORDS]] = found[column < WORDS]
        self._words[slots], self._rows[slots] = (
            words,
            positions(self._prior.embeddings.terms, words),
        )
        for slot in slots[self._has_close[slots]].tolist():
            del self._close[slot]
        self._has_close[slots] = False

    def _vectors(self, rows: Ints) -> Floats:
        table = self._prior.embeddings.vectors
        total = table.take(rows[:, 0], 0)
        for column in rows.T[1:]:
            known = np.flatnonzero(column < len(table) - 1)
            total[known] += table.take(column[known], 0)
        return unit(total)

    def _factors(self, frontier: Frontier, slots: Ints) -> Floats:
        """An array of factors, by links, by topics."""
        topics, records = self.lanes, self._records
        words, rows, close = self._words[slots], self._rows[slots], self._has_close[slots]
        vectors = self._vectors(rows)
        if close.any():
            vectors[close] = [self._close[slot] for slot in slots[close].tolist()]
        near, learned, seeds, on, off, rivals = np.split(
            vectors @ self._directions, np.arange(1, 6) * topics, 1
        )
        sizes = np.maximum(np.count_nonzero(words, 1), 1)[:, None]
        unread = ((words > 0) & (rows == len(self._prior.embeddings.terms))).sum(1)[:, None] / sizes
        evidence, links = frontier.evidence[slots], frontier.links[slots]
        parents, count = evidence[:, :topics], np.maximum(evidence[:, -1:], 1)
        site = records["sites"][links["site"] % BUCKETS]
        yielded = records["new links"][links["site"] % BUCKETS, None] / (site[:, -1:] + 1)
        factors = {
            Factor.ANCHOR: near,
            Factor.RIVAL: rivals.max(1, keepdims=True),
            Factor.PAID_OFF: learned,
            Factor.SEED_TITLES: seeds,
            Factor.ON_TOPIC_PAGES: on,
            Factor.OFF_TOPIC_PAGES: off,
            Factor.WORDS: np.einsum("lwt->lt", self._lift(records["terms"][words % BUCKETS]))
            / sizes,
            Factor.KEYWORD: np.minimum(np.einsum("lwt->lt", self._prior.keyword_hits(words)), 1),
            Factor.CONTEXT: evidence[:, 2 * topics : -1] / count,
            Factor.AUTHORITY: np.log(evidence[:, topics : 2 * topics] + 0.003),
            Factor.OFF_TOPIC_PARENTS: np.log1p(np.maximum(count - parents, 0)),
            Factor.UNREAD_ANCHOR: np.where(close[:, None], 0, unread) * parents / count,
            Factor.SITE_RECORD: self._lift(site),
            Factor.SITE_SHARE: site[:, -1:] / (records["total"][-1] + 10),
            Factor.PROMISE: np.where(site[:, -1:] > 0, np.log1p(yielded) - 2, 0).clip(-2, 1),
            Factor.TUNNEL: links["trail"][:, None],
        }
        parts = np.empty((len(Factor), len(slots), topics), np.float32)
        for factor, values in factors.items():
            parts[factor] = values
        return parts

    def _lift(self, record: Floats) -> Floats:
        """How much more often than the crawl as a whole a record's pages were on topic."""
        total = self._records["total"]
        base = (total[:-1] + 0.5 / self.lanes) / (total[-1] + 1)
        lift: Floats = (record[..., :-1] - base * record[..., -1:]) / (record[..., -1:] + 3)
        return lift

    def _digest_lessons(self) -> None:
        if not self._lessons:
            return
        records, lessons, self._lessons = self._records, self._lessons, []
        verdicts = np.ones((len(lessons), self.lanes + 1), np.float32)
        anchors, pages = np.zeros((2, len(lessons), DIMENSIONS), np.float32)
        plain = [n for n, (anchor, _, _) in enumerate(lessons) if len(anchor) == WORDS]
        if plain:
            anchors[plain] = self._vectors(np.array([lessons[n][0] for n in plain]))
        for n, (anchor, source, new_links) in enumerate(lessons):
            assert source.page
            verdicts[n, :-1] = _relevance(source)
            pages[n] = np.frombuffer(source.page.evidence, np.float32, DIMENSIONS)
            if len(anchor) == DIMENSIONS:
                anchors[n] = anchor
            records["terms"][Bag.unpack(source.page.bag).terms % BUCKETS] += verdicts[n]
            records["sites"][source.site % BUCKETS] += verdicts[n]
            records["new links"][source.site % BUCKETS] += new_links
        records["terms"][0] = 0  # Where the empty places of short anchors look.
        records["total"] += verdicts.sum(0)
        records["pages"] += pages.T @ verdicts
        records["gram"] += anchors.T @ anchors
        expected = 0.3 / self.lanes + 0.7 * anchors @ self._prior.centres.T
        records["errors"] += anchors.T @ (verdicts[:, :-1] - expected)
        self._directions = self._fit()

    def _fit(self) -> Floats:
        """The directions that an anchor's vector is measured along, side by side."""
        records, centres = self._records, self._prior.centres
        on_topic, every = records["pages"][:, :-1].T, records["pages"][:, -1]
        ridge = np.linalg.solve(records["gram"] + RIDGE * np.eye(DIMENSIONS), records["errors"])
        parts = (
            centres,
            ridge.T,
            unit(records["seeds"].T),
            unit(on_topic + 2 * centres),
            unit(every - on_topic),
            self._prior.rivals,
        )
        return np.vstack(parts).T.astype(np.float32)
