"""The user's own functions, from a file and from Python."""

import pytest

from tamis import UsageError

from web import Reply, page, prose

HOME = "http://a.test/"
FAULTY = """\
from dataclasses import fields


def keep(page):
    if "/2" in page.url:
        return {}["price"]
    return "/1" not in page.url
"""


@pytest.fixture
def web(serve):
    def leaf(asked):
        body = page(f"Café {asked.path}", text=prose(asked.path)).encode("latin-1")
        return Reply(body, headers={"X-Shelf": "7"}, type="text/html; charset=latin-1")

    return serve({"/": page("Home", "/1", "/2", "/3", text=prose("home")), "*": leaf})


def kept(collection):
    return {each.url.removeprefix(HOME): each.fields for each in collection.pages()}


def test_functions_see_the_page_and_their_fields_are_stored(web, collection):
    seen = []

    def keep(page):
        seen.append(page.url)
        return page.url != HOME

    def fields(page):
        return {"shelf": page.headers["x-shelf"], "accent": "<title>Café" in page.html}

    assert collection.crawl(HOME, plugin=[keep, fields], **web.quickly).kept == 3
    assert kept(collection) == dict.fromkeys("123", {"shelf": "7", "accent": True})  # noqa: RUF024
    assert "rejected" in collection.why(HOME).reasons[0]
    assert collection.why(f"{HOME}1").reasons == ["the plug-in keeps it"]
    collection.refresh(plugin=[keep, fields], **web.quickly)
    assert len(seen) == 4
    collection.crawl(forget="plugin", **web.quickly)
    assert kept(collection) == {"": {}, "1": {}, "2": {}, "3": {}}


def test_stored_pages_are_judged_again_when_a_variable_changes(web, collection):
    unwanted = ["/1"]

    def is_unwanted(url):
        return any(part in url for part in unwanted)

    def keep(page):
        return not is_unwanted(page.url)

    collection.crawl(HOME, plugin=keep, **web.quickly)
    assert kept(collection).keys() == {"", "2", "3"}
    unwanted[0] = "/2"
    collection.crawl(plugin=keep, **web.quickly)
    assert kept(collection).keys() == {"", "1", "3"}
    assert len(web.asked) == 4


def test_an_error_names_page_and_line_and_a_mended_file_needs_no_request(
    web, collection, tamis, tmp_path
):
    (file := tmp_path / "mine.py").write_text(FAULTY)
    options = ("--plugin", file, "--proxy", web.url, "--delay", 0)
    said = tamis("crawl", HOME, *options).stderr
    assert f"keep() failed on {HOME}2: KeyError: 'price' (mine.py, line 6)" in said
    assert kept(collection).keys() == {"", "2", "3"}
    assert "line 6" in collection.why(f"{HOME}2").reasons[0]
    file.write_text("def keep(page):\n    return '/2' not in page.url")
    tamis("crawl", *options)
    assert kept(collection).keys() == {"", "1", "3"}
    assert len(web.asked) == 4


def test_a_collection_never_runs_code_that_the_command_did_not_name(web, collection, tmp_path):
    mark = tmp_path / "ran"
    (file := tmp_path / "mine.py").write_text(
        f"open({str(mark)!r}, 'w').close()\ndef keep(page): return '/1' not in page.url"
    )
    collection.crawl(HOME, plugin=file, **web.quickly)
    mark.unlink()
    with pytest.raises(UsageError, match="--plugin"):
        collection.refresh(**web.quickly)
    collection.refresh(change=True, **web.quickly)
    assert not mark.exists()
    assert kept(collection).keys() == {"", "2", "3"}


@pytest.mark.parametrize("topic", [(), "astronomy"])
def test_a_score_steers_the_crawl(serve, collection, topic):
    def branch(asked):
        links = [(f"{asked.path}{step}/", f"to {step}") for step in "abcdefg"]
        return page(asked.path, *links, text=prose(asked.path))

    web, links = serve({"*": branch}), []

    def score(link):
        links.append(link)
        return 30 * link.url.count("g/") - 30 * link.depth + link.depth * 10

    collection.crawl(HOME, topic=topic, plugin=score, max_pages=20, **web.quickly)
    assert "/g/g/g/" in web.paths
    assert (f"{HOME}g/", "to g", 1, HOME) in links
    assert collection.why(f"{HOME}g/").link_factors["plug-in"] == 10


def test_an_import_takes_a_plugin(collection, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.html").write_text(page(name, text=prose(name)))
    hooks = {
        "keep": lambda page: page.title == "b",
        "fields": lambda page: {"n": len(page.markdown)},
    }
    assert collection.import_(list(tmp_path.glob("*.html")), plugin=hooks).kept == 1
    assert [each.fields for each in collection.pages()] == [{"n": len(prose("b"))}]


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("def keep(page)", r"does not import: SyntaxError.*line 1"),
        ("\nimport no_such_module", r"no_such_module.*mine.py, line 2"),
        ("raise SystemExit", "does not import"),
        ("def kept(page): ...", "has none of keep"),
        ("def keep(): ...", "keep must be a plain function of one argument"),
        ("async def score(link): ...", "score must be a plain function"),
        ("fields = ['price']", "fields must be a plain function"),
    ],
)
def test_a_bad_plugin_is_refused_before_any_work(collection, tmp_path, source, error):
    (file := tmp_path / "mine.py").write_text(source)
    with pytest.raises(UsageError, match=error):
        collection.crawl(HOME, plugin=file)
    assert not collection.folder.exists()
