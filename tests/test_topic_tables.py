"""Tables of topics with no known header: what is a topic, and what only looks like one."""

import openpyxl
import pytest
from huggingface_hub import constants
from test_interface import visiting

from tamis.errors import UsageError
from tamis.inputs.topic_files import read_topics
from tamis.inputs.topic_tables import meanings
from tamis.topics.embeddings import load_embeddings
from tamis.topics.word_model import download

from web import page

BODIES = [
    'astronomy,"planet, star"\ncooking,"oven, flour"',
    "astronomy,planet\ncooking,oven\nfootball,referee",
    "Astronomy,Planet\nCooking,Oven\nFootball,Referee",
    "astronomy,planet,star\ncooking,oven,flour",
    "astronomy,planet\nastronomy,star\ncooking,oven\ncooking,flour",
]
IN_COLUMNS = "astronomy,cooking,music\nplanet,oven,guitar"


@pytest.fixture
def names_in(tmp_path):
    def read(text):
        (path := tmp_path / "topics.csv").write_text(text, "utf-8")
        return [topic.name for topic in read_topics(path)]

    return read


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(download, "cached_folder", lambda name: None)


@pytest.mark.parametrize("body", BODIES)
def test_a_header_in_other_words_is_no_topic(names_in, body):
    for header in ("Area,Vocabulary", "Rubrique,Expressions", "interest,related words", "A1,A2"):
        with pytest.raises(UsageError, match=r"line 1: is .* a header or a topic"):
            names_in(f"{header}\n{body}")
    for topic in ("linguistics,grammar", "language,vocabulary", "birds,nest"):
        assert names_in(f"{topic}\n{body}")[0] == topic.partition(",")[0]


@pytest.mark.parametrize(
    "text", ["Interests\nAstronomy\nCooking", "What,Which,How much\nbirds,nest,2\nstars,orbit,1"]
)
def test_nor_is_one_above_bare_names_or_numbers(names_in, text):
    with pytest.raises(UsageError, match="a header or a topic"):
        names_in(text)
    assert len(names_in(text.partition("\n")[2])) == 2


@pytest.mark.parametrize("text", ["literature\ncomputing", "politics\nhotels", "books\ncars"])
def test_a_broad_name_is_no_header(names_in, text):
    assert names_in(text) == text.split()


def test_nor_is_a_title_of_one_word(names_in):
    with pytest.raises(UsageError, match="is 'Values' a header or a topic"):
        names_in(f"Values\n{BODIES[3]}")
    assert names_in(f"gardening\n{BODIES[3]}") == ["gardening", "astronomy", "cooking"]


@pytest.mark.parametrize("mark", ["bold", "frozen"])
def test_a_workbook_may_mark_its_header(tmp_path, mark):
    book = openpyxl.Workbook()
    for line in ("Key,Value", *BODIES[2].split()):
        book.active.append(line.split(","))
    if mark == "bold":
        book.active["A1"].font = openpyxl.styles.Font(bold=True)
    else:
        book.active.freeze_panes = "A2"
    book.save(path := tmp_path / "topics.xlsx")
    with pytest.raises(UsageError, match="a header or a topic"):
        read_topics(path)


@pytest.mark.parametrize(
    "text",
    [
        "astronomy,planet,Ask Ann about this one before June\ncooking,oven,",
        'astronomy,"planet, star",done\ncooking,"oven, flour",to do',
        "astronomy,planet,done\ncooking,oven,done",
        "astronomy,planet,Remarks\ncooking,oven,checked\nmusic,choir,later",
        "astronomy,planet,2024-05-01\ncooking,oven,2024-05-02",
        "astronomy,Stars and planets.\ncooking,Making good food.",
        "topic,keywords\nastronomy,planet,This was checked.\ncooking,oven",
    ],
)
def test_notes_are_no_keywords(names_in, text):
    with pytest.raises(UsageError, match="a keyword or a note"):
        names_in(text)


def test_phrases_are_no_notes(names_in):
    text = "fantasy,wizard,lord of the rings\nastronomy,comet,speed of light"
    assert names_in(text) == ["fantasy", "astronomy"]
    assert names_in("music,choir,notes\nastronomy,comet,planet") == ["music", "astronomy"]
    assert len(names_in("cooking,recipe,how to bake bread at home\nastronomy,comet,planet")) == 2


def test_a_column_that_is_headed_as_notes_is_left_out(names_in):
    assert names_in('name,url,description\nbirds,https://a.test/,"Nests, eggs"') == ["birds"]


def test_keywords_under_an_unknown_heading_are_not_dropped(names_in):
    with pytest.raises(UsageError, match="does the column 'related words' hold keywords"):
        names_in("topic,Related words,url\nbirds,nest,https://a.test/")


@pytest.mark.parametrize(
    "text",
    [
        IN_COLUMNS,
        "astronomy,cooking,music\nplanet,oven,",
        'astronomy,cooking,music\n"planet, comet","oven, flour",guitar',
        "Astronomy,Mars,Venus\ncooking,oven,flour",
        *(f"Area,Vocabulary\n{body}" for body in BODIES),
    ],
)
def test_with_no_word_model_a_doubtful_table_is_refused(names_in, no_model, text):
    with pytest.raises(UsageError, match=r"add th(at|e) header"):
        names_in(text)


@pytest.mark.parametrize(
    "text",
    [
        "birds\nstars",
        "AI\nrobots",
        "birds,nest\nstars,orbit,2",
        "birds: nest\nstars: orbit",
        "Birds,nest\nStars,orbit",
        BODIES[0],
        BODIES[4],
    ],
)
def test_with_no_word_model_a_plain_table_is_read(names_in, no_model, text):
    assert len(names_in(text)) == 2


def test_a_first_run_gets_the_model_by_its_own_way(
    collection, serve, tmp_path, monkeypatch, no_model
):
    model, ways = load_embeddings(None), []
    monkeypatch.setattr(meanings, "load_embeddings", lambda _, **way: ways.append(way) or model)
    (path := tmp_path / "topics.csv").write_text(IN_COLUMNS)
    proxy = serve({"http://a.test/": page("Mars", "A red planet.")})
    with pytest.raises(UsageError, match="each row, or in each column"):
        collection.crawl("http://a.test/", topics=path, proxy=proxy.url, model="none")
    assert not ways
    collection.crawl("http://a.test/", topics=path, proxy=proxy.url, delay=0)
    assert list(collection.status().topics) == ["astronomy", "cooking", "music"]
    collection.categorize(topics=path)
    assert ways == [{"proxy": proxy.url, "direct": True}, {"proxy": None, "direct": False}]


def test_a_first_run_that_is_offline_refuses_the_table(collection, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    (path := tmp_path / "topics.csv").write_text(IN_COLUMNS)
    proxy = serve({})
    with pytest.raises(UsageError, match="each row, or in each column"):
        collection.crawl("http://a.test/", topics=path, proxy=proxy.url)
    assert not proxy.log


def test_the_form_leaves_such_a_table_to_the_run(collection, no_model):
    answer = visiting(collection).post("/reading", files={"topics": ("t.csv", IN_COLUMNS)})
    assert answer.status_code == 200
    assert "The run downloads it" in answer.text
