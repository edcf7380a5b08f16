"""Choosing blocks by rule: enough for a plain page, whose tags tell its parts."""

from itertools import accumulate, groupby

from tamis.content.main_text import marks
from tamis.content.main_text.outline import Outline

MOST_NAMES = 8
# A box that holds this share of the text is content, whatever it calls itself.
CONTENT_SHARE = 0.35
LINK_DENSITY = 0.7
PROSE_CHARACTERS = 80

_WEAK_NAMES = marks.NAMED_MENU | marks.NAMED_EXTRA
_NAMES = _WEAK_NAMES | marks.NAMED_COMMENT
_DECLARED = marks.MAIN | marks.ARTICLE
_SUSPECT = marks.LANDMARKS | marks.HEADER | marks.CONTROL


def choose(page: Outline) -> list[bool] | None:
    """Which blocks are main text, or None if the page is not plain."""
    if len(set(page.names)) > MOST_NAMES:
        return None
    kept, unlinked = free_blocks(page), page.unlinked
    total = sum([size for size, is_kept in zip(unlinked, kept, strict=True) if is_kept])
    in_main = [
        is_kept and own & marks.MAIN > 0 for is_kept, own in zip(kept, page.within, strict=True)
    ]
    declared = sum([size for size, is_in in zip(unlinked, in_main, strict=True) if is_in])
    if any(in_main) and declared >= CONTENT_SHARE / 2 * total:
        kept = in_main
    elif sum(unlinked) > 5 * total + 1500:
        return None  # An unclosed menu or header seems to hold the whole page.
    drop_link_lists(page, kept)
    return kept


def free_blocks(page: Outline, names: int = _NAMES) -> list[bool]:
    """For each block, whether nothing around it says that it is no part of the story.

    A name is a weak hint: a box of prose with nothing to press is a sidebar as books have them.
    """
    free = [not (within & _SUSPECT and _is_furniture(within)) for within in page.within]
    named = [box for box, own in enumerate(page.marks) if own & names and not own & _DECLARED]
    if not named:
        return free
    unlinked = [0, *accumulate(page.unlinked)]
    sizes = [0, *accumulate(map(len, page.texts))]
    prose = [0, *accumulate([size if size > PROSE_CHARACTERS else 0 for size in page.unlinked])]
    controls = [0, *accumulate([within & marks.CONTROL for within in page.within])]
    for box in named:
        start, end = page.starts[box], page.ends[box]
        is_prose = (
            not page.marks[box] & names & ~_WEAK_NAMES
            and 2 * (prose[end] - prose[start]) > sizes[end] - sizes[start]
            and controls[end] == controls[start]
            and 0 < start < end < len(free)
            and _stands_in_text(page, box)
        )
        if not is_prose and unlinked[end] - unlinked[start] <= CONTENT_SHARE * unlinked[-1]:
            free[start:end] = [False] * (end - start)
    return free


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


def drop_link_lists(page: Outline, kept: list[bool]) -> None:
    """Links are text where they are what the page has to say, or where its story leads to them."""
    places = [place for place, is_kept in enumerate(kept) if is_kept]
    links = {n for n in places if page.linked[n] > LINK_DENSITY * len(page.texts[n])}
    if not links:
        return
    prose = sum([page.unlinked[place] for place in places])
    for are_links, group in groupby(places, links.__contains__):
        if are_links and not _is_text(page, run := list(group), places, prose):
            for place in run:
                kept[place] = page.within[place] & (marks.HEADING | marks.CODE) > 0


def _is_text(page: Outline, links: list[int], places: list[int], prose: int) -> bool:
    first, within = links[0], page.within[links[0]]
    if sum([page.linked[place] for place in links]) > max(2 * prose, 200):
        return True
    if within & marks.ROW and first > places[0]:
        return True
    if len(links) < 3 and places[0] < first and links[-1] < places[-1]:
        return True
    is_announced = first > 0 and (
        page.texts[first - 1].endswith((":", "："))
        or (within & _DECLARED and page.within[first - 1] & marks.HEADING)
    )
    # A table of contents only says the headings again.
    link = page.elements[page.owners[first]].select_one("a[href]") if is_announced else None
    return link is not None and not (link.attr("href") or "").startswith("#")
