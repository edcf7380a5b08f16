import shutil

import pytest

from tamis import Collection
from tamis.errors import TamisError, UsageError
from tamis.labels.teach import wilson

from web import Reply, Web, moved, page

TOPICS = ["astronomy: planet, star, telescope, galaxy", "cooking: oven, butter, flour, recipe"]
STARS = "A telescope shows each planet and star of the galaxy."
FOOTBALL = "The keeper saved a late penalty, and the captain lifted the cup in the rain."
LINKS = "/mars /venus /copy /scones /match /hidden /old /missing /private /shop/hat".split()


def astronomy(title, *links, head=""):
    return page(title, *links, text=f"{title} is our subject. {STARS}", head=head)


PAGES = {
    "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
    "/": astronomy("The sky", *LINKS, "http://b.test/"),
    "/mars": astronomy("Mars"),
    "/venus": astronomy("Venus", "/deep"),
    "/copy": astronomy("Mars"),
    "/scones": page("Scones", text="This recipe takes flour, butter and a hot oven."),
    "/match": page("The final", text=FOOTBALL),
    "/hidden": astronomy("Pluto", "/secret", head='<meta name="robots" content="none">'),
    "/old": moved("/saturn", 301),
    "/saturn": astronomy("Saturn"),
}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web, collection = Web(PAGES), Collection(tmp_path_factory.mktemp("insight") / "collection")
    # One request at a time, since a site whose last answer is a noindex stub is probed for a wall.
    limits = {"scope": "host", "max_depth": 1, "exclude": "/shop/", "per_site": 1}
    collection.crawl("http://a.test/", topic=TOPICS, model="none", **limits, **web.quickly)
    web.close()
    return collection


@pytest.fixture
def taught(crawled, collection):
    """A copy to write to."""
    shutil.copytree(crawled.folder, collection.folder)
    return collection


def topic_of(collection, path):
    return collection.page(f"a.test{path}").page.topic


def test_status_agrees_with_the_pages(crawled):
    status = crawled.status()
    assert status.kept == len(list(crawled.pages())) == 5
    assert status.stored == len(list(crawled.pages(all=True))) == 8
    assert status.topics == {"astronomy": 4, "cooking": 1}
    assert status.dropped == {"duplicate": 1, "noindex": 1, "off topic": 1}
    assert (status.done, status.pending, status.harvest_rate) == (11, 0, 0.5)
    assert [point.done for point in status.harvest] == [status.done]
    (run,) = status.runs
    assert (run.id, run.requests, run.stopped) == (1, 10, "nothing is left to fetch")
    assert not status.is_running


@pytest.mark.parametrize(
    ("address", "verdict", "reason"),
    [
        ("a.test/venus", "kept", "on the topic astronomy"),
        ("HTTP://A.test/venus?utm_source=x#top", "kept", "on the topic astronomy"),
        ("a.test/match", "dropped", "off topic"),
        ("a.test/hidden", "dropped", "noindex"),
        ("a.test/old", "redirected", "http://a.test/saturn"),
        ("a.test/missing", "failed", "not found: HTTP 404"),
        ("a.test/private", "skipped", "robots.txt"),
        ("a.test/shop/hat", "skipped", "excluded by pattern"),
        ("a.test/deep", "skipped", "--max-depth"),
        ("a.test/secret", "skipped", "nofollow"),
        ("b.test", "skipped", "out of scope"),
        ("a.test/unheard-of", "unknown", "no stored page links to it"),
    ],
)
def test_why_gives_a_verdict_and_its_reason(crawled, address, verdict, reason):
    found = crawled.why(address)
    assert found.verdict == verdict
    assert reason in found.reasons[0]


def test_why_names_the_terms_the_parent_and_the_original(crawled):
    scones = crawled.why("a.test/scones")
    assert {"recipe", "butter"} < set(scones.terms)
    assert (scones.found_on, scones.depth, scones.run) == (["http://a.test/"], 1, 1)
    kept, copy = sorted(map(crawled.why, ("a.test/mars", "a.test/copy")), key=lambda e: e.verdict)[
        ::-1
    ]
    assert copy.reasons[0] == f"duplicate of {kept.url}"


def test_what_is_pending_is_what_the_next_crawl_asks_for(serve, collection):
    web = serve({"/": page("Home", "/1", "/2", "/3", "http://b.test/"), "*": page("Leaf", "/2")})
    collection.crawl("http://a.test/", max_pages=2, **web.quickly)
    pending = list(collection.pending())
    assert collection.status().pending == len(pending) == 2
    assert {(each.depth, each.run, each.parent) for each in pending} == {(1, 1, "http://a.test/")}
    assert collection.why(pending[0].url).verdict == "pending"
    web.log.clear()
    collection.crawl(**web.quickly)
    assert sorted(asked.url for asked in web.asked) == sorted(each.url for each in pending)
    assert list(collection.pending()) == []


def test_a_failure_that_may_pass_stays_pending(serve, collection):
    web = serve({"/": page("Home", "/1"), "/1": Reply("Oops", 500)})
    collection.crawl("http://a.test/", max_pages=2, **web.quickly)
    assert "queued for the next run" in collection.why("a.test/1").reasons[-1]
    assert [each.url for each in collection.pending()] == ["http://a.test/1"]
    assert collection.status().pending == 1


def test_a_persons_label_is_never_overwritten(taught, serve):
    assert taught.teach({"a.test/match": "Cooking", "a.test/venus": None, "a.test/late": None}) == 3
    assert [hit.url for hit in taught.search("penalty")] == ["http://a.test/match"]
    assert taught.why("a.test/venus").reasons == ["a person labelled it as on none of the topics"]
    edits = {"/match": astronomy("The final"), "/": astronomy("The sky", "/late")}
    web = serve(PAGES | edits | {"/late": astronomy("Neptune")})
    relabellings = (
        lambda: taught.refresh(**web.quickly),
        lambda: list(taught.categorize(exhaustive=True)),
        lambda: list(taught.categorize(method="keywords")),
        lambda: list(taught.categorize(topic=["sport: keeper", *TOPICS], change=True)),
    )
    for relabel in relabellings:
        relabel()
        assert [topic_of(taught, p) for p in ("/match", "/venus", "/late")] == [
            "cooking",
            None,
            None,
        ]


def test_a_label_finds_its_page_through_a_redirect_or_a_path(taught, tmp_path):
    (tmp_path / "note.html").write_text(astronomy("Uranus"))
    taught.import_(tmp_path / "note.html")
    (tmp_path / "labels.csv").write_text("a.test/old,cooking\nnote.html,cooking")
    taught.teach(tmp_path / "labels.csv")
    titles = {each.title for each in taught.pages(topic="cooking")}
    assert {"Saturn", "Uranus"} < titles
    assert taught.why(str(tmp_path / "note.html")).topic == "cooking"


def test_one_bad_label_leaves_all_untaught(taught):
    for bad in ({"a.test/mars": "gardening"}, {"pages/nothing.html": "cooking"}):
        with pytest.raises(UsageError):
            taught.teach({"a.test/venus": "cooking"} | bad)
    assert topic_of(taught, "/venus") == "astronomy"


def test_precision_counts_only_the_pages_checked_at_random(taught):
    taught.teach({"a.test/scones": "cooking"})
    assert taught.precision() is None
    lessons = taught.lessons(at_random=True)
    assert [lesson.guess for lesson in lessons] == ["astronomy"] * 4
    answers = {lesson.url: lesson.guess for lesson in lessons} | {lessons[0].url: None}
    for _ in range(2):
        taught.teach(answers, at_random=True)
        found = taught.precision()
        assert (found.checked, found.right, found.estimate) == (4, 3, 0.75)
    assert [lesson.url for lesson in taught.lessons()] == ["http://a.test/match"]
    assert wilson(8, 10) == pytest.approx((0.490, 0.943), abs=0.001)


def test_teaching_needs_topics(collection, tmp_path):
    (tmp_path / "note.html").write_text(page("Note"))
    collection.import_(tmp_path / "note.html")
    assert collection.lessons() == []
    with pytest.raises(TamisError, match="no topics"):
        collection.teach({"a.test": None})
