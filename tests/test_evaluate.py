import json
import math

import openpyxl
import pytest

from tamis.errors import TamisError, UsageError
from tamis.inputs.labels import read_labels
from tamis.store import database
from tamis.store.focus import Focus
from tamis.topics.topic import Topic

from web import moved, page

# Pages in the topic, given it and in both, then precision, recall and F as the paper prints them.
TABLE_II = {
    "Biometrics": (35, 37, 33, 0.89, 0.94, 0.91),
    "Image processing": (30, 28, 26, 0.92, 0.86, 0.89),
    "Management": (30, 40, 28, 0.7, 0.93, 0.8),
    "Networking": (30, 20, 18, 0.9, 0.6, 0.72),
}
# The paper gives only the margins and the diagonal. This is one table that has them.
CONFUSION = [[33, 0, 1, 1], [2, 26, 1, 1], [0, 2, 28, 0], [2, 0, 10, 18]]


def write(path, text):
    path.write_text(text, "utf-8")
    return path


def write_results(path, topics):
    lines = (
        json.dumps({"url": url, "topic": topic, "scores": {}}) for url, topic in topics.items()
    )
    return write(path, "\n".join(lines))


@pytest.fixture
def paper(tmp_path):
    pairs = [
        (true, given)
        for true, row in zip(TABLE_II, CONFUSION, strict=True)
        for given, count in zip(TABLE_II, row, strict=True)
        for _ in range(count)
    ]
    labels = "\n".join(f"http://a.test/{n},{true}" for n, (true, _) in enumerate(pairs))
    results = {f"http://a.test/{n}": given for n, (_, given) in enumerate(pairs)}
    return write(tmp_path / "labels.csv", labels), write_results(tmp_path / "out.jsonl", results)


def test_the_papers_table_follows_from_its_counts(paper, collection):
    evaluation = collection.evaluate(paper[0], results=paper[1])
    assert [row.topic for row in evaluation] == list(TABLE_II)
    for row in evaluation:
        assert (row.in_topic, row.given, row.both) == TABLE_II[row.topic][:3]
        # The paper cuts its digits off and does not round them.
        cut = [math.floor(100 * value + 1e-9) / 100 for value in (row.precision, row.recall, row.f)]
        assert tuple(cut) == TABLE_II[row.topic][3:]
    assert evaluation.accuracy == 105 / 125


def test_the_command_prints_both_tables_and_draws_a_chart(paper, tamis, tmp_path):
    done = tamis("evaluate", paper[0], "--results", paper[1], "--plot", tmp_path / "f.svg")
    lines = [line.split() for line in done.stdout.split("\n")]
    assert ["Networking", "30", "20", "18", "0.9", "0.6", "0.72"] in lines
    assert ["Networking", "2", "0", "10", "18", "0"] in lines
    assert "Pages compared: 125" in done.stderr
    assert "Image processing" in (tmp_path / "f.svg").read_text("utf-8")
    rows = tamis.rows("evaluate", paper[0], "--results", paper[1])
    assert [row["both"] for row in rows] == [33, 26, 28, 18]


@pytest.fixture
def labelled(serve, collection):
    given = {
        "star": "sky",
        "moon": "sky",
        "soup": "sky",
        "tax": None,
        "told": "sky",
        "shown": "sky",
    }
    pages = {f"http://a.test/{name}": page(name) for name in given}
    web = serve(pages | {"http://a.test/old": moved("/moon"), "http://a.test/ex": moved("/shown")})
    collection.crawl([*pages, "http://a.test/old", "http://a.test/ex"], **web.quickly)
    with database.writing(collection.folder) as db:
        Focus((Topic("sky", examples={"http://a.test/ex": ""}), Topic("food"))).save(db)
        db.execute("INSERT INTO taught (key, url, topic) VALUES (1, 'http://a.test/told', 'sky')")
        for name, topic in given.items():
            db.execute("UPDATE pages SET topic = ? WHERE url = ?", (topic, f"http://a.test/{name}"))
    return collection


def test_training_examples_and_missing_pages_are_counted_apart(labelled, tmp_path):
    truth = "star,Sky old,sky moon,sky soup,food tax,none told,sky shown,sky lost,food".split()
    labels = write(tmp_path / "labels.csv", "\n".join(f"a.test/{row}" for row in truth))
    evaluation = labelled.evaluate(labels)
    assert evaluation.confusion == {("sky", "sky"): 2, ("food", "sky"): 1, (None, None): 1}
    assert (evaluation.examples, evaluation.repeated) == (2, 1)
    assert evaluation.missing == ["a.test/lost"]
    assert [(row.topic, row.precision, row.f) for row in evaluation] == [
        ("sky", 2 / 3, 0.8),
        ("food", 0, 0),
    ]


def test_a_misspelt_topic_is_pointed_out(labelled, tmp_path):
    labels = write(tmp_path / "labels.csv", "a.test/star,skye")
    assert labelled.evaluate(labels).unknown_topics == ["skye"]


def test_labels_that_match_no_page_are_a_failure(labelled, tmp_path):
    with pytest.raises(TamisError, match=r"No label .* can be compared"):
        labelled.evaluate(write(tmp_path / "labels.csv", "b.test/,sky"))


def test_files_are_found_from_the_folder_of_the_labels(collection, tmp_path):
    results = {str(tmp_path / "pages" / "a.html"): "sky", str(tmp_path / "b.html"): None}
    labels = write(tmp_path / "labels.csv", "pages/a.html,sky\n./b.html,sky")
    [row] = collection.evaluate(labels, results=write_results(tmp_path / "out.jsonl", results))
    assert (row.in_topic, row.given, row.both) == (2, 1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "a.test/1,رياضة\na.test/2,\na.test/1,رياضة",
        "\ufeffLabel;Note;URL\r\nرياضة;sure;a.test/1\r\nNone;;a.test/2",
        "Adresse\tSujet\na.test/1\tرياضة\na.test/2\t-",
        '{"url": "a.test/1", "topic": "رياضة"}\n\n{"url": "a.test/2", "topic": null}\n',
    ],
)
def test_labels_are_read_as_people_save_them(tmp_path, text):
    assert read_labels(write(tmp_path / "labels", text)) == {"a.test/1": "رياضة", "a.test/2": None}


def test_labels_are_read_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["My labels"], ["topic", "url"], ["sky", "a.test/1"], [None, "a.test/2"]):
        book.active.append(row)
    book.save(tmp_path / "labels.xlsx")
    assert read_labels(tmp_path / "labels.xlsx") == {"a.test/1": "sky", "a.test/2": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.test/1,sky\na.test/2,sky\na.test/1,food", "line 3: a.test/1 is labelled 'food' here"),
        ("url,topic\n,sky", "line 2: this label has no address"),
        ("a.test/1\na.test/2", "one column"),
        ("sky,a.test/1", "no addresses in its first column"),
        ('{"url": "a.test/1"}', "line 1: expected"),
        ("", "holds no labels"),
    ],
)
def test_bad_labels_get_a_clear_message(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        read_labels(write(tmp_path / "labels.csv", text))
