"""The pages, the downloads and the API, over a small collection with some unfriendly pages."""

import csv
import io
import json
import re
import shutil
import zipfile
from contextlib import closing
from html import unescape

import pytest
from starlette.testclient import TestClient

from tamis import Collection
from tamis.store import database
from tamis.ui.app import create_app

from web import Web, page

MARKUP = "<script>document.title='taken'</script><img src=x onerror=alert(1)>"
FORMULA = "=HYPERLINK(1)"
SKY = "http://sky.test/"
TOPICS = ["astronomy: planet, star, telescope, orbit, كوكب", "birds: nest, feather, beak"]
SEARCH_FORM = """<form action="javascript:alert(1)" role="search">
    <label>&lt;img src=x&gt; Search <input type="search" name="q"></label>
    <button>Search</button></form>"""
PAGES = (
    *("/", "/crawl", "/refresh", "/search", "/search?q=planet", "/page", "/teach", "/forms"),
    *("/forms?all=1", "/rank", "/rank?pages=1", "/clusters", "/changes", "/export", "/docs"),
    *(
        "/import",
        "/categorize",
        "/labels",
        "/evaluate",
        "/tidy",
        "/export/size",
        "/clusters/pages?group=1",
    ),
)


def small_web():
    links = ("/mars", ("/markup", MARKUP), "/formula", "/arabic", "/lost", "http://birds.test/")
    return {
        SKY: page("The sky", *links, text="A telescope shows each planet and star in its orbit."),
        f"{SKY}mars": page("Mars", text="Mars is a red planet, whose orbit a telescope follows."),
        f"{SKY}markup": page(
            MARKUP,
            text=f"A comet is no planet or star, says {MARKUP} astronomy.",
            extra=SEARCH_FORM,
        ),
        f"{SKY}formula": page(FORMULA, text="Weigh a star by the orbit of its planet: astronomy."),
        f"{SKY}arabic": page(
            "كوكب الزهرة",
            text="الزهرة ألمع كوكب في السماء، وهي أقرب كوكب إلى الأرض من كل كوكب آخر.",
        ),
        "http://birds.test/": page("Birds", SKY, text="Birds line a nest with a feather by beak."),
    }


def collect(folder):
    """A crawl of the small web, and a refresh after Mars has changed."""
    collection = Collection(folder)
    with closing(Web(small_web())) as web:
        collection.crawl(SKY, topic=TOPICS, model="none", workers=1, **web.quickly)
        web.pages[f"{SKY}mars"] = page(
            "Mars", text=f"The planet Mars has two moons in orbit, seen by telescope. {MARKUP}"
        )
        collection.refresh(**web.quickly)
    return collection


def visiting(collection, token=None):
    return TestClient(create_app(collection, token), base_url="http://localhost:8765")


def alert_of(answer):
    return unescape(re.search(r'role="alert">(.*?)</p>', answer.text, re.DOTALL)[1])


def rows_of(answer):
    assert answer.headers["content-disposition"].startswith("attachment")
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    return collect(tmp_path_factory.mktemp("crawled"))


@pytest.fixture(scope="module")
def client(crawled):
    return visiting(crawled)


@pytest.fixture
def teacher(crawled, collection):
    shutil.copytree(crawled.folder, collection.folder)
    return visiting(collection)


def test_an_empty_folder_invites_a_crawl_and_stays_empty(collection):
    client = visiting(collection)
    for path in PAGES:
        assert client.get(path).status_code == 200, path
    assert "Start a crawl" in client.get("/search?q=mars").text
    answer = client.get("/api/status")
    assert answer.status_code == 404
    assert "no collection" in answer.json()["error"]
    assert not collection.folder.exists()


def test_a_damaged_collection_is_named_on_every_page(collection):
    collection.folder.mkdir()
    (collection.folder / database.FILE).write_text("This is no database. " * 100)
    client = visiting(collection)
    for path in ("/", "/crawl", "/search?q=mars", "/rank", "/teach"):
        assert "damaged" in alert_of(client.get(path)), path


@pytest.mark.parametrize("path", [*PAGES, f"/page?url={SKY}markup", f"/page?url={SKY}mars"])
def test_text_from_the_web_stays_text_and_nothing_comes_from_outside(client, path):
    answer = client.get(path)
    assert answer.status_code == 200
    assert "<img src=x" not in answer.text
    assert "<script>" not in answer.text
    assert all(source.startswith("/static/") for source in re.findall(r'src="(.*?)"', answer.text))
    for href in re.findall(r'href="(.*?)"', answer.text):
        assert href.startswith(("/", "?", "#", "http://")), href


def test_what_is_typed_stays_text(client):
    for path in ("/search?q=", "/search?q=a&site=", "/page?url=", "/changes?since=", "/rank?top="):
        assert "<img src=x" not in client.get(f'{path}">{MARKUP}').text


def test_search_marks_matches_and_pages_through_them(client):
    first = client.get("/search?q=planets&limit=3").text
    assert "<mark>planet</mark>" in first
    assert "4 pages" in first
    following = unescape(re.search(r'rel="next" href="(.*?)"', first)[1])
    second = client.get(f"/search{following}").text
    assert (first.count("<h2 dir"), second.count("<h2 dir")) == (3, 1)
    assert 'rel="next"' not in second


def test_with_no_words_search_lists_the_kept_pages(client):
    listed = client.get("/search?q=&topic=birds&lang=").text
    assert "birds.test" in listed
    assert "sky.test/mars" not in listed


@pytest.mark.parametrize(
    ("path", "typed", "message"),
    [
        ("/search?q=mars&topic=fish", "mars", "There is no topic 'fish'."),
        ("/changes?since=soon", "soon", "'soon' is not a time."),
        ("/clusters?k=999", "999", "“Groups” must be at most 200"),
        ("/rank?top=many", "many", "“Rows” is wrong"),
        ("/export/download?as_of=then", "then", "'then' is not a time."),
        ("/page?url=ftp://sky.test", "ftp://sky.test", "not an http or https address"),
    ],
)
def test_a_bad_input_is_explained_and_kept(client, path, typed, message):
    answer = client.get(path)
    assert answer.status_code == 400
    assert message in alert_of(answer)
    assert f'value="{typed}"' in answer.text


def test_a_page_shows_its_reasons_and_its_change_and_a_failure_its_cause(client):
    mars = client.get(f"/page?url={SKY}mars").text
    assert "on the topic astronomy" in mars
    assert re.search("<ins.*two moons", mars)
    assert "not found" in client.get(f"/page?url={SKY}lost").text


def test_a_download_of_a_search_holds_every_hit(collection, tmp_path):
    texts = (" ".join(f"w{n}x{k}" for k in range(30)) for n in range(1100))
    lines = (f'{{"text": "The comet passed. {text}"}}\n' for text in texts)
    (path := tmp_path / "pages.jsonl").write_text("".join(lines))
    assert collection.import_(path).kept == 1100
    assert len(rows_of(visiting(collection).get("/search/download?q=comet"))) == 1100


@pytest.mark.parametrize("path", ["/search/download?q=weigh", "/export/download?site=sky.test"])
def test_downloads_disarm_formulas(client, path):
    assert f"'{FORMULA}" in [row["title"] for row in rows_of(client.get(path))]


def test_the_tables_download(client):
    assert [row["url"] for row in rows_of(client.get("/forms/download"))] == [f"{SKY}markup"]
    assert [row["url"] for row in rows_of(client.get("/changes/download"))] == [f"{SKY}mars"]
    assert len(rows_of(client.get("/rank/download?pages=1&top=2"))) == 6
    assert "Nothing matches" in alert_of(client.get("/export/pending"))


def test_an_export_comes_with_its_datasheet(client):
    answer = client.get("/export/download?format=jsonl&topic=birds&datasheet=1&min_score=")
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        assert json.loads(archive.read("pages.jsonl"))["title"] == "Birds"
        assert json.loads(archive.read("pages.jsonl.datasheet.json"))["pages"] == 1


def test_the_api_serves_the_same_data(client, crawled):
    def get(path):
        return client.get(f"/api/{path}").raise_for_status().json()

    assert get("status")["kept"] == crawled.status().kept
    hits = get("search?q=planet")["hits"]
    assert [hit["url"] for hit in hits] == [hit.url for hit in crawled.search("planet")]
    assert get(f"page?url={SKY}markup")["page"]["title"] == MARKUP
    assert get(f"why?url={SKY}lost")["verdict"] == "failed"
    assert get("pages?limit=1")["more"] is True
    assert get("rank?pages=1")["rows"][0]["url"] == crawled.rank(pages=True)[0].url
    assert get("forms")["rows"][0]["fields"][0]["name"] == "q"
    assert get("changes")["rows"][0]["change"] == "changed"
    assert "two moons" in get(f"diff?url={SKY}mars")["diff"]
    assert sum(group["size"] for group in get("clusters?k=2")) == crawled.status().kept
    assert get("pending") == {"rows": [], "more": False}
    assert get("precision") is None
    assert len(get("lessons?limit=2")) == 2


def test_every_route_of_the_api_is_typed_described_and_on_the_reference_page(client):
    reference = client.get("/docs").text
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        assert path.startswith("/api/")
        assert path in reference
        for operation in operations.values():
            success = next(iter(operation["responses"].values()))
            assert "$ref" in json.dumps(success)
            assert operation["description"]


def test_labels_are_taught_from_a_file_and_through_the_api(teacher, collection):
    labels = {"labels": ("mine.csv", f"url,topic\n{SKY}mars,birds\n")}
    assert "Learned from 1 label." in teacher.post("/teach/file", files=labels).text
    assert collection.why(f"{SKY}mars").topic == "birds"
    taught = teacher.post("/api/teach", json={"labels": {SKY: "astronomy"}, "at_random": True})
    assert taught.json()["precision"]["right"] == 1
    bad = teacher.post("/teach/file", files={"labels": ("mine.csv", "")})
    assert alert_of(bad).startswith("mine.csv holds no labels.")


def test_answers_are_kept_while_the_collection_is_busy(teacher, collection):
    lesson = teacher.get("/api/lessons").json()[-1]
    with database.writing(collection.folder):
        answer = teacher.post(
            "/teach", data={"lesson": json.dumps(lesson), f"about {lesson['url']}": "-"}
        )
    assert answer.status_code == 409
    assert lesson["url"] in answer.text
    assert 'value="-" data-key="n" checked' in answer.text
