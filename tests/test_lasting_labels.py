"""Labels outlast a missing word model, and the chosen method outlasts later runs."""

import random
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

from tamis.cache import cache_folder
from tamis.store import database
from tamis.topics import embeddings

from web import page

# No page holds a topic's name, so only the word model can tell what it is about.
TOPICS = ["astronomy", "cooking"]
KEYWORDS = ["astronomy: planet, comet", "cooking: oven, flour"]
WORDS = {
    "astronomy": "planet star orbit telescope galaxy comet nebula moon eclipse asteroid",
    "cooking": "recipe oven flour butter bake dough sauce onion kitchen sugar",
    "law": "court judge lawyer verdict appeal trial statute jury contract lawsuit",
}
RIGHT = {("astronomy", "astronomy"), ("cooking", "cooking"), ("law", None)}


def article(name):
    words = random.Random(name).choices(WORDS[name.split("-")[0]].split(), k=30)
    return page(f"Note {name.split('-')[1]}", text=" and the ".join(words))


@pytest.fixture
def add(collection, tmp_path):
    def add_pages(numbers):
        (folder := tmp_path / f"pages{numbers[0]}").mkdir()
        for name in (f"{subject}-{number}" for subject in WORDS for number in numbers):
            (folder / f"{name}.html").write_text(article(name))
        collection.import_(folder)
        return folder

    return add_pages


@pytest.fixture
def no_model(tmp_path, monkeypatch):
    @contextmanager
    def missing():
        with monkeypatch.context() as patch:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
            patch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "empty"))
            patch.setattr(constants, "HF_HUB_OFFLINE", True)
            yield

    return missing


def topics(collection):
    return {(Path(p.url).name.split("-")[0], p.topic) for p in collection.pages(all=True)}


def query(collection, sql):
    with database.reading(collection.folder) as db:
        return [tuple(row) for row in db.execute(sql)]


def learned(collection):
    return (
        query(collection, "SELECT topic, scores, model FROM pages WHERE id <= 30"),
        query(collection, "SELECT evidence FROM features WHERE page <= 30"),
        query(collection, "SELECT value FROM settings WHERE name = 'model'"),
    )


def test_labels_outlast_the_model_and_new_pages_are_judged_again_when_it_is_back(
    collection, add, no_model
):
    add(range(10))
    collection.categorize(topic=TOPICS)
    before = learned(collection)
    with no_model():
        add(range(10, 14))
        collection.categorize()
        assert learned(collection) == before and topics(collection) == RIGHT
    assert query(collection, "SELECT 1 FROM pages WHERE model LIKE 'provisional%'")
    add([14])
    assert topics(collection) == RIGHT
    assert len(query(collection, "SELECT DISTINCT model FROM pages")) == 1
    for (evidence,) in query(collection, "SELECT evidence FROM features"):
        assert np.frombuffer(evidence, "<f4", embeddings.DIMENSIONS).any()


def test_a_lesson_without_the_model_changes_its_own_page_alone(collection, add, no_model):
    url = (add(range(10)) / "law-0.html").as_uri()
    collection.categorize(topic=TOPICS)
    before = {each.url: each.topic for each in collection.pages(all=True)}
    with no_model():
        collection.teach({url: "cooking"})
    assert {p.url: p.topic for p in collection.pages(all=True)} == before | {url: "cooking"}


def test_a_crawl_without_the_model_keeps_what_the_link_scorer_learned(collection, serve, no_model):
    names = [f"/{subject}-{number}" for number in range(8) for subject in WORDS]
    web = serve({"/": page("Home", *names), "*": lambda asked: article(asked.path[1:])})
    collection.crawl("http://a.test/", topic=TOPICS, max_pages=20, **web.quickly)
    sql = "SELECT * FROM settings WHERE typeof(value) = 'blob' AND name != 'model'"
    scorers, kept = query(collection, sql), {each.url for each in collection.pages()}
    with no_model():
        collection.crawl(**web.quickly)
        collection.refresh(**web.quickly)
    assert scorers and set(scorers) <= set(query(collection, sql))
    assert kept and kept <= {each.url for each in collection.pages()}


def test_a_collection_made_without_the_model_gains_from_it(collection, add, no_model):
    with no_model():
        add(range(10))
        collection.categorize(topic=TOPICS)
    assert topics(collection) != RIGHT
    add([10])
    assert topics(collection) == RIGHT


def test_labels_outlast_the_encoder_too(collection, add, no_model, tmp_path):
    add(range(10))
    collection.categorize(topic=["astrophotography", "cooking"])  # The table lacks the first.
    before, tables = learned(collection), cache_folder()
    with no_model():
        shutil.copytree(tables, cache_folder(), ignore=shutil.ignore_patterns("*only*", "model-*"))
        table = vars(embeddings.load_embeddings(None)) | {"folder": str(tmp_path / "gone")}
        embeddings._save_table(embeddings.Embeddings(**table))
        add([10])
    assert learned(collection) == before
    assert query(collection, "SELECT 1 FROM pages WHERE model LIKE 'provisional%'")


def forget_method(collection):
    with database.writing(collection.folder) as db:
        db.execute("DELETE FROM settings WHERE name = 'method'")


@pytest.mark.parametrize("as_format_1", [False, True])
def test_the_keyword_method_outlasts_every_later_run(collection, add, serve, as_format_1):
    url, frequent = (add(range(4)) / "astronomy-0.html").as_uri(), 3 if as_format_1 else 50
    collection.categorize(topic=KEYWORDS, method="keywords", frequent=frequent)
    if as_format_1:
        forget_method(collection)
    collection.teach({url: "cooking"})
    add(range(4, 8))
    web = serve({"/": page("Comets", text="A comet, a comet and a planet.")})
    collection.crawl("http://a.test/", **web.quickly)
    web.pages["/"] = page("Ovens", text="An oven and an oven.")
    collection.refresh(**web.quickly)
    pages = {each.url: each for each in collection.pages(all=True)}
    assert query(collection, "SELECT DISTINCT model FROM pages WHERE version") == [("keywords",)]
    assert pages[url].topic == "cooking" == pages["http://a.test/"].topic
    assert pages["http://a.test/"].score == (1 if as_format_1 else 0.5)
    collection.crawl(topic="law: court", change=True, **web.quickly)
    assert {each.topic for each in collection.pages()} == {"law"}
    collection.categorize()
    assert not query(collection, "SELECT 1 FROM pages WHERE model = 'keywords'")


@pytest.mark.parametrize("as_format_1", [False, True])
def test_exhaustive_outlasts_later_runs(collection, add, as_format_1):
    url = (add(range(4)) / "law-0.html").as_uri()
    collection.categorize(topic=TOPICS, exhaustive=True)
    if as_format_1:
        forget_method(collection)
    add(range(4, 10))
    collection.teach({url: "cooking"})
    assert len(list(collection.pages())) == 30
    collection.categorize()
    assert ("law", None) in topics(collection)
