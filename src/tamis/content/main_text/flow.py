"""Text that is one flow, as in an article or a manual, and not a layout of panels.

Such a text is taken whole. This is quicker than the model, and on these pages it is as good.
"""

from bisect import bisect_left
from itertools import accumulate, compress, islice
from operator import mul

from tamis.content.main_text import marks, plain
from tamis.content.main_text.outline import Outline

# The core is the least box with this share of the page's prose.
CORE_SHARE = 0.9
LEAST_PROSE = 1000
PROSE_DENSITY = 0.5
# A flow has no more than this many kinds of box in it.
MOST_NAMES = 45
# A box that adds no more kinds than this to the core is more of the same text.
MORE_NAMES = 4
SUMMARY_CHARACTERS = 40
LEAD_BLOCKS = 8


def choose(page: Outline, free: list[bool], kinds: frozenset[str]) -> list[bool] | None:
    """Which blocks are main text, or None if the page is not one flow."""
    if "forum" in kinds or "product" in kinds:
        return None
    prose = plain.prose_in(page, 0, len(free))
    sums = [0, *accumulate(map(mul, prose, free, strict=True))]
    # What is set apart as comments may be the answers, unless the page says that it is an article.
    if sums[-1] < LEAST_PROSE or ("article" not in kinds and sum(prose) > 1.5 * sums[-1]):
        return None
    core = page.owners[bisect_left(sums, sums[-1] / 2) - 1]
    while (held := sums[page.ends[core]] - sums[page.starts[core]]) < CORE_SHARE * sums[-1]:
        core = page.parents[core]
    start, end = page.starts[core], page.ends[core]
    code = zip(page.texts[start:end], page.within[start:end], strict=True)
    if held < PROSE_DENSITY * sum([len(text) for text, own in code if not own & marks.CODE]):
        return None
    return around(page, free, core)


def around(page: Outline, free: list[bool], core: int) -> list[bool] | None:
    """The core's free blocks, and the rest of its flow. None if it is a layout of panels."""
    if (names := _name_count(page, core)) > MOST_NAMES:
        return None
    box = core
    while box and not page.marks[box] & marks.MAIN:
        if (count := _name_count(page, page.parents[box])) > MOST_NAMES:
            break
        box = page.parents[box]
        if box and count <= names + MORE_NAMES:
            core = box
    start, end = page.starts[core], page.ends[core]
    outer = [*range(page.starts[box], start), *range(end, page.ends[box])]
    if said := [place for place in outer if free[place] and _says_much(page, place)]:
        start, end = min(start, said[0]), max(end, said[-1] + 1)
    kept = [False] * start + free[start:end] + [False] * (len(free) - end)
    plain.drop_link_lists(page, kept)
    _keep_headline(page, free, kept, start)
    return kept


def _keep_headline(page: Outline, free: list[bool], kept: list[bool], start: int) -> None:
    """Keep the last title before the text starts, and the summary under it."""
    own = islice(compress(page.within, kept), 3)
    if any(within & marks.TITLE for within in own):
        return
    earlier = (place for place in range(start, -1, -1) if not plain.is_link(page, place))
    title = start
    for title in islice(earlier, 3 * LEAD_BLOCKS):
        if page.within[title] & (marks.TITLE | marks.HIDDEN) == marks.TITLE and free[title]:
            kept[title] = True
            for place in range(title + 1, start):
                kept[place] |= (
                    free[place]
                    and page.unlinked[place] > max(SUMMARY_CHARACTERS, page.linked[place])
                    and not page.within[place] & marks.HIDDEN
                )
            break
    for place in range(min(start, len(kept) - 1) - 1, max(title - 1, start - LEAD_BLOCKS), -1):
        if kept[place + 1] and free[place] and page.within[place] & marks.HEADING:
            kept[place] |= not plain.is_link(page, place)


def _name_count(page: Outline, box: int) -> int:
    return len(set(page.names[box : bisect_left(page.starts, page.ends[box])]))


def _says_much(page: Outline, place: int) -> bool:
    if page.within[place] & (marks.CODE | marks.ROW):
        return not plain.is_link(page, place)
    is_shown = not page.within[place] & marks.HIDDEN
    return is_shown and plain.prose_in(page, place, place + 1)[0] > page.linked[place]
