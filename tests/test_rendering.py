"""Pages that need JavaScript, in a real Chromium."""

import gzip
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from itertools import pairwise

import psutil
import pytest

from tamis import TamisError
from tamis.net.http import Response
from tamis.store import database
from tamis.workers import browser as browser_module
from tamis.workers.browser import Browser, find_chromium

from web import Reply, page

URL = "http://app.test/"
SHOW = "const show = html => document.querySelector('main').innerHTML += html;"
ANY_ORIGIN = {"access-control-allow-origin": "*"}


def shell(script="", *sources):
    tags = "".join(f'<script src="{source}"></script>' for source in sources)
    return f"<!DOCTYPE html><title>App</title><main></main><script>{SHOW}{script}</script>{tags}"


def script(source):
    return Reply(source, type="text/javascript")


def given(markup, **headers):
    return {URL: Response(200, {"content-type": "text/html"} | headers, markup.encode())}


def shown(markup):
    return markup.decode().partition("<main>")[2].partition("</main>")[0]


def texts(collection):
    return {stored.url.split("/", 3)[3]: stored.text for stored in collection.pages(all=True)}


@pytest.fixture(scope="module")
def chromium():
    with closing(Browser("Tamis")) as browser:
        yield browser


@pytest.fixture
def browser(chromium, monkeypatch):
    """Its pages end by coming to rest, and not at a deadline that a busy machine could miss."""
    for step in ("STARTING", "RENDER", "SETTLING", "SCROLLING"):
        monkeypatch.setattr(browser_module, f"{step}_SECONDS", 60)
    return chromium


def test_scripts_and_their_data_are_fetched_politely_and_once(serve, collection):
    app = """fetch(`/data${location.pathname}?_=${Date.now()}&r=${Math.random()}`)
        .then(answer => answer.text()).then(show)"""
    packed = gzip.compress(shell(f"/* {'padding ' * 99} */", "/app.js").encode())

    def data(asked):
        is_first = asked.path.startswith("/data/one")
        return '<p>Café on Mars</p><a href="/two"></a>' if is_first else "<p>Moons of Jupiter</p>"

    one = Reply(packed, headers={"Content-Encoding": "gzip", "ETag": '"v1"'})
    web = serve({"/one": one, "/two": shell("", "/app.js"), "/app.js": script(app), "*": data})
    report = collection.crawl(f"{web.url}/one", render="auto", delay=0.2, workers=1)

    assert texts(collection) == {"one": "Café on Mars", "two": "Moons of Jupiter"}
    paths = [path.partition("?")[0] for path in web.paths]
    assert paths == ["/one", "/app.js", "/data/one", "/two", "/data/two"]
    assert report.requests == 5
    assert min(later.at - sooner.at for sooner, later in pairwise(web.log)) > 0.17
    with database.reading(collection.folder) as db:
        headers = db.one("SELECT headers FROM versions ORDER BY id")
    assert "etag" in str(headers) and "gzip" not in str(headers)


def test_robots_and_the_guard_bind_what_a_page_asks_for(serve, collection):
    private = serve({"*": Reply("secret", headers=ANY_ORIGIN)})
    prying = f"fetch('{private.url}/x').then(a => a.text()).then(show, () => show('<p>Refused'))"
    web = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /hidden", type="text/plain"),
            "/": shell(prying, "/hidden.js"),
            "/hidden.js": script("show('Forbidden')"),
        }
    )
    collection.crawl(web.url, render="auto", delay=0, workers=1)

    assert texts(collection) == {"": "Refused"}
    assert web.paths == ["/"]
    assert not private.log


def test_a_greedy_page_stays_within_the_budget(serve, collection):
    greedy = "show('<p>Hungry'); for (let n = 0; n < 60; n++) fetch('/bite/' + n)"
    web = serve({"/": shell(greedy), "*": "{}"})
    report = collection.crawl(web.url, render="auto", delay=0, max_pages=5)

    assert len(web.asked) == report.requests == 5
    assert texts(collection) == {"": "Hungry"}


@pytest.mark.parametrize(("mode", "is_run"), [("auto", False), ("always", True)])
def test_only_always_renders_a_page_that_has_text(serve, collection, mode, is_run):
    extra = f"<script>{SHOW} show('<p>An afterthought of some length, added late.')</script>"
    web = serve({"/": page("Full", text="Plenty to read as it is. " * 9, extra=extra)})
    collection.crawl(web.url, render=mode, delay=0, workers=1)
    assert ("afterthought" in texts(collection)[""]) is is_run


def test_an_endless_loop_is_stored_unrendered_and_the_crawl_goes_on(serve, collection):
    looping = "<p>Loading</p><a href='/next'></a><script>for (;;);</script>"
    web = serve({"/": looping, "/next": shell("show('<p>Fine')")})
    report = collection.crawl(web.url, render="auto", delay=0, workers=1)

    assert texts(collection) == {"": "Loading", "next": "Fine"}
    assert len(report.workers) == 1


def test_a_missing_browser_is_named_before_any_request(serve, collection, monkeypatch, tmp_path):
    web = serve({"/": shell()})
    monkeypatch.setenv("TAMIS_CHROMIUM", str(tmp_path / "nothing"))
    with pytest.raises(TamisError, match="needs Chromium"):
        collection.crawl(web.url, render="auto")
    monkeypatch.setenv("TAMIS_CHROMIUM", "false")
    with pytest.raises(TamisError, match="does not start"):
        collection.crawl(web.url, render="auto")
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    with pytest.raises(TamisError, match="'render' extra"):
        collection.crawl(web.url, render="auto")
    assert not web.log


def test_chromium_reaches_nothing_and_submits_nothing(browser):
    with socket.create_server(("127.0.0.1", 0)) as tcp:
        at = f"127.0.0.1:{tcp.getsockname()[1]}"
        ways = [
            f"new WebSocket('ws://{at}')",
            f"new EventSource('http://{at}/events')",
            f"new Image().src = 'http://{at}/image'",
            f"navigator.sendBeacon('http://{at}/beacon')",
            f"fetch('http://{at}/post', {{method: 'POST'}})",
            f"window.open('http://{at}/popup')",
            f"new Worker(URL.createObjectURL(new Blob([`fetch('http://{at}/worker')`])))",
            "document.forms[0].submit()",
            f"location = 'http://{at}/away'",
        ]
        tries = "".join(f"try {{ {way} }} catch {{}};" for way in ways)
        tags = f"""<link rel=preconnect href=http://{at}><link rel=prefetch href=http://{at}/soon>
            <iframe src=http://{at}/frame></iframe><form action=http://{at}/form></form>"""
        markup = shell(f"onload = () => {{ show(typeof RTCPeerConnection); {tries} }}") + tags
        markup, missing = browser.render(URL, given(markup))

        assert (shown(markup), missing) == ("undefined", [])
        tcp.setblocking(False)
        with pytest.raises(BlockingIOError):
            tcp.accept()


@pytest.mark.parametrize(("headers", "seen"), [({}, "closed"), (ANY_ORIGIN, "data")])
def test_a_page_reads_another_origin_only_if_that_allows_it(browser, headers, seen):
    reading = "fetch('http://other.test/').then(a => a.text()).then(show, () => show('closed'))"
    responses = given(shell(reading)) | {"http://other.test/": Response(200, headers, b"data")}
    assert shown(browser.render(URL, responses)[0]) == seen


def test_time_and_chance_repeat_but_timers_and_waits_end(browser):
    waiting = """const until = Date.now() + 200; while (new Date() < until);
        setTimeout(() => { show(new Date().getUTCFullYear());
            fetch(`/${Date.now()}/${Math.random()}/${crypto.getRandomValues(new Uint8Array(4))}`)
        }, 400)"""
    responses = given(shell(waiting), date="Tue, 05 May 2020 10:00:00 GMT")
    markup, missing = browser.render(URL, responses)

    assert shown(markup) == "2020" and len(missing) == 1
    assert browser.render(URL, responses) == (markup, missing)


def test_shadow_trees_are_read_as_they_are_shown(browser):
    element = """customElements.define('x-card', class extends HTMLElement {
        constructor() {
            super();
            const root = this.attachShadow({mode: this.getAttribute('mode')});
            setTimeout(() => root.innerHTML =
                '<style>b {}</style><slot name=a>none</slot>:<slot></slot>', 20);
        }
    })"""
    cards = (
        '<x-card mode="open">body<i slot="a">head</i></x-card>'
        '<x-card mode="closed"><x-card mode="closed">inner</x-card></x-card>'
        '<div><template shadowrootmode="closed">[<slot></slot>]</template>declared</div>'
    )
    markup = f"<!DOCTYPE html><main>{cards}</main><script>{element}</script>"
    assert shown(browser.render(URL, given(markup))[0]) == (
        '<x-card mode="open"><i slot="a">head</i>:body</x-card>'
        '<x-card mode="closed">none:<x-card mode="closed">none:inner</x-card></x-card>'
        "<div>[declared]</div>"
    )


def test_text_that_loads_on_scrolling_is_read(browser):
    lazy = """const gap = '<div style="height: 5000px"></div>';
        show(`${gap}<p id=middle>.</p>${gap}
            <div id=box style="height: 99px; overflow: auto"><p style="height: 300px"></div>`);
        new IntersectionObserver(([seen]) => seen.isIntersecting &&
            fetch('/more').then(a => a.text()).then(text => middle.append(text))).observe(middle);
        box.onscroll = () => box.title = 'Boxed'"""
    responses = given(shell(lazy))
    assert browser.render(URL, responses)[1] == [f"{URL}more"]
    responses[f"{URL}more"] = Response(200, body=b"Halfway")
    text = shown(browser.render(URL, responses)[0])
    assert "Halfway" in text and 'title="Boxed"' in text


def test_a_page_that_scrolls_for_ever_is_cut_off(browser):
    endless = """const more = () => show('<p style="height: 3000px">Item</p>');
        more(); onscroll = more"""
    assert 2 < shown(browser.render(URL, given(shell(endless)))[0]).count("Item") < 50


@pytest.mark.parametrize("mark", ["#/", "#!/"])
def test_each_route_after_a_hash_is_a_page(serve, collection, mark):
    app = f"""const route = decodeURI(location.hash.slice({len(mark)})) || 'home';
        document.title = route;
        show(`<p id=top>All about ${{route}}</p>`);
        document.body.innerHTML += '<nav>' + ['', 'guide/café', 'item?id=3', route + '?id=top']
            .slice(0, route.includes('/') ? 4 : 3)
            .map(to => `<a href="{mark}${{to}}"></a>`).join('') + '<a href="#top"></a></nav>'"""
    web = serve({"/": shell(app)})
    collection.crawl(web.url, render="auto", delay=0, workers=1)
    found = {each.title: each.text for each in collection.pages(all=True)}
    assert found == {name: f"All about {name}" for name in ("home", "guide/café", "item?id=3")}
    assert web.paths == ["/"] * 3
    guide = f"{web.url}/{mark}guide/café"
    assert collection.page(guide).page.url == guide.replace("é", "%C3%A9")
    assert collection.crawl(guide, delay=0).requests == 0


def test_a_loop_that_starts_late_is_ended_too(browser, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(browser_module, "RENDER_SECONDS", 2)
        assert browser.render(URL, given(shell("setTimeout(() => { for (;;); }, 99)"))) == (b"", [])
    assert shown(browser.render(URL, given(shell("show('again')")))[0]) == "again"


def is_spinning(process):
    with suppress(psutil.Error):
        return "--type=renderer" in " ".join(process.cmdline()) and process.cpu_times().user > 0.5
    return False


def test_chromium_does_not_outlive_a_killed_worker():
    program = f"""
from tamis.net.http import Response
from tamis.workers.browser import Browser
browser = Browser("Tamis")
browser.start()
print(flush=True)
browser.render({URL!r}, {{{URL!r}: Response(200, body=b"<script>for (;;);</script>")}})
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        while not any(map(is_spinning, family := psutil.Process(worker.pid).children(True))):
            assert worker.poll() is None
            time.sleep(0.05)
        worker.kill()
    deadline = time.monotonic() + 20
    while (left := list(filter(is_alive, family))) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(family) > 2 and not left


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("variable", "place"),
    [
        ("HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
    ],
)
def test_a_browser_is_found_where_its_installer_put_it(monkeypatch, tmp_path, variable, place):
    (program := tmp_path / place).parent.mkdir(parents=True)
    program.touch(0o755)
    monkeypatch.delenv("TAMIS_CHROMIUM", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(variable, str(tmp_path))
    assert find_chromium() == str(program)
