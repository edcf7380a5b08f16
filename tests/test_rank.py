import csv
import random
from xml.etree import ElementTree

import networkx
import numpy as np
import pytest

from tamis import plots
from tamis.arrays.sparse import Sparse
from tamis.content.links import Links
from tamis.errors import TamisError, UsageError
from tamis.graph import edges
from tamis.graph.keys import KeyIndex
from tamis.graph.measures import hits, pagerank
from tamis.net.urls import key_of, normalize, site_of
from tamis.store import database
from tamis.store.focus import Focus
from tamis.topics.topic import Topic

from web import moved, page

ARABIC_SITE = "xn--mgbh0fb.test"


def store(collection, links, topics=None, langs=None):
    """A collection in which each address in `links` is a kept page."""
    topics, langs = topics or {}, langs or {}
    with database.writing(collection.folder, create=True) as db:
        Focus(tuple(map(Topic, sorted(set(topics.values()))))).save(db)
        for url, targets in links.items():
            number = db.execute(
                "INSERT INTO pages (key, url, site, run, depth, outcome, checked_at, topic, lang)"
                " VALUES (?, ?, ?, 1, 0, 'stored', 0, ?, ?)",
                (key_of(url), url, site_of(url), topics.get(url), langs.get(url, "en")),
            ).lastrowid
            db.execute("INSERT INTO links VALUES (?, 0, ?)", (number, Links.of(targets).blob))


def counts(ranking):
    return {getattr(row, "url", row.site): (row.citations, row.links) for row in ranking}


@pytest.fixture
def small(collection):
    links = {
        "http://a.test/": ["http://a.test/1", "http://b.test/", "http://b.test/1"],
        "http://a.test/1": ["http://b.test/", "http://far.test/x"],
        "http://www.a.test/2": ["http://a.test/", "http://b.test/unfetched"],
        "http://b.test/": ["http://b.test/", f"http://{ARABIC_SITE}/"],
        "http://b.test/1": [],
        f"http://{ARABIC_SITE}/": ["http://b.test/", "http://-far.test/"],
    }
    topics = dict(zip(links, ["art", "law", "law", "art", "art", "<رياضة> & $\\x$"], strict=True))
    store(collection, links, topics, {f"http://{ARABIC_SITE}/": "ar"})
    return collection


def test_links_count_references_and_citations_count_other_sites(small):
    ranking = small.rank()
    assert list(counts(ranking).items()) == [
        ("b.test", (2, 5)),
        (ARABIC_SITE, (1, 1)),
        ("a.test", (0, 0)),
    ]
    assert (ranking[0].topic, ranking[2].topic) == ("art", "law")
    assert counts(small.rank(pages=True, top=1)) == {"http://b.test/": (2, 3)}


def test_all_adds_what_is_cited_but_not_kept(small):
    assert counts(small.rank(all=True))["far.test"] == (1, 1)
    assert counts(small.rank(all=True, pages=True))["http://b.test/unfetched"] == (1, 1)


def test_filters_narrow_both_ends_of_the_links(small):
    assert counts(small.rank(topic="ART")) == {"b.test": (1, 2), "a.test": (0, 0)}
    assert counts(small.rank(lang="ar")) == {ARABIC_SITE: (0, 0)}


@pytest.mark.parametrize("pages", [False, True])
@pytest.mark.parametrize("everything", [False, True])
def test_pagerank_and_hits_agree_with_networkx(collection, monkeypatch, pages, everything):
    monkeypatch.setattr(edges, "PAGES_A_READ", 17)
    rng = random.Random(1)
    urls = [f"http://s{site}.test/{n}" for site in range(60) for n in range(3)]
    links = {url: rng.sample(urls, rng.choice([0, 0, 1, 3, 8])) for url in urls[:140]}
    store(collection, links)
    name = str if pages else site_of
    graph = networkx.DiGraph((name(a), name(b)) for a, targets in links.items() for b in targets)
    graph.add_nodes_from(map(name, links))
    graph.remove_edges_from(list(networkx.selfloop_edges(graph)))
    graph = graph if everything else graph.subgraph(map(name, links))
    expected = (networkx.pagerank(graph, tol=1e-13, max_iter=500), *networkx.hits(graph))
    for measure, scores in zip(("pagerank", "hub", "authority"), expected, strict=True):
        rows = collection.rank(measure, top=None, pages=pages, all=everything)
        found = {getattr(row, "url", row.site): getattr(row, measure) for row in rows}
        assert found == pytest.approx(scores, abs=1e-6)
        assert list(found.values()) == sorted(found.values(), reverse=True)


def test_tied_halves_of_a_graph_share_their_scores():
    adjacency = Sparse.counted(np.array([0, 2]), np.array([1, 3]), 4)
    assert np.array(hits(adjacency)).tolist() == [[0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5]]
    assert pagerank(Sparse.counted(np.zeros(0, int), np.zeros(0, int), 4)).tolist() == [0.25] * 4


def test_keys_are_found_even_when_they_share_a_bucket():
    index = KeyIndex(np.array([7, 2**63 - 1, 3, 0, 5]))
    assert index.find(np.array([5, 4, 0, 8, 2**63 - 1, 2**62])).tolist() == [4, -1, 3, -1, 1, -1]


def test_links_to_redirects_and_copies_count_for_the_final_page(serve, collection):
    story = page("The story", text="A long account of the matter, told at leisure. " * 10)
    aliases = ["http://short.test/1", "http://mirror.test/", "http://forward.test/"]
    refresh = '<meta http-equiv="refresh" content="0; url=http://end.test/">'
    canonical = '<link rel="canonical" href="http://end.test/">'
    pages = {f"http://s{n}.test/": page(f"Site {n}", url) for n, url in enumerate(aliases)}
    pages |= {"http://all.test/": page("All", *aliases, "http://end.test/", "http://loop.test/")}
    pages |= {"http://quiet.test/": page("Quiet", head=canonical)}
    seeds = list(pages)
    pages |= {
        "http://end.test/": story,
        "http://short.test/1": moved("/2"),
        "http://short.test/2": moved("http://end.test/"),
        "http://mirror.test/": story,
        "http://forward.test/": f"<html><head>{refresh}</head></html>",
        "http://loop.test/": moved("/again"),
        "http://loop.test/again": moved("/"),
    }
    web = serve(pages)
    collection.crawl(["http://end.test/"], scope="web", **web.quickly)
    collection.crawl(seeds, **web.quickly)
    assert counts(collection.rank(top=1)) == {"end.test": (4, 4)}
    assert counts(collection.rank(top=1, pages=True)) == {"http://end.test/": (4, 4)}
    assert not counts(collection.rank(all=True)).keys() & set(map(site_of, aliases))


def test_bands_part_at_100_and_1000_links(collection):
    sizes = {"a": 99, "b": 100, "c": 999, "d": 1000}
    targets = [f"http://{site}.test/{n}" for site, size in sizes.items() for n in range(size)]
    store(collection, {"http://hub.test/": targets})
    ranking = collection.rank("links", all=True, band="medium")
    assert [row.site for row in ranking] == ["c.test", "b.test"]
    assert ranking.bands == {"low": 2, "medium": 2, "high": 1}


def test_ranks_can_be_read_while_a_crawl_writes(small):
    with database.writing(small.folder) as db:
        db.execute("DELETE FROM links")
        assert small.rank()[0].links == 5


@pytest.mark.parametrize(("name", "separator"), [("g.csv", ","), ("g.TSV", "\t")])
def test_the_edge_list_has_weights_and_no_formulas(small, tmp_path, name, separator):
    small.rank(all=True, top=1, graph=tmp_path / name)
    header, *edges = csv.reader((tmp_path / name).read_text().splitlines(), delimiter=separator)
    assert (header, len(edges)) == (["Source", "Target", "Weight"], 5)
    assert ["a.test", "b.test", "4"] in edges
    assert [ARABIC_SITE, "'-far.test", "1"] in edges


def test_graphml_holds_labels_topics_and_measures(small, tmp_path):
    best = small.rank(graph=tmp_path / "g.graphml")[0]
    graph = networkx.read_graphml(tmp_path / "g.graphml")
    assert graph["a.test"]["b.test"]["weight"] == 4
    assert graph.nodes["b.test"]["pagerank"] == best.pagerank
    assert graph.nodes["a.test"]["citations"] == 0
    assert graph.nodes[ARABIC_SITE]["label"] == "مثال.test"
    assert graph.nodes[ARABIC_SITE]["topic"] == "<رياضة> & $\\x$"


def test_charts_show_readable_names_and_take_no_label_for_mathematics(small, tmp_path):
    small.rank(plot=tmp_path / "top.svg", plot_degrees=tmp_path / "degrees.png")
    ElementTree.parse(tmp_path / "top.svg")
    assert "مثال.test" in (tmp_path / "top.svg").read_text("utf-8")
    assert (tmp_path / "degrees.png").read_bytes().startswith(b"\x89PNG")


def test_arabic_labels_are_joined_and_run_from_the_right(tmp_path):

    from matplotlib.font_manager import findfont, get_font

    plots.top_bars(tmp_path / "top.svg", [plots.Bar("علم", 1)], "", "")
    font = get_font(findfont("DejaVu Sans"))
    final_meem, medial_lam, initial_ain = (
        f'href="#DejaVuSans-{font.get_char_index(code):x}"' for code in (0xFEE2, 0xFEE0, 0xFECB)
    )
    drawn = (tmp_path / "top.svg").read_text("utf-8")
    assert drawn.index(final_meem) < drawn.index(medial_lam) < drawn.index(initial_ain)


def test_a_collection_with_no_kept_page_has_no_ranks(collection, tmp_path):
    with pytest.raises(TamisError, match="no collection"):
        collection.rank()
    store(collection, {})
    files = {"plot": "a.svg", "plot_degrees": "b.svg", "graph": "c.graphml"}
    ranking = collection.rank(all=True, **{key: tmp_path / name for key, name in files.items()})
    assert (ranking.rows, sum(ranking.bands.values())) == ([], 0)


@pytest.mark.parametrize(
    "wrong",
    [{"by": "fame"}, {"band": "x"}, {"top": -1}, {"topic": "x"}, {"plot": "a.gif"}, {"graph": "g"}],
)
def test_a_wrong_option_is_refused(small, wrong):
    with pytest.raises(UsageError):
        small.rank(**wrong)


def test_the_table_is_for_people_and_json_for_programs(small, tamis):
    done = tamis("rank", "--by", "links")
    assert "مثال.test" in done.stdout
    assert "3 low (under 100)" in done.stderr
    row = tamis.rows("rank", "--top", 0)[1]
    assert f"http://{row['site']}/" == normalize("http://مثال.test/") == f"http://{ARABIC_SITE}/"
    assert list(row) == ["site", "topic", "citations", "links", "pagerank", "hub", "authority"]
