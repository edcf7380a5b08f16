import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamis import Collection
from tamis.errors import TamisError, UsageError
from tamis.store.filters import Filters

from conftest import Command
from web import Web, page, prose

GIANT = "A red giant is a star that has used up the hydrogen in its core and has swollen."
TEXTS = {
    "Old stars": GIANT,
    "Folk tales": "The giant in this tale wore a red hat, and he was afraid of the dark.",
    "Comets": "These comets are made of ice and dust, and were seen by many of the ancients.",
    "Small bodies": "These are asteroids, meteors and comets, which are old.",
    "Access": "Clients are allowed by the rules in pg_hba.conf, which is read at the start.",
    "Settings": "The conf folder has one file for the hba card and one for each pg of the book.",
    "Templates": "In C++ a template is expanded by the compiler for each of the types.",
    "Pointers": "In C a pointer is an address, and it is up to you to free what it holds.",
    "Delegates": "In C# a delegate is a reference to a method, with the types that it takes.",
    "Hamlet": "To be or not to be, that is the question that the prince asks of himself.",
    "Long": f"{prose(1, 9000)}. The pulsar was discovered in Cambridge. {prose(2, 300)}",
    "Escapes\x1b[2J": "This terminal \x1b[31m shows <b>markup</b> as it is, for the good of all.",
    "Chevaux": "Les chevaux sauvages galopaient dans les prairies près de l'école pendant l'été.",
    "Планеты": "Астрономы наблюдали за далёкими планетами с помощью большого телескопа.",
    "مكتبة": "ذَهَبَ الطَّالِبُ إِلَى الْمَكْتَبَةِ لِيَقْرَأَ عَنِ الْكَوَاكِبِ فِي السَّمَاءِ.",
    "اخبار": "تحدث أحمد عن الإسلام والاقتصاد في مدرسة كبيرة بمدينة القاهرة عام ٢٠٢٤.",
    "中文": "北京大学的天文学家发现了一颗新的行星，它围绕着恒星运行。",
    "散文": "今天的文章写的是大家学习的北方京剧。",
    "日本語": "東京の天文台で新しいブラックホールが見つかりました。",
    "हिंदी": "लड़कियों ने पुस्तकालय में किताबें पढ़ीं और तारों के बारे में सीखा।",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    pages = {f"http://a.test/{n}": page(t, text=text) for n, (t, text) in enumerate(TEXTS.items())}
    pages |= {
        "http://mirror.test/0": page("Old stars", text=GIANT),
        "http://www.b.test/hat": page("Hats", ("/", "Millinery"), text="A red hat. " + prose(3)),
        "http://a.test/hidden": page("Hidden giant", head='<meta name="robots" content="noindex">'),
    }
    web = Web(pages)
    collection = Collection(tmp_path_factory.mktemp("search") / "collection")
    collection.crawl(list(pages)[:3], **web.quickly)
    collection.crawl(list(pages), **web.quickly)
    web.close()
    return collection


def titles(collection, query, **options):
    return [hit.title for hit in collection.search(query, **options)]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("pg_hba.conf", "Access"),
        ("c++", "Templates"),
        ("C#", "Delegates"),
        ("c", "Pointers"),
        ('"red giant', "Old stars"),
        ("title:comets AND (ice OR -dust*", "Comets"),
        ("comet", "Comets"),
        ("hydrogen unobtainium", "Old stars"),
        ("to be or not to be", "Hamlet"),
        ("discovering pulsars", "Long"),
        ("millinery", "Hats"),
        ("cheval", "Chevaux"),
        ("ECOLE", "Chevaux"),
        ("телескопы", "Планеты"),
        ("كواكب", "مكتبة"),
        ("طالب", "مكتبة"),
        ("الْمَدْرَسَةُ", "اخبار"),
        ("احمد", "اخبار"),
        ("اسلام", "اخبار"),
        ("إقتصاد", "اخبار"),
        ("المدينة", "اخبار"),
        ("2024", "اخبار"),
        ("北京大学", "中文"),
        ("天文学家发现行星", "中文"),
        ("ﾌﾞﾗｯｸﾎｰﾙ", "日本語"),
        ("東京", "日本語"),
        ("किताब", "हिंदी"),
        ("लड़की", "हिंदी"),
    ],
)
def test_the_best_page_comes_first_with_its_match_marked(library, query, best):
    hit = library.search(query)[0]
    assert hit.title == best and "**" in hit.snippet


def test_a_phrase_must_occur_as_it_is_quoted(library):
    assert titles(library, "red giant") == ["Old stars", "Folk tales", "Hats"]
    for query in ('"red giant"', "“Red Giants”", '"red giant" hat', "«red giant»"):
        assert titles(library, query) == ["Old stars"]
    assert titles(library, '"giant red"') == []
    assert titles(library, '"北京"') == ["中文"]


def test_a_snippet_is_the_passage_that_matched(library):
    assert "The **pulsar** was discovered" in (hit := library.search("pulsars")[0]).snippet
    assert [hit.passage[start:end] for start, end in hit.marks] == ["pulsar"]
    assert len(hit.passage) < 300
    assert "**北京大学**的天文学家发现" in library.search("北京大学")[0].snippet
    assert "**الْكَوَاكِبِ**" in library.search("كواكب")[0].snippet


def test_duplicates_are_folded_and_unkept_pages_are_not_found(library):
    (hit,) = library.search("hydrogen")
    assert (hit.url, hit.duplicates) == ("http://a.test/0", 1)
    assert titles(library, "hidden") == []


def test_filters_and_pages_of_results(library):
    assert titles(library, "red", site="https://www.b.test/") == ["Hats"]
    assert titles(library, "red cheval", lang="FR") == ["Chevaux"]
    every = titles(library, "red")
    second = library.results("red", Filters(), limit=1, offset=1)
    assert [hit.title for hit in second.hits] == every[1:2]
    assert (second.total, second.facets["site"]) == (3, {"a.test": 2, "b.test": 1})
    assert not library.results("red", Filters(), offset=10**6).hits
    assert titles(library, "red", limit=10**11) == every
    with pytest.raises(UsageError, match="no topic"):
        library.search("red", topic="hats")


def test_search_within_a_topic(serve, collection):
    sky = "Mercury is the planet with the shortest orbit, and a telescope shows it near its star."
    lab = "Mercury is a metal and an element, and an acid makes a compound of it in a reaction."
    web = serve({"/": page("Sky", "/lab", text=sky), "/lab": page("Lab", text=lab)})
    topics = ["astronomy: planet, orbit, telescope, star", "Chemistry: metal, acid, compound"]
    collection.crawl(web.url, topic=topics, model="none", delay=0)
    assert {hit.topic for hit in collection.search("mercury")} == {"astronomy", "Chemistry"}
    assert titles(collection, "mercury", topic="chemistry") == ["Lab"]


def test_the_command_prints_text_from_the_web_as_text(library):
    tamis = Command(library.folder)
    shown = tamis("search", "-terminal", "markup").stdout
    assert "<b>**markup**</b>" in shown and "\x1b" not in shown
    (row,) = tamis.rows("search", "red", "giant", "--limit", 1)
    assert row.keys() >= {"url", "title", "snippet", "topic", "score"}
    assert "No kept page matches" in tamis("search", "unobtainium").stderr


def test_a_misspelt_option_is_no_word_of_the_query(library):
    tamis = Command(library.folder)
    for typed, meant in (("--limt", "--limit"), ("--language=en", "--lang"), ("--jsno", "--json")):
        assert f"Did you mean {meant}?" in tamis("search", "giant", typed, status=2).stderr
    for query in (["giant", "--force"], ["giant", '"--red"'], ["giant --limt"]):
        assert tamis.rows("search", *query)


PIECES = [
    '"',
    " ",
    "red",
    "giant",
    "the",
    "c++",
    "\\",
    "*",
    ":",
    "\0",
    "\ud800",
    "ـ",
    "َ",
    "ال",
    "北",
]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12), st.sampled_from([1, 99])
)
def test_any_typed_text_is_a_valid_query(library, pieces, times):
    index = (library.folder / "index" / "state.json").stat().st_mtime_ns
    scores = [hit.score for hit in library.search("".join(pieces) * times)]
    assert scores == sorted(scores, reverse=True)
    assert (library.folder / "index" / "state.json").stat().st_mtime_ns == index


def with_first_half_zeroed(data):
    return data[len(data) // 2 :].rjust(len(data), b"\0")


DAMAGES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:20]),
    "zeroed": lambda path: path.write_bytes(with_first_half_zeroed(path.read_bytes())),
    "overwritten": lambda path: path.write_bytes(b"\xff" * path.stat().st_size),
}


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("*", "deleted"),
        ("meta.json", "deleted"),
        ("meta.json", "cut"),
        ("state.json", "overwritten"),
        ("*.idx", "deleted"),
        ("*.pos", "emptied"),
        ("*.term", "cut"),
        ("*.fast", "overwritten"),
        ("*.fast", "zeroed"),
    ],
)
def test_a_damaged_index_is_repaired_by_the_next_search(library, collection, files, damage):
    shutil.copytree(library.folder, collection.folder)
    for path in list((collection.folder / "index").glob(files)):
        DAMAGES[damage](path)
    assert titles(collection, '"red giant"') == ["Old stars"]


def test_a_crawl_repairs_a_damaged_index_too(serve, library, collection, tamis):
    shutil.copytree(library.folder, collection.folder)
    for path in (collection.folder / "index").glob("*.term"):
        DAMAGES["cut"](path)
    web = serve({"*": page("Quasars")})
    tamis("crawl", "http://c.test/", "--proxy", web.url, "--delay", 0)
    assert set(titles(collection, "quasar hydrogen")) == {"Quasars", "Old stars"}
    shutil.rmtree(collection.folder / "index")
    assert titles(collection, "quasar") == ["Quasars"]


def test_searching_nothing_says_how_to_start(collection):
    with pytest.raises(TamisError, match="tamis crawl"):
        collection.search("red")


def test_the_end_of_a_very_long_text_is_found_and_shown(collection, tmp_path):
    ending = "The pulsar was discovered in Cambridge."
    (path := tmp_path / "book.txt").write_text(f"{prose(1, 5000)}.\n\n" * 100 + ending)
    assert path.stat().st_size > 2_000_000
    collection.import_(path)
    for query in ("pulsars", "discovered in Cambridge"):
        (hit,) = collection.search(query)
        assert ending in hit.passage
    assert not collection.search('"Cambridge discovered"')
