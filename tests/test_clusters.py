import random

import numpy as np
import pytest

from tamis.arrays import unit
from tamis.errors import UsageError
from tamis.reports import clusters as report
from tamis.store import database
from tamis.topics.clusters import choose_k, kmeans, silhouette

from web import page

WORDS = {
    "sky": "planets galaxies telescopes orbiting comets stars nebula eclipse",
    "food": "recipes baking onions butter flour saucepan simmering garlic",
    "ball": "المباراة الفريق اللاعب الملعب البطولة المدرب الدوري الهدف",
}
SHARED = "today people report world week number".split()


def crawl(serve, collection, texts):
    web = serve({url: page("", text=text) for url, text in texts.items()})
    collection.crawl(list(texts), **web.quickly)
    return collection


@pytest.fixture
def three_subjects(serve, collection):
    rng = random.Random(0)
    texts = {
        f"http://{subject}{n % 4}.test/{n}": " ".join(rng.choices(words.split() + SHARED, k=60))
        for (subject, words), size in zip(WORDS.items(), (20, 16, 12), strict=True)
        for n in range(size)
    }
    return crawl(serve, collection, texts)


def test_a_group_is_not_named_by_the_stop_words_of_a_second_language(serve, collection):
    french = "Nous faisons cuire les oignons dans le beurre, et nous ajoutons ensuite la farine. "
    english = "The telescope shows that the planets and their moons are moving around the star. "
    texts = {f"http://a.test/fr{n}": f"{french * 5} recette{n}" for n in range(6)}
    texts |= {f"http://a.test/en{n}": f"{english * 9} dans les avec ciel{n}" for n in range(6)}
    terms = {term for group in crawl(serve, collection, texts).clusters(2) for term in group.terms}
    assert "telescope" in terms and not terms & {"dans", "les", "avec"}


def blobs(count):
    random = np.random.default_rng(0)
    truth = np.arange(300) % count
    return unit(np.eye(30)[truth] + 0.1 * random.standard_normal((300, 30))), truth


@pytest.mark.parametrize("count", [2, 5, 12])
def test_kmeans_finds_planted_groups_and_their_number(count):
    vectors, truth = blobs(count)
    centres, labels = kmeans(vectors, count)
    assert len(set(zip(truth, labels, strict=True))) == len(centres) == choose_k(vectors) == count
    assert np.linalg.norm(centres, axis=1) == pytest.approx(1)


def test_kmeans_makes_no_empty_group():
    assert len(kmeans(np.eye(2)[[0, 1, 0, 1]], 3)[0]) == 2
    assert kmeans(np.zeros((2, 4)), 2)[1].tolist() == [0, 0]
    assert len(kmeans(np.zeros((0, 4)), 2)[1]) == 0


def test_the_silhouette_follows_its_definition():
    vectors = unit(np.array([[1, 0], [1, 1], [0, 1.0]]))
    near = 1 - 0.5**0.5
    assert silhouette(vectors, np.array([0, 0, 1])) == pytest.approx((1 - near) / 3)


def test_pages_group_by_subject_and_are_named_in_real_words(three_subjects):
    groups = three_subjects.clusters()
    assert [(group.number, group.size) for group in groups] == [(1, 20), (2, 16), (3, 12)]
    for group, (subject, words) in zip(groups, WORDS.items(), strict=True):
        assert sorted(group.terms) == sorted(words.split())
        assert [subject in url for url in group.examples] == [True] * 3
    assert three_subjects.clusters() == groups
    assert len(three_subjects.clusters(5)) == 5


def test_pages_outside_the_sample_join_their_groups(three_subjects, monkeypatch):
    monkeypatch.setattr(report, "SAMPLE", 18)
    monkeypatch.setattr(report, "PAGES_A_READ", 7)
    assert [group.size for group in three_subjects.clusters()] == [20, 16, 12]


def test_the_command_groups_sites_and_draws_them(three_subjects, tamis, tmp_path):
    rows = tamis.rows("clusters", "--sites", "--plot", tmp_path / "map.svg")
    assert [row["size"] for row in rows] == [4, 4, 4]
    assert all(len({site[:3] for site in row["examples"]}) == 1 for row in rows)
    assert rows[0]["terms"][0] in (tmp_path / "map.svg").read_text("utf-8")
    assert "(20 pages)" in tamis("clusters").stdout


def test_an_empty_collection_has_no_groups(collection):
    with database.writing(collection.folder, create=True):
        assert collection.clusters() == []
    for k in (0, 1000):
        with pytest.raises(UsageError):
            collection.clusters(k)


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_pages_give_at_most_a_group_each(serve, collection, tmp_path, count):
    texts = {f"http://{subject}.test/": words for subject, words in list(WORDS.items())[:count]}
    crawl(serve, collection, texts)
    assert [group.size for group in collection.clusters()] == [count]
    groups = collection.clusters(5, plot=tmp_path / "map.svg")
    assert {group.examples[0]: sorted(group.terms) for group in groups} == {
        url: sorted(text.split()) for url, text in texts.items()
    }


def test_pages_without_words_stand_apart(serve, collection, tmp_path):
    crawl(serve, collection, {"http://numbers.test/": "1 2 3"})
    assert [(g.size, g.terms) for g in collection.clusters(plot=tmp_path / "a.svg")] == [(1, [])]
    crawl(serve, collection, {"http://sky.test/": WORDS["sky"]})
    assert [len(group.terms) for group in collection.clusters()] == [8, 0]
