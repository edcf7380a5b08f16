"""Site furniture: a block that most of a site's pages repeat is no part of any page's text.

Each page's `blocks` records what the lone reading made of its text blocks. A sample of these gives
the site's `Furniture`, and that corrects each page's text without its body being parsed again.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

LEAST_PAGES = 6
COMMON_SHARE = 0.5
MOST_KEYS = 4096
# A longer run of repeated text is a story that is told at many addresses.
LONGEST_RUN = 1500
# A shorter block amid a page's own text is a label, such as "Returns:" or "New in version 3".
LABEL_CHARACTERS = 60


class Grade(IntEnum):
    """What the lone reading makes of a block, and so what knowledge of the site can do to it."""

    OUT = 0
    DOUBTFUL = 1  # Out, unless no other page has it.
    IN = 2  # In, unless most pages have it.
    HEADING = 3  # In, unless all that it heads is cut.
    FIRM = 4


# The key of the page's subject, and whether the page is an index.
HEADER = struct.Struct("<I?")
# `length` is in tens of characters. `is_spaced` says that a blank line follows it in a main text.
# The gaps are the lines of uncounted blocks since the last record, in the text and in the aside.
RECORD = struct.Struct("<IBBB?HH")
_RECORD = np.dtype(
    [
        *[("key", "<u4"), ("grade", "u1"), ("length", "u1"), ("lines", "u1")],
        *[("is_spaced", "?"), ("text_gap", "<u2"), ("aside_gap", "<u2")],
    ]
)


@dataclass(frozen=True)
class Furniture:
    """The blocks on most of a site's pages, and those on more than one. Empty, it does nothing."""

    common: frozenset[int] = frozenset()
    repeated: frozenset[int] = frozenset()
    is_known: bool = False

    def __bool__(self) -> bool:
        return self.is_known

    def pack(self) -> bytes:
        keys = [len(self.common), *sorted(self.common), *sorted(self.repeated)]
        return np.array(keys, "<u4").tobytes() if self else b""

    @classmethod
    def unpack(cls, packed: bytes) -> Furniture:
        if not packed:
            return cls()
        count, *keys = np.frombuffer(packed, "<u4").tolist()
        return cls(frozenset(keys[:count]), frozenset(keys[count:]), True)


def furniture_of(sample: Iterable[bytes]) -> Furniture:
    """From the `blocks` of a site's pages, in any order.

    An index page quotes stories, and pages with one title and heading may tell the same story. So
    the first does not count towards what is common, and the second count once.
    """
    pages = [(HEADER.unpack_from(blocks), _records(blocks)) for blocks in sample if blocks]
    stories = [(subject, records) for (subject, is_index), records in pages if not is_index]
    if (count := len({subject for subject, _ in stories})) < LEAST_PAGES:
        return Furniture()
    common = _counted(stories, max(LEAST_PAGES - 1, COMMON_SHARE * count))
    every = [(number, records) for number, (_, records) in enumerate(pages)]
    records = np.frombuffer(b"".join(each.tobytes() for _, each in every), _RECORD)
    left_out = records["key"][records["grade"] < Grade.IN]
    repeated = _counted(every, 2)
    repeated = repeated[np.isin(repeated, left_out)]
    return Furniture(
        frozenset(common[:MOST_KEYS].tolist()), frozenset(repeated[:MOST_KEYS].tolist()), True
    )


def _counted(pages: Sequence[tuple[int, NDArray[np.void]]], least: float) -> NDArray[np.integer]:
    """The keys that come with at least so many distinct numbers, the most frequent first."""
    pairs = [each["key"].astype(np.uint64) << 32 | np.uint64(number) for number, each in pages]
    ordered = np.sort(np.concatenate(pairs))  # Far quicker than `np.unique`, which hashes them.
    keys, counts = np.unique(
        ordered[np.diff(ordered, prepend=np.uint64(0)) > 0] >> 32, return_counts=True
    )
    return keys[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)]]


def _records(blocks: bytes) -> NDArray[np.void]:
    return np.frombuffer(blocks, _RECORD, offset=HEADER.size)


def moves(blocks: bytes, furniture: Furniture | None) -> list[int]:
    """The records whose blocks leave the main text, or join it."""
    if not (furniture and blocks):
        return []
    records = list(RECORD.iter_unpack(blocks[HEADER.size :]))
    doubtful, least_in = int(Grade.DOUBTFUL), int(Grade.IN)
    joining = {
        place
        for place, record in enumerate(records)
        if record[1] == doubtful and record[0] not in furniture.repeated
    }
    common_grades = {record[1] for record in records if record[0] in furniture.common}
    if common_grades.isdisjoint((doubtful, least_in)):  # No other block leaves by itself.
        return sorted(joining)
    text = [
        _Block(place, grade, 10 * length, key in furniture.common)
        for place, (key, grade, length, *_) in enumerate(records)
        if grade >= least_in or place in joining
    ]
    return sorted({*joining, *_leaving(text)})


@dataclass(slots=True)
class _Block:
    place: int
    grade: int
    length: int
    is_common: bool


def _leaving(text: list[_Block]) -> list[int]:
    own = [n for n, each in enumerate(text) if not each.is_common and each.grade != Grade.HEADING]
    if not own:
        return []
    leaving = []
    for before, after in zip([-1, *own], [*own, len(text)], strict=True):
        run = text[before + 1 : after]
        if not run or sum(block.length for block in run) > LONGEST_RUN:
            continue
        is_inside = before >= 0 and after < len(text)
        # What stands under the next heading back: something that is cut, and something that stays.
        has_cut, has_text = False, after < len(text)
        for block in reversed(run):
            if block.grade == Grade.HEADING:
                if block.is_common and has_cut and not has_text:
                    leaving.append(block.place)
                has_cut = has_text = False
            elif block.grade == Grade.FIRM or (is_inside and block.length < LABEL_CHARACTERS):
                has_text = True
            else:
                leaving.append(block.place)
                has_cut = True
    return leaving


def change_key(blocks: bytes, furniture: Furniture | None) -> int:
    """0 if the furniture leaves a page as it was read alone, and else a key for how it differs."""
    moved = moves(blocks, furniture)
    return xxh3_64_intdigest(str(moved).encode()) >> 2 | 1 if moved else 0


def revised(
    text: str,
    aside: str,
    blocks: bytes,
    furniture: Furniture | None,
    applied: Furniture | None = None,
) -> tuple[str, str]:
    """A page's text and aside under `furniture`, from what they are under `applied`, or alone."""
    was_moved, is_moved = set(moves(blocks, applied)), set(moves(blocks, furniture))
    if was_moved == is_moved:
        return text, aside
    # Each pair is the aside's and the text's, so that "is in the text" picks one.
    old = (aside.split("\n") if aside else [], [*text.split("\n"), ""])
    new: tuple[list[str], list[str]] = ([], [])
    read = [0, 0]

    def take(side: int, count: int) -> list[str]:
        read[side] += count
        return old[side][read[side] - count : read[side]]

    for place, record in enumerate(RECORD.iter_unpack(blocks[HEADER.size :])):
        _, grade, _, count, is_spaced, text_gap, aside_gap = record
        new[0].extend(take(0, aside_gap))
        new[1].extend(take(1, text_gap))
        was_in, is_in = ((grade >= Grade.IN) != (place in each) for each in (was_moved, is_moved))
        lines = take(was_in, count + (was_in and is_spaced))[:count]
        new[is_in].extend(lines + [""] * (is_in and is_spaced))
    return "\n".join(new[1] + old[1][read[1] :]).rstrip("\n"), "\n".join(new[0] + old[0][read[0] :])
