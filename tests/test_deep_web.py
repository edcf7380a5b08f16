"""Hunting for searchable databases, and the catalogue of what was found."""

import csv
import json

import pytest

from tamis import Collection

from conftest import Command
from web import Web, page, prose

BOOKS = "Our library has a novel by every author, and each book has its publisher and its ISBN."
SOUP = "This recipe for soup needs an onion, butter and garlic, and an hour in the oven."
HUNT = {"topic": "books: novel, author, publisher, isbn, library", "model": "none", "forms": True}

BOX = '<form action="{}"><input type="search" name="{}"><button>Search</button></form>'
QUERY = """<form action="/find" method="post"><h2>Advanced search</h2>
    <label>Title keywords <input name="title"></label><label>Writer <input name="writer"></label>
    <label>Format <select name="format"><option>Any<option>Paperback</select></label>
    <input type="submit" value="Search"></form>"""
LOGIN = """<form action="/login" method="post"><input name="username">
    <input type="password" name="password"><button>Log in</button></form>"""


def about(said, asked, *links, extra=""):
    return page(prose(asked.url, 2), *links, text=f"{said} {prose(asked.url, 6)}", extra=extra)


def site_of_many_pages(asked):
    """Thirty stories that hold no form, and a form two clicks from the home page."""
    said = BOOKS if "books" in asked.url else SOUP
    stories = [(f"/story/{n}", f"story {prose(n, 2)}") for n in range(30)]
    links = {
        "/": [*stories[:15], ("/stock/", "Our stock"), *stories[15:]],
        "/stock/": [("/stock/query", "Look it up")],
    }
    return about(said, asked, *links.get(asked.path, []), extra=QUERY * ("query" in asked.path))


@pytest.mark.parametrize("classifier", ["topic", "kmeans", "bayes"])
def test_a_hunt_finds_the_topics_databases_and_submits_no_form(serve, collection, classifier):
    sites = [f"{kind}{n}.test" for n in range(12) for kind in ("books", "soup")]
    doors = [(f"http://{site}/", f"visit {prose(site, 1)}") for site in sites]
    web = serve({"http://hub.test/": lambda a: about(BOOKS, a, *doors), "*": site_of_many_pages})
    collection.crawl(
        "http://hub.test/", site_classifier=classifier, max_pages=60, **HUNT, **web.quickly
    )
    collection.crawl(max_pages=90, **web.quickly)  # Breadth-first would need over 700.
    found = list(collection.forms())
    assert len(found) >= 10
    assert all(form.site.startswith("books") and form.topic == "books" for form in found)
    assert sum(host.startswith("soup") for host in web.hosts) <= 24
    assert {asked.method for asked in web.log} == {"GET"} and "/find" not in web.paths


def test_a_site_is_left_when_it_is_deep_dry_or_has_given_enough(serve, collection):
    def answer(asked):
        fan = [f"/{n}" for n in range(80)] * (asked.path == "/")
        if "deep" in asked.url:
            return about(BOOKS, asked, f"{asked.path}on/")
        box = BOX.format("/search", f"q{asked.path[1:]}") * ("rich" in asked.url)
        return about(BOOKS, asked, *fan, extra=box)

    web = serve({"*": answer})
    hosts = ["deep.test", "dry.test", "rich.test"]
    report = collection.crawl([f"http://{host}/" for host in hosts], **HUNT, **web.quickly)
    deep, dry, rich = map(web.hosts.count, hosts)
    assert deep == 5 and 25 <= dry <= 28 and 10 <= rich <= 13
    assert report.stopped == "nothing is left to fetch" and report.skipped["site explored enough"]


def test_reverse_search_takes_the_other_sites_of_a_hub_that_cites_a_deep_site(serve, collection):
    def deep(asked):
        return about(BOOKS, asked, extra=QUERY)

    doors = ["http://hub.test/", "http://idle.test/", "http://known.test/"]
    web = serve(
        {
            "http://seed.test/": lambda asked: about(BOOKS, asked, *doors),
            "http://hub.test/": lambda a: about(SOUP, a, "http://known.test/", "http://new.test/"),
            "http://idle.test/": lambda asked: about(SOUP, asked, "http://unseen.test/"),
            "http://new.test/": deep,
            "http://known.test/": lambda asked: about(BOOKS, asked, "/on"),
            "*": deep,
        }
    )
    collection.crawl("http://seed.test/", **HUNT, **web.quickly)
    assert {form.site for form in collection.forms()} == {"known.test", "new.test"}
    assert "unseen.test" not in web.hosts


def test_reverse_search_also_takes_a_hub_that_is_met_after_the_deep_site(serve, collection):
    web = serve(
        {
            "http://known.test/": lambda a: about(BOOKS, a, "http://hub.test/", extra=QUERY),
            "http://hub.test/": lambda a: about(SOUP, a, "http://known.test/", "http://new.test/"),
            "*": lambda asked: about(BOOKS, asked, extra=QUERY),
        }
    )
    collection.crawl("http://known.test/", **HUNT, **web.quickly)
    assert {form.site for form in collection.forms()} == {"known.test", "new.test"}


def test_with_no_topic_every_site_is_hunted(serve, collection):
    doors = ["http://books.test/", "http://soup.test/"]
    web = serve({"http://hub.test/": page("Hub", *doors), "*": site_of_many_pages})
    collection.crawl("http://hub.test/", forms=True, max_pages=10, **web.quickly)
    collection.crawl(**web.quickly)
    assert {(f.site, f.topic) for f in collection.forms()} == {
        ("books.test", None),
        ("soup.test", None),
    }


@pytest.fixture(scope="module")
def catalogued(tmp_path_factory):
    """Crawled without --forms, so the forms are read when they are first asked for."""

    def answer(asked):
        action = f"/search;jsessionid={len(web.log)}?from={asked.path}#results"
        forms = BOX.format(action, "q") + BOX.format("", "query")
        forms += (LOGIN + QUERY) * (asked.path == "/2")
        return about(BOOKS if "books" in asked.url else SOUP, asked, "/1", "/2", extra=forms)

    web = Web({"*": answer})
    collection = Collection(tmp_path_factory.mktemp("forms") / "collection")
    seeds = ["http://books.test/", "http://soup.test/"]
    collection.crawl(seeds, **HUNT | {"forms": False}, **web.quickly)
    web.close()
    return collection


def test_a_box_that_is_on_every_page_is_one_row(catalogued):
    rows = Command(catalogued.folder).rows("forms")
    assert [(row["url"], row["index"], row["structured"]) for row in rows] == [
        ("http://books.test/", 0, False),
        ("http://books.test/", 1, False),
        ("http://books.test/2", 3, True),
    ]


def test_a_structured_form_comes_with_its_fields(catalogued):
    (row,) = Command(catalogued.folder).rows("forms", "--structured")
    assert (row["kind"], row["topic"]) == ("search", "books")
    assert (row["method"], row["action"]) == ("POST", "http://books.test/find")
    assert [tuple(field.values()) for field in row["fields"]] == [
        ("title", "text", "Title keywords", []),
        ("writer", "text", "Writer", []),
        ("format", "select", "Format", ["Any", "Paperback"]),
    ]


def test_all_gives_every_form_of_every_page(catalogued):
    forms = list(catalogued.forms(all=True))
    assert len(forms) == 2 * (3 * 2 + 2)
    logins = {(form.site, form.topic) for form in forms if form.kind == "login"}
    assert logins == {("books.test", "books"), ("soup.test", None)}


def test_the_catalogue_is_a_table_and_exports_like_pages(catalogued, tmp_path):
    tamis = Command(catalogued.folder)
    assert "title, writer, format" in tamis("forms").stdout
    tamis("forms", "-o", path := tmp_path / "forms.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [json.loads(row["fields"])[0]["name"] for row in rows] == ["q", "query", "title"]
