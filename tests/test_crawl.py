"""Where a crawl goes, how much it spends, and how it goes on."""

import pytest

from tamis.errors import TamisError, UsageError

from web import Reply, in_turn, moved, page, prose

STARS = "The telescope shows a planet in orbit around a star, and a comet near the galaxy."
SOUP = "This recipe for soup needs an onion, butter and garlic, and an hour in the oven."
ASTRONOMY = "astronomy: planet, star, orbit, telescope, comet, galaxy"
COOKING = "cooking: recipe, soup, onion, butter, garlic, oven"


def leaf(asked):
    return page(asked.url, text=prose(asked.url))


def tree(asked):
    """Each page has three children, for good."""
    children = (f"{asked.path.rstrip('/')}/{name}" for name in "xyz")
    return page(asked.path, *children, text=prose(asked.path))


def urls(collection, **filters):
    return {each.url for each in collection.pages(**filters)}


def test_redirects_and_retries_count_toward_a_budget_that_is_never_exceeded(serve, collection):
    pages = {"/": page("Home", *(f"http://s{n}.test/{n % 3}" for n in range(30))), "*": tree}
    web = serve(pages | {"/0": moved("/elsewhere"), "/1": Reply(status=500)})
    for budget in (1, 7, 40):
        web.log.clear()
        report = collection.crawl(
            "http://a.test/", scope="web", max_pages=budget, per_site=4, **web.quickly
        )
        assert len(web.asked) == report.requests == budget
        assert report.stopped == "the budget is spent"


def test_a_bare_crawl_goes_on_where_the_last_one_stopped(serve, collection, tamis):
    web = serve({"*": tree})
    said = tamis("crawl", web.url, "--max-depth", 2, "--max-pages", 5, "--delay", 0).stderr
    assert "the budget is spent" in said and "To go on: tamis crawl" in said
    assert len(list(collection.pending())) == collection.status().pending == 8
    assert "nothing is left" in tamis("crawl", "--delay", 0).stderr
    assert len(web.paths) == len(set(web.paths)) == 1 + 3 + 9
    assert collection.crawl(delay=0).requests == 0


def test_depth_is_the_shortest_way_from_a_seed_and_can_be_raised(serve, collection):
    web = serve(
        {
            "/": page("Home", "/one", "/short"),
            "/one": page("One", "/two", "/short"),
            "/two": page("Two", "/three"),
            "*": leaf,
        }
    )
    collection.crawl(web.url, max_depth=0, delay=0)
    assert web.paths == ["/"]
    collection.crawl(max_depth=2, delay=0)
    depths = {each.url.removeprefix(web.url): each.depth for each in collection.pages()}
    assert depths == {"/": 0, "/one": 1, "/short": 1, "/two": 2}
    assert collection.why(f"{web.url}/three").reasons == ["beyond --max-depth"]


def test_a_stored_page_that_is_made_a_seed_has_its_links_followed(serve, collection):
    web = serve({"/": page("Home", "/one"), "/one": page("One", "/two"), "*": leaf})
    collection.crawl(web.url, max_depth=1, delay=0)
    collection.crawl(f"{web.url}/one", delay=0)
    assert web.paths == ["/", "/one", "/two"]


def test_depth_counts_by_the_shortest_way_however_late_that_is_found(serve, collection):
    def slow(asked):
        for _ in range(1000):
            if "/far" not in web.paths:
                web.closing.wait(0.02)
        return Reply(page("Slow", "http://a.test/far"), wait=0.2)

    chain = {"/": page("Home", "/near"), "/near": page("Near", "/far"), "/far": page("Far", "/end")}
    web = serve({"http://slow.test/": slow, **chain, "/end": page("End", "/beyond")})
    collection.crawl(["http://a.test/", "http://slow.test/"], max_depth=2, **web.quickly)
    depths = {found.title: found.depth for found in collection.pages()}
    assert depths == {"Home": 0, "Slow": 0, "Near": 1, "Far": 1, "End": 2}


def test_a_saved_option_can_be_forgotten(serve, collection):
    english = "This is the page that they have been reading with their friends and family. " * 2
    web = serve({"/": page("Home", "/shop", text=english), "*": leaf})
    collection.crawl(web.url, lang="ar", exclude="shop", delay=0)
    assert web.paths == ["/"] and not list(collection.pages())
    with pytest.raises(UsageError, match="--change"):
        collection.crawl(forget="lang")
    collection.crawl(forget=["lang", "exclude"], change=True, delay=0)
    assert urls(collection) == {f"{web.url}/", f"{web.url}/shop"}


def test_a_new_topic_does_not_widen_the_scope_unasked(serve, collection):
    web = serve({"http://a.test/": page("Home", "http://b.test/", text=STARS), "*": leaf})
    collection.crawl("http://a.test/", **web.quickly)
    collection.crawl(topic=ASTRONOMY, model="none", change=True, **web.quickly)
    assert web.hosts == ["a.test"]
    collection.crawl(forget="scope", **web.quickly)
    assert web.hosts == ["a.test", "b.test"]


def test_each_scope_reaches_further_than_the_one_before(serve, collection):
    rings = {
        "prefix": ["http://a.test/docs/more", "http://www.a.test/docs/also"],
        "host": ["http://a.test/docs-old/", "http://www.a.test/shop"],
        "site": ["http://blog.a.test/"],
        "web": ["http://nota.test/", "http://a.test.b.test/docs/"],
    }
    seed = "http://a.test/docs/index.html"
    web = serve({seed: page("Docs", *(url for ring in rings.values() for url in ring)), "*": leaf})
    reached = {seed}
    for scope, ring in rings.items():
        collection.crawl(seed, scope=scope, **web.quickly)
        reached.update(ring)
        assert sorted(asked.url for asked in web.asked) == sorted(reached)


def test_domains_and_patterns_narrow_a_crawl(serve, collection):
    wanted = ["http://tax.gov.uk/news/1", "http://b.example/REPORT/2", "http://b.example/news/pdf"]
    unwanted = {
        "http://notgov.uk/news/": "outside --domain",
        "http://b.example/shop": "excluded by pattern",
        "http://b.example/news/2020/print": "excluded by pattern",
        "http://b.example/news/a.txt": "excluded by pattern",
        "http://b.example/news/logo.PNG": "not a document",
    }
    web = serve({"/": page("Home", *wanted, *unwanted), "*": leaf})
    collection.crawl(
        "http://www.gov.uk/",
        scope="web",
        domain=["gov.uk", ".example"],
        include=["/news/", r"re:(?i)/report/\d"],
        exclude=["/news/*/print", ".txt$"],
        **web.quickly,
    )
    assert urls(collection) == {"http://www.gov.uk/", *wanted} and len(web.asked) == 4
    assert {url: collection.why(url).reasons[0] for url in unwanted} == unwanted


def test_a_seed_with_no_scheme_falls_back_to_http(serve, collection):
    web = serve({"/": page("Home", "/next"), "*": leaf})
    collection.crawl(f"127.0.0.1:{web.port}", delay=0)
    assert urls(collection) == {f"{web.url}/", f"{web.url}/next"}
    assert not list(collection.pending())


def test_where_a_seed_leads_counts_as_a_seed(serve, collection):
    web = serve(
        {
            "http://old.test/": moved("http://new.test/start", 301),
            "http://older.test/": '<meta http-equiv="refresh" content="0; url=http://newer.test/">',
            "http://new.test/start": page("Start", "/inner", "/out"),
            "http://newer.test/": page("Newer", "/inner"),
            "/out": moved("http://elsewhere.test/"),
            "*": leaf,
        }
    )
    collection.crawl(["http://old.test/", "http://older.test/"], max_pages=4, **web.quickly)
    collection.crawl(**web.quickly)
    assert urls(collection) == {
        *("http://new.test/start", "http://new.test/inner"),
        *("http://newer.test/", "http://newer.test/inner"),
    }
    assert "elsewhere.test" not in web.hosts
    assert collection.why("http://old.test/").verdict == "redirected"


def test_other_topics_need_change_which_relabels_without_a_request(serve, collection, tamis):
    web = serve({"/": page("Sky", "/soup", text=STARS), "/soup": page("Soup", text=SOUP)})
    collection.crawl(web.url, topic=ASTRONOMY, model="none", delay=0)
    assert urls(collection) == {f"{web.url}/"} and len(urls(collection, all=True)) == 2
    assert "--change" in tamis("crawl", "--topic", COOKING, status=2).stderr
    with pytest.raises(UsageError, match="--change"):
        collection.crawl(lang="fr")
    assert collection.crawl(topic=COOKING, change=True).requests == 0
    assert [(each.title, each.topic) for each in collection.pages()] == [("Soup", "cooking")]
    assert [hit.title for hit in collection.search("onion telescope")] == ["Soup"]


def test_a_topic_spends_a_short_budget_on_its_own_pages(serve, collection):
    def about(said, word):
        return lambda asked: page(
            word,
            *((f"{asked.path}{n}", f"{word} {prose(asked.path + n, 1)}") for n in "abcd"),
            text=f"{said} {prose(asked.url, 8)}",
        )

    sky, kitchen = about(STARS, "planet orbit"), about(SOUP, "onion soup")
    doors = [("http://kitchen.test/", "soup recipe"), ("http://sky.test/", "star telescope")]
    web = serve(
        {
            "http://a.test/": page("Home", *doors),
            "*": lambda asked: (sky if "sky" in asked.url else kitchen)(asked),
        }
    )
    collection.crawl("http://a.test/", topic=ASTRONOMY, model="none", max_pages=40, **web.quickly)
    assert web.hosts.count("sky.test") >= 30
    assert {each.site for each in collection.pages()} == {"sky.test"}


def test_a_page_has_its_run_depth_relevance_and_meta_fields(serve, collection, tamis):
    head = """<meta name="title" content="On comets"><meta name="keywords" content="ice, dust">
        <meta name="Description" content="Comets &amp; their tails">"""
    web = serve(
        {"/": page("Home", "/comets"), "/comets": page("Comets", "/", text=STARS, head=head)}
    )
    for _ in range(2):
        report = collection.crawl(web.url, topic=ASTRONOMY, model="none", max_pages=1, delay=0)
    (row,) = tamis.rows("export")
    assert (
        row.items()
        >= {
            "url": f"{web.url}/comets",
            "run": report.run,
            "topic": "astronomy",
            "depth": 1,
            "title": "Comets",
            "meta_title": "On comets",
            "description": "Comets & their tails",
            "keywords": "ice, dust",
            "text": STARS,
            "lang": "en",
            "state": "done",
        }.items()
    )
    assert row["score"] == row["scores"]["astronomy"] > 0


def test_max_time_ends_a_crawl_that_would_go_on(serve, collection):
    web = serve({"*": tree})
    collection.crawl(web.url, max_pages=1, delay=0)
    assert collection.crawl(max_time=0.3, delay=60).stopped == "the time is up"
    assert len(list(collection.pending())) >= 2


def test_an_empty_collection_is_a_failure_with_its_reason(serve, collection, tamis):
    web = serve({"/": in_turn(Reply(status=403), Reply(status=404), page("Home"))})
    said = tamis("crawl", web.url, "--delay", 0, status=1).stderr
    assert said.count("\n") == 1 and "still empty" in said and "403" in said
    with pytest.raises(TamisError, match="not found"):
        collection.crawl(web.url, delay=0)
    assert collection.crawl(web.url, delay=0).stored == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give an address"),
        (["ftp://a.test/"], "not an http or https address"),
        (["http://ann:secret@a.test/"], "--header"),
        (["http://a.test/", "--include", "re:("], "regular expression"),
        (["http://a.test/", "--max-pages", "0"], "--max-pages"),
    ],
)
def test_bad_usage_is_one_line_and_makes_no_collection(serve, tamis, arguments, cause):
    web = serve({})
    said = tamis("crawl", *arguments, "--proxy", web.url, status=2).stderr
    assert cause in said and said.count("\n") == 1 and "secret" not in said
    assert not tamis.folder.exists() and not web.log
