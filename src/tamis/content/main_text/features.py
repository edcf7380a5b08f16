"""The evidence about each block of a page, as the rows of a matrix.

A box holds a run of blocks, so a sum over a box is the difference of two running sums, and a sum
over the boxes around a block is a running sum of what each box adds at its start and takes back at
its end. Nothing here loops over the tree.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from math import fsum, log1p
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from tamis.content.main_text import marks
from tamis.content.main_text.outline import Outline

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

# A block is seen with the least boxes around it that hold these shares of the page's text.
SCALES = (0.03, 0.15, 0.5)
# The core is the least box with these shares of what seems to be content.
CORE_SHARES = (0.5, 0.8)
SAMPLED_CHARACTERS = 160
PROSE_BYTES = 80
KINDS = ("article", "forum", "product", "list")

_OF_BLOCKS = marks.BOLD | marks.TIME | marks.PARAGRAPH
_BITS = 1 << np.arange(marks.MARK_COUNT, dtype=np.int32)[:, None]
# The marks that say more of a box that holds little else than of one further out.
_NEAR_BITS = _BITS[_BITS & (marks.NAMES | marks.TIGHT | marks.ARTICLE | marks.FORM) > 0][:, None]
_PAGE_MARKS = (marks.MAIN, marks.ARTICLE, marks.STORY)
_SHARES = np.array([0, *SCALES], np.float32)[:, None]
_DIGITS = b"0123456789"
# Each class of bytes has ten bits of one number, so that one sum counts them all.
_CLASSES = (b".!?", b",;:", _DIGITS, bytes(range(65, 91)), b" ", b"$%|/@>*\t\n")
_SHIFTS = 10 * np.arange(len(_CLASSES))[:, None]
_COUNTERS = np.array(
    [sum((byte in each) << 10 * n for n, each in enumerate(_CLASSES)) for byte in range(256)]
)
_STOPS = frozenset('.!?。！？؟।"”)')


@dataclass(slots=True)
class PageClaims:
    """What a page says of itself in its head. `kinds` are among `KINDS`.

    `about_product` is the description in its product's JSON-LD, on one line.
    """

    title: str = ""
    description: str = ""
    kinds: frozenset[str] = frozenset()
    about_product: str = ""


class BlockEvidence:
    """`rows` has a row for each block. `context` adds what is thought of the blocks near it."""

    def __init__(self, page: Outline, claims: PageClaims) -> None:
        self.page, self.claims, self.count = page, claims, len(page.texts)
        texts, count = page.texts, self.count
        boxes = _table(page.parents, page.starts, page.ends, page.marks, page.kinds)
        self.parents, self.starts, self.ends, self.marks, kinds = boxes
        # A text that comes again has the number of its first block.
        firsts = list(map(dict[str, int]().setdefault, texts, range(count), strict=True))
        blocks = _table(page.owners, page.within, page.linked, page.unlinked, firsts)
        self.owners, self.within, linked, unlinked, self.firsts = blocks
        self.is_repeat = self.firsts != np.arange(count)
        lengths = _floats(linked + unlinked)
        samples = "\0".join([*[text[:SAMPLED_CHARACTERS] for text in texts], ""])
        sampled = np.frombuffer(samples.encode(errors="replace"), np.uint8)
        ends = (sampled == 0).nonzero()[0]
        starts = np.concatenate([[0], ends[:-1] + 1])
        self.classes = np.add.reduceat(_COUNTERS.take(sampled), starts) >> _SHIFTS & 1023
        self.has_digits = self.classes[_CLASSES.index(_DIGITS)] > 0
        self.sampled = _floats(ends - starts)
        # In bytes, since a Chinese character says about as much as three Latin letters.
        self.sizes = lengths * self.sampled / np.minimum(lengths, SAMPLED_CHARACTERS)
        self.linked = _floats(linked) / lengths
        self.weights = np.minimum(self.sizes, 1500) * (1 - 0.8 * self.linked)
        held = self.in_boxes(self.weights)
        self.total, self.shares = held.item(0), held / held[0]
        self.groups = self._groups()
        # Blocks are twins if the last three boxes that lead to them are of the same kinds, which
        # is all that nested replies have in common.
        own_kinds = kinds[self.owners]
        self.twins = np.sort(own_kinds).searchsorted(own_kinds)
        self.twin_counts = _floats(np.bincount(self.twins)[self.twins])
        self.is_prose = (self.sizes > PROSE_BYTES) & (self.linked < 0.5)

    def reach(self) -> Floats:
        """How far each box's name counts. A name such as has-sidebar on the whole page is idle."""
        return _floats(np.minimum(1, 2 * (1 - self.shares)))

    def around(self, values: Floats) -> Floats:
        """For each block, the sum of a value over the boxes that hold it."""
        size = self.count + 1
        steps = np.bincount(self.starts, values, size) - np.bincount(self.ends, values, size)
        return _floats(steps.cumsum()[:-1])

    def rows(self, name_scores: Floats) -> Floats:
        """`name_scores` says of each box how much its class names sound like content."""
        count, own = self.count, self._own()
        inherited, near = self._inherited()
        is_prose = (self.sizes > PROSE_BYTES) * (1 - self.linked)
        is_heading = inherited & marks.HEADING > 0
        traits = _floats([is_heading, self.linked, is_prose, *own[:3]])
        named = name_scores * self.reach()
        prose = (self.weights * is_prose).cumsum()
        before = prose / (prose.item(-1) + 1)
        places = np.arange(count, dtype=np.float32)
        title = int((is_title := inherited & marks.TITLE > 0).argmax())
        from_title = (places - title) * is_title.item(title)
        twin_weights = self._of_twins(self.weights)
        twin_shares = twin_weights * self.twin_counts / self.total
        columns = [
            *own[3:],
            self.around(named),
            self.around(np.minimum(named, 0)),
            named[self.owners],
            np.log(self.sizes) / 3,
            before,
            4 * before * (1 - before),
            places / count,
            np.sign(from_title),
            np.log1p(np.abs(from_title)) / 3,
            np.log(self.twin_counts) / 2,
            np.sqrt(twin_shares),
            np.log1p(twin_weights) / 3,
            self._of_twins(is_prose),
        ]
        every = int(np.bitwise_or.reduce(inherited))
        page_wide = [
            *[kind in self.claims.kinds for kind in KINDS],
            *[every & mark > 0 for mark in _PAGE_MARKS],
            log1p(prose.item(-1)) / 8,
            prose.item(-1) / self.total,
            twin_shares.max(),
        ]
        sizes = _floats(self.ends - self.starts)
        return np.concatenate(
            [
                traits[1:],
                _floats(columns),
                np.sqrt(_floats(self.classes) / self.sampled) * 2,
                inherited.astype(np.int32) & _BITS != 0,
                near.astype(np.int32) & _NEAR_BITS != 0,
                np.sqrt(self.shares)[self.groups],
                (np.log(sizes) / 3)[self.groups],
                (self.in_boxes(traits[1:]) / sizes).take(self.groups, 1).reshape(-1, count),
                _beside(traits[:3], 1),
                _floats(page_wide).repeat(count).reshape(-1, count),
            ],
            dtype=np.float32,
        ).T

    def context(self, chances: Floats) -> Floats:
        """What a first judgement made of each block, its neighbours, its twins and its boxes."""
        mass = chances * self.weights
        held = self.in_boxes(mass)
        total = held.item(0)
        before, shares = mass.cumsum() / (total + 1), held / (total + 1)
        columns = [chances, self._of_twins(chances), before, np.sqrt(np.abs(before * (1 - before)))]
        for least in CORE_SHARES:
            depths = self.around(_floats(shares >= least))
            steps_out = depths.max() - depths
            columns += [_floats(steps_out == 0), np.log1p(steps_out) / 2]
        return np.concatenate(
            [
                _floats(columns),
                _floats([log1p(total) / 8, total / self.total]).repeat(self.count).reshape(2, -1),
                _beside(chances[None], 1),
                _beside(chances[None], 2),
                (held / (self.shares * self.total))[self.groups],
                np.sqrt(np.abs(shares))[self.groups],
            ]
        ).T

    def _own(self) -> list[NDArray[np.bool_]]:
        """What a block's text is like, in any language. The first three are pooled over boxes."""
        texts, claims = self.page.texts, self.claims
        summary = claims.description[:40] or "\0"
        return [
            _mask([text[-1] in _STOPS for text in texts]),
            np.bincount(self.firsts)[self.firsts] > 1,
            _mask(map(str.endswith, texts, repeat(("…", "...", "…]")))),
            self.is_repeat,
            _mask(map(claims.title.__contains__, texts)) & (self.sampled > 10),
            _mask([summary in text for text in texts]),
        ]

    def _inherited(self) -> tuple[Indices, Indices]:
        """The marks of all the boxes around each block, and of those that hold little else."""
        found = self.marks & ~((self.shares > 0.7) * (marks.NAMES | marks.FORM | marks.HIDDEN))
        above = self.parents
        while np.count_nonzero(above):
            found, above = found | found[above], above[above]
        near = self.marks[self.owners] | self.marks[self.groups[0]]
        return found[self.owners] | self.within & _OF_BLOCKS, near

    def _groups(self) -> Indices:
        """For each block, the least box with other blocks, and the least at each of `SCALES`."""
        enough = (self.shares >= _SHARES) & (self.ends - self.starts > 1)
        places = np.arange(enough.size).reshape(enough.shape)
        above = np.where(enough, places, self.parents + places[:, :1]).ravel()
        while np.count_nonzero(above != (higher := above[above])):
            above = higher[higher]
        groups: Indices = above.reshape(enough.shape).take(self.owners, 1) - places[:, :1]
        return groups

    def _of_twins(self, values: Floats) -> Floats:
        """For each block, the mean of a value over its twins."""
        return _floats(np.bincount(self.twins, values)[self.twins] / self.twin_counts)

    def in_boxes(self, values: Floats) -> Floats:
        sums = np.zeros((*values.shape[:-1], self.count + 1))
        sums[..., 1:] = values
        sums = sums.cumsum(-1)
        return _floats(sums.take(self.ends, -1) - sums.take(self.starts, -1))


def name_scores(page: Outline, weights: Mapping[bytes, float]) -> Floats:
    distinct = set(page.names)
    scores = {names: fsum(map(weights.get, words_of(names), repeat(0.0))) for names in distinct}
    return np.fromiter(map(scores.__getitem__, page.names), np.float32, len(page.names))


def words_of(names: bytes) -> set[bytes]:
    return set(names.split())


def _table(*rows: Sequence[int]) -> Indices:
    """Packing is several times as quick as NumPy's own conversion of a list."""
    pack = Struct(f"{len(rows[0])}n").pack
    table = np.frombuffer(b"".join([pack(*row) for row in rows]), np.intp)
    return table.reshape(len(rows), -1)


def _mask(values: Iterable[bool]) -> NDArray[np.bool_]:
    return np.frombuffer(bytes(values), np.bool_)


def _floats(values: object) -> Floats:
    return np.asarray(values, np.float32)


def _beside(values: Floats, step: int) -> Floats:
    """Each row as it is `step` blocks earlier, and as it is that many later."""
    shifted = np.zeros((2, *values.shape), np.float32)
    shifted[0, :, step:], shifted[1, :, :-step] = values[:, :-step], values[:, step:]
    return shifted.reshape(-1, values.shape[1])
