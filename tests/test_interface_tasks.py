"""Seeing a task through in the interface, over a collection of many sites and several refreshes."""

import io
import json
import re
import shlex
import shutil
import zipfile
from contextlib import closing
from html import unescape

import pytest
from starlette.testclient import TestClient
from test_interface import SEARCH_FORM, SKY, TOPICS, alert_of, rows_of, visiting

from tamis import Collection, UsageError

from conftest import Command
from web import Web, page, prose

SITES = [f"http://site{number:02}.test/" for number in range(24)]
MARS, LONG = f"{SKY}mars", f"{SKY}long"
OF_STARS = "A telescope shows each planet and star in its orbit, for astronomy."
OF_BIRDS = "Birds line a nest with a feather by beak."


def long_page(edition):
    sentences = " ".join(f"The planet {prose((edition, n), 8)}." for n in range(600))
    return page("A long list", text=f"{OF_STARS} {sentences} Behold the red dwarf star of lore.")


def mars(title, moons):
    return page(title, text=f"{OF_STARS} Mars has {moons} moons.")


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    pages = {SKY: page("The sky", *SITES, MARS, LONG, text=OF_STARS)}
    for number, url in enumerate(SITES):
        text = f"{(OF_BIRDS if number % 3 == 0 else OF_STARS) * 2} Shared. {prose(number, 12)}"
        pages[url] = page(f"Site {number}", SKY, text=text, extra=SEARCH_FORM)
    collection = Collection(tmp_path_factory.mktemp("crawled"))
    with closing(Web(pages | {MARS: mars("Mars", "no"), LONG: long_page(1)})) as web:
        seeds = [SKY, "http://skyy.test/"]
        collection.crawl(seeds, topic=TOPICS, model="none", max_depth=3, workers=1, **web.quickly)
        web.pages |= {MARS: mars("Mars at noon", "several"), LONG: long_page(2)}
        collection.refresh(workers=1, **web.quickly)
        web.pages[MARS] = mars("Mars tonight", "two")
        collection.refresh(workers=1, **web.quickly)
    return collection


@pytest.fixture(scope="module")
def client(crawled):
    return visiting(crawled)


@pytest.fixture
def editor(crawled, collection):
    shutil.copytree(crawled.folder, collection.folder)
    return visiting(collection)


def words_of(answer):
    return " ".join(unescape(re.sub("<[^>]*>", "", answer.text)).split())


def link_named(answer, name):
    return unescape(re.search(rf'href="([^"]*)"[^>]*>\s*{name}\s*<', answer.text)[1])


def test_precision_follows_a_corrected_label_and_ends_with_its_topics(editor, collection):
    def answer(labels):
        sent = editor.post("/api/teach", json={"labels": labels, "at_random": True})
        return sent.json()["precision"]["right"], sent.json()["precision"]["checked"]

    assert answer({MARS: None, SITES[0]: "birds"}) == (1, 2)
    assert answer({MARS: "astronomy"}) == (2, 2)
    assert answer({SITES[0]: "astronomy"}) == (1, 2)
    collection.categorize(topic="cooking: oven", change=True)
    assert editor.get("/api/precision").json() is None


def test_labels_that_match_no_page_are_not_said_to_teach(editor):
    labels = "url,topic\nhttp://other.test/a,birds\nhttp://other.test/b,birds"
    said = words_of(editor.post("/teach/file", files={"labels": ("mine.csv", labels)}))
    assert "Learned from" not in said
    assert "No stored page has the address of 2 labels" in said


def test_a_chosen_page_is_relabelled_and_its_label_listed_and_undone(editor, collection):
    assert "a person labelled it birds" in words_of(
        editor.post("/labels", data={"url": MARS, "topic": "birds"})
    )
    assert [(row["url"], row["topic"]) for row in rows_of(editor.get("/labels/download"))] == [
        (MARS, "birds")
    ]
    undone = editor.post("/labels", data={"url": MARS, "undo": "", "from_list": ""})
    assert "No page has been labelled" in undone.text
    assert collection.why(MARS).topic == "astronomy"
    with pytest.raises(UsageError, match="Nobody has labelled"):
        collection.unteach(MARS)


def test_a_change_keeps_its_title_and_opens_its_own_difference(client):
    first = client.get("/changes?run=2")
    assert "Only what the refresh in run 2 found" in words_of(first)
    assert "Mars tonight" not in first.text
    shown = client.get(link_named(first, "Mars at noon")).text
    assert re.findall(r"<(?:ins|del) [^>]*>Mars has (\w+)", shown) == ["no", "several"]
    shown = client.get(f"/page?url={MARS}&old=1&new=3").text
    assert re.findall(r"<(?:ins|del) [^>]*>Mars has (\w+)", shown) == ["no", "two"]
    assert "no version 4" in alert_of(client.get(f"/page?url={MARS}&new=4"))


def test_a_long_difference_comes_in_pages_that_each_show_both_sides(client):
    first = client.get(f"/page?url={LONG}")
    assert "lines 1 to 400 of 1,2" in words_of(first)
    for answer in (first, client.get("/page" + link_named(first, "Next"))):
        assert min(answer.text.count("<ins"), answer.text.count("<del")) > 190


def test_the_command_line_compares_versions_and_lists_a_group(crawled):
    tamis = Command(crawled.folder)
    dates = [row["since"] for row in tamis.rows("changes", MARS, "--versions")]
    lines = tamis("changes", MARS, "--old", 1, "--new", 3).stdout.splitlines()
    assert lines[:2] == [f"--- {dates[0]}", f"+++ {dates[2]}"]
    assert {"-Mars has no moons.", "+Mars has two moons."} < set(lines)
    assert len(tamis.rows("clusters", "-k", 2, "--group", 2)) == crawled.clusters(2)[1].size


def test_the_command_line_takes_back_a_label_and_a_seed(editor, collection, tamis, serve):
    collection.teach({MARS: "birds"})
    assert [row["url"] for row in tamis.rows("teach", "--list")] == [MARS]
    tamis("teach", "--undo", MARS)
    assert not list(collection.labels())
    assert tamis.rows("remove", "--seed", "skyy.test")[0]["examples"] == ["http://skyy.test/"]
    summary = tamis("crawl", "--proxy", serve({}).url).stderr
    assert "Saved for later runs: --delay 0." in summary


def test_an_export_says_what_it_will_hold_and_what_it_will_lose(editor, collection):
    said = words_of(editor.get("/export/size?format=csv"))
    assert "will hold 27 pages" in said
    assert ",text_2" in editor.get("/export/download?format=csv").text.partition("\r")[0]
    assert "Nothing matches" in alert_of(editor.get("/export/download?site=other.test"))
    assert "Prune 7 pages" in editor.post("/tidy", data={"keep": "20"}).text
    assert collection.status().kept == 27
    assert "Pruned 7 pages." in editor.post("/tidy", data={"keep": "20", "yes": ""}).text
    said = words_of(editor.get("/export/size?format=warc.gz&all=1"))
    assert "will hold 20 pages" in said
    assert "WARC leaves out 7 pruned pages" in said


def test_chunks_fields_and_a_file_for_each_page_download(client):
    query = {"match": "/mars\r\nsite01", "field": "name=title", "chunks": 1}
    assert {row["url"] for row in rows_of(client.get("/export/download", params=query))} == {
        MARS,
        SITES[1],
    }
    packed = client.get("/export/download?format=folder&topic=birds").content
    names = zipfile.ZipFile(io.BytesIO(packed)).namelist()
    assert sum(name.endswith(".md") for name in names) == 8


@pytest.mark.parametrize("query", ["k=2", "k=2&sites=1"])
def test_a_group_opens_and_downloads_whole(client, query):
    groups = client.get(f"/clusters?{query}")
    first = client.get(link_named(groups, "Group 1") + "&limit=5")
    assert first.text.count("<h2 dir") == 5
    assert 'rel="next"' in first.text
    pages = [rows_of(client.get(f"/clusters/download?{query}&group={n}")) for n in (1, 2)]
    assert f"{len(pages[0])} pages, the most typical first" in first.text
    assert len({row["url"] for rows in pages for row in rows}) == sum(map(len, pages)) == 27


def test_every_rank_site_and_form_can_be_reached(client):
    second = client.get("/rank" + link_named(client.get("/rank"), "Next"))
    assert re.findall(r'"number quiet">(\d+)', second.text) == ["21", "22", "23", "24", "25"]
    assert len(rows_of(client.get(link_named(second, "CSV")))) == 25
    assert client.get("/api/rank?offset=1000").json()["total"] == 25
    assert len(re.findall("site=site", client.get("/search?q=shared").text)) == 24
    for query, total in (
        ("", "24 forms"),
        ("topic=birds", "8 forms"),
        (f"site={SITES[1]}", "1 form"),
    ):
        assert f"<h2>{total}</h2>" in client.get(f"/forms?{query}").text
    assert "These all score 0" in client.get("/rank?topic=birds").text
    assert link_named(client.get("/"), "Why") == "/page"


def test_a_seed_and_some_pages_are_removed(editor, collection):
    listed = editor.post("/tidy", data={"seed": "http://skyy.test/"}).text
    assert "1 start address " in listed
    assert "skyy.test" not in editor.get("/crawl").text
    assert "Remove 4 pages" in editor.post("/tidy", data={"pattern": "site2"}).text
    assert collection.status().kept == 27
    assert "Removed 4 pages." in editor.post("/tidy", data={"pattern": "site2", "yes": ""}).text
    assert collection.status().kept == 23


def test_topics_are_scored_against_a_file(client):
    labels = {"labels": ("true.csv", f"{MARS},astronomy\n{SITES[0]},astronomy\nb.test/x,birds")}
    assert "Accuracy50%" in words_of(client.post("/evaluate", files=labels))
    assert client.post("/api/evaluate", files=labels).json()["missing"] == ["b.test/x"]


def test_each_error_stands_beside_its_field_in_the_words_of_the_page(collection):
    typed = {"urls": "ftp://a.test", "topic": "???", "lang": "xx", "exclude": "re:(", "delay": "x"}
    answer = visiting(collection).post("/crawl", data=typed, files={"seeds": ("s.txt", "none")})
    causes = {"urls": "http or https", "topic": "no name", "lang": "xx", "exclude": "regular"}
    for name, cause in (causes | {"delay": "“Delay” must", "seeds": "s.txt holds no"}).items():
        assert re.search(f'id="{name}" [^>]*aria-invalid', answer.text), name
        assert cause in unescape(re.search(f'(?s)id="{name}-help">(.*?)</small>', answer.text)[1])
    assert not re.search(r"--[a-z]|/tmp", words_of(answer))


def test_no_page_speaks_of_flags_or_internals(client):
    for path in ("/crawl", "/refresh", "/categorize", "/clusters?k=999", f"/page?url={MARS}"):
        assert not re.search(r"\s--?[a-z]|model: learned", words_of(client.get(path))), path


def test_a_snippet_holds_its_phrase_and_the_form_shows_what_is_saved(client):
    (hit,) = client.get('/api/search?q="red dwarf star" planet telescope').json()["hits"]
    assert "red dwarf star" in hit["passage"]
    assert "<dt>Depth</dt><dd>3</dd>" in client.get("/crawl").text


def test_the_reference_has_examples_that_work_and_defaults(editor):
    reference = editor.get("/docs")
    assert "until running is false" in words_of(reference)
    assert "robots.txt aside. Default: 1000." in words_of(reference)
    examples = [
        shlex.split(unescape(each)) for each in re.findall("<pre><code>(.*?)<", reference.text)
    ]
    assert len(examples) == len(editor.get("/openapi.json").json()["paths"])
    for _, url, *rest in examples:
        if url.endswith(("/prune", "/remove")):
            assert editor.post(url, json=json.loads(rest[1])).status_code == 200
        elif not rest and "example.org" not in url:
            assert editor.get(url).status_code == 200, url
    assert [editor.get(f"/api/search{q}").status_code for q in ("", "?q=+")] == [400, 400]


def test_signing_in_leads_to_the_page_that_was_asked_for_and_signing_out_ends_it(crawled):
    one = visiting(crawled, "secret")
    wanted = unescape(re.search('name="wanted" value="(.*?)"', one.get("/search?q=mars").text)[1])
    assert "Mars tonight" in one.post("/login", data={"token": "secret", "wanted": wanted}).text
    other = TestClient(visiting(crawled, "other").app, base_url="http://localhost:9000")
    other.cookies = one.cookies
    entered = other.post("/login", data={"token": "other", "wanted": "//other.test/"})
    assert entered.url == "http://localhost:9000/"
    one.cookies = kept = other.cookies
    assert one.get("/").status_code == other.get("/").status_code == 200
    one.post("/logout")
    one.cookies = kept
    assert (one.get("/").status_code, other.get("/").status_code) == (401, 200)
