"""The two-stage deep-web crawler of Bhoi and Patil, as a scorer on the ordinary frontier.

A link's score is the logarithm of the forms that it is expected to bring for each request, which
puts locating a site and exploring one on the same scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tamis.arrays import Floats, Ints, load_arrays, save_arrays, sigmoid
from tamis.content.links import Links
from tamis.deepweb.identity import DistinctForms
from tamis.deepweb.site_classifiers import CLASSIFIERS
from tamis.deepweb.trails import BUCKETS, CUES, Trails, cues_of
from tamis.engine.lease import Lease
from tamis.engine.run import Run
from tamis.frontier.backlog import SOURCE, source_of
from tamis.frontier.queue import Frontier
from tamis.frontier.scorer import FEW_CANDIDATES, LinkScorer
from tamis.frontier.sources import Batch, Source
from tamis.net.urls import key_of, site_of
from tamis.outcomes import Outcome
from tamis.text.terms import Bag
from tamis.topics.embeddings import DIMENSIONS

DEEPEST_TRAIL, DRY_PAGES, ENOUGH_FORMS = 4, 25, 10
RELEVANT = 0.08  # Low, since one home page is thin evidence and a lost site is dear.
RELEVANT_UNREAD = 0.3  # By keywords alone, no page is ever that unlikely.
FORMS_A_SITE_REQUEST = 0.3  # Hopeful, since a site that is never entered shows nothing.
FORMS_A_NEW_SITE = 0.03
HIGH_QUEUE = 0.5
VOTE = 0.3
GRADES = 16
AFTER_A_BOX, AFTER_A_QUERY_FORM = 0.25, 0.12
SPREAD = 0.3
REMEMBERED_SITES, CITED_SITES = 100_000, 500


@dataclass(slots=True)
class SiteRecord:
    """A site. `need` is what one more form is worth; `votes` counts deep sites that cite it."""

    pages: float = 0
    relevance: float = 0
    is_judged: float = 0
    dry: float = 0
    need: float = 1
    votes: float = 0
    first_page: int | None = None
    forms: DistinctForms = field(default_factory=DistinctForms)
    cites: set[int] = field(default_factory=set)

    @property
    def numbers(self) -> tuple[float, ...]:
        return self.pages, self.relevance, self.is_judged, self.dry, self.need, self.votes

    @property
    def is_off_topic(self) -> bool:
        return bool(self.is_judged) and self.relevance < RELEVANT


_UNSEEN = SiteRecord()


class FormScorer(LinkScorer):
    """`locator` is the site scorer: it judges links to new sites by anchor, URL and context."""

    saved_as = "FormHunter"
    is_selective = True
    boldness = 0.4  # The best link is often on the page that is being fetched.

    def __init__(self, run: Run, locator: LinkScorer) -> None:
        super().__init__()
        self._run, self._locator = run, locator
        self.lanes, self.width = locator.lanes, locator.width
        self._classifier = CLASSIFIERS[run.focus.site_classifier]()
        self._sites: dict[int, SiteRecord] = {}
        self._trails = Trails()
        self._cues = np.zeros((run.capacity, CUES), np.int32)
        self._directory = np.zeros(run.capacity, np.int32)
        self._directory_visits = np.zeros(BUCKETS, np.float32)
        self._is_entry = np.zeros(run.capacity, bool)
        self._grade = np.zeros(run.capacity, np.int8)
        self._entries = np.zeros((GRADES, 2))  # Of late: sites on topic and sites tried, by grade.
        self._unsearched: list[int] = []  # Deep sites whose hubs have not been looked for.
        self._cited_late: set[int] = set()  # Deep sites that off-topic pages have cited since.

    def weigh(self, frontier: Frontier, batch: Batch, slots: Ints, places: Ints) -> None:
        """A site's bare name says little, so a later anchor of words takes its place."""
        self._locator.weigh(frontier, batch, slots, places)
        places = places[self._is_entry[slots[places]]]
        for slot, anchor in zip(slots[places].tolist(), batch.anchors(places), strict=True):
            if frontier.anchors[slot] in (url := frontier.urls[slot]) and anchor not in url:
                frontier.anchors[slot], frontier.is_new[slot] = anchor, True

    def sift(self, fresh: list[tuple[Lease, Source]]) -> None:
        for lease, source in fresh:
            self._judge_site(lease, source)

    def _judge_site(self, lease: Lease, source: Source) -> None:
        """An off-topic site's links are left for a reverse search to find."""
        if not (page := source.page):
            return
        site = self._record_of(source.site)
        chance = 1.0 if source.chances is None else float(source.chances.max())
        if page.evidence:
            vector = np.frombuffer(page.evidence, np.float32, DIMENSIONS)
            if not site.is_judged:
                chance = self._classifier.judge(Bag.unpack(page.bag), vector, chance)
            chance *= vector.any() or chance >= RELEVANT_UNREAD
        site.pages += 1
        site.first_page = source.id if site.pages == 1 else site.first_page
        site.is_judged = site.pages > 1 or lease.url.count("/") == 3
        site.relevance = max(site.relevance, chance, 0.6 * lease.is_seed)
        if site.is_off_topic:
            source.followed = np.zeros(len(source.links), bool)

    def trails(self, batch: Batch) -> Ints:
        site, trail = batch.spread([(source.site, source.trail) for source in batch.sources]).T
        trails: Ints = np.where(batch.sites == site, trail + 1, 0)
        return trails

    def score(self, frontier: Frontier, slots: Ints) -> tuple[Floats, Ints]:
        self._read_new(frontier, slots[frontier.is_new[slots]])
        odds, lanes = self._locator.score(frontier, slots)
        links = frontier.links.take(slots)
        pages, relevance, _, _, need, votes = self._numbers(links["site"])
        from_deep = self._numbers(links["parent_site"])[4] < 1
        self._grade[slots] = grades = np.clip(odds + GRADES // 2, 0, GRADES - 1).astype(int)
        hits, tries = self._entries[grades].T
        is_on_topic = (hits + 3 * sigmoid(odds)) / (tries + 3) if self._locator.is_selective else 1
        locating = (
            np.log(FORMS_A_SITE_REQUEST * is_on_topic + 1e-9)
            + HIGH_QUEUE * from_deep
            + VOTE * np.log1p(votes)
        )
        forms, sites = self._trails.promise(self._cues[slots])
        exploring = np.log(
            (0.2 + 0.8 * relevance) * (need * forms + FORMS_A_NEW_SITE * sites) + 1e-9
        )
        exploring -= SPREAD * np.log1p(self._directory_visits[self._directory[slots]]) * (1 - forms)
        self._is_entry[slots] = pages == 0
        return np.where(pages == 0, locating, exploring), lanes

    def reconsider(self, frontier: Frontier, order: Ints, taken: int) -> Ints:
        return self._locator.reconsider(frontier, order[self._is_entry[order]], taken)

    def objection(self, frontier: Frontier, slot: int) -> Outcome | None:
        site = self._sites.get(int(frontier.links["site"][slot]), _UNSEEN)
        if site.is_off_topic:
            return Outcome.OFF_TOPIC_SITE
        is_deep_in = frontier.links["trail"][slot] > DEEPEST_TRAIL
        if is_deep_in or site.dry >= DRY_PAGES or len(site.forms) >= ENOUGH_FORMS:
            return Outcome.EXPLORED
        return None

    def choose(self, frontier: Frontier, slot: int) -> bytes | None:
        self._directory_visits[self._directory[slot]] += 1
        return self._locator.choose(frontier, slot) if self._is_entry[slot] else None

    def learn(
        self, frontier: Frontier, lease: Lease, source: Source | None, new_links: int
    ) -> None:
        site = self._record_of(key_of(site_of(lease.url)))
        if site.pages <= 1 or (source and source.page and source.id == site.first_page):
            self._locator.learn(frontier, lease, source, new_links)
            grade = self._grade[lease.slot]
            self._entries[grade] = 0.95 * self._entries[grade] + (site.relevance, 1)
        cited = set(source.links.sites[:CITED_SITES].tolist()) - {source.site} if source else set()
        cited -= site.cites
        new_sites = sum(key not in self._sites for key in cited)
        if not self._is_entry[lease.slot] and not lease.is_seed:
            cues, page = self._cues[lease.slot].copy(), source.id if source else None
            self._trails.tried(cues, page, lease.origin.parent or 0, new_sites)
        was_deep = site.need < 1
        site.dry += 1
        if source and source.id and self._take_forms(site, source, lease.url):
            site.dry = 0
            self._trails.credit(source.id)
            self._unsearched += [source.site] * (not was_deep)
        if site.is_off_topic:
            self._cited_late.update(filter(self._is_deep, cited))
        elif len(site.cites) < CITED_SITES:
            site.cites |= cited
            for key in cited if was_deep else site.cites:
                self._record_of(key).votes += site.need < 1

    def replenish(self, frontier: Frontier) -> Iterator[Source]:
        """Reverse search: back to the pages that link to deep sites, for their other sites.

        Hubs that were met only after their deep sites are a last resort.
        """
        if self._unsearched and self.is_running_low(frontier):
            deep, self._unsearched = self._unsearched, []
        elif self._cited_late and not len(frontier):
            deep, self._cited_late = list(self._cited_late), set()
        else:
            return
        for page in self._pages_citing(deep):
            row = self._run.db.execute(f"{SOURCE} WHERE p.id = ?", (page,)).fetchone()
            hub = source_of(row, self._run.focus)
            outward = hub.links.sites != hub.site
            if np.isin(hub.links.sites[outward], deep).any():
                hub.followed = outward if hub.followed is None else outward & hub.followed
                yield hub

    def is_running_low(self, frontier: Frontier) -> bool:
        waiting = frontier.waiting()
        return len(waiting[self._is_entry[waiting] | frontier.is_new[waiting]]) < FEW_CANDIDATES

    def save(self) -> bytes:
        numbers = np.array([site.numbers for site in self._sites.values()], np.float32)
        locator = np.frombuffer(self._locator.save(), np.uint8)
        keys = np.array(list(self._sites), np.int64)
        return save_arrays(
            {
                "keys": keys,
                "sites": numbers,
                "trails": self._trails.records.table,
                "locator": locator,
            }
        )

    def load(self, saved: bytes) -> None:
        arrays = load_arrays(saved)
        self._sites = {
            key: SiteRecord(*row)
            for key, row in zip(arrays["keys"].tolist(), arrays["sites"].tolist(), strict=True)
        }
        self._cited_late = set(filter(self._is_deep, self._sites))
        self._trails.records.table = arrays["trails"]
        self._locator.load(arrays["locator"].tobytes())

    def _record_of(self, key: int) -> SiteRecord:
        if len(self._sites) > REMEMBERED_SITES and key not in self._sites:
            del self._sites[next(iter(self._sites))]
        return self._sites.setdefault(key, SiteRecord())

    def _is_deep(self, key: int) -> bool:
        return self._sites.get(key, _UNSEEN).need < 1

    def _pages_citing(self, deep: list[int]) -> Iterator[int]:
        sql = "SELECT page, links FROM links WHERE NOT nofollow AND page > ?"
        for rows in self._run.db.chunks(sql):
            sites = [Links(blob).sites for _, blob in rows]
            owner = np.repeat([page for page, _ in rows], list(map(len, sites)))
            yield from np.unique(owner[np.isin(np.concatenate(sites), deep)]).tolist()

    def _numbers(self, sites: Ints) -> Floats:
        distinct, place = np.unique(sites, return_inverse=True)
        rows = [self._sites.get(key, _UNSEEN).numbers for key in distinct.tolist()]
        numbers: Floats = np.array(rows)[place].T
        return numbers

    def _read_new(self, frontier: Frontier, slots: Ints) -> None:
        trails = frontier.links["trail"][slots].tolist()
        for slot, trail in zip(slots.tolist(), trails, strict=True):
            url = frontier.urls[slot]
            self._cues[slot] = cues_of(url, frontier.anchors[slot], trail)
            self._directory[slot] = key_of("/".join(url.split("/")[2:-1][:2])) % BUCKETS

    def _take_forms(self, site: SiteRecord, source: Source, url: str) -> bool:
        """Whether the page has a search form that its site has not shown before."""
        known = len(site.forms)
        for form in (source.page and source.page.forms) or ():
            if form["kind"] == "search" and site.forms.add(form, url):
                site.need *= AFTER_A_QUERY_FORM if form["structured"] else AFTER_A_BOX
        if len(site.forms) > known == 0:
            self.leads.append(site_of(url))
        return len(site.forms) > known
