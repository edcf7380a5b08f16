"""Chunks, a folder of Markdown, --since, --field, and the MCP server."""

import asyncio
import json
import os
import re
import time
from pathlib import Path

import pytest
from test_interface import visiting

from tamis import UsageError
from tamis.export.folder import name_of

from web import Reply, page, prose

HOME = "http://a.test/"


def guide(setup="setup"):
    code = "\n".join(f"# step {n}\nrun({n})" for n in range(40))
    return (
        f"<title>Guide</title><main><h1>Guide</h1><p>{prose('intro')} <a href=/a>See</a></p>"
        f"<section id=install><h2>Install</h2><h3>Linux<a href='#on-linux'>¶</a></h3>"
        f"<p>{prose(setup)}</p><pre>{code}</pre></section>"
        f"<p><a id=table /></p><h2><a name=use />Use</h2><p>{prose('use', 600)}</p>"
        "<span class=price data-sku=h1> 12\n euros</span></main>"
    )


@pytest.fixture
def web(serve, collection):
    leaves = {f"/{name}": page(name, text=prose(name)) for name in "abcd"}
    web = serve({"/": page("Home", "/guide", *leaves), "/guide": guide(), **leaves})
    collection.crawl(HOME, **web.quickly)
    return web


@pytest.mark.parametrize("markdown", [False, True])
def test_chunks_are_cut_at_headings_and_lose_no_word(web, collection, markdown):
    chunks = list(collection.chunks(match="/guide", markdown=markdown, chunk_size=500))
    assert list(dict.fromkeys((c.url.removeprefix(HOME), *c.headings) for c in chunks)) == [
        ("guide", "Guide"),
        ("guide#on-linux", "Guide", "Install", "Linux"),
        ("guide#use", "Guide", "Use"),
    ]
    assert all(len(c.text) <= 500 and c.text.count("```") % 2 == 0 for c in chunks)
    whole = next(collection.pages(match="/guide", markdown=markdown)).text
    words = re.findall(r"\w+", " ".join(chunk.text for chunk in chunks))
    assert words == re.findall(r"\w+", whole.replace("Install", ""))


def test_text_with_no_spaces_and_a_markdown_file_are_cut_too(collection, tmp_path):
    (tmp_path / "a.txt").write_text("字" * 4500, encoding="utf-8")
    (tmp_path / "b.md").write_text("# One\nfirst\n```\n# no heading\n```\n## Two\nsecond")
    collection.import_([tmp_path / "a.txt", tmp_path / "b.md"])
    chunks = list(collection.chunks())
    assert [len(chunk.text) for chunk in chunks[:3]] == [2000, 2000, 500]
    assert [chunk.headings for chunk in chunks[3:]] == [["One"], ["One", "Two"]]
    assert len({chunk.id for chunk in chunks}) == 5


@pytest.fixture
def recipe():
    manual = (Path(__file__).parent.parent / "docs" / "retrieval.md").read_text(encoding="utf-8")
    exec(re.search(r"(?s)```python\n(.*?)```", manual)[1], names := {})
    return names


def test_the_manuals_recipe_misses_nothing_of_a_run_under_way(collection, tmp_path, recipe):
    store, since = {}, [0]

    def sync(_=None):
        since.append(recipe["sync"](collection, store, str, since[-1]))

    for name in "ab":
        (tmp_path / f"{name}.html").write_text(page(name, text=prose(name)))
        collection.import_(tmp_path / f"{name}.html", progress=sync)
        sync()
    assert len(store) == 2


def test_the_manuals_recipe_keeps_a_vector_store_current(web, collection, tmp_path, recipe):
    embedded, store = [], {}

    def sync(since):
        embedded.clear()
        since = recipe["sync"](collection, store, lambda text: embedded.append(text) or text, since)
        held = {key: text for passages in store.values() for key, text in passages.items()}
        assert held == {chunk.id: chunk.text for chunk in collection.chunks()}
        return since

    since = sync(0)
    web.pages |= {"/guide": guide("altered"), "/a": None, "/b": web.pages["/b"] + "<!-- -->"}
    collection.refresh(**web.quickly), collection.refresh(**web.quickly)
    states = {each.url: each.state for each in collection.pages(since=since)}
    assert states == {f"{HOME}guide": "done", f"{HOME}a": "gone"}
    since = sync(since)
    assert len(embedded) == 1
    (old := tmp_path / "old.jsonl").write_text(
        json.dumps({"url": "http://b.test/", "text": prose("old"), "fetched_at": "2001-01-01"})
    )
    for step in (
        lambda: collection.remove("/b$"),
        lambda: collection.crawl(exclude="/c$", **web.quickly),
        lambda: collection.crawl(forget="exclude", **web.quickly),
        lambda: collection.crawl(drop="pre", change=True, **web.quickly),
        lambda: collection.import_(old),
        lambda: collection.prune(2),
    ):
        before = dict(store)
        step()
        since = sync(since)
        assert store != before


def test_a_folder_has_a_file_for_each_kept_page(web, collection, tamis, tmp_path):
    web.pages["/d"] = page('Odd\u2028"title": ---', text=prose("odd"))
    collection.refresh(**web.quickly)
    tamis("export", "-o", f"{tmp_path}/out/", "--no-links", "--field", "price=.price")
    (mine := tmp_path / "out" / "a.test" / "notes.md").write_text("mine")
    text = (tmp_path / "out" / name_of(f"{HOME}guide")).read_text(encoding="utf-8")
    assert text.startswith(f'---\nurl: "{HOME}guide"\ntitle: "Guide"\n')
    assert 'fields: {"price":"12 euros"}\n---\n\n# Guide\n' in text
    assert "](" not in text
    since = time.time()
    collection.remove("/guide")
    assert collection.export(tmp_path / "out", since=since).gone == 1
    collection.remove("/a$")
    assert collection.export(tmp_path / "out").pages == 4
    assert set(tmp_path.glob("out/*/*")) == {
        mine,
        *(tmp_path / "out" / name_of(each.url) for each in collection.pages()),
    }


def test_file_names_are_safe_and_distinct():
    paths = ["", "A", "a", "a/", "..%2F..%2Fx", "nul", "a?b=<c>|d", "%D8%B9" * 900, "x" * 8000]
    urls = [f"{HOME}{path}" for path in paths] + ["http://con.test/", "http://[::1]/", "file:///a"]
    names = [name_of(url) for url in urls]
    assert len({name.lower() for name in names}) == len(urls)
    assert all(re.fullmatch(r"(?!con\.)\w[\w.-]*/\w[\w-]*\.md", name) for name in names)
    assert max(len(name.encode()) for name in names) < 200


def test_fields_and_bodies_come_from_the_store(web, collection):
    fields = {"price": ".price", "sku": ".price@data-sku", "none": 'a[href$="@b"]'}
    (found,) = collection.pages(match="/guide", field=fields)
    assert found.fields == {"price": "12 euros", "sku": "h1", "none": None}
    assert (found.html, found.headers["content-type"]) == (guide(), Reply.type)
    assert f"[See]({HOME}a)" in found.markdown
    with visiting(collection) as client:
        rows = client.get("/api/chunks?match=/guide&field=p=.price").json()["rows"]
        assert rows[0]["fields"] == {"p": "12 euros"}
        assert client.post("/api/remove", json={"pattern": "/guide"}).json()["pages"] == 1
        assert collection.status().kept == 6
        client.post("/api/remove", json={"pattern": "/guide", "yes": True})
        assert collection.status().kept == 5


@pytest.mark.parametrize(
    ("output", "options", "error"),
    [
        ("a.csv", {"field": ".price"}, "NAME=CSS"),
        ("a.csv", {"field": "a=p >"}, "CSS selector"),
        ("a.csv", {"field": ["a=p", "a=b"]}, "named 'a'"),
        ("a.csv", {"since": "1d", "as_of": "1d"}, "Leave out --as-of"),
        ("a.csv", {"chunk_size": 100}, "goes with --chunks"),
        ("a.warc", {"chunks": True}, "--chunks needs"),
        ("a.md", {"field": "a=p"}, "no place for --field"),
    ],
)
def test_a_wrong_export_is_refused_by_name(collection, tmp_path, output, options, error):
    with pytest.raises(UsageError, match=error):
        collection.export(tmp_path / output, **options)


def assisted(tamis, talk, *options):
    from mcp import Client, StdioServerParameters

    async def session():
        command, *args = tamis.argv("mcp", *options)
        server = StdioServerParameters(command=command, args=args, env=dict(os.environ))
        async with Client(server) as client:
            await talk(client)

    asyncio.run(session())


def test_an_assistant_reads_cited_and_bounded_results(web, collection, tamis):
    web.pages["/a"] = page("Long", text=prose("long", 4000))
    collection.refresh(**web.quickly)

    async def talk(client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["search", "page", "status"]
        hit = (await client.call_tool("search", {"query": "linux"})).structured_content["hits"][0]
        assert (hit["url"], hit["fetched_at"][:2]) == (f"{HOME}guide", "20")
        text, offset = "", 0
        while offset is not None:
            part = await client.call_tool("page", {"url": f"{HOME}a", "offset": offset})
            assert len(part.structured_content["text"]) <= 20_000
            text += part.structured_content["text"]
            offset = part.structured_content["next_offset"]
        assert text == prose("long", 4000)
        missing = await client.call_tool("page", {"url": f"{HOME}none"})
        assert missing.is_error
        assert "No page is stored" in missing.content[0].text
        assert (await client.call_tool("status")).structured_content["kept"] == 6

    assisted(tamis, talk)


def test_an_assistant_crawls_no_private_address_of_its_own_choice(serve, collection, tamis):
    ours, private = serve({"*": lambda asked: page(asked.path)}), serve({"*": page("Private")})
    collection.crawl(ours.url, delay=0)

    async def talk(client):
        refused = await client.call_tool("crawl", {"url": private.url})
        assert "private address" in refused.structured_content["last_failure"]
        done = await client.call_tool("crawl", {"url": f"{ours.url}/more"})
        assert done.structured_content["kept"] == 1

    assisted(tamis, talk, "--allow-crawl")
    assert not private.log
