"""Chosen blocks that say nothing: second copies, and lone signs."""

from itertools import compress

from tamis.content.main_text import marks, plain
from tamis.content.main_text.outline import Outline

LONGEST_SIGN = 3
NEAR_BLOCKS = 4

_SIGNS = " |/\\·•.,:;-–+<>»«()"
_LITERAL = marks.CODE | marks.ROW | marks.QUOTE


def drop_leftovers(page: Outline, kept: list[bool]) -> None:
    """A layout of panels often has each of them twice, for narrow screens and for wide ones.

    A paragraph that comes again further on, or in the same kind of box, is meant to. An API's
    manual has many such.
    """
    firsts: dict[tuple[str, int], tuple[int, int]] = {}
    last = None
    for number, place in enumerate(compress(range(len(kept)), kept)):
        text, within = page.texts[place], page.within[place]
        said = text, within & marks.HEADING
        if within & _LITERAL:
            last = None
        elif len(text) <= LONGEST_SIGN and not text.strip(_SIGNS):
            kept[place] = False
        elif said == last:
            kept[place] = text[-1].isdigit()  # Two figures may well be equal.
        else:
            last = said
            if len(text) > plain.PROSE_CHARACTERS or within & marks.TITLE:
                kind = page.kinds[page.owners[place]]
                first, first_kind = firsts.setdefault(said, (number, kind))
                kept[place] = kind == first_kind or number - first > NEAR_BLOCKS
