"""The chance that a link leads to each topic, learned as the crawl goes.

The factors are those of the ranking model of Jaganathan and Karthikeyan: relevance of the anchor,
the address, the surrounding text and the parents; the site's record; promise; and authority.
To those it adds what the crawl has learned of each site's structure.
"""

from itertools import repeat

import numpy as np

from tamis.arrays import Floats, Ints, Mask, load_arrays, rows_of, save_arrays, unit
from tamis.engine.lease import Lease
from tamis.frontier.factors import Factor
from tamis.frontier.queue import Frontier
from tamis.frontier.scorer import LinkScorer
from tamis.frontier.sources import Batch, Source
from tamis.frontier.structure.payoffs import Payoffs
from tamis.frontier.topical.anchors import Anchors
from tamis.frontier.topical.rewards import appraise
from tamis.text.paths import split
from tamis.text.terms import Bag
from tamis.topics.embeddings import DIMENSIONS
from tamis.topics.prior import Evidence, Prior
from tamis.topics.relevance import fitted

BUCKETS = 2**16
RIDGE = 1.5
READ_SEEDS, READ_CHARACTERS = 24, 60
CLOSE_LOOKS_A_PAGE = 5
SIGNPOST_FADING = 0.5

# A link's evidence has a count of its parents, and for each topic: the sums of their chances, of
# their chances shared among their links, and of the surrounding text's closeness; the best of their
# rewards; and the best of the anchors that led to them.
CHANCES, SHARES, CONTEXTS, BEST_PARENT, SIGNPOST = range(KINDS := 5)


def fitted_weights() -> Floats:
    """For flat sites and for nested ones: a weight for each factor, and then the bias."""
    names = [*(factor.name.lower() for factor in Factor), "bias"]
    return np.array([fitted("links")[name] for name in names], np.float32).T


def _contexts(batch: Batch, topics: int) -> tuple[Floats, Mask]:
    """How close the words around each link are to each topic, and which sources know."""
    known = [source.page.link_contexts if source.page else b"" for source in batch.sources]
    padded = map(bytes.ljust, known, (4 * topics * batch.sizes).tolist(), repeat(b"\0"))
    contexts = np.frombuffer(b"".join(padded), np.float32).reshape(-1, topics)
    return contexts, np.array([[bool(each)] for each in known])


class TopicScorer(LinkScorer):
    saved_as = "TopicRanker"
    is_selective = has_odds = can_be_sure = True

    def __init__(self, prior: Prior, capacity: int, budget: int) -> None:
        super().__init__()
        self._prior, topics = prior, len(prior.names)
        self.lanes, self.width = topics, KINDS * topics + 1
        self._weights = fitted_weights()
        self._anchors = Anchors(prior.embeddings, capacity, budget)
        self._payoffs = Payoffs(topics, capacity)
        self._parts = np.zeros((capacity, len(Factor)), np.float16)
        self._signs = np.zeros((capacity, topics), np.float32)
        self._folder_names = np.zeros((capacity, topics), np.float32)
        self._names: Floats | None = None
        self._lessons: list[tuple[Floats | Ints, Source, int]] = []
        self._seeds: list[tuple[str, bool, Floats]] = []
        # Each record's last column counts pages; the others sum their chances.
        self._records: dict[str, Floats] = {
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

    @property
    def nesting(self) -> float:
        return self._payoffs.nesting

    def sift(self, fresh: list[tuple[Lease, Source]]) -> None:
        """`learn` takes them one by one, and appraising them together is far cheaper."""
        appraise(self._prior, [source for lease, source in fresh if lease.with_contexts])

    def trails(self, batch: Batch) -> Ints:
        return batch.spread(
            [
                min(s.trail + 1, 9) * (s.chances is not None and max(s.chances.tolist()) <= 0.3)
                for s in batch.sources
            ]
        )

    def weigh(self, frontier: Frontier, batch: Batch, slots: Ints, places: Ints) -> None:
        sources, (rewards, chances) = batch.sources, appraise(self._prior, batch.sources)
        own = np.array([source.slot for source in sources])
        shares, signs = chances / batch.sizes.clip(1, 500)[:, None], self._signs[own]
        parts = [chances, shares, 0.2 * chances, rewards, signs * (own >= 0)[:, None]]
        by_source, best = np.stack(parts, 1, dtype=np.float32), rewards.max(1)
        contexts, has_context = _contexts(batch, self.lanes)
        listed = self._payoffs.listed_by(batch)
        langs = np.array([source.page and source.page.lang for source in sources], object)
        for some in batch.rounds(places):
            owner, evidence = batch.owner[some], frontier.evidence.take(slots[some], 0)
            kinds, told = evidence[:, :-1].reshape(len(some), KINDS, -1), by_source.take(owner, 0)
            told[:, CONTEXTS] = np.where(has_context[owner], contexts[some], told[:, CONTEXTS])
            is_best = best[owner] > kinds[:, BEST_PARENT].max(1)
            self._payoffs.note_listing(slots[some], listed.take(some, 0), evidence[:, -1], is_best)
            kinds[:, :BEST_PARENT] += told[:, :BEST_PARENT]
            kinds[:, BEST_PARENT:] = np.maximum(kinds[:, BEST_PARENT:], told[:, BEST_PARENT:])
            evidence[:, -1] += 1
            frontier.evidence[slots[some]], self._anchors.langs[slots[some]] = (
                evidence,
                langs[owner],
            )

    def score(self, frontier: Frontier, slots: Ints) -> tuple[Floats, Ints]:
        parts = self.factors(frontier, slots)
        weights = np.array([1 - self.nesting, self.nesting], np.float32) @ self._weights
        odds = np.tensordot(weights[:-1], parts.swapaxes(1, 2), 1).T + weights[-1]
        lanes, every = odds.argmax(1), np.arange(len(slots))
        self._parts[slots] = parts[:, every, lanes].T * weights[:-1]
        return odds[every, lanes], lanes

    def reconsider(self, frontier: Frontier, order: Ints, taken: int) -> Ints:
        if not self._anchors.has_time():
            return order[:0]
        self._read_names()
        self._read_seeds()
        wanted = round(CLOSE_LOOKS_A_PAGE * taken * (1 + 3 * self._payoffs.need))
        return self._anchors.look_closely(frontier, order, wanted, self.lanes)

    def choose(self, frontier: Frontier, slot: int) -> bytes | None:
        return bytes(self._parts[slot])

    def learn(
        self, frontier: Frontier, lease: Lease, source: Source | None, new_links: int
    ) -> None:
        if not lease.with_contexts:
            return
        rewards: Floats = np.zeros(self.lanes)
        if source and source.page and not source.page.flaw:
            rewards = (
                appraise(self._prior, [source])[0][0] if source.rewards is None else source.rewards
            )
        self._payoffs.learn(frontier, lease.slot, source, rewards)
        if source and source.page and source.chances is not None:
            self._lessons.append((self._anchors.keep(lease.slot), source, new_links))
            is_telling = lease.is_seed and source.chances.max() > 0.5
            if is_telling and len(self._seeds) < READ_SEEDS:
                title, is_foreign = source.page.title[:READ_CHARACTERS], source.page.lang != "en"
                self._seeds.append((title, is_foreign, appraise(self._prior, [source])[1][0]))

    def save(self) -> bytes:
        self._digest_lessons()
        return save_arrays(self._records | self._payoffs.save())

    def load(self, saved: bytes) -> None:
        self._records = load_arrays(saved)
        self._payoffs.load(self._records)
        self._directions = self._fit()

    def _read_new(self, frontier: Frontier, slots: Ints) -> None:
        urls = list(map(frontier.urls.__getitem__, slots.tolist()))
        anchors = list(map(frontier.anchors.__getitem__, slots.tolist()))
        self._anchors.read(slots, urls, anchors)
        self._payoffs.read(slots, urls, anchors)
        folders: dict[str, int] = {}
        numbers = [folders.setdefault(split(url)[0], len(folders)) for url in urls]
        names = [folder.partition("/")[2].replace("/", " ").replace("_", " ") for folder in folders]
        self._folder_names[slots] = self._prior.of_passages(names)[numbers]

    def _read_names(self) -> None:
        """The table knows only stems, which lose the sense of a name such as "arms"."""
        if self._names is None:
            prior = self._prior
            self._names = prior.embeddings.encode(prior.names, prior.is_foreign.tolist())
            is_unread = [not prior.embeddings.reads(name) for name in prior.names]
            self._names[is_unread] = prior.centres[is_unread]
            self._directions = self._fit()

    def _read_seeds(self) -> None:
        """The seeds that are on topic show what kind of page the user has in mind."""
        seeds = [seed for seed in self._seeds if seed[0] and self._prior.embeddings.reads(seed[0])]
        self._seeds = []
        if seeds:
            texts, foreign, centrality = zip(*seeds, strict=True)
            titles, shares = self._prior.embeddings.encode(texts, foreign), np.array(centrality)
            self._records["seeds"] += titles.T @ (shares * (shares > 0.2))
            self._directions = self._fit()

    def factors(self, frontier: Frontier, slots: Ints) -> Floats:
        """An array of factors, by links, by topics."""
        self._digest_lessons()
        topics, records, anchors = self.lanes, self._records, self._anchors
        if len(new := slots[frontier.is_new[slots]]):
            self._read_new(frontier, new)
        stems, close = anchors.stems.take(slots, 0).T, anchors.is_read(slots)
        vectors = anchors.vectors(slots)
        near, named, learned, seeds, on, off, rivals = np.split(
            (self._directions.T @ vectors.T).T, np.arange(1, 7) * topics, 1
        )
        near = np.maximum(near, named)
        sizes, unread = anchors.sizes[slots, None], anchors.unread[slots, None]
        evidence, links = rows_of(frontier.evidence, slots), frontier.links.take(slots)
        kinds = evidence[:, :-1].reshape(len(slots), KINDS, topics).swapaxes(0, 1)
        nearest, keyword = anchors.compare(slots, vectors, near, self._prior)
        self._signs[slots] = np.maximum(near, SIGNPOST_FADING * kinds[SIGNPOST])
        is_inner = (links["site"] == links["parent_site"])[:, None]
        parents, count = kinds[CHANCES], np.maximum(evidence[:, -1:], 1)
        site = rows_of(records["sites"], links["site"] % BUCKETS)
        yielded = records["new links"][links["site"] % BUCKETS, None] / (site[:, -1:] + 1)
        factors = {
            Factor.ANCHOR: near,
            Factor.RIVAL: rivals.max(1, keepdims=True),
            Factor.PAID_OFF: learned,
            Factor.SEED_TITLES: seeds,
            Factor.ON_TOPIC_PAGES: on,
            Factor.OFF_TOPIC_PAGES: off,
            Factor.WORDS: self._lift(rows_of(records["terms"], stems % BUCKETS)).sum(0) / sizes,
            Factor.KEYWORD: keyword,
            Factor.CONTEXT: kinds[CONTEXTS] / count,
            Factor.AUTHORITY: np.log(kinds[SHARES] + 0.003),
            Factor.OFF_TOPIC_PARENTS: np.log1p(np.maximum(count - parents, 0)),
            Factor.UNREAD_ANCHOR: np.where(close[:, None], 0, unread) * parents / count,
            Factor.SITE_RECORD: self._lift(site),
            Factor.SITE_SHARE: site[:, -1:] / (records["total"][-1] + 10),
            Factor.PROMISE: np.where(site[:, -1:] > 0, np.log1p(yielded) - 2, 0).clip(-2, 1),
            Factor.TUNNEL: links["trail"][:, None],
            Factor.MENU: is_inner * np.minimum(count / (site[:, -1:] + 3), 1) ** 2,
            Factor.BEST_PARENT: np.log(kinds[BEST_PARENT] + 0.03),
            Factor.SIGNPOST: kinds[SIGNPOST],
            Factor.FOLDER_NAME: self._folder_names[slots],
            Factor.LEAD: self._payoffs.need * near,
            Factor.NEAR_WORD: nearest,
        } | self._payoffs.factors(slots, kinds[BEST_PARENT])
        parts = np.empty((len(Factor), topics, len(slots)), np.float32).swapaxes(1, 2)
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
        self._payoffs.digest()
        if not self._lessons:
            return
        records, lessons, self._lessons = self._records, self._lessons, []
        verdicts = np.ones((len(lessons), self.lanes + 1), np.float32)
        verdicts[:, :-1] = appraise(self._prior, [source for _, source, _ in lessons])[1]
        anchors = self._anchors.kept_vectors([anchor for anchor, _, _ in lessons])
        fetched = [source.page for _, source, _ in lessons if source.page]
        pages = Evidence.unpack([page.evidence for page in fetched]).vectors
        sites = np.array([source.site for _, source, _ in lessons]) % BUCKETS
        terms = [Bag.unpack(page.bag).terms for page in fetched]
        buckets, sizes = np.concatenate(terms) % BUCKETS, list(map(len, terms))
        for sums, values in zip(records["terms"].T, verdicts.T, strict=True):
            np.add.at(sums, buckets, values.repeat(sizes))
        np.add.at(records["sites"], sites, verdicts)
        np.add.at(records["new links"], sites, [new_links for _, _, new_links in lessons])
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
            centres if self._names is None else self._names,
            ridge.T,
            unit(records["seeds"].T),
            unit(on_topic + 2 * centres),
            unit(every - on_topic),
            self._prior.rivals,
        )
        return np.vstack(parts).T.astype(np.float32)
