"""A topic that is named in one language finds its pages in all of them."""

import pickle
import random
import threading
from collections import Counter
from pathlib import Path

import pytest

from tamis.store import database
from tamis.topics import embeddings
from tamis.topics.description import is_foreign
from tamis.topics.embeddings import MULTILINGUAL_MODEL, load_embeddings
from tamis.topics.prior import Prior
from tamis.topics.topic import Topic
from tamis.topics.word_model import download

from web import page

# No page holds the name of its subject. The first words of each language are its glue.
WORDS = {
    "en": (
        "the and with that of",
        "telescope galaxy comet orbit planet asteroid moon stars",
        "oven butter garlic sauce flour onion recipe soup",
        "court judge lawyer verdict trial prison crime police",
    ),
    "fr": (
        "dans-les avec-une pour-des qui-est sur-le",
        "télescope galaxie comète orbite planète astéroïde lune étoiles",
        "four beurre ail sauce farine oignon recette soupe",
        "tribunal juge avocat jugement procès prison crime police",
    ),
    "ar": (
        "في من على التي هذه",
        "تلسكوب مجرة الفضاء مدار كوكب الشمس القمر النجوم",
        "فرن زبدة الثوم صلصة الطعام البصل وصفة حساء",
        "المحكمة القاضي محامي الحكم محاكمة السجن جريمة الشرطة",
    ),
    "zh": (
        "的 是 在 和 了",
        "望远镜 星系 彗星 轨道 行星 宇宙 月球 恒星",
        "烤箱 黄油 大蒜 酱汁 面粉 洋葱 食谱 汤",
        "法院 法官 律师 判决 审判 监狱 犯罪 警察",
    ),
}
SKY, KITCHEN, COURT = range(3)


def words(lang, subject, rng, count):
    glue, own = WORDS[lang][0].split(), WORDS[lang][subject + 1].split()
    pairs = (f"{rng.choice(glue)} {rng.choice(own)}" for _ in range(count))
    return " ".join(pairs).replace("-", " ")


def article(lang, number, *links):
    rng = random.Random(f"{lang}{number}")
    title = f"{words(lang, number % 3, rng, 1)} {number}"
    return page(title, *links, text=words(lang, number % 3, rng, 40))


def site(langs):
    """A page's number gives its subject and its language. Only an anchor tells where it leads."""

    def lang_of(number):
        return langs[number // 3 % len(langs)]

    def answer(asked):
        number, rng = int(asked.path[1:]), random.Random(asked.path)
        links = [(f"/{n}", words(lang_of(n), n % 3, rng, 2)) for n in rng.sample(range(300), 15)]
        return article(lang_of(number), number, *links)

    return {"*": answer}


def folder_of(path, langs, count=9):
    path.mkdir()
    for lang in langs:
        for number in range(count):
            (path / f"{lang}-{number}.html").write_text(article(lang, number), encoding="utf-8")
    return path


def subject_of(url):
    return int(Path(url).stem.rpartition("-")[2]) % 3


@pytest.fixture(scope="module", autouse=True)
def multilingual_model():
    assert load_embeddings(None).load_tokens(), f"These tests need {MULTILINGUAL_MODEL}."


@pytest.fixture
def downloads(monkeypatch):
    """The multilingual model is not on this machine, and the hub answers once it `is_up`."""

    class Hub(list):
        is_up = True

    asked, folder = Hub(), download.cached_folder(MULTILINGUAL_MODEL)

    def fetch(name, *_):
        asked.append(name)
        if not asked.is_up:
            raise embeddings.TamisError("Could not get the model.")
        return folder

    monkeypatch.setattr(download, "model_folder", fetch)
    monkeypatch.setattr(download, "cached_folder", lambda name: None)
    return asked


@pytest.mark.parametrize("name", ["astronomy", "علم الفلك"])
def test_a_name_in_any_language_finds_its_pages_in_all(name, collection, tmp_path):
    found = list(collection.categorize(folder_of(tmp_path / "pages", WORDS), topic=name))
    assert len(found) == 36
    assert all((each.topic == name) == (subject_of(each.url) == SKY) for each in found)
    assert all(each.terms for each in found if each.topic)


@pytest.mark.parametrize("langs", [["ar", "zh"]])
def test_a_crawl_steers_by_anchors_in_any_script(langs, serve, collection):
    web = serve(site(langs))
    report = collection.crawl("http://a.test/0", topic="astronomy", max_pages=40, **web.quickly)
    wanted = {asked.url for asked in web.asked if subject_of(asked.path) == SKY}
    assert len(wanted) >= 32  # By chance it would be 13.
    assert {each.url for each in collection.pages()} == wanted
    assert not report.unjudged


def test_a_stray_page_downloads_nothing_and_is_judged_later(serve, collection, downloads):
    links = [f"/{number}" for number in range(1, 12)]
    pages = {link: article("en", int(link[1:])) for link in links}
    web = serve(pages | {"/0": article("en", 0, *links), "/9": article("ar", 9)})
    report = collection.crawl("http://a.test/0", topic="astronomy", **web.quickly)
    assert (report.kept, report.unjudged, downloads) == (3, 1, [])
    assert Counter(each.topic for each in collection.categorize())["astronomy"] == 4
    assert downloads == [MULTILINGUAL_MODEL]


def test_the_pages_call_for_the_model_and_earlier_ones_are_judged_again(
    serve, collection, downloads
):
    langs = ["en"] * 8 + ["zh"] * 12
    web = serve({f"/{n}": article(lang, n, f"/{n + 1}") for n, lang in enumerate(langs)})
    collection.crawl("http://a.test/0", topic="astronomy", **web.quickly)
    assert downloads == [MULTILINGUAL_MODEL]
    assert {Path(each.url).name for each in collection.pages()} == set(map(str, range(0, 20, 3)))


def test_a_crawl_that_is_mostly_english_goes_on_during_the_download(
    serve, collection, downloads, monkeypatch
):
    langs = ["en"] * 12 + ["zh"] * 6 + ["en"] * 6
    pages = {f"/{n}": article(lang, n, f"/{n + 1}") for n, lang in enumerate(langs)}
    has_gone_on, fetch = threading.Event(), download.model_folder

    def slowly(*arguments):
        assert has_gone_on.wait(60)
        return fetch(*arguments)

    monkeypatch.setattr(download, "model_folder", slowly)
    web = serve(pages | {"/24": lambda _: has_gone_on.set() or article("en", 24)})
    assert not collection.crawl("http://a.test/0", topic="astronomy", **web.quickly).unjudged
    assert downloads == [MULTILINGUAL_MODEL]
    assert {Path(each.url).name for each in collection.pages()} == set(map(str, range(0, 25, 3)))


@pytest.mark.parametrize("name", ["cocina", "recetas", "cucina", "Kochen", "Cocina"])
def test_a_short_name_in_plain_letters_finds_english_pages(name, collection, tmp_path):
    found = collection.categorize(folder_of(tmp_path / "pages", ["en"]), topic=name)
    assert [subject_of(each.url) for each in found if each.topic] == [KITCHEN] * 3


def test_accents_alone_may_show_that_a_name_is_foreign():
    embeddings = load_embeddings(None)
    assert is_foreign("Vögel", embeddings) and not is_foreign("café", embeddings)


@pytest.mark.parametrize("name", ["kubernetes", "fonts", "beekeeping", "Los Angeles", "fintech"])
def test_a_rare_english_name_calls_for_no_download(name, collection, tmp_path, downloads):
    list(collection.categorize(folder_of(tmp_path / "pages", ["en"], 1), topic=name))
    assert not downloads


@pytest.mark.parametrize("name", ["astronomy", "علم الفلك"])
def test_with_no_network_pages_are_counted_and_the_next_run_judges_them(
    name, serve, collection, downloads
):
    downloads.is_up, web = False, serve(site(["ar"]))
    options = {"topic": name, "lang": "ar", "max_pages": 12}
    assert collection.crawl("http://a.test/0", **options, **web.quickly).unjudged == 12
    assert len(downloads) == 1
    downloads.is_up = True
    assert collection.crawl(max_pages=1, **web.quickly).unjudged == 0
    wanted = {asked.url for asked in web.asked if subject_of(asked.path) == SKY}
    assert {each.url for each in collection.pages()} == wanted


def test_the_summary_says_how_many_pages_were_not_judged(serve, tamis, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    web = serve(site(["zh"]))
    options = ["--topic", "astronomy", "--max-pages", 3, "--delay", 0, "--proxy", web.url]
    assert "3 pages could not be judged" in tamis("crawl", "http://a.test/0", *options).stderr


@pytest.mark.parametrize("text", ["Mars – Wikipedia", "Halley’s Comet", "“Pokémon” → cards"])
def test_a_dash_or_a_quote_neither_stops_the_model_nor_calls_for_another(
    text, collection, tmp_path, downloads
):
    assert load_embeddings(None).reads(text)
    list(collection.categorize(folder_of(tmp_path / "pages", ["en"], 1), topic=text))
    assert not downloads


def kept(collection, folder, texts, topic, **options):
    folder.mkdir()
    for name, text in texts.items():
        (folder / f"{name}.html").write_text(page("Notes", text=text), encoding="utf-8")
    found = collection.categorize(folder, topic=topic, **options)
    return {Path(each.url).stem for each in found if each.topic}


@pytest.mark.parametrize("method", ["learned", "keywords"])
def test_a_topic_can_exclude(method, collection, tmp_path):
    texts = {
        "animal": "The jaguar is a big cat that hunts in the rainforest, and the jaguar swims. "
        * 5,
        "vehicle": "The Jaguar is a fast car with a fine engine. Jaguar sells the car widely. " * 5,
        "voiture": "La Jaguar est une voiture rapide. Cette voiture Jaguar a un beau moteur. " * 5,
    }
    if method == "keywords":
        del texts["voiture"]
    both = kept(collection, tmp_path / "all", texts, "jaguar", method=method)
    topic = "jaguar: cat, rainforest, -car"
    assert both == set(texts)
    assert kept(collection, tmp_path / "some", texts, topic, method=method) == {"animal"}


def test_a_topic_can_be_a_sentence(collection, tmp_path):
    texts = {
        "shade": "Towns plant trees and paint roofs white to keep streets cool in a heat wave."
        " Urban planners prepare neighbourhoods for hotter summers and rising temperatures. ",
        "pan": "Melt the butter on a low heat, add the onions and garlic, and season the soup. ",
        "match": "The striker scored twice, and the league leaders won the match in the city. ",
    }
    texts = {name: text * 4 for name, text in texts.items()}
    assert kept(collection, tmp_path / "pages", texts, "how cities adapt to heat") == {"shade"}


@pytest.mark.parametrize("method", ["learned", "keywords"])
def test_an_acronym_is_no_stop_word(method, collection, tmp_path):
    texts = {
        "agency": "The WHO has published a report, and the WHO will meet in Geneva. " * 5,
        "pronoun": "The man who came to dinner, and who stayed, was a painter who sang. " * 5,
    }
    assert kept(collection, tmp_path / "pages", texts, "WHO", method=method) == {"agency"}


def test_workers_get_the_table_alone():
    (table := load_embeddings(None)).load_tokens()
    sent = pickle.dumps(Prior([Topic("علم الفلك")], table))
    assert len(sent) < 10_000_000 and not pickle.loads(sent).embeddings.tokens
    assert pickle.loads(sent).centres.any()


def test_labels_of_format_1_stand_until_the_model_comes(collection, tmp_path, downloads):
    collection.import_(folder_of(tmp_path / "pages", ["fr"]))
    before = {each.url: each.topic for each in collection.categorize(topic="astronomy")}
    with database.writing(collection.folder) as db:
        db.save_setting("model state", db.setting("model state") | {"reads tokens": None})
        db.execute("UPDATE features SET evidence = zeroblob(length(evidence))")  # As read again.
    for downloads.is_up in (False, True):
        assert {each.url: each.topic for each in collection.categorize()} == before
    assert Counter(before.values())["astronomy"] == 3
