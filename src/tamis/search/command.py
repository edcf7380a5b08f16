"""Ranked search of the kept pages: BM25 over title, text and the rest, with relevance feedback."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import tantivy
from tantivy import Occur, Query, Searcher

from tamis.compression import texts_of
from tamis.net.routes import with_hash
from tamis.search import snippets
from tamis.search.index import (
    FACETS,
    FOLDER,
    State,
    analysed,
    home_of,
    is_index_failure,
    latest,
    schema,
)
from tamis.search.phrases import around_phrase
from tamis.search.query import Parsed, any_of, stop_word_test
from tamis.store import database
from tamis.store.database import BusyError, Database
from tamis.store.filters import Filters
from tamis.text.stopwords import stop_words
from tamis.text.words import stemming_language

FEEDBACK_PAGES, FEEDBACK_TERMS, FEEDBACK_WEIGHT = 5, 12, 0.35
FEEDBACK_CHARACTERS = 2000
FACET_VALUES = 200
INDEX_WEIGHT = 0.35

_PAGE = """
    SELECT p.url, p.site, p.topic, p.lang, v.title, v.description, c.texts,
        (SELECT count(*) FROM pages d WHERE d.duplicate_of = p.id) AS duplicates
    FROM pages p JOIN versions v ON v.id = p.version JOIN contents c ON c.version = v.id
    WHERE p.id = ? AND p.kept
"""


@dataclass(frozen=True)
class Hit:
    """`snippet` is `passage` with **stars** around the matches, which `marks` gives as offsets."""

    url: str
    title: str
    snippet: str
    topic: str | None
    score: float
    site: str
    lang: str | None
    duplicates: int
    passage: str
    marks: snippets.Marks


@dataclass
class Results:
    """One page of hits. `total` and `facets` count all the matches, if they were asked for."""

    hits: list[Hit] = field(default_factory=list)
    total: int = 0
    facets: dict[str, dict[str, int]] = field(default_factory=dict)


def search(
    folder: Path, text: str, filters: Filters, limit: int, offset: int = 0, facets: bool = False
) -> Results:
    with database.reading(folder) as db:
        filters = filters.checked(db)
        state = State.load(db, home := home_of(folder))
        # A running crawl keeps its index nearly current, so a search need not wait for it.
        if state.seq < latest(db) and not (state.seq and database.has_writer(home)):
            with suppress(BusyError):
                _update(folder, wait=5 if state.seq else 600)
        try:
            return _search(db, home, text, filters, limit, offset, facets)
        except BaseException as error:
            if not is_index_failure(error):
                raise
        _update(folder, anew=True)
        return _search(db, home, text, filters, limit, offset, facets)


def _update(folder: Path, wait: float = 600, anew: bool = False) -> None:
    from tamis.search.indexer import update_index

    update_index(folder, wait, anew)


def _search(
    db: Database, home: Path, text: str, filters: Filters, limit: int, offset: int, facets: bool
) -> Results:
    state = State.load(db, home)
    if not state.seq:
        return Results()
    index = tantivy.Index.open(str(home / FOLDER))
    searcher = index.searcher()
    if not (parsed := Parsed(text, state.langs, stop_word_test(searcher))):
        return Results()
    clauses = [(Occur.Must, parsed.query())]
    for name in FACETS:
        if value := getattr(filters, name):
            term = Query.term_query(schema(), name, value, "basic")
            clauses.append((Occur.Must, Query.const_score_query(term, 0)))
    matching = query = Query.boolean_query(clauses)
    if parsed.size > 2:
        query = Query.boolean_query(
            [*clauses, (Occur.Should, _feedback(db, searcher, matching, parsed.size))]
        )
    ranked = _top(searcher, _stories_first(searcher, query), limit, offset)
    results = Results([hit for page, score in ranked if (hit := _hit(db, parsed, page, score))])
    if facets:
        results.total, results.facets = _count(searcher, matching)
    return results


def _stories_first(searcher: Searcher, query: Query) -> Query:
    """An index page quotes its stories, and often outscores them by its many titles."""
    is_index = Query.term_query(schema(), "is_index", True, "basic")
    if not searcher.doc_freq("is_index", True):
        return query
    story = Query.boolean_query([(Occur.Must, query), (Occur.MustNot, is_index)])
    return Query.disjunction_max_query([story, Query.boost_query(query, INDEX_WEIGHT)])


def _top(searcher: Searcher, query: Query, limit: int, offset: int = 0) -> list[tuple[int, float]]:
    if (limit := min(limit, searcher.num_docs - offset)) <= 0:
        return []
    hits = searcher.search(query, limit, count=False, offset=offset).hits
    pages = searcher.fast_field_values("id", [address for _, address in hits])
    if not all(pages):
        raise ValueError("The index has lost its page numbers.")  # As tantivy reports damage.
    return [(int(page or 0), score) for page, (score, _) in zip(pages, hits, strict=True)]


def _feedback(db: Database, searcher: Searcher, query: Query, size: int) -> Query:
    """The telling terms of the best few pages (Rocchio's method), which only reorder."""
    weights: Counter[str] = Counter()
    for place, (page, _) in enumerate(_top(searcher, query, FEEDBACK_PAGES)):
        if row := db.execute(_PAGE, (page,)).fetchone():
            text = f"{row['title']} {texts_of(row['texts'])[0][:FEEDBACK_CHARACTERS]}"
            found = analysed(text, stemming_language(row["lang"])).split()
            stops = stop_words(row["lang"])
            for token, count in Counter(found).items():
                weights[token] += (token not in stops) * count / len(found) / (place + 2)  # type: ignore[assignment]
    telling = {
        token: weight * math.log(searcher.num_docs / max(1, searcher.doc_freq("text", token)))
        for token, weight in weights.most_common(5 * FEEDBACK_TERMS)
    }
    best = sorted(telling, key=telling.__getitem__, reverse=True)[:FEEDBACK_TERMS]
    scale = FEEDBACK_WEIGHT * size / (sum(weights[token] for token in best) or 1)
    return any_of(
        Query.boost_query(Query.term_query(schema(), "text", token, "freq"), scale * weights[token])
        for token in best
    )


def _hit(db: Database, parsed: Parsed, page: int, score: float) -> Hit | None:
    if not (row := db.execute(_PAGE, (page,)).fetchone()):
        return None
    lang, (text, aside) = stemming_language(row["lang"]), texts_of(row["texts"])
    texts = [text, row["description"], aside]
    quoted = around_phrase([*texts, row["title"]], parsed.phrases, lang)
    passage, marks = snippets.best_passage(
        [quoted] if quoted else texts, parsed.marked_tokens(), lang
    )
    about = {name: row[name] for name in ("title", "topic", "site", "lang", "duplicates")}
    about["url"] = with_hash(row["url"])
    snippet = snippets.marked(passage, marks)
    return Hit(**about, snippet=snippet, score=round(score, 3), passage=passage, marks=marks)


def _count(searcher: Searcher, query: Query) -> tuple[int, dict[str, dict[str, int]]]:
    wanted = {name: {"terms": {"field": name, "size": FACET_VALUES}} for name in FACETS}
    counted = searcher.aggregate(query, wanted)
    facets = {name: {b["key"]: b["doc_count"] for b in counted[name]["buckets"]} for name in FACETS}
    return searcher.search(query, 1, count=True).count, facets  # type: ignore[attr-defined]
