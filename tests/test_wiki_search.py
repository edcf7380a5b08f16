"""Seeds from a MediaWiki, against a stand-in that answers as MediaWiki 1.39 does."""

import json
import logging
from urllib.parse import parse_qsl, urlsplit

import pytest

from tamis.crawl import search_apis, search_engine
from tamis.errors import TamisError, UsageError

from web import Reply, in_turn, page, prose

TOPIC = {"topic": "pottery", "model": "none"}
HEAD = '<link rel="EditURI" type="application/rsd+xml" href="/w/api.php?action=rsd">'
OUTSIDE = ["//museum.test/pots", "http://museum.test/more", "mailto:a@b.test", "http://guild.test/"]


def as_json(value):
    return Reply(json.dumps(value), type="application/json")


def question(asked):
    return dict(parse_qsl(urlsplit(asked.url).query))


def api(asked):
    word, origin = question(asked)["gsrsearch"], f"http://{asked.headers['host']}"
    pages = [{"index": n, "fullurl": f"{origin}/wiki/{word}_{n}"} for n in (2, 1)]
    pages[0]["extlinks"] = [{"url": url} for url in OUTSIDE]
    return as_json({"batchcomplete": True, "query": {"pages": pages}})


def wiki(answer=api, links=0):
    def reply(asked):
        if asked.path.startswith("/w/api.php"):
            return answer(asked)
        if "/search?" in asked.path:
            return Reply("No such page", 404)
        onward = (f"/wiki/Other_{number}" for number in range(links))
        return page(asked.url, *onward, text=f"pottery {prose(asked.url)}", head=HEAD)

    return {"*": reply}


@pytest.fixture(autouse=True)
def wikipedia(monkeypatch):
    monkeypatch.setattr(search_apis, "WIKIPEDIA", "http://{lang}.wiki.test/w/api.php")
    monkeypatch.delenv("TAMIS_CONTACT", raising=False)


@pytest.mark.parametrize(("lang", "host"), [((), "en.wiki.test"), ("fr", "fr.wiki.test")])
def test_a_name_alone_starts_from_articles_and_their_outside_links(
    serve, collection, caplog, lang, host
):
    web = serve(wiki())
    caplog.set_level(logging.INFO, "tamis")
    collection.crawl(lang=lang, contact="me@example.org", **TOPIC, **web.quickly)
    assert f"Asking {host} for articles on pottery" in caplog.text
    first, *rest = web.asked
    assert "me@example.org" in first.headers["user-agent"] and question(first)["maxlag"] == "5"
    articles = {f"http://{host}/wiki/pottery_{number}" for number in (1, 2)}
    assert {a.url for a in rest} == articles | {"http://museum.test/pots", "http://guild.test/"}
    collection.crawl(**web.quickly)
    assert len(web.asked) == 5


def test_wikipedia_is_not_asked_without_a_contact(serve, collection):
    web = serve(wiki())
    with pytest.raises(UsageError, match="--contact"):
        collection.crawl(**TOPIC, **web.quickly)
    assert not web.log


def test_each_topic_is_asked_about_though_the_first_fills_the_queue(serve, collection):
    web = serve(wiki(links=40))
    options = {"topic": ["pottery", "weaving"], "model": "none", "contact": "me@example.org"}
    collection.crawl(max_pages=20, **options, **web.quickly)
    assert "/wiki/weaving_1" in web.paths


@pytest.mark.parametrize("path", ["/w/api.php", "/", "/wiki/Main_Page"])
def test_any_address_of_a_local_wiki_serves_as_a_search_engine(serve, collection, path):
    web = serve(wiki(links=5))
    options = {"scope": "host", "delay": 0}
    collection.crawl(search_engine=web.url.rstrip("/") + path, max_pages=5, **options, **TOPIC)
    collection.crawl(**options)
    assert collection.status().stored == 7


def test_a_wiki_that_is_lagging_is_waited_for(serve, collection, monkeypatch):
    monkeypatch.setattr(search_engine, "MOST_LAG_SECONDS", 0.2)
    lag = in_turn(as_json({"error": {"code": "maxlag", "info": "Waiting for db1"}}), None)
    web = serve(wiki(lambda asked: lag(asked) or api(asked)))
    collection.crawl(contact="me@example.org", **TOPIC, **web.quickly)
    assert collection.status().stored == 4 and web.asked[1].at - web.asked[0].at >= 0.2


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ({"error": {"code": "readapidenied", "info": "You need read permission."}}, "permission"),
        ({"batchcomplete": True}, "found nothing"),
        ({"results": []}, "not MediaWiki's JSON"),
    ],
)
def test_a_wiki_that_gives_no_articles_says_why(serve, collection, answer, complaint):
    web = serve(wiki(lambda asked: as_json(answer)))
    with pytest.raises(TamisError, match=complaint):
        collection.crawl(search_engine="http://wiki.test/w/api.php", **TOPIC, **web.quickly)
    assert len(web.asked) == 1
