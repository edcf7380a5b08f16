"""Telling when a page is another page again: digests, sketches and gists."""

import re
from typing import NamedTuple
from urllib.parse import unquote_plus

from xxhash import xxh3_64_intdigest

from tamis.net.urls import key_of
from tamis.text.volatile import steady
from tamis.text.words import chunks, spaced

SKETCH_SIZE = 96
SHORT_PAGE = 3000
UNRELATED = 0.2

_DATE_NAMES = frozenset(
    name[:length]
    for name in b"""january february march april may june july august september october november
    december monday tuesday wednesday thursday friday saturday sunday""".split()
    for length in (3, 9)
)
_NUMBER = re.compile(r"\d{1,18}")
_DATE_OR_TIME = re.compile(
    r"(?<!\d)(?:(?:\d\d?[-/. ]){0,2}(?:1[89]|2[01])\d\d(?:[-/.]\d\d?){0,2}"
    r"|\d?\d:\d\d(?::\d\d)?)(?!\d)"
)


class Bands(NamedTuple):
    """The keys under which a page is found by its duplicates.

    Near duplicates very likely share `even` or `odd`, which join the title with the least terms of
    each parity. Their `hint`s, which have a bit for each of the least terms, differ in few bits.
    """

    even: int
    odd: int
    digest: int
    hint: int

    @classmethod
    def of(cls, title: str, sketch: bytes, digest: int) -> Bands:
        least = memoryview(sketch[:80]).cast("I").tolist()
        groups = ([term for term in least[:16] if term % 2 == odd][:2] for odd in (0, 1))
        even, odd = (key_of(f"{title} {group}") for group in groups)
        return cls(even, odd, digest, sum({1 << term % 63 for term in least}))

    @property
    def keys(self) -> list[int]:
        return [self.even, self.odd, self.digest]


class Fingerprint(NamedTuple):
    """Enough of a page to tell whether a later answer is still that page."""

    digest: int
    sketch: bytes

    def is_related(self, other: Fingerprint) -> bool:
        """A page of bare numbers has no sketch."""
        is_alike = bool(self.sketch) and resemblance(self.sketch, other.sketch) >= UNRELATED
        return self.digest == other.digest or is_alike


def term_sketch(bag: bytes) -> bytes:
    """A bag's least terms. They are hashes in order, so this sketch is rough but costs nothing."""
    return bag[: 4 * min(SKETCH_SIZE, len(bag) // 5)]


def resemblance(first: bytes, second: bytes) -> float:
    """An estimate of the Jaccard similarity of two sets, from their sketches."""
    one, other = (set(memoryview(packed).cast("I")) for packed in (first, second))
    union = sorted(one | other)[:SKETCH_SIZE]
    return len(one.intersection(other, union)) / len(union) if union else 1.0


def gist(title: str, texts: bytes, url: str) -> int:
    """A key for a page's wording, without its numbers, its dates and what its own address says.

    Two days of an empty calendar have one gist, and so has a wall wherever it is met.
    """
    said = title.encode(errors="replace") + b" " + texts
    if len(said) > SHORT_PAGE:
        return xxh3_64_intdigest(said.translate(None, b"0123456789"))
    ignored = _DATE_NAMES.union(chunks(unquote_plus(url.split("/", 3)[-1])))
    wording = [w for w in spaced(said).split() if w not in ignored and (w.isalpha() or w > b"\x7f")]
    return xxh3_64_intdigest(b" ".join(wording))


def figures(text: str, url: str) -> int:
    """A key for the numbers that the gist leaves out, but for dates, counters and the address's.

    Two draws of a lottery have one gist and different figures.
    """
    steps = (int(number) + step for number in _NUMBER.findall(url) for step in (-1, 0, 1))
    own = {*chunks(unquote_plus(url)), *(b"%d" % number for number in steps)}
    lines = (steady(line) for line in text.splitlines() if _NUMBER.search(line))
    found = chunks(_DATE_OR_TIME.sub(" ", "\n".join(lines)))
    numbered = (
        word.lstrip(b"0") or b"0" for word in found if word not in own and not word.isalpha()
    )
    return xxh3_64_intdigest(b" ".join([word for word in numbered if word not in own]))
