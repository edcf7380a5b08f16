"""Walls: logins, challenges, consent pages, portals and parked domains, in several languages."""

import uuid

import pytest

from tamis.errors import TamisError

from web import Reply, moved, page, prose

HOME = "http://a.test/"
PATHS = [f"/{n}" for n in range(12)]
RULES = Reply("User-agent: *\nDisallow: /private", type="text/plain")
LOGIN = """<title>Kirjaudu</title><h1>Kirjaudu sisään</h1><p>Istuntosi on vanhentunut.</p>
    <form method=post><input name=u><input type=password name=p><button>OK</button></form>"""
CONSENT = """<title>Bevor Sie fortfahren</title><h1>Bevor Sie fortfahren</h1>
    <p>Wir verwenden Cookies und Daten, um unsere Dienste bereitzustellen.</p>
    <form method=post action=/speichern><button>Alle annehmen</button></form>"""
CHALLENGE = """<title>Un instant</title><p>Nous vérifions votre navigateur.</p>
    <div class=cf-turnstile></div><script src=/turnstile/api.js></script>"""
WALLS = {
    "login": lambda asked: LOGIN,
    "consent": lambda asked: CONSENT,
    "challenge": lambda asked: CHALLENGE,
    "401": lambda asked: Reply("No", 401),
    "407": lambda asked: Reply("No", 407),
    "parked": lambda asked: page("出售", "/offer", text="此域名正在出售。"),
    "echo": lambda asked: page(
        "Hold", text=f"Adgang til {asked.path} nægtet. Id {uuid.uuid4().hex[:9]}0"
    ),
    "to a login": lambda asked: (
        LOGIN if "/login" in asked.path else moved(f"/login?to={asked.path}")
    ),
    "to a portal": lambda asked: (
        page("Hotel", text="Vitajte v hoteli.")
        if "portal" in asked.url
        else moved("http://portal.test/")
    ),
}


class Site:
    """Thirteen articles, behind `wall` while that is set. It may spare robots.txt."""

    def __init__(self, serve, spares_robots=False):
        self.wall, self._spares_robots = None, spares_robots
        self.web = serve({"*": self, "/robots.txt": self})

    def __call__(self, asked):
        if asked.path == "/robots.txt" and (self._spares_robots or not self.wall):
            return RULES
        if self.wall:
            return self.wall(asked)
        return page(f"Article {asked.path}", *PATHS, "/private", text=prose(asked.url))


def texts(collection):
    return {each.url: each.text for each in collection.pages()}


def is_whole(collection):
    return texts(collection) == {url: prose(url) for url in (HOME, *(HOME + p[1:] for p in PATHS))}


@pytest.mark.parametrize("name", WALLS)
def test_a_wall_in_a_crawl_uses_up_nothing(serve, collection, name):
    site = Site(serve)
    collection.crawl(HOME, scope="web", max_pages=3, **site.web.quickly)
    before, site.wall = texts(collection), WALLS[name]
    report = collection.crawl(**site.web.quickly)
    assert texts(collection) == before and report.requests < 16
    assert report.stopped == "what is left cannot be fetched now" and report.pending >= 10
    assert "one answer" in report.blocked["a.test"]
    site.wall = None
    assert collection.crawl(**site.web.quickly).stopped == "nothing is left to fetch"
    assert is_whole(collection) and "/private" not in site.web.paths


@pytest.mark.parametrize("name", [*WALLS, "404"])
def test_a_wall_in_a_refresh_replaces_nothing(serve, collection, name):
    site = Site(serve)
    collection.crawl(HOME, **site.web.quickly)
    site.wall = WALLS.get(name, lambda asked: Reply("No", 404))
    for _ in range(2):
        report = collection.refresh(**site.web.quickly)
        assert not report.changes and list(report.blocked) == ["a.test"]
        assert report.stopped != "nothing is left to fetch"
    site.wall = None
    assert collection.refresh(**site.web.quickly).outcomes == {"unchanged": 13}
    assert is_whole(collection)


@pytest.mark.parametrize("name", WALLS)
def test_a_wall_before_the_seed_is_not_kept_nor_taken_for_robots_txt(serve, collection, name):
    site = Site(serve)
    site.wall = WALLS[name]
    with pytest.raises(TamisError, match=r"still empty.*behind a wall.*a\.test: "):
        collection.crawl(HOME, **site.web.quickly)
    site.wall = None
    collection.crawl(**site.web.quickly)
    assert texts(collection).items() >= {HOME + p[1:]: prose(HOME + p[1:]) for p in PATHS}.items()
    assert {each.site for each in collection.pages(all=True)} == {"a.test"}
    assert "/private" not in site.web.paths


@pytest.mark.parametrize("name", ["login", "401", "to a login", "echo"])
def test_a_wall_before_a_part_of_a_site_replaces_nothing(serve, collection, name):
    site = Site(serve, spares_robots=True)
    collection.crawl(HOME, **site.web.quickly)
    site.web.pages |= dict.fromkeys(["/3", "/7", "/8", "/login?to=/3"], WALLS[name])
    site.web.pages["*"] = lambda asked: LOGIN if "/login" in asked.path else site(asked)
    for _ in range(2):
        assert not collection.refresh(**site.web.quickly).changes
    assert is_whole(collection)


def test_a_private_folder_stays_queued_and_stops_nothing_else(serve, collection, tamis):
    members = [f"/members/{n}" for n in range(6)]
    pages = {
        "/": page("Home", *members, *PATHS),
        "*": lambda asked: page("T", text=prose(asked.url)),
    }
    web = serve(pages | dict.fromkeys(members, Reply("No", 403)))
    said = tamis("crawl", HOME, "--proxy", web.url, "--delay", 0).stderr
    assert "a.test: several addresses give one answer" in said and "--contact" in said
    assert len(texts(collection)) == 13
    assert {each.url[13:] for each in collection.pending()} == set(members)
    web.pages = pages
    collection.crawl(**web.quickly)
    assert len(texts(collection)) == 19


def test_a_lone_barrier_is_not_kept_but_pages_that_only_hold_one_are(serve, collection):
    box = "<div><b>Members</b> may sign in here. <form><input type=password></form></div>"
    banner = "<div class=cookies><p>We use cookies on this site.</p><button>OK</button></div>"
    contact = "<form><input name=mail><textarea></textarea><div class=g-recaptcha></div></form>"
    cart = "<form method=post action=/cart><button>Add to cart</button></form>"
    real = {
        f"/real{n}": page(f"Real {n}", text=prose(n), extra=extra)
        for n, extra in enumerate([box, banner, contact, cart])
    }
    barriers = {"/login": LOGIN, "/consent": CONSENT, "/check": CHALLENGE}
    web = serve({"/": page("Home", *barriers, *real)} | barriers | real)
    collection.crawl(HOME, **web.quickly)
    assert {url[13:] for url in texts(collection)} == {"/", *real}
    assert {each.url[13:] for each in collection.pending()} == {"/consent", "/check"}
    assert "a login form" in collection.why(f"{HOME}login").reasons[0]


def test_a_site_that_answers_robots_txt_with_its_home_page_is_no_wall(serve, collection):
    home = page("Home", *PATHS)
    web = serve(
        {"/": home, "/robots.txt": home, "*": lambda asked: page("T", text=prose(asked.url))}
    )
    report = collection.crawl(HOME, **web.quickly)
    assert report.kept == 13 and not report.blocked


def test_a_domain_that_has_moved_whole_is_no_wall(serve, collection):
    new = {"http://new.test/": page("New", "/1", text=prose("new", 200)), "/1": page("One")}
    web = serve(new | dict.fromkeys([HOME, f"{HOME}robots.txt"], moved("http://new.test/")))
    assert collection.crawl(HOME, **web.quickly).kept == 2


def test_a_portal_before_many_sites_loses_none_of_them(serve, collection):
    others = [f"http://s{n}.test/" for n in range(9)]
    site = Site(serve)
    site.web.pages[HOME] = lambda asked: site.wall(asked) if site.wall else page("Hub", *others)
    collection.crawl(HOME, scope="web", max_depth=1, max_pages=1, **site.web.quickly)
    site.wall = WALLS["to a portal"]
    assert collection.crawl(**site.web.quickly).blocked.keys() >= {"s0.test", "s8.test"}
    site.wall = None
    collection.crawl(**site.web.quickly)
    assert texts(collection).keys() == {HOME, *others}


def test_one_bare_notice_in_any_language_does_not_replace_a_page(serve, collection):
    site = Site(serve)
    collection.crawl(HOME, **site.web.quickly)
    site.web.pages["/3"] = "<title>Hetkinen</title><p>Tarkistamme selaimesi.</p>"
    assert not collection.refresh(**site.web.quickly).changes
    assert is_whole(collection)


def test_a_round_of_one_request_asks_robots_txt_about_a_strange_page(serve, collection):
    site = Site(serve)
    collection.crawl(HOME, **site.web.quickly)
    site.wall = lambda asked: page("For sale", *PATHS, text=prose("parked", 300))
    assert not collection.refresh(budget=1, **site.web.quickly).changes
    assert is_whole(collection) and len(site.web.asked) == 14
