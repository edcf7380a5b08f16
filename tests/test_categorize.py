import json
import random
from pathlib import Path

import numpy as np
import pytest

from tamis.errors import UsageError
from tamis.labels import categorize as command
from tamis.topics.embeddings import DIMENSIONS
from tamis.topics.learner import learn
from tamis.topics.prior import Evidence

from web import page

TOPICS = ["astronomy: planet, star, orbit", "cooking: recipe, oven, flour"]
WORDS = {
    "astronomy": "planet star orbit telescope galaxy comet nebula moon eclipse asteroid",
    "cooking": "recipe oven flour butter bake dough sauce onion kitchen sugar",
    "law": "court judge lawyer verdict appeal trial statute jury contract lawsuit",
}


def write_pages(folder, each):
    folder.mkdir()
    chance = random.Random(0)
    for subject, words in WORDS.items():
        for number in range(each):
            text = " and the ".join(chance.choices(words.split(), k=30))
            (folder / f"{subject}-{number:03}.html").write_text(page(f"Note {number}", text=text))
    return folder


@pytest.fixture
def pages(tmp_path):
    return write_pages(tmp_path / "pages", 10)


def topics_by_subject(results):
    found = {subject: set() for subject in WORDS}
    for result in results:
        found[Path(result.url).name.split("-")[0]].add(result.topic)
    return found


RIGHT = {"astronomy": {"astronomy"}, "cooking": {"cooking"}, "law": {None}}


def test_the_keyword_formula_counts_frequent_words_whole_and_others_half(tamis, tmp_path):
    (mars := tmp_path / "mars.html").write_text(
        page("Planets", ("/x", "oven"), text="A planet, a PLANET and one star.")
    )
    (note := tmp_path / "note.txt").write_text("Nothing of note.")
    flags = [mars, note, "--topic", TOPICS[0], "--topic", TOPICS[1], "--method", "keywords"]
    first, second = tamis.rows("categorize", *flags)
    assert first == {
        "url": str(mars),
        "topic": "astronomy",
        "scores": {"astronomy": 1.5, "cooking": 0},
        "terms": ["planet", "star"],
    }
    assert (second["topic"], second["terms"]) == (None, [])
    assert tamis.rows("categorize", *flags, "--frequent", 4)[0]["scores"]["astronomy"] == 1
    assert not tamis.folder.exists()


def test_learning_finds_the_topics_and_says_which_words_decided(collection, pages):
    seen = []
    results = list(collection.categorize(pages, topic=TOPICS, progress=seen.append))
    assert topics_by_subject(results) == RIGHT and seen[-1] == 30
    for result in results:
        assert bool(result.terms) == bool(result.topic)
        assert set(result.terms) <= set(WORDS.get(result.topic, "").split())
    assert all(each.topic for each in collection.categorize(pages, topic=TOPICS, exhaustive=True))


@pytest.mark.parametrize("method", ["learned", "keywords"])
def test_any_number_of_workers_gives_the_same_result(collection, tmp_path, monkeypatch, method):
    monkeypatch.setattr(command, "FULL_SAMPLE", 100)
    folder = write_pages(tmp_path / "many", 100)
    one, three = (
        list(collection.categorize(folder, topic=TOPICS, method=method, workers=workers))
        for workers in (1, 3)
    )
    assert one == three
    assert [each.url for each in one] == sorted(map(str, folder.iterdir()))


def test_examples_teach_a_topic_whose_name_says_nothing(collection, pages, tmp_path, caplog):
    rows = [{"url": f"http://a.test/{p.name}", "html": p.read_text()} for p in pages.iterdir()]
    (archive := tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "case.txt").write_text(WORDS["law"])
    (topics := tmp_path / "topics.toml").write_text(
        '[topics.alpha]\nexamples = ["case.txt"]\n'
        '[topics.beta]\nexamples = ["http://a.test/cooking-000.html", "http://a.test/absent"]\n'
        '[topics.gamma]\nexamples = ["pages/astronomy-000.html"]\n'
    )
    results = collection.categorize(archive, topics=topics, exhaustive=True, model="none")
    expected = {"law": {"alpha"}, "cooking": {"beta"}, "astronomy": {"gamma"}}
    assert topics_by_subject(results) == expected
    assert "http://a.test/absent" in caplog.text


def test_an_unreadable_file_is_reported_and_the_rest_go_on(collection, pages, caplog):
    (pages / "broken.pdf").write_text("%PDF-1.4 and no more")
    (pages / "broken.warc").write_text("These are notes.\n")
    assert len(list(collection.categorize(pages, topic=TOPICS, method="keywords"))) == 30
    assert "broken.pdf" in caplog.text and "broken.warc" in caplog.text
    assert "2 unreadable" in caplog.text


@pytest.mark.parametrize("method", ["learned", "keywords"])
def test_the_collection_is_relabelled_though_no_result_is_read(collection, pages, method):
    collection.import_(pages)
    collection.categorize(topic=TOPICS, method=method)
    assert topics_by_subject(collection.pages(all=True)) == RIGHT
    assert {hit.topic for hit in collection.search("dough")} == {"cooking"}
    assert not collection.search("verdict")


@pytest.mark.parametrize("method", ["learned", "keywords"])
def test_a_persons_label_outlasts_relabelling(collection, pages, method):
    collection.import_(pages)
    collection.categorize(topic=TOPICS)
    collection.teach({(url := (pages / "astronomy-000.html").as_uri()): "cooking"})
    results = {each.url: each for each in collection.categorize(method=method)}
    assert results[url].topic == "cooking"
    assert {each.url: each.topic for each in collection.pages(all=True)} == {
        each.url: each.topic for each in results.values()
    }
    assert results[(pages / "cooking-000.html").as_uri()].terms


def test_saved_topics_serve_for_files_and_change_only_when_asked(collection, pages):
    collection.import_(pages)
    collection.categorize(topic=TOPICS)
    before = list(collection.pages(all=True))
    assert topics_by_subject(collection.categorize(pages)) == RIGHT
    assert any(each.topic == "law" for each in collection.categorize(pages, topic="law"))
    with pytest.raises(UsageError, match="--change"):
        collection.categorize(topic="law")
    assert list(collection.pages(all=True)) == before
    collection.categorize(topic="law: court, judge", change=True)
    assert {each.topic for each in collection.pages()} == {"law"}


def test_what_is_missing_is_said_at_once(collection, pages):
    with pytest.raises(UsageError, match="--topic"):
        collection.categorize(pages)
    with pytest.raises(UsageError, match="nowhere"):
        collection.categorize(pages / "nowhere", topic=TOPICS)
    with pytest.raises(UsageError, match="no collection"):
        collection.categorize(topic=TOPICS)


def test_a_few_pages_of_one_manual_are_not_outvoted_by_the_rest():
    vectors = np.random.default_rng(0).normal(0, 0.01, (40, DIMENSIONS)).astype(np.float32)
    vectors[:, 0], vectors[:4, 1] = 1, 0.6
    odds = np.where(np.arange(40) < 4, 1.0, -3.0).astype(np.float32)[:, None]
    evidence = Evidence(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), odds)
    learned = learn(evidence, None, {}).odds(evidence, ())
    assert np.flatnonzero(learned > 0).tolist() == [0, 1, 2, 3]
