"""A crawl learns how a site is laid out: what wastes requests, what pays, and what is left."""

import random

import pytest
from starlette.testclient import TestClient

from tamis.frontier.structure.addresses import shapes_of
from tamis.ui.app import create_app

from web import Reply, page, prose

SITE = "http://site.test"
NOINDEX = '<meta name="robots" content="noindex">'
TOPIC = {"topic": "pottery: kiln, glaze, clay", "model": "none", "scope": "site"}
POTTERY = "The kiln fires the glaze onto the clay. " * 3


def article(number, tool, count=60):
    onward = [f"/wiki/Page_{(number * 3 + step) % count}" for step in (1, 2, 3)]
    return page(f"Page {number}", tool.format(number), *onward, text=prose(number))


def wiki(tool, reply):
    """Each of 60 articles has a link to a tool, whose answer is worth nothing."""
    pages = {f"{SITE}/wiki/Page_{number}": article(number, tool) for number in range(60)}
    return pages | {f"{SITE}/robots.txt": "", "*": reply}


@pytest.mark.parametrize(
    ("tool", "reply"),
    [
        ("/wiki/Special:Changes/Page_{}", lambda asked: Reply("No such page", 404)),
        (
            "/wiki/Talk:Page_{}",
            lambda asked: page(asked.path, text=prose(asked.url, 120), head=NOINDEX),
        ),
        (
            "/wiki/Page_{}?action=info",
            lambda asked: page(asked.path, text=prose(asked.url, 120), head=NOINDEX),
        ),
        ("/wiki/Page_{}/print", lambda asked: page("Page 0", text=prose(0))),
    ],
)
def test_a_shape_that_wastes_requests_goes_last_and_is_not_dropped(serve, collection, tool, reply):
    web = serve(wiki(tool, reply))
    collection.crawl(f"{SITE}/wiki/Page_0", max_pages=66, **web.quickly)
    assert len(list(collection.pages())) == 60
    waiting = next(iter(collection.pending())).url
    assert "postponed" in collection.why(waiting).reasons[0]
    collection.crawl(**web.quickly)
    assert len(set(web.paths)) == 120 and not collection.status().pending


def test_a_shape_whose_first_addresses_were_unlucky_gets_another_chance(serve, collection):
    notes = [f"/notes/{number}" for number in range(80)]
    others = [f"/other/{number}" for number in range(200)]
    gone = {f"{SITE}{path}": Reply("Gone", 404) for path in notes[:3]}
    home = {f"{SITE}/": page("Home", *notes, *others), f"{SITE}/robots.txt": ""}
    web = serve(gone | home | {"*": lambda asked: page(asked.path, text=prose(asked.path))})
    collection.crawl(f"{SITE}/", max_pages=100, **web.quickly)
    assert set(notes) <= set(web.paths)


def test_pages_that_keep_passes_over_are_not_waste(serve, collection):
    lists = [f"/list/{number}" for number in range(8)]
    home = {f"{SITE}/": page("Home", *lists, *(f"/item/{number}" for number in range(30)))}
    web = serve(home | {"*": lambda asked: page(asked.path, text=prose(asked.path))})
    collection.crawl(f"{SITE}/", keep="/item/", max_pages=12, **web.quickly)
    assert set(lists) <= set(web.paths)


def test_a_title_with_a_colon_is_not_in_a_namespace():
    assert shapes_of(f"{SITE}/wiki/2001:_A_Space_Odyssey") == shapes_of(f"{SITE}/wiki/Mars")
    assert shapes_of(f"{SITE}/wiki/Talk:Mars")[0] != shapes_of(f"{SITE}/wiki/Mars")[0]


def directory(potters, others, in_lists):
    """A front page on no topic, whose anchors say nothing of where they lead."""
    pick = random.Random(1)
    pairs = [(path, prose(path, 2)) for path in potters + others]
    if in_lists:
        groups = (pairs[len(potters) :], pairs[: len(potters)])
        lists = ("".join(f'<li><a href="{h}">{a}</a>' for h, a in group) for group in groups)
        home = page("Directory", extra="".join(f"<ul>{items}</ul>" for items in lists))
    else:
        home = page("Directory", *pick.sample(pairs, len(pairs)))
    pages = {f"{SITE}{path}": page(prose(path, 2), text=prose(path)) for path in others}
    pages |= {f"{SITE}{p}": page(prose(p, 2), text=POTTERY + prose(p)) for p in potters}
    return pages | {f"{SITE}/": home}


NAMES = [prose(number, 1) for number in range(120)]


@pytest.mark.parametrize(
    ("potters", "others", "in_lists"),
    [
        ([f"/qa/{n}" for n in NAMES[:30]], [f"/q{n[0]}x/{n}" for n in NAMES[30:90]], False),
        (
            [f"/{name}/pt{100 + n}" for n, name in enumerate(NAMES[:30])],
            [f"/{name}/{name[::-1]}" for name in NAMES[30:90]],
            False,
        ),
        ([f"/{name}" for name in NAMES[:30]], [f"/{name}" for name in NAMES[30:]], True),
    ],
    ids=["folder", "token", "list"],
)
def test_the_siblings_of_links_that_paid_go_first(serve, collection, potters, others, in_lists):
    web = serve(directory(potters, others, in_lists))
    collection.crawl(f"{SITE}/", max_pages=45, **TOPIC, **web.quickly)
    assert len(set(potters) & set(web.paths)) >= 27


def test_what_was_learned_of_a_site_serves_the_next_run(serve, collection):
    potters, others = [f"/qa/{n}" for n in NAMES[:40]], [f"/qb/{n}" for n in NAMES[40:]]
    web = serve(directory(potters, others, in_lists=False))
    collection.crawl(f"{SITE}/", max_pages=20, **TOPIC, **web.quickly)
    collection.crawl(max_pages=10, **web.quickly)
    assert set(web.paths[20:]) <= set(potters)


def test_a_crawl_says_how_much_is_left_and_when_it_has_run_dry(serve, collection, tamis):
    potters, others = [f"/qa/{n}" for n in range(70)], [f"/qb/{n}" for n in range(200)]
    web = serve(directory(potters, others, in_lists=False))
    report = collection.crawl(f"{SITE}/", max_pages=40, **TOPIC, **web.quickly)
    truth = len(set(potters) - set(web.paths))
    assert truth / 2 <= report.on_topic_left <= 2 * truth and not collection.status().has_run_dry
    assert "may be on topic" in tamis("status").stdout
    browser = TestClient(create_app(collection, None), base_url="http://localhost:8765")
    assert "may be on topic" in browser.get("/").text
    said = tamis("crawl", "--max-pages", 100, "--proxy", web.url, "--delay", 0).stderr
    assert "found next to nothing" in said
    assert collection.status().has_run_dry and collection.status().on_topic_left <= 5


def test_addresses_that_robots_txt_forbids_are_not_pending(serve, collection):
    links = [f"/{folder}/{number}" for folder in ("open", "shut") for number in range(20)]
    pages = {f"{SITE}/robots.txt": "User-agent: *\nDisallow: /shut/", f"{SITE}/": page("A", *links)}
    web = serve(pages | {"*": lambda asked: page(asked.path, text=prose(asked.path))})
    report = collection.crawl(f"{SITE}/", max_pages=6, **web.quickly)
    assert report.pending == collection.status().pending == len(list(collection.pending())) == 15
    why = collection.why(f"{SITE}/shut/7")
    assert (why.verdict, why.reasons) == ("skipped", ["forbidden by robots.txt"])
