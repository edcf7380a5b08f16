"""Why an address was kept, dropped or never fetched, and all that is known of a stored page."""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Row

import numpy as np
import orjson

from tamis.content.links import Links
from tamis.engine.sites import Sites
from tamis.errors import UsageError
from tamis.frontier.backlog import SOURCE, source_of
from tamis.frontier.factors import stored_parts
from tamis.frontier.policy import LinkPolicy
from tamis.frontier.structure.waste import Waste
from tamis.net.urls import key_of, normalize
from tamis.outcomes import DEFERRED, Flaw, Outcome
from tamis.store import database
from tamis.store.addresses import addresses_of, stored_at
from tamis.store.curation.rulings import link_score, ruling_in_words
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.labels import Labeller, taught_topics
from tamis.store.reader import StoredPage, find, page_at, spellings_of, stored_page
from tamis.store.seeds import seed_urls
from tamis.text.terms import Bag, sample, spelled
from tamis.times import iso
from tamis.topics.embeddings import load_embeddings
from tamis.topics.model import Reasons

SHOWN_PARENTS = 5
SHOWN_FACTORS = 4
COUNTED_PARENTS = 50
LEAST_SHIFT = 0.3  # In log odds.

_FLAWS: dict[str, str] = {
    Flaw.NOINDEX: "it is marked noindex",
    Flaw.SOFT_404: "it is a soft 404: a notice that there is no such page",
    Flaw.BARRIER: "it is a login form, a challenge or a consent page, and says nothing else",
    Flaw.EMPTY: "it has no text: it may be a scan, a frameset, or empty without --render",
    Flaw.FORWARDS: "it only forwards to another address",
    Flaw.PRUNED: "it was pruned, so its body is no longer stored",
    Flaw.EXCLUDED: "its address matches --exclude, so it is not refreshed either",
    Flaw.UNMATCHED: "its address matches no --keep, so it is only followed",
    Flaw.REJECTED: "the plug-in's keep() rejected it, so it is only followed",
}


@dataclass
class Explanation:
    """`verdict` is kept, dropped, failed, redirected, read, pending, skipped or unknown.

    `terms` decided the page's topic. `link_factors` weighed most when its link was chosen.
    """

    url: str
    verdict: str
    reasons: list[str]
    topic: str | None = None
    scores: dict[str, float] = field(default_factory=dict)
    terms: list[str] = field(default_factory=list)
    link_factors: dict[str, float] = field(default_factory=dict)
    found_on: list[str] = field(default_factory=list)
    depth: int | None = None
    run: int | None = None


@dataclass(frozen=True)
class PageView:
    """`links` are addresses with their anchors, and `versions` the times of the stored copies."""

    page: StoredPage
    why: Explanation
    links: list[tuple[str, str]]
    versions: list[str]


def why(folder: Path, url: str) -> Explanation:
    with database.reading(folder) as db:
        return _explain(db, url)


def page_view(folder: Path, url: str) -> PageView:
    with database.reading(folder) as db:
        row = page_at(db, url)
        links = Links(db.one("SELECT links FROM links WHERE page = ?", row["id"]))
        times = db.execute(
            "SELECT fetched_at FROM versions WHERE page = ? ORDER BY id", (row["id"],)
        )
        pairs = list(zip(links.urls, links.anchors, strict=True))
        return PageView(stored_page(row), _explain(db, url), pairs, [iso(at) for (at,) in times])


def _explain(db: Database, typed: str) -> Explanation:
    focus = Focus.load(db)
    if row := find(db, typed) or stored_at(db, addresses_of(typed, Path())[0]):
        found = _of_page(db, focus, row) if row["version"] else _of_failure(row)
        found.depth, found.run = row["depth"], row["run"]
        found.found_on = [
            url for (url,) in db.execute("SELECT url FROM pages WHERE id = ?", (row["parent"],))
        ]
        found.link_factors = _factors(row["chosen_for"]) | link_score(db, row["key"])
        return found
    if not (urls := list(filter(None, map(normalize, spellings_of(typed))))):
        raise UsageError(f"{typed!r} is not an http or https address.")
    tries = [_of_link(db, focus, url) for url in urls]
    return next((each for each in tries if each.verdict != "unknown"), tries[0])


def _of_failure(row: Row) -> Explanation:
    outcome, detail = row["outcome"], row["detail"]
    if outcome == Outcome.REDIRECTED:
        return Explanation(row["url"], "redirected", [f"it leads to {detail}"])
    verdicts: dict[str, str] = {
        Outcome.ROBOTS: "skipped",
        Outcome.REMOVED: "skipped",
        Outcome.LISTING: "read",
    }
    reasons = [f"{outcome}: {detail}" if detail else outcome]
    reasons += ["it stays queued for the next run"] * (outcome in DEFERRED)
    return Explanation(row["url"], verdicts.get(outcome, "failed"), reasons)


def _of_page(db: Database, focus: Focus, row: Row) -> Explanation:
    reasons = ["it is gone from its site"] * (row["outcome"] == Outcome.GONE)
    if row["flaw"] == Flaw.DUPLICATE:
        reasons.append(
            f"duplicate of {db.one('SELECT url FROM pages WHERE id = ?', row['duplicate_of'])}"
        )
    elif row["flaw"]:
        reasons.append(_FLAWS.get(row["flaw"], row["flaw"]))
    reasons += ruling_in_words(db, row["version"])
    reasons += ["its address matches --keep"] * bool(focus.keep and row["kept"])
    if focus.langs:
        unwanted = "" if row["in_language"] else f", not {' or '.join(focus.langs)}"
        reasons.append(f"its language is {row['lang'] or 'unknown'}{unwanted}")
    found = Explanation(row["url"], "kept" if row["kept"] else "dropped", reasons, row["topic"])
    found.scores = scores = orjson.loads(row["scores"])
    if scores and row["key"] in taught_topics(db, focus.names):
        reasons.append(f"a person labelled it {row['topic'] or 'as on none of the topics'}")
    elif scores:
        nearest = row["topic"] or max(scores, key=scores.get)
        lead = "on the topic" if row["topic"] else "off topic; the nearest is"
        reasons.append(f"{lead} {nearest}, with a score of {row['score']:g}")
        labeller = Labeller(db, focus, load_embeddings(focus.model, download=False))
        found.terms = _deciding_terms(db, labeller, row, focus.names.index(nearest))
        if row["model"] == labeller.version and not labeller.lacks_its_model:
            reasons += _in_context(labeller, row["id"], focus.names.index(nearest))
    found.reasons = reasons or ["the collection has no topic or language, so it keeps every page"]
    if row["outcome"] != Outcome.GONE and (row["misses"] or row["failures"]):
        missed = "did not find it" if row["misses"] else "got no page from it"
        found.reasons.append(f"the last refresh {missed}, so its earlier copy stands")
    return found


def _in_context(labeller: Labeller, page: int, topic: int) -> list[str]:
    shifts = labeller.context_of(page).reasons(page, topic)
    return [
        f"{'for' if shift > 0 else 'against'} it: {reason} ({shift:+.1f})"
        for reason, shift in sorted(shifts.items(), key=lambda pair: -abs(pair[1]))
        if abs(shift) >= LEAST_SHIFT
    ]


def _deciding_terms(db: Database, labeller: Labeller, row: Row, topic: int) -> list[str]:
    page = stored_page(page_at(db, row["url"]))
    bag = Bag.unpack(db.one("SELECT bag FROM features WHERE page = ?", row["id"]))
    terms = Reasons(labeller.model, labeller.prior).deciding(bag, topic, 8, page.lang)
    return spelled(terms, sample(page.title, page.text), page.lang)


def _factors(packed: bytes | None) -> dict[str, float]:
    named = sorted(stored_parts(packed).items(), key=lambda pair: -abs(pair[1]))
    return {name: round(part, 2) for name, part in named[:SHOWN_FACTORS]}


def _of_link(db: Database, focus: Focus, url: str) -> Explanation:
    """Asks the crawl's own rules again, since a link that is not followed leaves no row."""
    seeds = seed_urls(db)
    if url in seeds:
        return Explanation(url, "pending", ["it is a seed that has not had its turn"], depth=0)
    policy, key = LinkPolicy(db, focus, Sites(db)), key_of(url)
    sql = f"{SOURCE} WHERE instr(l.links, ?) LIMIT {COUNTED_PARENTS}"
    parents = db.execute(sql, (struct.pack("<q", key),)).fetchall()
    if not parents:
        refusal = policy.scope.refusal(url, 0)
        reasons = [
            "no stored page links to it",
            *([f"it would be skipped: {refusal}"] if refusal else []),
        ]
        return Explanation(url, "unknown", reasons)
    objections = {_objection(policy, focus, url, parent) for parent in parents}
    found = Explanation(url, "skipped", sorted(filter(None, objections)))
    if None in objections:
        found = _queued(url, parents, focus)
        if record := Waste(db).record_against(url):
            found.reasons[0] = (
                f"it is postponed, since {record.tries - record.useful} of {record.tries} addresses"
                " of its shape gave errors, copies or pages that are not to be kept"
            )
    found.found_on = [parent["url"] for parent in parents[:SHOWN_PARENTS]]
    found.depth = 1 + min(parent["depth"] for parent in parents)
    return found


def _queued(url: str, parents: list[Row], focus: Focus) -> Explanation:
    all_scores = (orjson.loads(parent["scores"]) for parent in parents)
    scores = max(all_scores, key=lambda each: max(each.values(), default=0))
    explored = ", or the hunt has left its site" * focus.forms
    reasons = [
        f"it is queued, and other links ranked higher{explored}",
        f"stored pages that link to it: {len(parents)}{'+' * (len(parents) == COUNTED_PARENTS)}",
    ]
    if scores:
        reasons.append("the scores are those of the best page that links to it")
    return Explanation(url, "pending", reasons, scores=scores)


def _objection(policy: LinkPolicy, focus: Focus, url: str, parent: Row) -> str | None:
    source = source_of(parent, focus)
    places = np.flatnonzero(source.links.keys == key_of(url))
    if parent["nofollow"]:
        return "it is linked from a nofollow page"
    if source.followed is not None and not source.followed[places[0]]:
        return "it is linked from a page in another language, or is a translation into one"
    return policy.verdicts(source, places)[0]
