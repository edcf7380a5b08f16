"""Finding where in a page a quoted phrase stands."""

import re
from collections.abc import Sequence

from tamis.search.index import analysed
from tamis.search.snippets import LENGTH
from tamis.text.words import is_unspaced, tokens, word_pattern

WINDOW, OVERLAP = 3000, 300
LEAD = LENGTH // 3

_SENTENCE_START = re.compile(r"(?<=[.!?؟])\s+|[。\n]")


def around_phrase(texts: Sequence[str], phrases: Sequence[list[str]], lang: str) -> str | None:
    """A snippet's worth of the first text that holds one of the phrases."""
    sequences = [tokens(phrase, lang) for phrase in phrases]
    for text in texts if sequences else ():
        for start in range(0, len(text), WINDOW - OVERLAP):
            window = text[start : start + WINDOW]
            stems = f" {' '.join(analysed(window, lang).split())} "
            for wanted in (each for each in sequences if f" {' '.join(each)} " in stems):
                if (place := _place(window, wanted, lang)) is not None:
                    return _around(text, start + place)
    return None


def _place(window: str, wanted: list[str], lang: str) -> int | None:
    places, stems = list[int](), list[str]()
    for word in word_pattern().finditer(window):
        found = analysed(word[0], lang).split()
        step = is_unspaced(word[0])  # Such a run gives a token for each character.
        places += [word.start() + step * number for number in range(len(found))]
        stems += found
    return next((at for n, at in enumerate(places) if stems[n : n + len(wanted)] == wanted), None)


def _around(text: str, place: int) -> str:
    """From the start of its sentence if that is near, and in whole words."""
    start = max(place - LEAD, 0)
    if sentences := list(_SENTENCE_START.finditer(text, start, place)):
        start = sentences[-1].end()
    elif start:
        start = text.find(" ", start, place) + 1 or start
    end = start + LENGTH
    if end < len(text) and (space := text.rfind(" ", end - LEAD // 2, end)) > 0:
        end = space
    return text[start:end]
