"""Crawling one language's web."""

import pytest

from tamis.errors import UsageError

from web import Reply, moved, page

SKY = "يدرس علم الفلك النجوم والكواكب التي تظهر في السماء، ويستخدم العلماء التلسكوب لرصد المجرات. "
FOOD = "تحتاج هذه الوصفة إلى البصل والثوم والزيت، ثم يطبخ الحساء على نار هادئة لمدة ساعة كاملة. "
ENGLISH = "This is a page about the stars and the planets that can be seen in the sky at night. "
OTHERS = {
    "fa": "ستاره‌شناسی دانشی است که به بررسی ستارگان و سیاره‌ها می‌پردازد و از کهن‌ترین دانش‌ها است.",
    "ur": "فلکیات وہ علم ہے جس میں ستاروں اور سیاروں کا مطالعہ کیا جاتا ہے اور یہ پرانا علم ہے۔",
    "ps": "ستورپوهنه هغه پوهه ده چې د ستورو او سیارو په اړه څېړنه کوي او په نړۍ کې ډېره پخوانۍ ده.",
    "ckb": "گەردوونناسی ئەو زانستەیە کە لە ئەستێرە و هەسارەکان دەکۆڵێتەوە و زانستێکی زۆر کۆنە.",
    "fr": "L'astronomie est la science qui étudie les étoiles et les planètes dans le ciel.",
    "en": ENGLISH,
}
SECTIONS = ["أخبار الرياضة", "الصحف العربية", "الجامعات والمدارس", "مواقع الطبخ", "الصحة والأسرة"]


def arabic(asked, *links):
    return page(asked.url, *links, text=f"{SKY} {asked.url}")


def test_the_language_is_that_of_most_of_the_text(serve, collection):
    def claiming(lang, markup):
        headers = {"Content-Language": lang}
        return Reply(markup.replace("<html>", f'<html lang="{lang}">'), headers=headers)

    def menu(anchors):
        return [(f"http://site{n}.example/", anchor) for n, anchor in enumerate(anchors)]

    cases = {lang: (lang, claiming("ar", page("", text=text))) for lang, text in OTHERS.items()}
    cases |= {
        "mislabelled": ("ar", claiming("en", page("Astronomy", text=SKY))),
        "begun": ("en", page("الفلك", text=SKY * 6 + ENGLISH * 14)),
        "nearly-done": ("ar", page("Astronomy", text=ENGLISH * 6 + SKY * 14)),
        "interleaved": ("ar", page("Manual", text=(ENGLISH + SKY * 2) * 10)),
        "only-menus": ("en", page("الفلك", *menu(SECTIONS * 8), text=ENGLISH * 2)),
        "but-menus": ("ar", page("Sky", *menu(["News of the world"] * 40), text=FOOD * 2)),
        "directory": ("ar", page("Links", *menu(SECTIONS * 4), text="")),
        "legacy": ("ar", Reply(page("", text=FOOD).encode("cp1256"), type="text/html")),
    }
    web = serve({f"/{name}": reply for name, (_, reply) in cases.items()})
    collection.crawl([f"http://a.test/{name}" for name in cases], lang="ar", **web.quickly)
    found = {p.url.rpartition("/")[2]: (p.lang, p.kept) for p in collection.pages(all=True)}
    assert found == {name: (lang, lang == "ar") for name, (lang, _) in cases.items()}
    assert all(asked.headers["accept-language"].startswith("ar") for asked in web.asked)


@pytest.mark.parametrize("budgets", [[100], [1, 2, 100]])
def test_links_are_followed_from_the_language_from_seeds_and_to_translations(
    serve, collection, budgets
):
    alternates = "".join(
        f'<link rel="alternate" hreflang="{lang}" href="/{lang}">' for lang in ("ar-EG", "de")
    )
    web = serve(
        {
            "http://seed.test/": page("Seed", "http://ar.test/", "http://en.test/", text=ENGLISH),
            "http://ar.test/": lambda asked: arabic(asked, "/inner"),
            "http://en.test/": page("Both", "/never", text=ENGLISH * 2, head=alternates),
            "/ar-EG": lambda asked: arabic(asked, "/ar/more"),
            "*": arabic,
        }
    )
    for budget in budgets:
        collection.crawl(
            "http://seed.test/", lang="ar", scope="web", max_pages=budget, **web.quickly
        )
    assert sorted(web.paths) == ["/", "/", "/", "/ar-EG", "/ar/more", "/inner"]
    assert len(list(collection.pages())) == 4
    assert "another language" in collection.why("http://en.test/never").reasons[0]


def test_a_site_that_has_shown_none_of_the_language_is_left_alone(serve, collection):
    links = [f"http://{site}.test/{n}" for site in ("en", "mixed") for n in range(20)]

    def answer(asked):
        is_arabic = "mixed" in asked.url and int(asked.path[1:]) % 3 == 1
        return arabic(asked) if is_arabic else page(asked.url, text=ENGLISH)

    web = serve({"http://ar.test/": lambda asked: arabic(asked, *links), "*": answer})
    report = collection.crawl("http://ar.test/", lang="ar", scope="web", **web.quickly)
    assert web.hosts.count("mixed.test") == 20 and web.hosts.count("en.test") <= 4
    assert report.skipped["site in another language"] >= 16


def test_a_language_and_a_topic_work_together_and_can_be_changed(serve, collection):
    web = serve(
        {
            "/": page("الفلك", "/food", "/en", text=SKY),
            "/food": page("الحساء", text=FOOD),
            "/en": page("Sky", text=ENGLISH),
        }
    )
    topic = "sky: نُجُوم, كواكب, تلسكوب, star, planet"
    collection.crawl(web.url, lang="ar", topic=topic, model="none", delay=0)
    assert [each.title for each in collection.pages()] == ["الفلك"]
    assert collection.crawl(lang="ar,en", change=True).requests == 0
    assert [each.title for each in collection.pages()] == ["الفلك", "Sky"]
    assert [hit.title for hit in collection.search("planets")] == ["Sky"]
    with pytest.raises(UsageError, match="klingonese"):
        collection.crawl(lang="klingonese", change=True)


def test_arabic_addresses_go_out_encoded_and_are_shown_readably(serve, collection, tamis):
    host = "http://xn--mgbh0fb.test"
    links = ["/علم/الفلك", "/بحث?q=مصر", "/خاص/سر", "/قديم"]
    home = page("دليل", *links, text=FOOD).encode("cp1256")
    web = serve(
        {
            "/": Reply(home, type="text/html; charset=windows-1256"),
            "/%D9%82%D8%AF%D9%8A%D9%85": moved("/جديد"),
            "*": lambda asked: page(asked.path, text=f"{SKY}{len(web.log)}"),
        }
    )
    collection.crawl("http://مثال.test/", domain="مثال.test", exclude="/خاص/", **web.quickly)
    assert {asked.url.removeprefix(host) for asked in web.asked} == {
        *("/", "/%D8%B9%D9%84%D9%85/%D8%A7%D9%84%D9%81%D9%84%D9%83"),
        *(
            "/%D8%A8%D8%AD%D8%AB?q=%E3%D5%D1",
            "/%D9%82%D8%AF%D9%8A%D9%85",
            "/%D8%AC%D8%AF%D9%8A%D8%AF",
        ),
    }
    shown = "http://مثال.test/علم/الفلك"
    assert shown in tamis("search", "فلك", "--site", "مثال.test").stdout
    assert tamis("why", shown).stdout.startswith(f"{shown}: kept")
    assert "http://مثال.test/جديد" in tamis("why", "http://مثال.test/قديم").stdout
    assert "مثال.test" in tamis("rank").stdout and "xn--" not in tamis("status").stdout
