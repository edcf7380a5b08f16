"""Manners, as the servers see them."""

import socket
from itertools import pairwise

import pytest

from tamis.errors import UsageError

from web import Reply, in_turn, moved, page, prose

SLACK = 0.03  # The server's thread may be late in noting a request.
NO_SECRETS = Reply("User-agent: *\nDisallow: /secret", type="text/plain")


def leaf(asked):
    return page(asked.url, text=prose(asked.url))


def at(web, host):
    return [asked for asked in web.log if asked.url.startswith(f"http://{host}/")]


def gaps(log):
    return [after.at - before.at for before, after in pairwise(log)]


def paths(web, host):
    return [asked.path for asked in at(web, host) if asked.path != "/robots.txt"]


def test_what_each_answer_for_robots_txt_allows(serve, collection):
    padded = NO_SECRETS.body + "\n" + "# padding\n" * 2_200_000
    everything, public, nothing = ["/", "/secret"], ["/"], []
    cases = {
        "plain": (NO_SECRETS, public),
        "bom": (Reply("\ufeff" + NO_SECRETS.body, type="application/x-odd"), public),
        "huge": (Reply(padded, type="text/plain"), public),
        "moved": (moved("http://rules.test/5"), public),
        "loop": (moved("/robots.txt"), everything),
        "missing": (Reply(NO_SECRETS.body, 404), everything),
        "forbidden": (Reply(status=403), everything),
        "html": (page("Home"), everything),
        "broken": (Reply(status=500), nothing),
        "silent": (Reply(raw=b""), nothing),
    }
    pages = {f"http://{name}.test/robots.txt": reply for name, (reply, _) in cases.items()}
    hops = {f"/{n}": moved(f"/{n - 1}") for n in range(2, 6)} | {"/1": NO_SECRETS}
    web = serve({**pages, **hops, "/": page("Home", "/secret"), "*": leaf})
    collection.crawl([f"http://{name}.test/" for name in cases], **web.quickly)
    seen = {name: paths(web, f"{name}.test") for name in cases}
    assert seen == {name: allowed for name, (_, allowed) in cases.items()}
    assert collection.why("http://plain.test/secret").reasons == ["forbidden by robots.txt"]


def test_robots_txt_is_for_one_origin_is_cached_and_defers_when_it_fails(serve, collection):
    others = ["http://www.a.test/secret", "http://a.test:8080/secret"]
    web = serve(
        {
            "http://a.test/robots.txt": NO_SECRETS,
            "http://b.test/robots.txt": Reply(status=500),
            "http://a.test/": page("Home", "/secret", *others),
            "*": leaf,
        }
    )
    collection.crawl(["http://a.test/", "http://b.test/"], **web.quickly)
    assert {asked.url for asked in web.asked} == {"http://a.test/", *others}
    del web.pages["http://b.test/robots.txt"]
    web.log.clear()
    collection.crawl(["http://a.test/new", "http://a.test/secret/2"], **web.quickly)
    assert [asked.path for asked in at(web, "a.test")] == ["/new"]
    assert paths(web, "b.test") == ["/"]


def test_robots_meta_tags_and_headers_are_obeyed(serve, collection):
    def tagged(name, meta="", *headers):
        lines = "".join(f"X-Robots-Tag: {header}\r\n" for header in headers)
        body = page(name, f"/{name}/child", head=meta)
        return Reply(
            raw=f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n{lines}\r\n{body}".encode()
        )

    cases = {  # Whether the page is kept, and whether its link is followed.
        "noindex": (['<meta name="ROBOTS" content="NoIndex">'], False, True),
        "nofollow": (['<meta name="robots" content="index, nofollow">'], True, False),
        "ours": (['<meta name="tamis" content="none">'], False, False),
        "theirs": (['<meta name="otherbot" content="none">', "otherbot: none"], True, True),
        "header": (["", "noindex, nofollow"], False, False),
        "two": (["", "otherbot: nofollow", "noindex"], False, True),
    }
    pages = {f"/{name}": tagged(name, *tags) for name, (tags, _, _) in cases.items()}
    web = serve({"/": page("Home", *pages), **pages, "*": leaf})
    collection.crawl(web.url, delay=0)
    titles = {each.title for each in collection.pages()}
    found = {name: (name in titles, f"/{name}/child" in web.paths) for name in cases}
    assert found == {name: tuple(wanted) for name, (_, *wanted) in cases.items()}


def test_a_site_has_one_clock_for_its_hosts_redirects_and_workers(serve, collection):
    web = serve(
        {
            "http://a.test/": page("Home", "/hop", "http://www.a.test/x", "http://blog.a.test/x"),
            "/hop": moved("/end"),
            "http://b.test/robots.txt": "User-agent: *\nCrawl-delay: 0.5",
            "http://b.test/": page("Slower", "/1", "/2"),
            "*": leaf,
        }
    )
    seeds = ["http://a.test/", "http://b.test/"]
    collection.crawl(seeds, scope="site", proxy=web.url, delay=0.2, per_site=3, workers=2)
    one_site = [asked for asked in web.log if "a.test" in asked.url]
    assert len(one_site) == 8 and min(gaps(one_site)) >= 0.2 - SLACK
    assert len(at(web, "b.test")) == 4 and min(gaps(at(web, "b.test"))) >= 0.5 - SLACK


def test_by_default_a_site_gets_a_request_a_second_from_an_honest_agent(serve, collection):
    web = serve({"/": page("Home")})
    collection.crawl(web.url)
    assert min(gaps(web.log)) >= 1 - SLACK
    assert all(asked.headers["user-agent"].startswith("Tamis/") for asked in web.log)


@pytest.mark.parametrize(("per_site", "at_once"), [(1, 1), (3, 3), (20, 8)])
def test_requests_at_once_are_capped_by_site_and_by_address(serve, collection, per_site, at_once):
    links = [f"/{n}" for n in range(3 * at_once)]
    web = serve({"/": page("Home", *links), "*": lambda asked: Reply(leaf(asked), wait=0.15)})
    collection.crawl(web.url, delay=0, per_site=per_site)
    times = sorted(asked.at for asked in web.asked[1:])
    assert len(times) == len(links)
    assert all(late - early >= 0.15 for early, late in zip(times, times[at_once:], strict=False))


def test_a_busy_site_is_left_alone_for_as_long_as_it_asks(serve, collection):
    dated = {
        "Date": "Mon, 01 Jan 2024 00:00:00 GMT",
        "Retry-After": "Mon, 01 Jan 2024 00:00:01 GMT",
    }
    refusals = {
        "seconds.test": (Reply(status=429, headers={"Retry-After": "1"}), 1),
        "date.test": (Reply(status=503, headers=dated), 1),
        "unsaid.test": (Reply(status=503), 0.5),
    }
    pages = {f"http://{host}/1": in_turn(no, page(host)) for host, (no, _) in refusals.items()}
    pages["http://day.test/1"] = Reply(status=429, headers={"Retry-After": "86400"})
    web = serve({"/": lambda asked: page(asked.url, "/1", "/2"), **pages, "*": leaf})
    collection.crawl([f"http://{host}/" for host in (*refusals, "day.test")], **web.quickly)
    for host, (_, seconds) in refusals.items():
        assert sorted(paths(web, host)) == ["/", "/1", "/1", "/2"]
        assert gaps(at(web, host))[2] >= seconds
    collection.crawl(**web.quickly)
    assert paths(web, "day.test") == ["/", "/1"]
    assert {each.url for each in collection.pending()} == {"http://day.test/1", "http://day.test/2"}


def test_a_failure_that_may_pass_is_tried_three_times_and_again_next_run(serve, collection):
    failing = {
        "/flaky": in_turn(Reply(status=502), Reply(status=500), page("Flaky")),
        "/down": Reply(status=500),
        "/gone": Reply(status=410),
        "/locked": Reply(status=401),
    }
    web = serve({"/": page("Home", *failing), **failing})
    collection.crawl(web.url, delay=0)
    assert [web.paths.count(path) for path in failing] == [3, 3, 1, 1]
    web.log.clear()
    web.pages["/down"] = page("Down")
    collection.crawl(delay=0)
    assert web.paths == ["/down"]
    assert {each.title for each in collection.pages()} == {"Home", "Flaky", "Down"}


def test_every_rule_holds_at_each_redirect(serve, collection):
    targets = ["/secret", "http://b.test/secret", "http://c.test/", "/print", "http://b.test/fine"]
    hops = {f"/{n}": moved(target) for n, target in enumerate([*targets, "ftp://a.test/"])}
    web = serve(
        {"/robots.txt": NO_SECRETS, "http://a.test/": page("Home", *hops), **hops, "*": leaf}
    )
    report = collection.crawl(["http://a.test/", "http://b.test/"], exclude="print", **web.quickly)
    assert sorted(web.paths) == sorted(["/", "/", *hops, "/fine"]) and not at(web, "c.test")
    assert report.outcomes["bad redirect"] == 1


def test_cookies_and_headers_stay_where_they_belong_and_are_never_saved(serve, collection, tamis):
    def gate(asked):
        if "cookie" not in asked.headers:
            return moved("/", **{"Set-Cookie": "visit=crumb-secret; Domain=a.test"})
        body = page("Home", "/inner", "/away", "http://www.a.test/", "http://a.test:81/")
        return Reply(body, headers={"Set-Cookie": "wide=crumb-secret; Domain=test"})

    web = serve({"http://a.test/": gate, "/away": moved("http://b.test/"), "*": leaf})
    proxy = web.url.replace("//", "//ann:proxy-secret@")
    options = ["--scope", "web", "--delay", 0, "--workers", 1, "--user-agent", "Ann/1"]
    done = tamis(
        "crawl", "http://a.test/", "--proxy", proxy, "--header", "X-Key: key-secret", *options
    )
    assert len(list(collection.pages())) == 5
    assert [asked for asked in web.log if "x-key" in asked.headers] == at(web, "a.test")
    assert at(web, "a.test")[-1].headers["cookie"] == "visit=crumb-secret"
    assert not any("cookie" in asked.headers for asked in at(web, "b.test"))
    assert {asked.headers["user-agent"] for asked in web.log} == {"Ann/1"}
    files = [path.read_bytes() for path in collection.folder.rglob("*") if path.is_file()]
    assert not any(b"-secret" in data for data in [*files, done.stderr.encode()])
    with pytest.raises(UsageError, match="--proxy"):
        collection.crawl(header="X-Key: key-secret")
    with pytest.raises(UsageError, match="--header"):
        collection.crawl(**web.quickly)
    assert collection.crawl(change=True, **web.quickly).requests == 0


def test_slow_and_dead_sites_do_not_hold_up_a_quick_one(serve, collection):
    """The slow sites answer only once the quick one has been crawled to its end."""

    def quick(asked):
        number = int(asked.path[1:] or 0)
        if number == 20:
            web.closing.set()
        return page(asked.url, f"/{min(number + 1, 20)}", text=prose(number))

    def answer(asked):
        if "quick" in asked.url:
            return quick(asked)
        return Reply(raw=b"") if "dead" in asked.url else Reply(leaf(asked), wait=60)

    web = serve({"*": answer})
    slow = [f"http://slow{n}.test/" for n in range(80)]
    report = collection.crawl(
        [*slow, "http://dead.test/", "http://quick.test/"], workers=1, **web.quickly
    )
    assert report.stored == 80 + 21 and not report.outcomes["timed out"]
    assert sorted(asked.url for asked in web.asked if "slow" in asked.url) == sorted(slow)


def test_a_site_that_refuses_connections_stays_queued(serve, collection):
    web = serve({"/": page("Home")})
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
        report = collection.crawl([dead, web.url], delay=0)
    assert report.outcomes == {"stored": 1, "no connection": 1}
    assert [each.url for each in collection.pending()] == [dead]
