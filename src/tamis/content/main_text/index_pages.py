"""Telling an index page, such as a tag's or a category's, from the stories that it lists."""

from bisect import bisect_left
from collections import Counter

from tamis.content.main_text import marks, plain
from tamis.content.main_text.cards import Card
from tamis.content.main_text.outline import Outline

LEAST_LINKS = 4
# So many cards make a list if they are this share of the text. More of them always do.
LEAST_LISTED, GRID_SHARE, MANY_LISTED = 6, 0.2, 12
SHORT_TEXT = 300
LONGEST_EXCERPT = 700
SHORTEST_HEADLINE = 10

_NO_LIST = marks.LANDMARKS | marks.CODE


def is_index(page: Outline, chosen: list[int], kinds: frozenset[str], grid: list[Card]) -> bool:
    """Whether a page says that it is a list, is mostly links, or is a row of cards or headlines."""
    if len(listed := {card.name for card in grid}.intersection(chosen)) >= LEAST_LISTED:
        among = chosen[bisect_left(chosen, min(listed)) : bisect_left(chosen, max(listed))]
        if len(listed) >= MANY_LISTED or _size(page, among) > GRID_SHARE * _size(page, chosen):
            return True
    if len(links := plain.links_among(page, range(len(page.texts)))) < 2:
        return False
    if kinds == {"list"} and len(links) >= LEAST_LINKS:
        return True
    size = _size(page, chosen)
    taken = set(links).intersection(chosen)
    if len(taken) >= LEAST_LINKS and 2 * sum([page.linked[place] for place in taken]) > size:
        return True
    # A list's headlines may have been left out of its text, so all those within its span count.
    span = range(chosen[0] - 2, chosen[-1] + 1) if size > SHORT_TEXT else range(len(page.texts))
    headings = [n for n in links if page.within[n] & (marks.HEADING | _NO_LIST) == marks.HEADING]
    if "forum" in kinds or not (headlines := _headlines(page, [n for n in headings if n in span])):
        return False
    before = _size(page, [place for place in chosen if place < headlines[0]])
    after = _size(page, [place for place in chosen if place > headlines[-1]])
    excerpt = (size - before - after) / (len(headlines) - 1)
    if not excerpt or before + max(0, after - 2 * excerpt) > size / 2:
        return False
    return excerpt < LONGEST_EXCERPT or _are_stories(page, headlines[:3])


def _size(page: Outline, places: list[int]) -> int:
    return sum(map(len, map(page.texts.__getitem__, places)))


def _headlines(page: Outline, headings: list[int]) -> list[int]:
    """The commonest kind of linked heading, if each is one link and they read like titles."""
    if not headings:
        return []
    kind = Counter(page.kinds[page.owners[place]] for place in headings).most_common(1)[0][0]
    headlines = [place for place in headings if page.kinds[page.owners[place]] == kind]
    titles = [text for n in headlines if " " in (text := page.texts[n]) or not text.isascii()]
    if len(headlines) < 2 or 2 * sum(len(text) >= SHORTEST_HEADLINE for text in titles) < len(
        headlines
    ):
        return []
    for place in headlines[:3]:
        links = page.elements[page.owners[place]].select("a[href]")
        # A round-up's headings lead to other sites, in another tab.
        if len(links) > 1 or (links and links[0].attr("target") == "_blank"):
            return []
    return headlines


def _are_stories(page: Outline, headlines: list[int]) -> bool:
    """Whether each headline has an <article> of its own, as on a blog's front page."""
    articles = {page.elements[page.owners[place]].closest("article") for place in headlines}
    return len(articles - {None}) == len(headlines)
