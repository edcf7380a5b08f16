"""Numbers that have moved in a line that otherwise says the same."""

import re
from typing import NamedTuple

from tamis.text.counter_words import LONGEST_LINE, is_sentence, names_stakes

MOST_FIELD_WORDS = 3

_NUMBER = re.compile(r"((?!0)\d{1,3}(?:[., '’]\d{3})++(?!\d)|\d++)")
_WORD = r"[^\W\d_][^\s\d!-@|·•：（），]*"
_WORD_BEFORE = re.compile(rf"({_WORD})[ .#(（]*([:：]?) ?$")
_WORD_AFTER = re.compile(rf" ?({_WORD})")
_JOINT = re.compile(r"[-.,:/]")
_SEPARATOR = re.compile(r"[|·•/,，–—]| - ")
_WORDS = re.compile(
    rf"[\u3040-\u9fff]{{1,2}}|{_WORD}"
)  # Where there are no spaces, about two signs.


class Tick(NamedTuple):
    """`label` is the word that names the number. `is_own` says that it stands in the main text."""

    label: str
    old: int
    new: int
    is_own: bool


def wording(line: str) -> tuple[str, ...]:
    return tuple(_NUMBER.split(line)[::2])


def labels_in(text: str) -> set[str]:
    lines = (" ".join(line.split()) for line in text.splitlines() if len(line) <= LONGEST_LINE)
    split = map(_NUMBER.split, lines)
    return {_label(parts, place) for parts in split for place in range(1, len(parts), 2)}


def ticks_between(old: str, new: str, is_own: bool) -> list[Tick]:
    """Empty unless all that differs could be counters: named whole numbers in a short line.

    A figure in a sentence of the main text never could.
    """
    if len(new) > LONGEST_LINE or wording(old) != wording(new) or names_stakes(new):
        return []
    before, after = _NUMBER.split(old), _NUMBER.split(new)
    places = [place for place in range(1, len(after), 2) if before[place] != after[place]]
    if is_own and (is_sentence(new) or not all(_is_field(after, place) for place in places)):
        return []
    ticks = [
        Tick(_label(after, at), _value(before[at]), _value(after[at]), is_own) for at in places
    ]
    return ticks if all(tick.label for tick in ticks) else []


def _is_field(parts: list[str], place: int) -> bool:
    """Whether a number follows a colon, or stands apart with only a few words."""
    left, right = _SEPARATOR.split(parts[place - 1])[-1], _SEPARATOR.split(parts[place + 1])[0]
    words = _WORDS.findall(f"{left} {right}")
    return left.rstrip().endswith((":", "：")) or len(words) <= MOST_FIELD_WORDS


def _label(parts: list[str], place: int) -> str:
    """Empty for a bare number, and for part of a date, a time, a version or a fraction."""
    left, right = parts[place - 1], parts[place + 1]
    if (place > 1 and _JOINT.fullmatch(left)) or (parts[place + 2 :] and _JOINT.fullmatch(right)):
        return ""
    before, after = _WORD_BEFORE.search(left), _WORD_AFTER.match(right)
    if before and (before[2] or not after):
        return f"{before[1]} {after[1]}" if after else before[1]
    return after[1] if after else ""


def _value(number: str) -> int:
    return int("".join(filter(str.isdecimal, number))[:LONGEST_LINE])
