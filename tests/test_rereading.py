"""What is derived from stored bodies: a site's furniture, metadata, and a newer reader's texts."""

import json
import sqlite3
from contextlib import closing

from tamis import Collection
from tamis.compression import compress
from tamis.store import database

from web import Reply, page, prose

HOME = "http://a.test/"
PLEA = "Our newsroom depends on readers like you, so please think of giving a little each month."
PATHS = [f"/{n}" for n in range(8)]


def story(asked):
    paragraphs = "".join(f"<p>{prose((asked.path, n))}.</p>" for n in range(3))
    return page(
        f"Story {prose(asked.path, 2)}", text=prose(asked.path), extra=f"{paragraphs}<p>{PLEA}</p>"
    )


def texts(collection, **options):
    return {each.url: each.text for each in collection.pages(**options)}


def test_what_a_site_repeats_leaves_its_texts_in_whatever_order_they_came(
    serve, collection, tmp_path
):
    web, urls = serve({"*": story}), [HOME + path[1:] for path in PATHS]
    collection.crawl(urls[:3], **web.quickly)
    assert all(PLEA in text for text in texts(collection).values())
    collection.crawl(urls, **web.quickly)
    assert not any("newsroom" in text for text in texts(collection).values())
    other = Collection(tmp_path / "other")
    other.crawl(urls[::-1], **web.quickly)
    assert texts(other) == texts(collection)
    collection.export(tmp_path / "all.md")
    assert "newsroom" not in (tmp_path / "all.md").read_text()
    assert not collection.refresh(**web.quickly).changes
    web.pages["/copy"] = lambda asked: story(web.asked[0])
    collection.crawl(f"{HOME}copy", **web.quickly)
    assert "duplicate of" in collection.why(f"{HOME}copy").reasons[0]


def test_a_page_has_its_metadata_and_a_datasheet_counts_reservations(serve, collection, tmp_path):
    facts = {"@type": "Article", "datePublished": "2026-03-04", "author": {"name": "The Desk"}}
    head = f'<script type="application/ld+json">{json.dumps(facts)}</script>'
    english = "The river rose through the night, and by morning the lower fields were under water."
    web = serve(
        {
            HOME: page("Flood", text=english, head=head),
            "http://b.test/": page("Other", text=prose("other")),
            "http://b.test/robots.txt": Reply(
                "User-agent: *\nContent-Signal: ai-train=no\nAllow: /"
            ),
        }
    )
    collection.crawl([HOME, "http://b.test/"], **web.quickly)
    flood = collection.page(HOME).page
    assert (flood.date, flood.author, flood.lang_share) == ("2026-03-04", "The Desk", 1)
    assert flood.meta["json_ld"] == [facts] and not flood.opt_out and len(flood.digest) == 32
    sheet = collection.export(tmp_path / "pages.parquet", datasheet=True).datasheet
    assert json.loads(sheet.read_text())["pages_opted_out"] == 1


def test_a_page_with_no_text_is_not_kept_and_an_index_ranks_below_its_story(serve, collection):
    titles = ["Quince harvest", *(prose(n, 3) for n in range(7))]
    teasers = "".join(
        f"<article><h2><a href='/{n}'>{title}</a></h2><p>{title} {prose(n, 9)}…</p></article>"
        for n, title in enumerate(titles)
    )
    pages = {
        f"/{n}": page(title, text=f"{title} {prose(n, 300)}") for n, title in enumerate(titles)
    }
    index = f"<title>Quince harvest and more</title><main>{teasers}</main><a href=/blank></a>"
    web = serve(pages | {"/": index, "/blank": "<title>Blank</title><img src=a.png>"})
    collection.crawl(HOME, **web.quickly)
    assert collection.page(HOME).page.is_index
    assert [hit.url for hit in collection.search("quince harvest")] == [f"{HOME}0", HOME]
    assert "no text" in collection.why(f"{HOME}blank").reasons[0]


def test_stored_pages_gain_a_newer_reading_with_no_request_and_no_change(serve, collection):
    web = serve({"/": page("Home", *PATHS), "*": story})
    collection.crawl(HOME, **web.quickly)
    collection.prune(8)
    before, status = texts(collection, all=True), collection.status()
    with closing(sqlite3.connect(collection.folder / database.FILE)) as db, db:
        db.execute("UPDATE contents SET texts = ?", (compress(b"misread\0"),))
        db.execute("UPDATE versions SET reader = 0, digest = 1")
        db.execute(
            "UPDATE pages SET flaw = 'duplicate', duplicate_of = 2, lang = 'xx' WHERE id = 3"
        )
        db.execute("DELETE FROM settings WHERE name = 'reader'")
    web.log.clear()
    assert texts(collection, all=True) == before and not web.log
    assert (collection.status().kept, collection.status().langs) == (status.kept, status.langs)
    assert collection.search(prose("/1").split()[0]) and not collection.search("misread")
    assert not collection.refresh(**web.quickly).changes and not list(collection.changes())
