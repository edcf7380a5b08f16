"""Selectors, --keep and --exclude on stored pages, removal, and advice."""

import pytest

from tamis import TamisError, UsageError

from web import Reply, moved, page, prose

HOME = "http://shop.test/"


def item(name, price="12 euros", plug="Buy now!"):
    return (
        f"<title>{name}</title><nav><a href='/'>Home</a></nav><h1>{name}</h1>"
        f"<div id=story><h2 id=care>Care</h2><p>{prose(name + 'care')}</p>"
        f"<h2>Sizes</h2><p>{prose(name)} <b class=price data-sku={name}>{price}</b></p></div>"
        f"<p class=plug>{plug} {prose('plug' + name)}</p>"
    )


@pytest.fixture
def shop(serve):
    return serve(
        {
            "/": page("Home", "/tag/hats", "/item/1", text=prose("home")),
            "/tag/hats": page("Hats", "/item/2", text=prose("hats")),
            "/item/1": item("one"),
            "/item/2": item("two"),
        }
    )


def kept(collection, **options):
    return {each.url.removeprefix(HOME): each for each in collection.pages(**options)}


def test_selectors_read_stored_pages_again_and_can_be_forgotten(shop, collection):
    collection.crawl(HOME, **shop.quickly)
    before, asked = kept(collection), len(shop.log)
    with pytest.raises(UsageError, match="--change"):
        collection.crawl(select="#story", **shop.quickly)
    collection.crawl(select="#story", drop=["#care + p", "#care"], change=True, **shop.quickly)
    one = kept(collection)["item/1"]
    assert one.text == f"Sizes\n\n{prose('one')} 12 euros"
    assert one.markdown == f"## Sizes\n\n{prose('one')} **12 euros**"
    assert kept(collection)["tag/hats"].text == before["tag/hats"].text
    assert not collection.search(f'"{prose("onecare", 3)}"')
    collection.crawl(forget=["select", "drop"], change=True, **shop.quickly)
    assert kept(collection) == before
    assert len(shop.log) == asked


@pytest.mark.parametrize(
    ("select", "drop", "text"),
    [
        ("body", (), "Menu\n\nA\tB\nC\tD\n\nx = 1\n  y\n\nEnd"),
        ("html", "table,pre", "Menu\n\nEnd"),
        (["td:last-child", "nav", "nav a"], (), "Menu\n\nB\n\nD"),
        ("tr", (), "A\tB\nC\tD"),
        ("pre code", (), "x = 1\n  y"),
        ("td", "tr:first-child", "C\n\nD"),
        ("table", "body", ""),
    ],
)
def test_a_selected_text_is_exact(collection, tmp_path, select, drop, text):
    (path := tmp_path / "a.html").write_text(
        "<nav><a href=/>Menu</a></nav><table><tr><td>A<td>B<tr><td>C<td>D</table>"
        "<pre><code>x = 1\n  y</code></pre><script>hidden()</script><footer>End</footer>"
    )
    collection.import_(path, select=select, drop=drop)
    assert [each.text for each in collection.pages(all=True)] == [text]


def test_a_refresh_reports_changes_only_in_what_is_selected(shop, collection):
    collection.crawl(HOME, select="#story", **shop.quickly)
    shop.pages["/item/1"] = item("one", plug="Last chance, for all of you!")
    shop.pages["/item/2"] = item("two", price="15 euros", plug="Last chance!")
    collection.refresh(**shop.quickly)
    assert [change.url for change in collection.changes()] == [f"{HOME}item/2"]
    assert "15 euros" in (diff := collection.diff(f"{HOME}item/2"))
    assert "Last chance" not in diff


def test_pages_with_one_selected_price_are_no_wall_and_no_copies(serve, collection):
    items = {f"/{n}": item(f"Hat {n}") for n in range(30)} | {"/dear": item("Fur", "99 euros")}
    web = serve({"/": page("Home", *items), **items})
    report = collection.crawl(HOME, select=".price", **web.quickly)
    assert (report.kept, report.blocked) == (32, {})
    web.pages |= {f"/{n}": item(f"Hat {n}", "99 euros") for n in range(5)}
    assert collection.refresh(**web.quickly).changes == {"changed": 5}


def test_pages_outside_keep_are_followed_and_refreshed_but_not_kept(shop, collection):
    assert collection.crawl(HOME, keep="/item/", **shop.quickly).kept == 2
    assert "--keep" in collection.why(f"{HOME}tag/hats").reasons[0]
    shop.pages["/tag/hats"] = page("Hats", "/item/2", "/item/3", text=prose("hats"))
    shop.pages["/item/3"] = item("three")
    collection.refresh(**shop.quickly)
    assert kept(collection).keys() == {"item/1", "item/2", "item/3"}
    collection.crawl(keep="/tag/", **shop.quickly)
    assert kept(collection).keys() == {"tag/hats"}
    assert collection.status().kept == 1


def test_a_page_is_no_duplicate_of_one_that_is_ruled_out(shop, collection):
    shop.pages["/tag/hats"] = shop.pages["/item/1"]
    collection.crawl(HOME, **shop.quickly)
    assert kept(collection).keys() == {"", "tag/hats"}
    collection.crawl(keep="/item/", **shop.quickly)
    assert kept(collection).keys() == {"item/1"}
    collection.crawl(forget="keep", **shop.quickly)
    assert kept(collection).keys() == {"", "item/1"}


def test_a_later_exclude_drops_stored_pages_but_no_seed(shop, collection):
    collection.crawl(HOME, **shop.quickly)
    collection.crawl(exclude=["/tag/", "test/$"], **shop.quickly)
    assert kept(collection).keys() == {"", "item/1", "item/2"}
    assert not collection.search("hats")
    collection.refresh(budget=50, **shop.quickly)
    assert shop.paths.count("/tag/hats") == 1
    collection.crawl(forget="exclude", **shop.quickly)
    assert "tag/hats" in kept(collection)


def test_what_is_removed_is_gone_from_the_file_and_never_fetched(shop, collection, tamis, tmp_path):
    shop.pages["/item/1"] = item("Confidential")
    shop.pages["/old"] = moved("/item/1/new")
    collection.crawl([HOME, f"{HOME}item/1"], **shop.quickly)
    collection.export(archive := tmp_path / "all.warc")
    assert "Nothing was removed" in tamis("remove", "/item/1", input="n\n").stderr
    (done,) = tamis.rows("remove", "/item/1", "--yes")
    assert (done["pages"], done["seeds"]) == (1, 1)
    assert not any(b"Confidential" in f.read_bytes() for f in collection.folder.glob("*.sqlite*"))
    collection.crawl([f"{HOME}item/1", f"{HOME}old"], **shop.quickly)
    collection.crawl(**shop.quickly)
    collection.refresh(**shop.quickly)
    assert collection.import_(archive).skipped == {"removed": 1}
    assert [path for path in shop.paths if "/item/1" in path] == ["/item/1"]
    assert kept(collection, all=True).keys() == {"", "tag/hats", "item/2"}
    assert not collection.search("confidential")
    assert collection.why(f"{HOME}item/1").reasons == ["removed"]
    assert collection.status().stored == 3
    collection.crawl(forget="removed", **shop.quickly)
    assert "item/1" in kept(collection)


def test_removal_empties_the_queue_of_what_matches(shop, collection):
    collection.crawl(HOME, max_pages=1, **shop.quickly)
    assert collection.remove("/tag/").pages == 0
    assert [each.url for each in collection.pending()] == [f"{HOME}item/1"]


def test_a_sitemap_as_a_seed_at_depth_0_gives_just_its_pages(shop, collection):
    def listing(root, entry, *paths):
        entries = "".join(f"<{entry}><loc>{HOME}{path}</loc></{entry}>" for path in paths)
        return Reply(f"<{root}>{entries}</{root}>", type="application/xml")

    shop.pages["/index.xml"] = listing("sitemapindex", "sitemap", "map.xml")
    shop.pages["/map.xml"] = listing("urlset", "url", "tag/hats", "item/1")
    collection.crawl(f"{HOME}index.xml", max_depth=0, max_pages=3, **shop.quickly)
    collection.crawl(**shop.quickly)
    assert {url: each.depth for url, each in kept(collection).items()} == {
        "tag/hats": 0,
        "item/1": 0,
    }


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--include", "/nowhere/"], "--keep PATTERN"),
        (["--keep", "/nowhere/"], "4 outside --keep"),
        (["--select", "#none"], "--select matches no text"),
    ],
)
def test_a_crawl_that_keeps_little_says_what_to_try(shop, tamis, options, advice):
    assert advice in tamis("crawl", HOME, *options, "--proxy", shop.url, "--delay", 0).stderr


def test_a_login_page_is_answered_with_cookies_and_not_with_a_search(serve, tamis):
    form = "<title>Sign in</title><form><input name=u><input type=password name=p></form>"
    said = tamis("crawl", serve({"/": form}).url, "--delay", 0, status=1).stderr
    assert "--cookies" in said
    assert "search WORDS" not in said


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"select": "div >"}, "--select must be a CSS selector, not 'div >'"),
        ({"keep": "re:("}, "not a valid regular expression"),
        ({"include": lambda url: True}, "include= takes text, not function.*plugin="),
        ({"exclude": {"a": "b"}}, "exclude= takes a value or a list, not dict"),
        ({"forms": "no"}, "forms= takes True or False"),
        ({"delay": [1]}, "delay= takes seconds"),
        ({"topic": 7}, "topic= takes text or a Topic"),
        ({"urls": [b"http://a.test/"]}, "urls= takes text"),
        ({"progress": True}, "progress= takes a function"),
    ],
)
def test_a_bad_argument_is_refused_before_any_work(collection, options, error):
    with pytest.raises(TamisError, match=error):
        collection.crawl(**{"urls": HOME} | options)
    assert not collection.folder.exists()
