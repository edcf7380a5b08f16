import json
import random
import signal
import subprocess
import threading
import time
from zlib import crc32

import pytest

from tamis.content import html
from tamis.errors import UsageError
from tamis.refresh import agenda
from tamis.refresh.detection.comparison import compare
from tamis.store.reader import Body
from tamis.times import DAY, iso, moment

from web import Reply, moved, page

HOME = "http://a.test/"
WORDS = "river stone lantern harbour meadow copper window thunder orchard violin basket".split()
MONDAY = "Mon, 05 Jan 2026 08:00:00 GMT"
TUESDAY = "Tue, 06 Jan 2026 09:30:12 GMT"


def prose(seed, words=60):
    return " ".join(random.Random(seed).choices(WORDS, k=words)) + "."


def site(count, words=60):
    paths = [f"/{n}" for n in range(count)]
    articles = {path: page(f"Article {path}", text=prose(path, words)) for path in paths}
    return {"/": page("Home", *paths)} | articles


def with_etags(pages):
    def answer(asked):
        tag = f'"{crc32(pages[asked.path].encode())}"'
        if asked.headers.get("if-none-match") == tag:
            return Reply(status=304, headers={"ETag": tag}, type=None)
        return Reply(pages[asked.path], headers={"ETag": tag})

    return {"*": answer}


def sitemap(dates):
    entries = (
        f"<url><loc>http://a.test{path}</loc><lastmod>{iso(at)}</lastmod></url>"
        for path, at in dates.items()
    )
    return Reply(f"<urlset>{''.join(entries)}</urlset>", type="application/xml")


def texts(collection, **options):
    return {p.url.removeprefix("http://a.test"): p.text for p in collection.pages(**options)}


@pytest.fixture
def days_pass(monkeypatch):
    def advance(days):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + days * DAY)

    return advance


@pytest.fixture
def crawled(serve, collection):
    """Crawls some pages. The server's `refresh` then gives what one more round has found."""

    def crawl(pages, **options):
        web = serve(pages)
        collection.crawl(HOME, **web.quickly, **options)

        def refresh(**options):
            web.log.clear()
            web.report = collection.refresh(**web.quickly, **options)
            found = collection.changes(run=web.report.run)
            return {each.url.removeprefix("http://a.test"): each.change for each in found}

        web.refresh = refresh
        return web

    return crawl


@pytest.fixture
def mapped(crawled, monkeypatch):
    """A site of 30 articles whose sitemap gives `web.dates`, and is waited for however late."""
    monkeypatch.setattr(agenda, "LISTING_SECONDS", 60)
    dates = {f"/{n}": time.time() - 30 * DAY for n in range(30)}
    robots = Reply("Sitemap: http://a.test/sitemap.xml", type="text/plain")
    web = crawled(site(30) | {"/robots.txt": robots, "/sitemap.xml": lambda _: sitemap(dates)})
    web.dates = dates
    return web


def test_with_validators_a_full_refresh_moves_under_a_tenth_of_the_bytes(crawled, collection):
    pages = site(59, words=1500)
    web = crawled(with_etags(pages))
    first = sum(asked.sent for asked in web.log)
    for path in ("/3", "/20", "/41"):
        pages[path] = pages[path].replace("river", "stream", 1)
    assert web.refresh() == dict.fromkeys(("/3", "/20", "/41"), "changed")
    assert sorted(web.paths) == sorted(pages)
    assert sum(asked.sent for asked in web.log) < first / 10
    assert web.report.outcomes == {"unchanged": 57, "stored": 3}
    status = collection.status()
    assert status.runs[-1].bytes < status.recrawl_bytes / 10
    assert status.freshness > 0.99


def test_new_validators_on_the_same_page_are_sent_next_time(crawled):
    web = crawled({"/": Reply(page("Home"), headers={"Last-Modified": MONDAY, "ETag": '"1"'})})
    web.pages["/"].headers["ETag"] = 'W/"2"'
    assert web.refresh() == {}
    assert web.asked[0].headers["if-modified-since"] == MONDAY
    web.refresh()
    assert web.asked[0].headers["if-none-match"] == 'W/"2"'


def is_change(markup, before, after):
    old, new = (
        Body(
            {"content-type": "text/html", "date": date},
            page("T", text=prose(1), extra=extra).encode(),
        )
        for date, extra in ((MONDAY, markup.format(before)), (TUESDAY, markup.format(after)))
    )
    return compare(old, new, HOME).is_change()


@pytest.mark.parametrize(
    ("markup", "before", "after"),
    [
        ("<p>You are visitor number {}.</p>", "1,041", "1,042"),
        ("<p>This page has been viewed {} times.</p>", 7, 8),
        ("<p>{} views</p>", 999, "1,000"),
        ("<p>{} views</p>", "1.2K", "1.3K"),
        ("<p>{} visitors so far</p>", 41, 42),
        ("<p>Page generated in {} seconds</p>", 0.013, 0.2),
        ("<p>Last updated: {}</p>", "Friday, 31 January 2025", "Saturday, 1 February 2025"),
        ("<p>Last updated on {}</p>", "March 1st, 2025 at 9:00 am", "March 2nd, 2025 at 1:10 pm"),
        ("<p>Made by a small server at {}</p>", "2026-01-05T07:59:59Z", "2026-01-06T09:30:12Z"),
        ("<p>Erzeugt am {}</p>", "5.1.2026 09:00:01", "6.1.2026 10:30:11"),
        ("<p>{}</p>", MONDAY, TUESDAY),
        ("<p>Posted {} ago</p>", "an hour", "3 days"),
        ("<p>عدد الزوار: {}</p>", "١٢٣", "١٢٤"),
        ("<p>Vues : {}</p>", "999", "1\u202f042"),
        ("<p>阅读 {} | 评论 3</p>", 1041, 1042),
        ("<p>Просмотров: {}</p>", 12, 13),
        ("<p>Von Eva, vor {}</p>", "einer Stunde", "3 Tagen"),
        ("<p>{}前</p>", "3小时", "2天"),
        ("<p>Mis à jour le {}</p>", "1er mars 2025", "12 avril 2025 à 9h30"),
        ("<p>浏览次数：{} 来源：本站</p>", 120, 133),
        ("<p>Sie sind Besucher Nr. {}.</p>", "1.041", "1.042"),
        ("<p>Cet article a été lu {} fois.</p>", 4, 9),
        ("<p>Seite generiert in {} Sekunden</p>", "0,013", "0,2"),
        ("<p>Heute ist {}</p>", "Montag, 5. Januar 2026", "Dienstag, 6. Januar 2026"),
        ("<p>{}</p>", "2026年1月5日 星期一", "2026年1月6日 星期二"),
        ("<p>Ma {} van.</p>", "2026. 01. 05.", "2026. 01. 06."),
        ("<p>Päivitetty {}</p>", "5. tammikuuta 2026 10:00", "6. tammikuuta 2026 11:30"),
        ("<p><time datetime='2026-01-05T05:00Z'>{}</time></p>", "3 órája", "tegnap"),
        ("<p>The log ends at 5 January 2026 08:00:00.</p><hr class={}>", "thin", "thick"),
        ("<div class='ad'><a href='http://{0}.test/'>Buy {0}</a></div>", "shoes", "hats"),
        ("<script>var nonce = '{}'</script><!-- a comment -->", "abc", "xyz"),
        ("<a href='/next?utm_source={}'>next</a>", "mail", "feed"),
    ],
)
def test_counters_timestamps_and_adverts_are_no_change(markup, before, after):
    assert not is_change(markup, before, after)


@pytest.mark.parametrize(
    ("markup", "before", "after"),
    [
        ("<p>The bridge is {} open.</p>", "now", "not"),
        ("<p>A ticket costs {} euros.</p>", 12, 13),
        ("<p>The meeting is on {}.</p>", "3 May 2025", "4 May 2025"),
        ("<p>Updated figures show {} cases.</p>", 12, 130),
        ("<p>Served with {}.</p>", "marmalade", "mayonnaise"),
        ("<p>The marathon record is {}.</p>", "2:01:09", "2:00:35"),
        ("<p>Bids close on {}.</p>", "3 March 2026 at 17:00:00", "9 April 2026 at 12:00:00"),
        ("<p>At 10:00:00 the vote had {} in favour.</p>", 51, 49),
        ("<p>Prix : {} €</p>", 12, 13),
        ("<p>Le musée propose {} visites.</p>", 2, 3),
        ("<p>Lectures: {}</p>", 12, 14),
        ("<p>Der Katalog enthält {} Ansichten.</p>", 12, 14),
        ("<p>Il y a {} jours de congé</p>", 3, 5),
        ("<p>La empresa cerró hace {} años.</p>", 3, 5),
        ("<p>Frist: {}</p>", "5. März 2026", "6. Juli 2026"),
        ("<p>{} Januar 2026</p>", "Offen, 5.", "Geschlossen, 6."),
        ("<p>阅读 {} 分钟</p>", 3, 4),
        ("<p>{}日前までに予約</p>", 3, 5),
        ("<p>Mis à jour : {} postes</p>", 12, 13),
        ("<p>Kokous on {}.</p>", "5. tammikuuta 2026", "7. helmikuuta 2026"),
        ("<p><time datetime='2026-03-01'>{}</time></p>", "holnap", "elmarad"),
        ("<p>Read <a href='/{}'>the edition</a>.</p>", "2026/01/05", "2026/01/06"),
        ("<p>Read <a href='/{}'>the report</a> before you go.</p>", "first", "second"),
    ],
)
def test_one_word_number_or_link_is_a_change(markup, before, after):
    assert is_change(markup, before, after)


def test_the_workers_compare_the_copies_and_the_coordinator_parses_none(crawled, monkeypatch):
    web, parse, threads = crawled(site(4)), html.parse, set()
    monkeypatch.setattr(html, "parse", lambda *a: threads.add(threading.get_ident()) or parse(*a))
    web.pages["/0"] = web.pages["/0"].replace("river", "stream", 1)
    web.pages["/1"] += "<script>nonce = 1</script>"
    web.pages["/2"] = web.pages["/2"].replace("<p>", "<p class=new>")
    assert web.refresh() == {"/0": "changed"}
    assert web.report.requests == 5 and threading.get_ident() not in threads


def test_a_changed_page_is_labelled_and_indexed_again(crawled, collection):
    stars = "The telescope shows a planet and a star in a far galaxy."
    pages = {"/": page("Home", "/1", "/2", text=stars), "/1": page("One", text=f"Orion. {stars}")}
    topics = ["astronomy: planet, star, telescope, galaxy", "cooking: oven, butter, flour, recipe"]
    web = crawled(pages, topic=topics, model="none")
    pages["/1"] = page("One", text="This recipe for scones takes flour, butter and a hot oven.")
    assert web.refresh() == {"/1": "changed"}
    assert [(hit.url, hit.topic) for hit in collection.search("scones")] == [
        ("http://a.test/1", "cooking")
    ]
    assert collection.search("Orion") == []


def test_new_links_are_crawled_and_older_ones_are_left_to_the_crawl(crawled, collection):
    web = crawled({"/": page("Home", "/old"), "/old": page("Old")}, max_pages=1)
    web.pages |= {
        "/": page("Home", "/old", "/new", "http://elsewhere.test/"),
        "/new": page("New", "/newer"),
        "/newer": page("Newer"),
    }
    assert web.refresh() == {"/": "changed", "/new": "new", "/newer": "new"}
    assert web.paths == ["/", "/new", "/newer"]
    assert "+link: http://a.test/new" in collection.diff(HOME).splitlines()


def test_new_links_that_the_budget_cannot_cover_wait_for_the_next_round(crawled):
    web = crawled({"/": page("Home")})
    web.pages |= {"/": page("Home", "/new"), "/new": page("New")}
    assert web.refresh(budget=1) == {"/": "changed"}
    assert web.refresh(budget=2) == {"/new": "new"}


def test_bad_answers_never_replace_a_good_copy(crawled, collection):
    web = crawled(site(9) | {"/7": page("7", text="1 2 3")})
    before = texts(collection)
    web.pages |= {
        "/0": Reply("Oops", 500),
        "/1": Reply("Keep out", 403),
        "/2": Reply(raw=b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n<html><p>Half a"),
        "/3": page("Down for maintenance", text="We will be back soon."),
        "/4": page("Error", text="Error establishing a database connection"),
        "/5": page("Sorry", text="The page you asked for could not be found."),
        "/6": web.pages["/"],
        "/7": "<html><body></body></html>",
        "/8": moved("/"),
    }
    assert web.refresh() == {}
    assert texts(collection) == before
    assert web.refresh() == dict.fromkeys(("/5", "/6", "/7", "/8"), "gone")
    assert texts(collection, all=True) == before


def test_a_page_is_gone_after_two_rounds_in_a_row_and_may_come_back(crawled, collection):
    web = crawled({"/": page("Home", "/1"), "/1": (quince := page("Quince"))})
    for answer in (None, quince, None):
        web.pages["/1"] = answer
        assert web.refresh() == {}
    assert collection.search("quince")
    assert web.refresh() == {"/1": "gone"}
    assert not collection.search("quince")
    web.pages["/1"] = quince
    assert web.refresh(budget=5) == {"/1": "new"}
    assert collection.search("quince")


def test_a_page_that_has_moved_is_kept_under_its_new_address(crawled, collection):
    web = crawled(site(1))
    text = texts(collection)["/0"]
    web.pages |= {"/0": moved("/zero", 301), "/zero": web.pages["/0"]}
    assert web.refresh() == {"/zero": "new"}
    assert web.refresh() == {"/0": "gone"}
    assert texts(collection).keys() == {"/", "/zero"}
    assert texts(collection)["/zero"] == text


def test_changes_diffs_and_the_collection_as_it_was(crawled, tamis, days_pass):
    days_pass(-10)
    web = crawled(site(1) | {"/0": page("Ferry", text="It is blue. It sails at six. It is old.")})
    days_pass(2)
    web.pages["/0"] = page("Ferry", "/1", text="It is blue. It sails at ten. It is old.")
    web.pages["/1"] = page("Bus")
    web.refresh()
    days_pass(4)
    del web.pages["/1"]
    web.refresh()
    web.refresh()
    days_pass(4)

    def exported(when):
        return {row["url"][13:]: row["text"] for row in tamis.rows("export", "--as-of", when)}

    assert [row["change"] for row in tamis.rows("changes")] == ["changed", "new", "gone"]
    assert [row["change"] for row in tamis.rows("changes", "--since", "5d")] == ["gone"]
    diff = tamis("changes", "a.test/0").stdout.splitlines()
    assert {"-It sails at six.", "+It sails at ten.", " It is old."} < set(diff)
    assert "six" in exported("9d")["/0"]
    assert exported(iso(time.time() - 6 * DAY)).keys() == {"/", "/0", "/1"}
    assert exported("1d").keys() == {"/", "/0"}


def test_moments_are_dates_times_or_ages():
    assert moment("1970-01-02") == moment("1970-01-02T01:00+01:00") == DAY
    assert moment("90min") == pytest.approx(moment("1h30m"), abs=60)
    assert moment("9" * 30 + "d") == 0
    with pytest.raises(UsageError, match="is not a time"):
        moment("01/02/2027")


def test_the_budget_covers_redirects_retries_listings_and_new_pages(mapped):
    mapped.pages |= {f"/{n}": moved(f"/moved/{n}") for n in range(0, 30, 3)}
    mapped.pages |= {f"/{n}": Reply("Oops", 500) for n in range(1, 30, 15)}
    mapped.pages["*"] = lambda asked: page(asked.path, f"{asked.path}/a", f"{asked.path}/b")
    for budget in (1, 2, 7, 20):
        mapped.refresh(budget=budget)
        assert len(mapped.asked) == mapped.report.requests == budget


def test_no_page_starves_beside_one_that_always_changes(crawled, days_pass):
    web = crawled(site(8) | {"/0": lambda asked: page("News", text=prose(asked.at))})
    seen = set()
    for _ in range(5):
        days_pass(1)
        web.refresh(budget=3)
        seen.update(web.paths)
    assert seen == web.pages.keys()


def test_a_sitemap_leads_a_small_budget_to_changed_and_new_pages(mapped, days_pass):
    days_pass(1)
    for path in ("/17", "/23", "/unlinked"):
        mapped.pages[path], mapped.dates[path] = page(f"All new {path}"), time.time() - 60
    assert mapped.refresh(budget=5) == {"/17": "changed", "/23": "changed", "/unlinked": "new"}


def test_a_budget_of_one_is_not_all_spent_on_the_sitemap(mapped):
    mapped.refresh(budget=1)
    assert mapped.paths != ["/sitemap.xml"]


def test_a_sitemap_that_lies_is_no_longer_followed(mapped, days_pass):
    liars = {"/1", "/2", "/3", "/4"}
    for is_believed in (True, False):
        days_pass(1)
        mapped.dates |= dict.fromkeys(liars, time.time() - 60)
        assert mapped.refresh(budget=6) == {}
        assert liars & set(mapped.paths) == (liars if is_believed else set())


@pytest.mark.parametrize("answer", [Reply("No more", 404), sitemap({"/0": 0})])
def test_a_sitemap_vouches_only_for_what_it_still_lists(mapped, collection, days_pass, answer):
    mapped.pages["/sitemap.xml"] = answer
    days_pass(300)
    mapped.refresh(budget=2)
    mapped.refresh(budget=2)
    assert collection.status().freshness < 0.95


def test_watching_asks_for_nothing_while_nothing_is_due(crawled, collection):
    web, stop, requests = crawled(site(3)), threading.Event(), []

    def after_round(report):
        requests.append(report.requests)
        stop.set()

    for _ in range(2):
        stop.clear()
        collection.refresh(watch=True, stop=stop, after_round=after_round, **web.quickly)
    assert requests == [4, 0]


def test_watching_lets_go_between_rounds_and_survives_being_killed(crawled, tamis):
    web = crawled(site(2))
    options = ("--watch", "--json", "--proxy", web.url, "--delay", 0)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    for path, pace in [("/0", ()), ("/1", ("--every", 0.01))]:
        web.pages[path] = page(f"Edit of {path}")
        with subprocess.Popen(tamis.argv("refresh", *options, *pace), **pipes) as watch:
            try:
                assert json.loads(watch.stdout.readline())["url"] == f"http://a.test{path}"
                if not pace:  # It holds no lock between rounds.
                    tamis("prune", "--keep", 9)
            finally:
                watch.send_signal(signal.SIGKILL)
    assert not tamis("refresh", *options, "--every", 0.01, "--max-time", 0.5).stdout
    assert len(tamis.rows("changes")) == 2


def test_a_round_that_reaches_nothing_says_why_and_loses_nothing(crawled, collection, tamis):
    web = crawled(site(1))
    web.pages |= dict.fromkeys(web.pages, Reply("Keep out", 403))
    said = tamis("refresh", "--proxy", web.url, "--delay", 0).stderr
    assert "refused by the server (HTTP 403)" in said
    assert collection.status().kept == 2
