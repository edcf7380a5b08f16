"""`--search-engine`, against a stand-in written from docs.searxng.org/dev/search_api.html."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from tamis.errors import TamisError

from web import Reply, in_turn, page, prose

BOOKS = "Our library has a novel by every author, and each book has its publisher and its ISBN."
BOX = '<form action="/search"><input type="search" name="q"><button>Search</button></form>'
TOPIC = {"topic": "books: novel, author, publisher, isbn", "model": "none"}
ENGINE = "http://engine.test"


class Searxng:
    """`answers` maps a query's first word to its pages of results. Past the last page it gives
    none, or the first page again if it `repeats`."""

    def __init__(self, answers, repeats=False, unresponsive=()):
        self._answers, self._repeats, self._unresponsive = answers, repeats, unresponsive
        self.questions = []

    def __call__(self, asked):
        parameters = dict(parse_qsl(urlsplit(asked.url).query))
        if parameters.get("format") != "json":
            return page("Results for people")
        self.questions.append(parameters)
        pages = self._answers.get(parameters["q"].split()[0], [])
        number = int(parameters.get("pageno", 1))
        urls = pages[number - 1] if number <= len(pages) else pages[0] if self._repeats else []
        answer = {
            "query": parameters["q"],
            "results": [{"url": url, "title": "A result", "content": ""} for url in urls],
            **{name: [] for name in ("answers", "corrections", "infoboxes", "suggestions")},
            "unresponsive_engines": self._unresponsive,
        }
        return Reply(json.dumps(answer), type="application/json")


def around(engine, extra=""):
    """A web of pages on books, with an engine whose robots.txt, like SearXNG's, bars crawlers."""

    def answer(asked):
        if asked.path.startswith("/search?"):
            return engine(asked)
        return page(asked.url, text=f"{BOOKS} {prose(asked.url, 6)}", extra=extra)

    return {"*": answer, f"{ENGINE}/robots.txt": "User-agent: *\nDisallow: /"}


def sites(collection):
    return {each.site for each in collection.pages()}


@pytest.mark.parametrize("repeats", [False, True])
def test_a_crawl_starts_from_a_topic_alone_and_pages_to_the_end(serve, collection, repeats):
    first = ["http://a.test/", None, "magnet:?xt=1", "http://other.example/"]
    engine = Searxng({"books": [first, ["http://b.test/", "http://a.test/"]]}, repeats)
    web = serve(around(engine))
    report = collection.crawl(
        search_engine=f"{ENGINE}/search", domain="test", lang="en", **TOPIC, **web.quickly
    )
    assert sites(collection) == {"a.test", "b.test"} and report.requests == len(web.asked) == 5
    assert engine.questions == [
        {"q": "books novel author publisher", "format": "json", "pageno": n, "language": "en"}
        for n in "123"
    ]


def test_questions_count_toward_the_budget_and_leave_most_of_it_to_pages(serve, collection):
    pages = [[f"http://s{number}-{n}.test/" for n in range(20)] for number in range(5)]
    web = serve(around(Searxng({"books": pages})))
    report = collection.crawl(search_engine=ENGINE, max_pages=15, **TOPIC, **web.quickly)
    assert len(web.asked) == 15 and report.stored >= 13
    collection.crawl(**web.quickly)
    assert len(sites(collection)) >= 20


def test_an_empty_answer_is_a_failure_that_says_why(serve, collection):
    engine = Searxng({}, unresponsive=[["bigsearch", "CAPTCHA"]])
    web = serve(around(engine))
    with pytest.raises(TamisError, match=r"found nothing \(bigsearch: CAPTCHA\)"):
        collection.crawl(search_engine=ENGINE, **TOPIC, **web.quickly)
    assert len(engine.questions) == 1


def test_an_instance_with_json_turned_off_is_named_with_the_cure(serve, tamis):
    web = serve(around(lambda asked: Reply("Forbidden", 403)))
    options = ["--topic", "books", "--model", "none", "--proxy", web.url, "--delay", 0]
    assert "search.formats" in tamis("crawl", "--search-engine", ENGINE, *options, status=1).stderr
    assert len(web.log) == 1


@pytest.mark.parametrize(
    ("reply", "tries", "complaint"),
    [
        (Reply("Too many requests", 429), 3, "limiter"),
        (Reply(page("Please log in")), 1, "not SearXNG's JSON"),
        (Reply('{"results": [7]}', type="application/json"), 1, "not SearXNG's JSON"),
    ],
)
def test_a_crawl_with_seeds_goes_on_without_an_engine_that_fails(
    serve, collection, caplog, reply, tries, complaint
):
    web = serve(around(lambda asked: reply))
    topics = [TOPIC["topic"], "cooking: soup"]
    collection.crawl(
        "http://a.test/", search_engine=ENGINE, topic=topics, model="none", **web.quickly
    )
    assert sites(collection) == {"a.test"} and web.hosts.count("engine.test") == tries
    assert caplog.text.count(complaint) == 1


def test_an_engine_that_is_busy_for_a_moment_is_waited_for(serve, collection):
    engine = Searxng({"books": [["http://a.test/"]]})
    busy = in_turn(Reply(status=429, headers={"Retry-After": "1"}), None)
    web = serve(around(lambda asked: busy(asked) or engine(asked)))
    collection.crawl(search_engine=ENGINE, **TOPIC, **web.quickly)
    assert sites(collection) == {"a.test"} and web.log[1].at - web.log[0].at >= 1


def test_a_hunt_asks_who_names_the_deep_sites_that_it_has_found(serve, collection):
    engine = Searxng({'"a.test"': [["http://b.test/"]]})
    web = serve(around(engine, extra=BOX))
    collection.crawl("http://a.test/", search_engine=ENGINE, forms=True, **TOPIC, **web.quickly)
    assert {form.site for form in collection.forms()} == {"a.test", "b.test"}


def test_a_local_engine_is_trusted_but_its_results_are_not(serve, collection):
    other = serve({"*": page("Private")})
    web = serve(around(Searxng({"books": [[other.url]]})))
    with pytest.raises(TamisError, match="private address"):
        collection.crawl(search_engine=web.url, delay=0, **TOPIC)
    assert web.log and not other.log
