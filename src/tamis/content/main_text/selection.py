"""A page's blocks with the grade on each, and the texts that follow from them."""

from dataclasses import dataclass

from turbohtml import Element
from xxhash import xxh32_intdigest

from tamis.content import furniture, metadata
from tamis.content.furniture import Grade
from tamis.content.head import Head
from tamis.content.main_text import choice, marks
from tamis.content.main_text.features import PageClaims
from tamis.content.main_text.markup import tidy
from tamis.content.main_text.outline import Outline, outline_of

# Furniture stands around a page's text, so on a long page only the two ends are counted.
COUNTED_AT_EACH_END = 200
SHORTEST_STORY = 200
_IN = int(Grade.IN)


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
    counted: tuple[int, ...] = ()


def outlined(body: Element, head: Head) -> tuple[Outline, PageClaims]:
    tidy(body)
    kinds = metadata.kinds_of(head.items, head.tags, body)
    return outline_of(body), PageClaims(head.title, head.description, kinds)


def select(body: Element, head: Head) -> MainText:
    """This tidies the tree, and adds to it a story that was only in its JSON-LD."""
    page, claims = outlined(body, head)
    grades = choice.judge(page, claims)
    if story := _unshown_story(head, page, grades):
        shown = len(page.texts)
        body.append(story)
        page = outline_of(body)
        titles = [n for n in range(shown) if page.within[n] & marks.TITLE]
        grades = [Grade.HEADING if [n] == titles[-1:] else Grade.OUT for n in range(shown)]
        grades += [Grade.FIRM] * (len(page.texts) - shown)
    if is_last_resort := max(grades, default=0) < _IN:
        grades = [Grade.FIRM] * len(grades)
    selection = MainText(page, grades, choice.is_index(page, grades), is_last_resort)
    _write(selection, head.title)
    return selection


def _unshown_story(head: Head, page: Outline, grades: list[int]) -> Element | None:
    if len(markup := metadata.story_of(head.items)) < SHORTEST_STORY:
        return None
    shown = sum(len(text) for text, each in zip(page.texts, grades, strict=True) if each >= _IN)
    if len(markup) < 2 * shown:
        return None
    story = Element("article")
    story.set_inner_html(markup)
    tidy(story)
    return story if len(" ".join(story.text.split())) >= 2 * shown else None


def _write(selection: MainText, title: str) -> None:
    """Set out the two texts, and record where each block that is worth counting stands in them."""
    page, grades = selection.page, selection.grades
    steps, parents, within = page.steps, page.parents, page.within
    worth = [n for n, each in enumerate(grades) if each or not within[n] & marks.LANDMARKS]
    ends = {*worth[:COUNTED_AT_EACH_END], *worth[-COUNTED_AT_EACH_END:]}
    main, prose, aside, records, counted = [], [], [], [], []
    text_gap = aside_gap = 0
    heading = ""
    for place, (text, grade) in enumerate(zip(page.texts, grades, strict=True)):
        lines = text.count("\n") + 1 if "\n" in text else 1
        is_spaced = not (within[place] & marks.TIGHT and page.has_next_item(place))
        if grade < _IN:
            aside.append(text)
        else:
            main.append(f"{text}\n" if is_spaced else text)
            if not within[place] & marks.CODE:
                prose.append(main[-1])
            if not heading and within[place] & marks.HEADING:
                heading = text
        if place in ends and lines < 256 and text_gap + aside_gap < 65536:
            # The same words in other boxes are another block: a story is not its teaser.
            box = page.owners[place]
            seed = steps[box] + 3 * steps[above := parents[box]] + 7 * steps[parents[above]]
            key = xxh32_intdigest(text[:2000].encode(errors="replace"), seed & 0xFFFFFFFF)
            length = len(text) // 10 if len(text) < 2550 else 255
            records.append(
                furniture.RECORD.pack(key, grade, length, lines, is_spaced, text_gap, aside_gap)
            )
            counted.append(place)
            text_gap = aside_gap = 0
        elif grade < _IN:
            aside_gap += lines
        else:
            text_gap += lines + is_spaced
    selection.text, selection.aside = "\n".join(main).rstrip("\n"), "\n".join(aside)
    selection.prose = "\n".join(prose).rstrip("\n") if len(prose) < len(main) else None
    subject = xxh32_intdigest(f"{title}\n{heading}".encode(errors="replace"))
    selection.blocks = b"".join([furniture.HEADER.pack(subject, selection.is_index), *records])
    selection.counted = tuple(counted)
