"""The passage of a page that best shows why it matched."""

import re

from tamis.search.index import analysed
from tamis.text.stopwords import stop_words
from tamis.text.words import is_unspaced, tokens, word_pattern, words

LENGTH = 220
SEARCHED_CHARACTERS = 300_000

_PASSAGE = re.compile(
    rf"\S.{{0,{LENGTH}}}(?:(?<=[.!?؟。])|$)|\S.{{0,{LENGTH}}}(?=\s)|\S.{{0,{LENGTH}}}", re.DOTALL
)

Marks = list[tuple[int, int]]


def best_passage(texts: list[str], wanted: set[str], lang: str) -> tuple[str, Marks]:
    """The first passage with the most of the wanted tokens, and where in it they stand.

    A stem may be spelt like a stop word, as that of "pare" is like "par". It only breaks ties.
    """
    telling = wanted - stop_words(lang) or wanted
    best, most, size = "", (-1, 0), 0
    unspaced = list(filter(is_unspaced, wanted))
    for text in texts:
        text = _stretch(text, telling)
        for number, match in enumerate(_PASSAGE.finditer(text)):
            stems = wanted.intersection(analysed(match[0], lang).split())
            pairs = sum(pair in match[0] for pair in unspaced)
            if (found := (len(stems & telling) + pairs, len(stems) + pairs)) > most:
                best, most = text[match.start() : match.start() + 2 * LENGTH], found
                size = len(match[0])
            if most[0] and (most[1] >= min(len(wanted), 3) or number > 40):
                break
        if most[0] > 0:
            break
    if best and size < LENGTH and len(best) > LENGTH:
        size = max(size, best.rfind(" ", 0, LENGTH))
    passage = " ".join(best[:size].split()) if best else ""
    return passage, _marks(passage, wanted, lang)


def _stretch(text: str, wanted: set[str]) -> str:
    """Stemming all of a book is slow, so take the part where a wanted stem is first written."""
    if len(text) <= SEARCHED_CHARACTERS:
        return text
    first = min((at for at in map(text.lower().find, wanted) if at >= 0), default=0)
    start = max(0, first - SEARCHED_CHARACTERS // 2)
    return text[start : start + SEARCHED_CHARACTERS]


def _marks(passage: str, wanted: set[str], lang: str) -> Marks:
    marks: Marks = []
    for match in word_pattern().finditer(passage):
        if is_unspaced(match[0]):
            pieces = ((at, at + length) for at in range(*match.span()) for length in (1, 2))
            spans = [(start, end) for start, end in pieces if passage[start:end] in wanted]
        else:
            spans = [match.span()] * (not wanted.isdisjoint(tokens(words(match[0]), lang)))
        for start, end in spans:
            joins = marks and marks[-1][1] >= start
            marks.append((marks.pop()[0] if joins else start, min(end, len(passage))))
    return marks


def marked(passage: str, marks: Marks) -> str:
    for start, end in reversed(marks):
        passage = f"{passage[:start]}**{passage[start:end]}**{passage[end:]}"
    return passage
