"""A page's blocks with the grade on each, and the texts that follow from them."""

from dataclasses import dataclass, field
from functools import reduce
from itertools import compress, count
from operator import and_, not_, or_

from turbohtml import Element
from xxhash import xxh32_intdigest

from tamis.content import furniture, metadata
from tamis.content.furniture import Grade
from tamis.content.head import Head
from tamis.content.main_text import choice, marks
from tamis.content.main_text.features import PageClaims
from tamis.content.main_text.index_pages import is_index
from tamis.content.main_text.markup import tidy
from tamis.content.main_text.outline import Outline
from tamis.content.main_text.walk import outline_of

# Furniture stands around a page's text, so on a long page only the two ends are counted.
COUNTED_AT_EACH_END = 200
SHORTEST_STORY = 200
SHORTEST_DESCRIPTION, LONGEST_DESCRIPTION = 100, 10_000
_BREAKS = ("\n", "\n\n")
_UNCOUNTED = marks.LANDMARKS | marks.CONTROL
_IN, _HEADING, _FIRM = map(int, (Grade.IN, Grade.HEADING, Grade.FIRM))


@dataclass(slots=True)
class MainText:
    """`blocks` is the record that `furniture` reads, and `counted` has the block of each entry.

    `is_last_resort` says that nothing seemed to be main text, so that all of it is taken.
    """

    page: Outline
    grades: list[int]
    is_index: bool
    is_last_resort: bool
    text: str = ""
    aside: str = ""
    prose: str | None = None
    blocks: bytes = b""
    counted: list[int] = field(default_factory=list)


def outlined(body: Element, head: Head, with_leaves: bool = False) -> tuple[Outline, PageClaims]:
    tidy(body)
    kinds = metadata.kinds_of(head.items, head.tags, body)
    about = _about_product(head) if "product" in kinds else ""
    return outline_of(body, with_leaves), PageClaims(head.title, head.description, kinds, about)


def _about_product(head: Head) -> str:
    if len(markup := metadata.about_product(head.items)) < SHORTEST_DESCRIPTION:
        return ""
    return " ".join(_section(markup[:LONGEST_DESCRIPTION]).to_text().split())


def _section(markup: str) -> Element:
    section = Element("article")
    section.set_inner_html(markup)
    tidy(section)
    return section


def select(body: Element, head: Head, with_leaves: bool = False) -> MainText:
    """This tidies the tree, and adds to it a story that was only in its JSON-LD."""
    page, claims = outlined(body, head, with_leaves)
    grades, grid = choice.judge(page, claims)
    if story := _unshown_story(head, page, grades):
        shown = len(page.texts)
        body.append(story)
        page = outline_of(body, with_leaves)
        titles = [n for n in range(shown) if page.within[n] & marks.TITLE]
        grades = [Grade.HEADING if [n] == titles[-1:] else Grade.OUT for n in range(shown)]
        grades += [Grade.FIRM] * (len(page.texts) - shown)
    if is_last_resort := max(grades, default=0) < _IN:
        grades = [Grade.FIRM] * len(grades)
    chosen = [place for place, grade in enumerate(grades) if grade >= _IN]
    selection = MainText(
        page,
        grades,
        is_index(page, chosen, claims.kinds, [] if claims.about_product else grid),
        is_last_resort,
    )
    _write(selection, head.title)
    return selection


def whole(body: Element, with_leaves: bool = False) -> MainText:
    """All of a tidy tree as main text. It has no record, so no furniture is taken out of it."""
    page = outline_of(body, with_leaves)
    selection = MainText(page, [Grade.FIRM] * len(page.texts), False, False)
    _write(selection, "")
    selection.blocks, selection.counted = b"", []
    return selection


def _unshown_story(head: Head, page: Outline, grades: list[int]) -> Element | None:
    if len(markup := metadata.story_of(head.items)) < SHORTEST_STORY:
        return None
    shown = sum(len(text) for text, each in zip(page.texts, grades, strict=True) if each >= _IN)
    if len(markup) < 2 * shown:
        return None
    story = _section(markup)
    return story if len(" ".join(story.text.split())) >= 2 * shown else None


def _write(found: MainText, title: str) -> None:
    """Set out the two texts, and record where each block that is worth counting stands in them."""
    page, grades = found.page, found.grades
    texts, is_in = page.texts, [grade >= _IN for grade in grades]
    # Items and rows of one line each have no blank line between them.
    tight = [page.marks[box] & marks.TIGHT for box in page.owners]
    spaced = [True] * len(texts)
    for place in compress(count(), map(and_, tight, tight[1:], strict=False)):
        spaced[place] = page.within[place] & marks.PARAGRAPH > 0
    chosen = list(compress(texts, is_in))
    main = [""] * (2 * len(chosen))
    main[::2], main[1::2] = chosen, map(_BREAKS.__getitem__, compress(spaced, is_in))
    found.text, found.aside = "".join(main[:-1]), "\n".join(compress(texts, map(not_, is_in)))
    if _FIRM in grades and reduce(or_, page.marks) & marks.CODE:
        prose = list(
            compress(chosen, [not own & marks.CODE for own in compress(page.within, is_in)])
        )
        found.prose = "\n".join(prose) if len(prose) < len(chosen) else None
    heading = page.texts[grades.index(_HEADING)] if _HEADING in grades else ""
    subject = xxh32_intdigest(f"{title}\n{heading}".encode())
    found.blocks = b"".join(
        [furniture.HEADER.pack(subject, found.is_index), *_records(found, spaced)]
    )


def _records(found: MainText, spaced: list[bool]) -> list[bytes]:
    page, records, counted = found.page, [], found.counted
    kinds, pack = page.kinds, furniture.RECORD.pack
    last_end = len(spaced) - COUNTED_AT_EACH_END
    text_gap = aside_gap = 0
    is_teaser = False
    rows = zip(count(), page.texts, page.owners, page.within, found.grades, spaced)
    for place, text, box, within, grade, is_spaced in rows:
        lines = text.count("\n") + 1 if "\n" in text else 1
        if within & marks.HEADING:
            is_teaser = page.linked[place] > 0
        is_worth = (
            grade or not within & _UNCOUNTED
        ) and not COUNTED_AT_EACH_END <= place < last_end
        if is_worth and lines < 256 and text_gap + aside_gap < 65536:
            # The same words in other boxes, or under a link, are another block. So a story does
            # not become furniture by being quoted.
            key = xxh32_intdigest(text.encode(), kinds[box] + is_teaser)
            length = size // 10 if (size := len(text)) < 2550 else 255
            records.append(pack(key, grade, length, lines, is_spaced, text_gap, aside_gap))
            counted.append(place)
            text_gap = aside_gap = 0
        elif grade < _IN:
            aside_gap += lines
        else:
            text_gap += lines + is_spaced
    return records
