"""What a crawl makes of what it meets: kinds of link and document, listings, copies and traps."""

import gzip
import re
from datetime import date, timedelta

from web import Reply, moved, page, prose

ARABIC = "هذه صفحة عن علم الفلك والنجوم والكواكب في السماء وهي مكتوبة باللغة العربية."
RUSSIAN = "Это страница о звёздах и планетах, которые можно увидеть на ночном небе без телескопа."
JAPANESE = "これは夜空に見える星と惑星についてのページです。"


def leaf(asked):
    return page(asked.url, text=prose(asked.url))


def kept(collection, **filters):
    """The pages by path."""
    return {"/" + each.url.split("/", 3)[3]: each for each in collection.pages(**filters)}


def sitemap(*paths, root="urlset", entry="url"):
    found = "".join(f"<{entry}><loc>http://a.test{path}</loc></{entry}>" for path in paths)
    return f'<?xml version="1.0"?><{root} xmlns="http://a.test/schema">{found}</{root}>'


def pdf(text):
    stream = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    numbered = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{numbered}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def test_frames_refreshes_and_bases_lead_to_their_pages(serve, collection):
    odd = ["mailto:ann@a.test", "javascript:go()", "http://[", "#top", " /spaced\n", "/spaced#end"]
    web = serve(
        {
            "/": '<frameset><frame src="menu"><frame src="/body"></frameset>',
            "/menu": page("Menu", "/old", "/based", *odd, extra='<iframe src="/inset"></iframe>'),
            "/old": "<meta http-equiv=Refresh content=\"0;URL='/new'\">",
            "/based": page("Based", "near", "../far", head='<base href="/deep/er/">'),
            "*": leaf,
        }
    )
    collection.crawl(web.url, delay=0)
    pages = kept(collection)
    ends = {"/body", "/inset", "/new", "/spaced", "/deep/er/near", "/deep/far"}
    assert sorted(web.paths) == sorted({"/", "/menu", "/old", "/based", *ends})
    assert pages.keys() >= ends and "/old" not in pages
    assert (pages["/body"].depth, pages["/new"].depth) == (0, 1)


def test_sitemaps_and_feeds_lead_to_pages_that_nothing_links_to(serve, collection):
    feed = '<link rel="alternate" type="application/rss+xml" href="/rss">'
    rss = "<rss><channel><item><link>http://a.test/post?a=1&amp;b=2</link></item></channel></rss>"
    atom = '<feed><entry><link rel="edit" href="/edit"/><link href="/entry"/></entry></feed>'
    index = sitemap("/one.xml", "/two.xml.gz", "/index.xml", root="sitemapindex", entry="sitemap")
    web = serve(
        {
            "/robots.txt": "Sitemap: http://a.test/index.xml\nSitemap: /list.txt",
            "/": page("Home", head=feed),
            "/index.xml": Reply(index, type="application/xml"),
            "/one.xml": Reply(sitemap("/first", ".other.test/"), type="text/xml"),
            "/two.xml.gz": Reply(gzip.compress(sitemap("/zip").encode()), type="application/gzip"),
            "/list.txt": Reply("http://a.test/listed\r\n", type="text/plain"),
            "/rss": Reply(rss, type="application/rss+xml"),
            "/atom": Reply(atom, type="application/atom+xml"),
            "*": leaf,
        }
    )
    collection.crawl(["http://a.test/", "http://a.test/atom"], **web.quickly)
    assert kept(collection).keys() == {"/", "/first", "/zip", "/listed", "/post?a=1&b=2", "/entry"}
    assert len(web.paths) == len(set(web.paths)) and set(web.hosts) == {"a.test"}


def test_sitemaps_wait_until_they_are_needed(serve, collection):
    maps = [f"/map/{n}" for n in range(50)]

    def listed(asked):
        if asked.path not in maps:
            return leaf(asked)
        return Reply(sitemap(*(f"{asked.path}/{n}" for n in range(50))), type="text/xml")

    web = serve(
        {
            "/robots.txt": "Sitemap: http://a.test/index",
            "/": page("Home", "/a", "/b", "/c"),
            "/index": Reply(sitemap(*maps, root="sitemapindex", entry="sitemap"), type="text/xml"),
            "*": listed,
        }
    )
    assert collection.crawl("http://a.test/", max_pages=45, **web.quickly).stored >= 35
    assert kept(collection).keys() >= {"/a", "/b", "/c"}


def test_documents_are_read_by_what_they_are_and_in_their_charset(serve, collection):
    def declaring(charset, text):
        return page("Page", text=text, head=f'<meta charset="{charset}">')

    documents = {
        "/paper": ("Comets are icy.", pdf("Comets are icy."), "application/pdf"),
        "/blob": ("Moons are dry.", pdf("Moons are dry."), "application/octet-stream"),
        "/notes": ("Notes\n1 <b> 2", b"Notes\n1 <b> 2", "text/plain"),
        "/notes-ar": (ARABIC, ARABIC.encode("cp1256"), "text/plain; charset=windows-1256"),
        "/untyped": ("No type.", page("Page", text="No type."), None),
        "/meta": (
            f"{ARABIC}!",
            declaring("windows-1256", f"{ARABIC}!").encode("cp1256"),
            "text/html",
        ),
        "/header": (
            JAPANESE,
            declaring("utf-8", JAPANESE).encode("sjis"),
            "text/html;charset=sjis",
        ),
        "/guessed": (RUSSIAN, page("Page", text=RUSSIAN).encode("cp1251"), "text/html"),
        "/bom": ("Café", page("Page", text="Café").encode("utf-16"), "text/html; charset=latin1"),
        "/unknown": ("Déjà vu", page("Page", text="Déjà vu"), "text/html; charset=klingon"),
    }
    others = {
        "/photo": Reply(b"\x89PNG\0\0", type="image/png"),
        "/mislabelled": Reply(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"),
        "/torn": Reply(b"%PDF-1.4 and no more", type="application/pdf"),
    }
    replies = {path: Reply(body, type=kind) for path, (_, body, kind) in documents.items()}
    web = serve({"/": page("Home", *documents, *others), **replies, **others})
    report = collection.crawl(web.url, delay=0)
    texts = {path: each.text for path, each in kept(collection).items() if path != "/"}
    assert texts == {path: text for path, (text, _, _) in documents.items()}
    assert (report.outcomes["not a document"], report.outcomes["unreadable"]) == (2, 1)


def test_copies_and_soft_404s_are_stored_but_only_real_pages_are_kept(serve, collection):
    story, essay, terms = prose("story", 400), prose("essay", 400), prose("terms", 400)

    def naming(path):
        return f'<link rel="canonical" href="{path}">'

    real = {
        "/story": page("Story", text=story),
        "/red": page("Red chair", text=f"Red. {terms}"),
        "/blue": page("Blue chair", text=f"Blue. {terms}"),
        "/careless": page("Careless", text=prose("careless"), head=naming("/")),
        "/http": page("What 404 Not Found means", text=prose("http", 200)),
    }
    others = {
        "/essay?print=1": page("Print", text=f"Printed. {essay}", head=naming("/essay")),
        "/copy": page("Story", "/behind-copy", text=story),
        "/near": page("Story", text=f"{story} Read 12 times today."),
        "/missing": page("Oops", text="Sorry, the page you asked for could not be found."),
        "/missing-ar": page("خطأ", text="الصفحة غير موجودة"),
    }
    home = page("Home", *real, *others)
    web = serve({"/": home, **real, **others, "/essay": page("Essay", text=essay), "*": leaf})
    collection.crawl(web.url, delay=0)
    assert kept(collection).keys() == {"/", *real, "/essay", "/behind-copy"}
    assert kept(collection, all=True).keys() >= others.keys()
    assert collection.why(f"{web.url}/near").reasons == [f"duplicate of {web.url}/story"]
    assert "soft 404" in collection.why(f"{web.url}/missing").reasons[0]


def test_session_ids_and_tracking_parameters_make_no_new_pages(serve, collection):
    def shop(asked):
        token = f"{len(web.log):032x}"
        links = [
            f"/cart;jsessionid={token}",
            f"/item?id=1&PHPSESSID={token}",
            f"/?CFID=7&CFTOKEN={token}",
        ]
        links += [f"/item?utm_source={token}&id=2&fbclid=x", "/story?sid=7", "/gate"]
        return page(asked.path, *links, text=prose(asked.path))

    web = serve({"/gate": moved("/inside?PHPSESSID=abc"), "*": shop})
    collection.crawl(f"{web.url}/?utm_campaign=spring", delay=0)
    paths = {"/", "/cart", "/item?id=1", "/item?id=2", "/story?sid=7"}
    assert sorted(web.paths) == sorted({*paths, "/gate", "/inside?PHPSESSID=abc"})
    assert kept(collection).keys() == {*paths, "/inside"}


def test_endless_spaces_end_and_long_real_ones_do_not(serve, collection):
    def calendar(asked):
        day = date.fromisoformat(asked.path.partition("=")[2] or "2024-01-01")
        around = (f"/?day={day + timedelta(step)}" for step in (-1, 1))
        return page(f"{day:%A %d %B %Y}", *around, text="Nothing is planned for this day.")

    def mirror(asked):
        return page("Mirror", "left/", "right/", text=prose("mirror"))

    def facets(asked):
        more = (f"{asked.path}{'&' if '?' in asked.path else '?'}{n}=1" for n in ("red", "big"))
        return page("Shop", *more, text=f"You chose {asked.path}. No product matches.")

    def archive(asked):
        number = int(re.sub(r"\D", "", asked.path) or 0)
        older = [f"/?page={number + 1}"] * (number < 149)
        return page("Archive", *older, text=prose(number))

    sites = {f"http://{site.__name__}.test": site for site in (calendar, mirror, facets, archive)}
    web = serve({"*": lambda asked: sites[asked.url.removesuffix(asked.path)](asked)})
    report = collection.crawl(list(sites), max_pages=1500, workers=1, **web.quickly)
    assert len(kept(collection, site="archive.test")) == 150
    assert report.stopped == "nothing is left to fetch" and report.skipped["yields nothing new"]
    assert collection.crawl(**web.quickly).requests == 0
