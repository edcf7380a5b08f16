"""Telling when a page is another page again: fingerprints, and the error pages that say 200."""

import re
from urllib.parse import unquote_plus

import numpy as np
from xxhash import xxh3_64_intdigest

from tamis.content.document import Document
from tamis.net.urls import key_of
from tamis.text.words import chunks, spaced

SKETCH_SIZE = 96
SHORT_PAGE, LONG_PAGE = 3000, 20_000
FEW_DIGITS = 300

_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_NUMBER = re.compile(r"\b\d{1,18}\b", re.ASCII)
_DATE_NAMES = b"""january february march april may june july august september october november
    december monday tuesday wednesday thursday friday saturday sunday""".split()
_DATE_PARTS = frozenset(
    [name[:length] for name in _DATE_NAMES for length in (3, 9)]
    + [form % n for n in (*range(61), *range(1800, 2201)) for form in (b"%d", b"%02d")]
)
_MISSING = re.compile(
    r"\b404\b(?:\W+(?:error|page|not)|\W*$)|\berror\W+404\b|(?:page|file|article|product) not found"
    r"|^not found|(?:page|url)\b[^.]{0,40}(?:not be found|n't be found|not found|(?:not|n't) exist"
    r"|no longer (?:exists|available))|(?:not|n't|cannot) find (?:the|that|this) page"
    r"|nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|pagina non trovata"
    r"|página não encontrada|страница не найдена|غير موجودة|页面不存在|ページが見つかりません"
)


def term_sketch(bag: bytes) -> bytes:
    """A bag's least terms. They are hashes in order, so this sketch is rough but costs nothing."""
    return bag[: 4 * min(SKETCH_SIZE, len(bag) // 5)]


def shingle_sketch(text: str) -> bytes:
    """The smallest hashes of the text's shingles, in order (Broder's bottom-k sketch).

    A shingle is the 16 bytes from a space or from a character of an unspaced script, so that
    no word is cut out in Python and the whole text counts, however long it is.
    """
    data = f" {text:<16}".encode(errors="replace") + bytes(16)
    octets = np.frombuffer(data, np.uint8, len(data) - 16)
    starts = np.flatnonzero((octets == 32) | (octets >= 0xE0))
    windows = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    hashes = (windows[starts] * _MIX[0] ^ windows[starts + 8]) * _MIX[1]
    smallest = (hashes >> np.uint64(32)).astype("<u4")
    if len(smallest) > 4 * SKETCH_SIZE:
        smallest = np.partition(smallest, 4 * SKETCH_SIZE)[: 4 * SKETCH_SIZE]
    smallest.sort()
    distinct = smallest[np.concatenate(([True], smallest[1:] != smallest[:-1]))]
    return bytes(distinct[:SKETCH_SIZE])


def bands(title: str, sketch: bytes) -> list[int]:
    """Keys that two near duplicates very likely share: the title with the least even terms, and
    with the least odd ones."""
    values = memoryview(sketch[:64]).cast("I").tolist()
    groups = ([value for value in values if value % 2 == odd][:2] for odd in (0, 1))
    return [key_of(f"{title} {group}") for group in groups]


def hint(sketch: bytes) -> int:
    """A bit for each of the least terms. The hints of near duplicates differ in few bits."""
    return sum({1 << value % 63 for value in memoryview(sketch[:80]).cast("I")})


def resemblance(first: bytes, second: bytes) -> float:
    """An estimate of the Jaccard similarity of two sets, from their sketches."""
    one, other = (set(memoryview(packed).cast("I")) for packed in (first, second))
    union = sorted(one | other)[:SKETCH_SIZE]
    return len(one.intersection(other, union)) / len(union) if union else 1.0


def gist(title: str, texts: bytes, url: str) -> int:
    """A key for what a page says, leaving out its dates and what its own address says.

    Two months of an empty calendar have one gist. Two pages of a real listing do not.
    """
    said = title.encode(errors="replace") + b" " + texts
    if len(said) <= SHORT_PAGE:
        own = set(chunks(unquote_plus(url.split("/", 3)[-1])))
        own |= {b"%d" % (int(n) + step) for n in _NUMBER.findall(url) for step in (-1, 1)}
        said = b" ".join([w for w in spaced(said).split() if w not in _DATE_PARTS and w not in own])
    elif len(said) <= LONG_PAGE:
        wordy = said.translate(None, b"0123456789")
        said = wordy if len(said) - len(wordy) < FEW_DIGITS else said
    return xxh3_64_intdigest(said)


def says_not_found(document: Document) -> bool:
    """Whether a page that answered 200 is a short notice that there is no such page."""
    if len(document.text) > 500:
        return False
    return any(_MISSING.search(part.lower()) for part in (document.title, document.text[:200]))
