"""A topic's name is enough to steer a crawl. These tests use the default word model."""

import os
import random
import socket
from collections import Counter

import pytest

from tamis.topics.embeddings import DEFAULT_MODEL, load_embeddings

from web import Reply, page

# No page holds the name of its own subject, so keywords alone would find nothing.
WORDS = {
    "astronomy": "telescope galaxy nebula comet orbit planet asteroid supernova lunar solar",
    "cooking": "recipe oven butter garlic simmer sauce flour onion baking roast",
    "football": "goalkeeper striker penalty league midfielder referee stadium goal match coach",
    "finance": "bank loan mortgage shares investor dividend credit currency bonds tax",
    "gardening": "compost seedling pruning roses lawn weeds greenhouse soil shrubs tulips",
}
PAGES_A_SUBJECT = 120


def subject_of(path):
    return list(WORDS)[int(path.rpartition("/")[2]) % len(WORDS)]


def encyclopedia(asked):
    """A third of a page's links stay in its subject. An address says nothing of its page."""
    number, rng = int(asked.path[1:]), random.Random(asked.path)
    count = PAGES_A_SUBJECT * len(WORDS)
    targets = [rng.randrange(count) for _ in range(12)]
    targets += [(number + len(WORDS) * rng.randrange(1, PAGES_A_SUBJECT)) % count for _ in range(3)]

    def words(target, k):
        return " ".join(rng.choices(WORDS[subject_of(f"/{target}")].split(), k=k))

    links = [(f"http://site{target % 7}.test/{target}", words(target, 2)) for target in targets]
    return page(f"{words(number, 3)} {number}", *links, text=words(number, 60))


@pytest.fixture(scope="module", autouse=True)
def word_model():
    assert load_embeddings(None), f"These tests need {DEFAULT_MODEL} from the hub."


def test_a_name_alone_finds_and_keeps_its_subject(serve, collection):
    web = serve({"*": encyclopedia})
    collection.crawl("http://site0.test/0", topic="astronomy", max_pages=60, **web.quickly)
    wanted = {asked.url for asked in web.asked if subject_of(asked.path) == "astronomy"}
    assert len(wanted) >= 54
    assert {found.url for found in collection.pages()} == wanted
    assert any("anchor" in factor for factor in collection.why(web.asked[-1].url).link_factors)


def test_topics_share_the_budget_and_no_address_is_fetched_twice(serve, collection):
    web = serve({"*": encyclopedia})
    topics = ["astronomy", "cooking", "football"]
    collection.crawl("http://site0.test/0", topic=topics, max_pages=60, **web.quickly)
    collection.crawl(max_pages=60, **web.quickly)
    assert len(set(web.paths)) == len(web.paths) == 120
    fetched = Counter(map(subject_of, web.paths))
    assert all(fetched[topic] >= 25 for topic in topics)
    assert sum(fetched[topic] for topic in topics) >= 100
    given = {found.url: found.topic for found in collection.pages()}
    assert given == {a.url: subject_of(a.url) for a in web.asked if subject_of(a.url) in topics}


@pytest.mark.parametrize("order", [0, 2, 4])
def test_shares_are_even_in_any_order_of_answers(serve, collection, order):
    """Football's links score low, as their parents are of other topics, but they all succeed."""

    def answer(asked):
        wait = random.Random(f"{order}{asked.path}").choice([0, 0, 0, 0.01, 0.03, 0.08])
        return Reply(encyclopedia(asked), wait=wait)

    web, topics = serve({"*": answer}), ["astronomy", "cooking", "football"]
    collection.crawl("http://site0.test/0", topic=topics, max_pages=60, **web.quickly)
    fetched = Counter(map(subject_of, web.paths))
    assert all(fetched[topic] >= 15 for topic in topics)


def test_a_topic_with_no_links_left_passes_its_share_on(serve, collection):
    web = serve({"*": encyclopedia})
    topics = ["astronomy", "opera"]
    collection.crawl("http://site0.test/0", topic=topics, max_pages=60, **web.quickly)
    assert Counter(map(subject_of, web.paths))["astronomy"] >= 48


def test_a_crawl_passes_through_pages_that_are_off_topic(serve, collection):
    dull = "Opening hours, parking, and how to renew your membership card."
    web = serve(
        {
            "/": page("Portal", "/services", text=dull),
            "/services": page("Services", "/more", text=f"Services. {dull}"),
            "/more": page("More", "http://site0.test/0", text=f"More. {dull}"),
            "*": encyclopedia,
        }
    )
    collection.crawl("http://portal.test/", topic="astronomy", max_pages=23, **web.quickly)
    assert collection.status().kept >= 17


def test_what_a_run_learns_of_unknown_words_serves_the_next(serve, collection):
    """Without a word model, only the crawl itself can tell that "comet" is a good anchor."""
    web = serve({"*": encyclopedia})
    topic = "astronomy: telescope, galaxy"
    collection.crawl("http://site0.test/0", topic=topic, model="none", max_pages=50, **web.quickly)
    collection.crawl(max_pages=20, **web.quickly)
    assert Counter(map(subject_of, web.paths[50:]))["astronomy"] >= 15


def test_a_model_may_be_a_folder(serve, collection, tmp_path, monkeypatch):
    from safetensors.numpy import load_file, save_file

    source, folder = load_embeddings(None).folder, tmp_path / "model"
    folder.mkdir()
    for name in ("config.json", "tokenizer.json"):
        with open(f"{source}/{name}", encoding="utf-8") as file:  # noqa: PTH123
            text = file.read().replace('"num_hidden_layers": 6', '"num_hidden_layers": 0')
        (folder / name).write_text(text, encoding="utf-8")
    save_file(load_file(f"{source}/model.safetensors"), folder / "model.safetensors")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    web = serve({"*": encyclopedia})
    options = {"topic": "astronomy", "model": str(folder), "max_pages": 30}
    collection.crawl("http://site0.test/0", **options, **web.quickly)
    assert Counter(map(subject_of, web.paths))["astronomy"] >= 24


def test_with_no_hub_and_no_cache_a_crawl_starts_and_says_what_it_uses(serve, tamis, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        plain = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        offline = plain | {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
            "no_proxy": "127.0.0.1",
        }
        web = serve({"*": encyclopedia})
        options = ["--topic", "astronomy: comet, orbit", "--max-pages", 5, "--delay", 0]
        done = tamis("crawl", "http://site0.test/0", *options, "--proxy", web.url, env=offline)
    assert "Using the topics' own words" in done.stderr
    assert tamis.rows("export")[0]["topic"] == "astronomy"
