"""A page is judged with its folder, its siblings and its parent. These use the word model."""

import random

from web import page

SITE = "http://club.test"
WORDS = {
    "sky": "astronomy telescope galaxy nebula comet orbit planet asteroid supernova lunar",
    "food": "recipe oven butter garlic simmer sauce flour onion baking roast",
    "money": "bank loan mortgage shares investor dividend credit currency bonds tax",
}
SCRAP = "Tuesday evening: bring a torch and warm clothes to the hill, and watch from dusk."


def club():
    """Each section has twelve articles and a notice, which says too little to be judged alone."""
    pages = {f"{SITE}/": page("The club", *(f"/{name}/" for name in WORDS))}
    for name, words in WORDS.items():
        pick = random.Random(name).choices
        paths = [f"/{name}/{number}" for number in range(12)]
        for path in paths:
            pages[SITE + path] = page(path, text=" ".join(pick(words.split(), k=50)))
        pages[f"{SITE}/{name}/"] = page(name, *paths, f"/{name}/notice", text=words)
        pages[f"{SITE}/{name}/notice"] = page(
            f"Notice {len(name)}", text=f"{SCRAP} Room {len(name)}."
        )
    return pages


def test_one_notice_is_kept_in_the_topics_folder_and_dropped_elsewhere(serve, collection):
    web = serve(club())
    collection.crawl(f"{SITE}/", topic="astronomy", scope="site", **web.quickly)
    assert {each.url for each in collection.pages()} == {u for u in club() if "/sky/" in u}
    inside, outside = (collection.why(f"{SITE}/{name}/notice") for name in ("sky", "food"))
    assert any(said.startswith("for it: pages listed beside it") for said in inside.reasons)
    assert any(said.startswith("against it:") for said in outside.reasons)


def test_a_refresh_judges_a_changed_page_in_its_context_too(serve, collection):
    web = serve(pages := club())
    collection.crawl(f"{SITE}/", topic="astronomy", scope="site", **web.quickly)
    pages[url := f"{SITE}/sky/notice"] = page("Notice 3", text=SCRAP.replace("Tuesday", "Friday"))
    collection.refresh(**web.quickly)
    assert "Friday" in next(each.text for each in collection.pages() if each.url == url)


def test_a_site_that_is_all_on_topic_is_all_kept(serve, collection):
    web = serve(pages := {url: html for url, html in club().items() if "/sky/" in url})
    pick, more = random.Random(0).choices, [f"/sky/more/{number}" for number in range(20)]
    pages[f"{SITE}/sky/"] = page("Sky", *more, *pages, text=WORDS["sky"])
    for path in more:
        pages[SITE + path] = page(path, text=" ".join(pick(WORDS["sky"].split(), k=50)))
    collection.crawl(f"{SITE}/sky/", topic="astronomy", scope="site", **web.quickly)
    assert {each.url for each in collection.pages()} == set(pages)
