"""Arabic and Hebrew lines of a PDF, from the order in which they look to that in which they read.

The order that PDFium gives depends on how the file was written. So the glyphs are sorted by their
places, and Unicode's bidirectional algorithm (UAX 9) is undone.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

from tamis.content.documents.glyphs import Glyphs, Line

# In ems. A narrow gap is a space only where PDFium saw one too.
NARROW_GAP, WORD_GAP = 0.12, 0.16
# Some fonts draw lam-alef as two glyphs, which start within this many ems of each other.
OVERLAP = 0.1

LETTER = re.compile(
    "[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u0750-\u07a5\ufb1d-\ufdff\ufe70-\ufefc]"
)
_LAM_ALEF = re.compile("ل[اأإآ]")
_LATIN = re.compile("[A-Za-z]")
# These match the kinds that `_kind` gives. After Arabic letters, a hyphen parts two numbers.
_ARABIC_ISLAND = re.compile(r"0*L(?:[^AH]*[L0])?|0+(?:\.0+)*%?")
_HEBREW_ISLAND = re.compile(r"0*L(?:[^AH]*[L0])?|\$?0+(?:[-.]0+)*[$%]?")
_RIGHT_TO_LEFT_RUN = re.compile(r"[AH](?:[^L]*[AH])?")
_BACKWARD_OPENING = re.compile(r"(?<!\S)[)\]}»](?=\w)")
_BACKWARD_CLOSING = re.compile(r"(?<=\S)[(\[{«](?![\w(\[{«])")
_MIRRORED = str.maketrans("()[]{}«»", ")(][}{»«")


@dataclass(slots=True)
class _GlyphCluster:
    """One glyph's characters, from `index` to `last`. `word` counts PDFium's spaces before it."""

    text: str
    index: int
    last: int
    word: int
    x: float
    y: float


def prevails(text: str) -> bool:
    return len(LETTER.findall(text)) >= len(_LATIN.findall(text))


def lines(glyphs: Glyphs, start: int, end: int, gutter: float, is_the_rule: bool) -> Iterator[Line]:
    """A row, cut at each `gutter`. `is_the_rule` is whether its page reads from the right."""
    clusters = sorted(_clusters(glyphs, start, end), key=attrgetter("x"))
    middle = clusters[len(clusters) // 2]
    size = glyphs.size(middle.index)
    for at in range(1, len(clusters)):
        a, b = clusters[at - 1], clusters[at]
        if b.x - a.x < OVERLAP * size and _LAM_ALEF.match(a.text[0] + b.text[0]):
            clusters[at - 1 : at + 1] = b, a
    parts = list(_parts(glyphs, clusters, size, gutter))
    ends = "".join(_kind(cluster.text) for cluster in clusters).strip(" 0.-$%m")
    is_framed = ends[:1] == ends[-1:] == "L"
    is_backward = (is_the_rule and not is_framed) or prevails(glyphs.text[start:end])
    for units, first, last in reversed(parts) if is_backward else parts:
        text = _from_the_right(units) if is_backward else _from_the_left(units)
        yield Line(text, first.x, _right(glyphs, last), middle.y, size, is_backward)


def _clusters(glyphs: Glyphs, start: int, end: int) -> list[_GlyphCluster]:
    clusters: list[_GlyphCluster] = []
    word, last = 0, None
    for index, character in enumerate(glyphs.text[start:end], start):
        if _kind(character) != "A" and _is_kashida(glyphs, index):
            character = "\0"  # It fills a gap for now, and goes with the other control characters.
        if character in " \r\n":
            word += 1
        elif (place := glyphs.origin(index)) == last:
            clusters[-1].text += character
            clusters[-1].last = index
        else:
            clusters.append(_GlyphCluster(character, index, index, word, *(last := place)))
    for cluster in clusters:
        if len(cluster.text) > 1 and LETTER.search(cluster.text):
            cluster.text = _ligature(glyphs, cluster)
    return _with_marks(glyphs, clusters)


def _is_kashida(glyphs: Glyphs, index: int) -> bool:
    """The flat stroke that stretches a word, which LibreOffice may give as any character."""
    is_space, near = glyphs.text[index] == " ", LETTER.search(glyphs.text, index - 4, index + 5)
    if glyphs.text[index] in "_.…-–—" or not (is_space or near):
        return False
    left, bottom, right, top = glyphs.ink(index)
    is_flat = (right - left) / 10 < top - bottom < 0.7 * (right - left)
    return is_flat and (is_space or abs(bottom - glyphs.origin(index)[1]) < (top - bottom) / 4)


def _ligature(glyphs: Glyphs, cluster: _GlyphCluster) -> str:
    """PDFium turns round the letters that a font gives for a glyph, and they share its box.

    Letters that a span gives divide the box between them, and the first is on the right.
    """
    letters = "".join(c for c in cluster.text if not unicodedata.combining(c))
    marks = "".join(filter(unicodedata.combining, cluster.text))
    if len(letters) < 2 or _LAM_ALEF.match(letters) or letters == "الله":
        is_turned = False
    elif _LAM_ALEF.match(letters[::-1]):
        is_turned = True
    elif _is_shared(glyphs, cluster.index):
        is_turned = not _has_shapes(glyphs)
    else:
        is_turned = glyphs.ink(cluster.index) < glyphs.ink(cluster.last)
    return (letters[::-1] if is_turned else letters) + marks


def _is_shared(glyphs: Glyphs, index: int) -> bool:
    return glyphs.ink(index) == glyphs.ink(index + 1)


@lru_cache(1)
def _has_shapes(glyphs: Glyphs) -> bool:
    """Whether the page's fonts give presentation forms, which PDFium spells out the right way."""
    return any(_is_shared(glyphs, found.start()) for found in _LAM_ALEF.finditer(glyphs.text))


def _with_marks(glyphs: Glyphs, clusters: list[_GlyphCluster]) -> list[_GlyphCluster]:
    """A vowel sign that is a glyph of its own joins the letter that it stands over."""
    is_mark = [_kind(cluster.text) == "m" for cluster in clusters]
    if not any(is_mark):
        return clusters
    for number in (number for number, mark in enumerate(is_mark) if mark):
        near = range(max(0, number - 3), min(len(clusters), number + 4))
        if letters := [clusters[at] for at in near if _kind(clusters[at].text) in "AHL"]:
            centre = _centre(glyphs, mark := clusters[number])
            min(letters, key=lambda each: abs(_centre(glyphs, each) - centre)).text += mark.text
            mark.text = ""
    return [cluster for cluster in clusters if cluster.text]


def _right(glyphs: Glyphs, cluster: _GlyphCluster) -> float:
    return max(glyphs.span(index)[1] for index in {cluster.index, cluster.last})


def _centre(glyphs: Glyphs, cluster: _GlyphCluster) -> float:
    left, _, right, _ = glyphs.ink(cluster.index)
    return (left + right) / 2


def _parts(
    glyphs: Glyphs, clusters: list[_GlyphCluster], size: float, gutter: float
) -> Iterator[tuple[list[str], _GlyphCluster, _GlyphCluster]]:
    """From left to right: each part's glyphs and spaces, and its first and last glyph."""
    first = before = clusters[0]
    units = [first.text]
    for cluster in clusters[1:]:
        is_parted = cluster.word != before.word
        are_letters = before.text[0].isalnum() and cluster.text[0].isalnum()
        if is_parted or not are_letters or cluster.x - before.x > 1.5 * size:
            gap = (cluster.x - _right(glyphs, before)) / size
            if gap > gutter:
                yield units, first, before
                first, units = cluster, []
            elif gap > (NARROW_GAP if is_parted and are_letters else WORD_GAP):
                units.append(" ")
        units.append(cluster.text)
        before = cluster
    yield units, first, before


def _from_the_right(units: list[str]) -> str:
    """Numbers and Latin words keep their order. Brackets are turned to face their words."""
    kinds, units = "".join(map(_kind, units)), units.copy()
    for island in (_ARABIC_ISLAND if "A" in kinds else _HEBREW_ISLAND).finditer(kinds):
        units[island.start() : island.end()] = reversed(units[island.start() : island.end()])
    text = "".join(reversed(units))
    for backward in (_BACKWARD_OPENING, _BACKWARD_CLOSING):
        text = backward.sub(lambda bracket: bracket[0].translate(_MIRRORED), text)
    return text


def _from_the_left(units: list[str]) -> str:
    for run in reversed([*_RIGHT_TO_LEFT_RUN.finditer("".join(map(_kind, units)))]):
        units[run.start() : run.end()] = [_from_the_right(units[run.start() : run.end()])]
    return "".join(units)


@lru_cache(4096)
def _kind(unit: str) -> str:
    """One character for a glyph's bidirectional class."""
    if not unit or unit in "%٪":
        return "%"
    kinds = {"AL": "A", "R": "H", "L": "L", "EN": "0", "AN": "0", "CS": ".", "ES": "-", "ET": "$"}
    return (kinds | {"NSM": "m"}).get(unicodedata.bidirectional(unit[0]), " ")
