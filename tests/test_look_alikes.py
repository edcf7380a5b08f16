"""Real pages that look like copies, traps or notices, and edits that look like none."""

import random
from datetime import date, timedelta
from zlib import crc32

import pytest

from web import Reply, in_turn, page, prose

HOME = "http://a.test/"
TERMS = prose("terms", 200)
NUMBERS = [f"/{n}" for n in range(8)]


def kept(collection):
    return {each.url.removeprefix("http://a.test"): each.text for each in collection.pages()}


def refreshed(collection, web, **options):
    report = collection.refresh(**web.quickly, **options)
    return {each.url[13:]: each.change for each in collection.changes(run=report.run)}


PRODUCTS = {
    "a paragraph": lambda n: page(f"Shirt {prose(n, 1)}", text=TERMS),
    "a title": lambda n: page("Parts", text=f"Length {5 * n + 11} mm. {TERMS}"),
    "a canonical link": lambda n: page(
        "Parts", text=TERMS, extra=f"<p>{prose(n, 1)}</p>", head='<link rel="canonical" href="/0">'
    ),
    "all but a box": lambda n: page("Parts", text=TERMS) + f"<aside><p>€{n + 20}.50</p></aside>",
    "all but their order": lambda n: page(
        "Results", text=" ".join(random.Random(n).sample(prose("teams", 9).split(), 9)) + TERMS
    ),
}


@pytest.mark.parametrize("shared", PRODUCTS)
def test_products_that_share_much_are_all_kept(serve, collection, shared):
    web = serve(
        {"/": page("Shop", *NUMBERS), "*": lambda asked: PRODUCTS[shared](int(asked.path[1:]))}
    )
    report = collection.crawl(HOME, **web.quickly)
    assert kept(collection).keys() == {"/", *NUMBERS} and not report.blocked


def test_a_page_that_only_says_where_it_came_from_is_a_duplicate(serve, collection):
    head = '<link rel="canonical" href="/Mars">'
    alias = page("Mars", text=TERMS, extra="<p>(Redirected from Red Planet)</p>", head=head)
    web = serve({"/Red_Planet": alias, "/Mars": page("Mars", text=TERMS, head=head)})
    collection.crawl(f"{HOME}Red_Planet", **web.quickly)
    assert kept(collection).keys() == {"/Mars"}


def test_sparse_calendars_and_rows_of_figures_are_no_traps(serve, collection):
    def site(asked):
        kind, _, name = asked.path[1:].partition("/")
        if kind == "draw":
            balls = " ".join(map(str, random.Random(name).sample(range(1, 50), 6)))
            return page(f"Draw {name}", f"/draw/{min(int(name) + 1, 120)}", text=f"Balls: {balls}")
        if kind == "endless":
            return page("Nothing", f"/endless/{int(name) + 1}", text=f"Nothing in week {name}.")
        day = date.fromisoformat(name)
        said = prose(day, 5) if day.day == 28 else "No events."
        return page(
            f"{day:%d/%m/%Y}", f"/day/{min(day + timedelta(1), date(2026, 4, 30))}", text=said
        )

    web = serve({"*": site})
    seeds = [HOME + path for path in ("draw/1", "endless/1", "day/2026-01-01")]
    assert collection.crawl(seeds, **web.quickly).stopped == "nothing is left to fetch"
    pages = kept(collection)
    assert pages.keys() >= {f"/draw/{n}" for n in range(1, 121)} | {"/day/2026-04-28"}
    assert sum("endless" in path for path in web.paths) < 100


def test_short_pages_that_speak_of_404_are_kept(serve, collection):
    real = {
        "/car": page("Peugeot 404", text="A family car."),
        "/office": page("Registrar | 404 Main Street", text="Building B, room 404."),
        "/help": page(
            "How to mend page not found errors", text="Check each link for typing slips."
        ),
    }
    notices = {"/a": page("404", text="Hoppla."), "/b": page("Page not found - Shop", text="Hm.")}
    web = serve({"/": page("Home", *real, *notices)} | real | notices)
    collection.crawl(HOME, **web.quickly)
    assert kept(collection).keys() == {"/", *real}


def test_a_parameter_is_noise_only_where_the_page_is_the_same_without_it(serve, collection):
    def site(asked):
        if "talks.test" in asked.url:
            talks = [f"/talk?sid={n:032x}" for n in range(6)]
            return page("Talk", *talks, "/x?cfid=2", text=prose(asked.url))
        links = [f"/{n}?sid={len(web.log):032x}" for n in range(12)]
        return page("Board", *links, text=prose(asked.path.partition("?")[0]))

    web = serve({"*": site})
    report = collection.crawl(["http://talks.test/", "http://board.test/"], **web.quickly)
    assert len(list(collection.pages(site="talks.test"))) == 8
    assert len(list(collection.pages(site="board.test"))) == 13
    assert web.hosts.count("board.test") < 40 and report.stopped == "nothing is left to fetch"


def test_a_sitemap_that_fails_once_is_read_next_time_under_a_prefix(serve, collection):
    listed = Reply(f"<urlset><url><loc>{HOME}docs/a</loc></url></urlset>", type="text/xml")
    pages = {"/robots.txt": "Sitemap: /map.xml", "/docs/": page("Docs"), "/docs/a": page("A")}
    web = serve(pages | {"/map.xml": in_turn(*[Reply(status=500)] * 3, listed)})
    collection.crawl(f"{HOME}docs/", scope="prefix", **web.quickly)
    collection.crawl(**web.quickly)
    assert kept(collection).keys() == {"/docs/", "/docs/a"}


def test_a_queued_link_comes_nearer_with_its_page(serve, collection):
    ways = {"/": "/a", "/a": "/b", "/b": "/c", "/c": "/d", "/short": "/b", "/d": "/"}
    web = serve({path: page(path, to, text=prose(path)) for path, to in ways.items()})
    collection.crawl(HOME, max_depth=3, max_pages=3, **web.quickly)
    collection.crawl(f"{HOME}short", **web.quickly)
    assert "/d" in kept(collection)


def tagged(body):
    def answer(asked):
        tag = f'"{crc32(body().encode())}"'
        is_same = asked.headers.get("if-none-match") == tag
        return Reply(status=304) if is_same else Reply(body(), headers={"ETag": tag})

    return answer


@pytest.mark.parametrize(
    ("markup", "before", "after"),
    [
        ("<aside><p>Availability</p><p>{}</p><p>Ask us</p></aside>", "In stock", "Sold out"),
        ("<aside><p>Price: {} euros</p></aside>", "12", "14"),
        ("<form action='/{}'><input name=q></form>", "find", "query"),
        ("<form action=/find><select name=y><option>{}</select></form>", "2026", "2027"),
    ],
)
def test_an_edit_of_one_page_outside_its_main_text_is_a_change(
    serve, collection, markup, before, after
):
    said = dict.fromkeys(NUMBERS, before)

    def body(path):
        own = markup.format(said[path]) if path == "/3" or "form" not in markup else ""
        return page(f"Item {path}", text=prose(path)) + own

    pages = {path: tagged(lambda path=path: body(path)) for path in NUMBERS}
    web = serve({"/": page("Home", *NUMBERS)} | pages)
    collection.crawl(HOME, **web.quickly)
    said["/3"] = after
    assert refreshed(collection, web) == {"/3": "changed"}


def test_a_sidebar_is_followed_and_stored_but_is_no_change(serve, collection, tmp_path):
    posts = list(NUMBERS)

    def post(asked):
        recent = "".join(f"<li><a href='{path}'>{prose(path, 3)}</a>" for path in posts[:-6:-1])
        sidebar = f"<div><h2>Neueste Beiträge</h2><ul>{recent}</ul><h2>Archiv</h2></div>"
        footer = f"<footer>Besucher Nr. {len(web.log)}</footer>"
        return page(asked.path, *NUMBERS, text=prose(asked.path, 300)) + sidebar + footer

    web = serve({"*": post})
    collection.crawl(HOME, **web.quickly)
    posts.append("/fresh")
    assert refreshed(collection, web) == {"/fresh": "new"}
    assert len(collection.page(HOME).versions) == 1
    collection.export(tmp_path / "all.warc")
    assert (tmp_path / "all.warc").read_bytes().count(b"href='/fresh'") == 10


def test_a_changed_page_is_never_replaced_by_its_stale_twin(serve, collection):
    line = "The fee is 100 euros, not refundable."
    web = serve(
        {
            "/": page("Home", "/fee", "/fee?print=1"),
            "*": lambda _: page("Fee", text=f"{line} {TERMS}"),
        }
    )
    collection.crawl(HOME, **web.quickly)
    line = "The fee is 100 euros, refundable."
    assert refreshed(collection, web)["/fee"] == "changed"
    assert kept(collection).keys() == {"/", "/fee"} and line in kept(collection)["/fee"]
    web.pages["/fee?print=1"] = page("Fee", text=f"{line} {TERMS}")
    line = "The fee is 200 euros."
    refreshed(collection, web)
    assert kept(collection).keys() == {"/", "/fee", "/fee?print=1"}


def test_a_rendered_page_is_checked_whole_though_its_shell_has_not_changed(serve, collection):
    script = "fetch('/d').then(a => a.text()).then(text => document.body.innerHTML = text)"
    shell = f"<main></main><script>{script}</script>"
    web = serve({"/": tagged(lambda: shell), "/d": f"<p>Open on Monday. {TERMS}"})
    collection.crawl(HOME, render="auto", **web.quickly)
    web.pages["/d"] = Reply(status=500)
    assert refreshed(collection, web) == {}
    web.pages["/d"] = f"<p>Open on Friday. {TERMS}"
    assert refreshed(collection, web) == {"/": "changed"}
    assert "Friday" in kept(collection)["/"]
