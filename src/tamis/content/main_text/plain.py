"""Choosing blocks by rule: enough for a plain page, whose tags tell its parts."""

from collections.abc import Iterable
from functools import reduce
from itertools import accumulate, compress, groupby
from operator import and_, or_

from tamis.content.main_text import marks
from tamis.content.main_text.outline import Outline

MOST_NAMES = 14
# On a page with no more blocks than this, the model does no better than the rules.
FEW_BLOCKS = 24
# A box that holds this share of the text is content, whatever it calls itself.
CONTENT_SHARE = 0.35
LINK_DENSITY = 0.7
PROSE_CHARACTERS = 80
LABEL_CHARACTERS = 20

_WEAK_NAMES = marks.NAMED_MENU | marks.NAMED_EXTRA
_DECLARED = marks.MAIN | marks.ARTICLE
_SUSPECT = marks.LANDMARKS | marks.HEADER | marks.CONTROL


def choose(page: Outline) -> list[bool] | None:
    """Which blocks are main text, or None if the page is not plain."""
    if len(page.texts) > FEW_BLOCKS and len(set(page.names)) > MOST_NAMES:
        return None
    if (every := reduce(or_, page.marks)) & marks.NAMED_COMMENT:
        return None
    kept, unlinked = free_blocks(page), page.unlinked
    total = sum(compress(unlinked, kept))
    has_main = every & marks.MAIN
    in_main = (
        list(map(and_, kept, [own & marks.MAIN > 0 for own in page.within], strict=True))
        if has_main
        else []
    )
    if any(in_main) and sum(compress(unlinked, in_main)) >= CONTENT_SHARE / 2 * total:
        kept = in_main
    elif sum(unlinked) > 5 * total + 1500:
        return None  # The tags leave so little that they cannot be trusted.
    drop_link_lists(page, kept)
    return kept


def free_blocks(page: Outline, names: int = _WEAK_NAMES) -> list[bool]:
    """For each block, whether nothing around it says that it is no part of the story.

    A name is a weak hint: a box of prose in the text, with nothing to press, is only an inset.
    """
    furniture = {own for own in set(page.within) if own & _SUSPECT and _is_furniture(own)}
    free = [own not in furniture for own in page.within]
    named = [box for box, own in enumerate(page.marks) if own & names and not own & _DECLARED]
    if not named:
        return free
    unlinked = [0, *accumulate(page.unlinked)]
    for box in named:
        start, end = page.starts[box], page.ends[box]
        size = unlinked[end] - unlinked[start]
        if size <= CONTENT_SHARE * unlinked[-1] and not _is_inset(page, box, names, size):
            free[start:end] = [False] * (end - start)
    return free


def _is_inset(page: Outline, box: int, names: int, size: int) -> bool:
    start, end, named = page.starts[box], page.ends[box], page.marks[box] & names
    if named == marks.NAMED_MENU and page.marks[box] & marks.HEADING:
        # A heading is no menu. Its names say how it stands to one, as "below-navbar" does.
        return page.within[start] & _DECLARED > 0
    if named & ~_WEAK_NAMES or size < PROSE_CHARACTERS / 2 or not 0 < start < end < len(page.texts):
        return False
    if (
        reduce(or_, page.within[start:end]) & marks.CONTROL
        or 2 * sum(page.linked[start:end]) > size
    ):
        return False
    if named & marks.NAMED_EXTRA and 2 * sum(prose_in(page, start, end)) < size:
        return False
    return _stands_in_text(page, box)


def prose_in(page: Outline, start: int, end: int) -> list[int]:
    """For each block, its characters outside links if they make a sentence or two, and else 0.

    A character of Chinese, Japanese or Korean says about as much as three letters.
    """
    return [
        size
        if size > PROSE_CHARACTERS or (3 * size > PROSE_CHARACTERS and text[-2] >= "\u2e80")
        else 0
        for size, text in zip(page.unlinked[start:end], page.texts[start:end], strict=True)
    ]


def _stands_in_text(page: Outline, box: int) -> bool:
    """Whether a box is inside a story's box, and is not a column beside it."""
    parent = page.parents[box]
    places = range(page.starts[box] - 1, max(page.starts[parent], page.starts[box] - 200) - 1, -1)
    owners = (page.owners[place] for place in places)
    return any(parent in (owner, page.parents[owner]) for owner in owners) or (
        parent > 0 and page.within[page.starts[parent]] & marks.HEADING > 0
    )


def _is_furniture(within: int) -> bool:
    if within & (marks.NAV | marks.DIALOG):
        return True
    if within & marks.CONTROL:
        return not within & marks.HEADING
    if within & marks.FOOTER:
        return not within & marks.QUOTE
    return not within & (_DECLARED | marks.STORY | marks.TITLE)


def is_link(page: Outline, place: int) -> bool:
    return page.linked[place] > LINK_DENSITY * len(page.texts[place])


def links_among(page: Outline, places: Iterable[int]) -> list[int]:
    linked, texts = page.linked, page.texts
    return [n for n in places if linked[n] and linked[n] > LINK_DENSITY * len(texts[n])]


def drop_link_lists(page: Outline, kept: list[bool]) -> None:
    """Links are text where they are what the page has to say, or where its story leads to them."""
    places = list(compress(range(len(kept)), kept))
    links = set(links_among(page, places))
    if not links:
        return
    prose = sum(compress(page.unlinked, kept))
    for are_links, group in groupby(places, links.__contains__):
        if are_links and not _is_text(page, run := list(group), places, prose):
            for place in run:
                kept[place] = page.within[place] & (marks.HEADING | marks.CODE) > 0
            if len(run) > 1 and run[0] and not kept[run[0]] and _is_label(page, run[0] - 1):
                kept[run[0] - 1] = False


def _is_label(page: Outline, place: int) -> bool:
    """Whether a block is no more than the heading of what comes next, as "Contents" is."""
    within, text = page.within[place], page.texts[place]
    is_heading = within & (marks.HEADING | marks.BOLD) and not within & marks.TITLE
    return bool(is_heading) and len(text) < LABEL_CHARACTERS and not any(map(str.isdigit, text))


def _is_text(page: Outline, links: list[int], places: list[int], prose: int) -> bool:
    first, within = links[0], page.within[links[0]]
    if sum([page.linked[place] for place in links]) > max(2 * prose, 200):
        return True
    # No menu spells out its addresses, and a list of sources does.
    if first > places[0] and (within & marks.ROW or "://" in page.texts[first]):
        return True
    if len(links) < 3 and places[0] < first and links[-1] < places[-1]:
        return True
    is_announced = first > 0 and (
        page.texts[first - 1].endswith((":", "："))
        or (
            page.within[first - 1] & marks.HEADING
            and (within & _DECLARED or links[-1] < places[-1])
        )
    )
    # A table of contents only says the headings again.
    link = page.elements[page.owners[first]].select_one("a[href]") if is_announced else None
    return link is not None and not (link.attr("href") or "").startswith("#")
