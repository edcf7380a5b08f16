"""The interface in a real Chromium."""

import csv
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from test_interface import MARKUP, PAGES, SKY, TOPICS, collect, small_web
from test_interface_runs import endless_web, served

from tamis.workers.browser import find_chromium

from conftest import Command
from web import page

# Chromium's own background requests must not leave this machine.
ONLY_LOOPBACK = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_chromium(), args=ONLY_LOOPBACK)


@pytest.fixture
def tab(chromium):
    """A script error, a dialog or a breach of the content policy fails the test."""
    tab, trouble = chromium.new_page(), []
    tab.on("pageerror", trouble.append)
    tab.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
    tab.on("console", lambda line: "Security Policy" in line.text and trouble.append(line))
    yield tab
    tab.close()
    assert not trouble


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    return collect(tmp_path_factory.mktemp("crawled"))


@pytest.fixture(scope="module")
def home(crawled):
    with served(Command(crawled.folder)) as (_, url):
        yield url


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def follow(tab, name):
    tab.get_by_role("link", name=name, exact=True).first.click()


def test_from_an_empty_folder_to_a_refreshed_export(tab, tamis, serve):
    web = serve(small_web())
    with served(tamis) as (_, url):
        tab.goto(url)
        follow(tab, "Start a crawl")
        tab.get_by_label("Start addresses", exact=True).fill(SKY)
        tab.get_by_label("Topics", exact=True).fill("\n".join(TOPICS))
        tab.get_by_text("More options").click()
        tab.get_by_label("Model").fill("none")
        tab.get_by_text("Speed, proxy and workers").click()
        tab.get_by_label("Delay").fill("soon")
        press(tab, "Start the crawl")
        expect(tab.get_by_role("alert")).to_contain_text("“Delay” must be a number of seconds")
        expect(tab.get_by_label("Delay")).to_be_focused()
        tab.get_by_label("Delay").fill("0")
        tab.get_by_label("Proxy").fill(web.url)
        press(tab, "Start the crawl")
        progress = tab.locator("#progress")
        expect(progress).to_contain_text("crawl stopped because nothing is left to fetch")
        expect(progress.locator(".bars")).to_contain_text("not found")
        expect(progress.get_by_role("region", name="Workers")).to_contain_text("%")

        web.pages[f"{SKY}mars"] = page("Mars", text="Two moons orbit the planet, by telescope.")
        follow(tab, "Refresh")
        tab.get_by_label("Proxy").fill(web.url)
        press(tab, "Refresh now")
        follow(tab, "See what changed")
        follow(tab, "Mars")
        expect(tab.locator("ins")).to_contain_text("Two moons")

        follow(tab, "Export")
        tab.get_by_label("Topic").select_option("birds")
        expect(tab.locator("#size")).to_have_text("This export will hold 1 page.")
        with tab.expect_download() as download:
            press(tab, "Download")
        rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
        assert [row["title"] for row in rows] == ["Birds"]


def test_a_crawl_is_watched_stopped_and_resumed(tab, tamis, collection, serve):
    with served(tamis) as (_, url):
        tab.goto(f"{url}/crawl")
        tab.get_by_label("Start addresses", exact=True).fill(serve(endless_web()).url)
        press(tab, "Start the crawl")
        expect(tab.locator("progress:not([value='0'])[value]")).to_be_visible()
        tab.get_by_label("Budget", exact=True).fill("1")
        press(tab, "Stop")
        expect(tab.locator("#progress")).to_contain_text("stopped because it was interrupted")
        expect(tab.get_by_label("Budget", exact=True)).to_have_value(
            "1"
        )  # Typed while the run went on.
        press(tab, "Resume")
        expect(tab.locator("#progress")).to_contain_text("stopped because the budget is spent")
    assert [run.requests for run in collection.status().runs][1:] == [1]


def test_search_narrows_by_facet_and_leads_to_a_page(tab, home):
    tab.goto(home)
    tab.keyboard.press("/")
    tab.keyboard.type("planet nest كوكب\n")
    expect(tab.locator(".hits > li")).to_have_count(6)
    tab.locator(".facets").get_by_role("link", name="Arabic").click()
    expect(tab.locator(".hits > li")).to_have_count(1)
    expect(tab.locator("mark").first).to_have_text("كوكب")
    expect(tab.locator(".hits h2")).to_have_css("direction", "rtl")
    follow(tab, "كوكب الزهرة")
    expect(tab.locator("article p")).to_have_css("direction", "rtl")


def test_a_title_that_is_markup_is_shown_as_text(tab, home):
    tab.goto(f"{home}/search?q=comet")
    follow(tab, MARKUP)
    expect(tab.locator("h1")).to_have_text(MARKUP)
    expect(tab).to_have_title(f"{MARKUP} · Tamis")
    expect(tab.locator("main img, main script")).to_have_count(0)


def test_teaching_by_keyboard_gives_a_precision(tab, tamis, collection, crawled):
    shutil.copytree(crawled.folder, collection.folder)
    with served(tamis) as (_, url):
        tab.goto(f"{url}/teach?at_random=1")
        asked = tab.locator(".lesson .address").all_inner_texts()
        tab.get_by_label("The pages were drawn at random").focus()
        tab.keyboard.press("n")
        expect(tab.locator(".lesson :checked:not([value=''])")).to_have_count(0)
        for key in ("j", "y", "y", "k", "n", "s", "y", "Enter"):
            tab.keyboard.press(key)
        expect(tab.get_by_role("status")).to_have_text("Learned from 3 labels.")
        expect(tab.locator("#precision")).to_contain_text("95% interval 21% to 94%")
        tab.go_back()
        for lesson in tab.locator(".lesson").all():
            is_answered = lesson.locator(":checked:not([value=''])").count()
            assert (
                not is_answered or lesson.locator(".address").inner_text() in asked[:2] + asked[3:4]
            )
    assert collection.why(asked[1]).verdict == "dropped"


def test_a_chosen_file_shows_how_it_is_read(tab, home):
    tab.goto(f"{home}/crawl")
    tab.get_by_text("More options").click()
    for name, text, shown in (
        ("topics", "Thème;Mots-clés\nciel;lune, étoile", "ciel: lune, étoile"),
        (
            "seeds",
            "http:/sky.test\nhttp://birds.test/",
            "mine.csv, line 1: 'http:/sky.test' is not",
        ),
    ):
        file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": text.encode()}
        tab.locator(f"#{name}").set_input_files(file)
        expect(tab.locator(f"#{name}-reading")).to_contain_text(shown)


def test_every_page_fits_a_phone(tab, home):
    tab.set_viewport_size({"width": 360, "height": 740})
    for path in (*PAGES, f"/page?url={SKY}markup"):
        tab.goto(home + path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
