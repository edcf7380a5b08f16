"""A refresh learns a site's counters from how they move. Hungarian is on no word list."""

import threading

import pytest

from web import Reply, page, prose

VIEWS = "Megtekintve: {}"


@pytest.fixture
def rounds(serve, collection):
    """Crawls pages that show the first row's numbers, and refreshes them for each later row.

    Gives the pages that each round has reported.
    """

    def run(line, *rows, in_sidebar=False):
        def show(row):
            for n, value in enumerate(row):
                said = f"<p>{line.format(value)}</p>" * (value is not None)
                markup = page(f"Cikk {n}", text=prose(n), extra=said * (not in_sidebar))
                web.pages[f"/{n}"] = markup + f"<aside>{said}</aside>" * in_sidebar

        web, found = serve({}), []
        show(rows[0])
        collection.crawl([f"http://a.test{path}" for path in web.pages], **web.quickly)
        for row in rows[1:]:
            show(row)
            report = collection.refresh(**web.quickly)
            assert report.requests == len(row) and not report.blocked
            found.append({int(each.url[14:]) for each in collection.changes(run=report.run)})
        return found

    return run


def rising(times, pages=5):
    return [[100 * n + (n + 2) * turn for n in range(pages)] for turn in range(times + 1)]


ALL = set(range(5))


@pytest.mark.parametrize("in_sidebar", [False, True])
def test_a_number_that_rises_everywhere_twice_is_a_counter(rounds, in_sidebar):
    rows = [row + [None] * 5 for row in rising(3)]  # Half of the site has no counter.
    assert rounds(VIEWS, *rows, in_sidebar=in_sidebar) == [ALL, set(), set()]


def test_a_known_counter_may_rest_and_the_copy_stays_current(rounds, collection):
    rows = rising(2)
    assert rounds(VIEWS, *rows, [*rows[-1][:4], "1 042"]) == [ALL, set(), set()]
    assert any(VIEWS.format("1 042") in each.text for each in collection.pages())


def test_a_counter_hides_no_edit_beside_it_and_no_fall(rounds):
    rows = rising(3)
    rows[2][1] = f"{rows[2][1]}</p><p>Az előadás elmarad."
    rows[3][:2] = [1, rows[2][1]]
    assert rounds(VIEWS, *rows) == [ALL, {1}, {0}]


@pytest.mark.parametrize(
    "line", ["Ár: {} Ft", "{} € / db", "In stock: {}", "Score: {}", "Kiadás 2.1.{}", "{}"]
)
def test_a_price_stock_score_or_version_is_news_however_it_rises(rounds, line):
    assert rounds(line, *rising(2)) == [ALL, ALL]


@pytest.mark.parametrize("line", ["A tüzet {} tűzoltó oltotta.", "Eddig már {} sérültet láttak el"])
def test_a_figure_in_a_sentence_is_news_however_it_rises(rounds, line):
    assert rounds(line, *rising(2)) == [ALL, ALL]


def test_a_round_that_is_cut_short_keeps_its_checks_of_known_counters(rounds, serve, collection):
    rounds(VIEWS, *rising(2))
    stop, views = threading.Event(), VIEWS.format(900)
    pages = {f"/{n}": page(f"Cikk {n}", text=prose(n), extra=f"<p>{views}</p>") for n in range(4)}
    web = serve(pages | {"/4": Reply(wait=60)})

    def stop_at_four(report):
        if report.outcomes["unchanged"] == 4:
            stop.set()

    report = collection.refresh(**web.quickly, per_site=5, stop=stop, progress=stop_at_four)
    assert report.stopped == "it was interrupted" and not report.changes
    assert sum(views in each.text for each in collection.pages()) == 4


def test_one_rise_everywhere_does_not_hide_the_next_on_a_few_pages(rounds):
    before, after = rising(1, pages=8)
    some = [value + (n < 4) for n, value in enumerate(after)]
    assert rounds("Ára: {} forint", before, after, some) == [set(range(8)), set(range(4))]


def test_a_number_that_is_the_same_on_every_page_is_news(rounds):
    assert rounds("Kiadás {}", *([turn] * 5 for turn in range(5))) == [ALL] * 4


@pytest.mark.parametrize(("step", "last"), [(1, set()), (30, {0})])
def test_on_a_lone_page_a_counter_counts_the_checks_themselves(rounds, step, last):
    assert rounds(VIEWS, *([step * turn] for turn in range(5))) == [{0}, {0}, {0}, last]
