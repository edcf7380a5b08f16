"""The evidence about each block of a page, as the rows of a matrix.

A box holds a run of blocks, so a sum over a box is the difference of two running sums, and a sum
over the boxes around a block is a running sum of what each box adds at its start and takes back at
its end. Nothing here loops over the tree.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from math import fsum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tamis.content.main_text import marks
from tamis.content.main_text.outline import Outline

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

# A block is seen with the least boxes around it that hold these shares of the page's text.
SCALES = (0.03, 0.15, 0.5)
SAMPLED_CHARACTERS = 160
PROSE_BYTES = 80
KINDS = ("article", "forum", "product", "list")

_OF_BLOCKS = marks.BOLD | marks.TIME | marks.PARAGRAPH
_BITS = 1 << np.arange(marks.MARK_COUNT)
_STOP, _COMMA, _DIGIT, _CAPITAL, _SPACE, _SIGN = range(1, 7)
_CLASSES = np.zeros(256, np.intp)
for _class, _members in enumerate(
    (b".!?", b",;:", b"0123456789", bytes(range(65, 91)), b" ", b"$%|/@>*\t\n"), 1
):
    _CLASSES[list(_members)] = _class
_STOPS = tuple('.!?。！？؟।"”)')


@dataclass(slots=True)
class PageClaims:
    """What a page says of itself in its head. `kinds` are among `KINDS`."""

    title: str = ""
    description: str = ""
    kinds: frozenset[str] = frozenset()


class BlockEvidence:
    """`rows` has a row for each block. `context` adds what is thought of the blocks near it."""

    def __init__(self, page: Outline, claims: PageClaims) -> None:
        self.page, self.claims, self.count = page, claims, len(page.texts)
        self.owners, self.parents = _indices(page.owners), _indices(page.parents)
        self.starts, self.ends = _indices(page.starts), _indices(page.ends)
        self.within, self.marks = _indices(page.within), _indices(page.marks)
        self.lengths = _floats(_indices(list(map(len, page.texts))))
        self.samples = [text[:SAMPLED_CHARACTERS].encode(errors="replace") for text in page.texts]
        self.sampled = _indices(list(map(len, self.samples)))
        # In bytes, since a Chinese character says about as much as three Latin letters.
        self.sizes = self.lengths * _floats(self.sampled) / self.lengths.clip(1, SAMPLED_CHARACTERS)
        self.linked = np.minimum(_floats(_indices(page.linked)) / self.lengths, 1)
        self.weights = np.minimum(self.sizes, 1500) * (1 - 0.8 * self.linked)
        self.shares = self.in_boxes(self.weights) / self.weights.sum()
        self.groups = self._groups()
        self.twins, self.near_twins = self._twins()
        self.is_prose = (self.sizes > PROSE_BYTES) & (self.linked < 0.5)
        first: dict[str, int] = {}
        self.firsts = np.array([first.setdefault(text, n) for n, text in enumerate(page.texts)])
        self.is_repeat = self.firsts != np.arange(self.count)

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
        own, box_marks = self._own(), self.marks
        inherited, near = self._inherited(box_marks)
        marked = _floats(inherited[:, None] & _BITS > 0)
        is_prose = _floats((self.sizes > PROSE_BYTES) * (1 - self.linked))
        traits = np.array([self.linked, is_prose, own[0], own[1], own[2]])
        named = name_scores * self.reach()
        names = [self.around(named), self.around(np.minimum(named, 0)), named[self.owners]]
        prose = (self.weights * is_prose).cumsum()
        before = prose / (prose[-1] + 1)
        places = np.arange(self.count)
        titles = np.flatnonzero(inherited & marks.TITLE)
        from_title = places - titles[0] if len(titles) else np.zeros(self.count)
        twin_counts = np.bincount(self.twins)[self.twins]
        twin_shares = np.bincount(self.twins, self.weights)[self.twins] / self.weights.sum()
        columns = [
            *own,
            *names,
            self.linked,
            is_prose,
            np.log(self.sizes) / 3,
            before,
            4 * before * (1 - before),
            places / self.count,
            np.sign(from_title),
            np.log1p(np.abs(from_title)) / 3,
            np.log(twin_counts) / 2,
            np.sqrt(twin_shares),
            np.log(np.bincount(self.near_twins)[self.near_twins]) / 2,
            _mean_by(self.near_twins, is_prose),
            np.log1p(twin_shares * self.weights.sum() / twin_counts) / 3,
        ]
        group_sizes = (self.ends - self.starts)[self.groups]
        page_wide = [
            *(kind in self.claims.kinds for kind in KINDS),
            *(marked[:, [_bit(marks.MAIN), _bit(marks.ARTICLE), _bit(marks.STORY)]].max(0)),
            np.log1p(prose[-1]) / 8,
            prose[-1] / self.weights.sum(),
            twin_shares.max(),
        ]
        return np.concatenate(
            [
                _floats(columns),
                marked.T,
                near[None, :] & _BITS[:, None] > 0,
                np.sqrt(self.shares[self.groups]),
                np.log(group_sizes) / 3,
                self._means(traits, np.ones(self.count, np.float32)),
                _beside(_floats([self.linked, is_prose, marked[:, _bit(marks.HEADING)]]), 1),
                np.broadcast_to(_floats(page_wide)[:, None], (len(page_wide), self.count)),
            ],
            dtype=np.float32,
        ).T

    def context(self, chances: Floats) -> Floats:
        """What a first judgement made of each block, its neighbours, its twins and its boxes."""
        mass = chances * self.weights
        before = mass.cumsum() / (mass.sum() + 1)
        held = self.in_boxes(mass) / (mass.sum() + 1)
        twins = [_mean_by(each, chances) for each in (self.twins, self.near_twins)]
        # The core is the least box with most of what seems to be content.
        cores = [self.around(_floats(held >= share)) for share in (0.5, 0.8)]
        columns = [chances, *twins, before, np.sqrt(np.abs(before * (1 - before)))]
        columns += [core >= core.max() for core in cores]
        columns += [np.log1p(core.max() - core) / 2 for core in cores]
        columns.append(np.full(self.count, np.log1p(mass.sum()) / 8))
        columns.append(np.full(self.count, mass.sum() / self.weights.sum()))
        window = np.convolve(chances, np.full(5, 0.2, np.float32))
        return np.concatenate(
            [
                _floats([*columns, window[: self.count], window[4:]]),
                _beside(chances[None], 1),
                _beside(chances[None], 2),
                self._means(chances[None], self.weights),
                np.sqrt(np.abs(held[self.groups])),
            ],
            dtype=np.float32,
        ).T

    def _own(self) -> Floats:
        """What a block's text is like, in any language. The first three are pooled over boxes."""
        texts, claims = self.page.texts, self.claims
        classes = _CLASSES[np.frombuffer(b"".join(self.samples), np.uint8)]
        classes += np.repeat(np.arange(0, 7 * self.count, 7), self.sampled)
        counts = np.bincount(classes, minlength=7 * self.count).reshape(-1, 7).T
        title, summary = claims.title, claims.description[:40] or "\0"
        return _floats(
            [
                [text.endswith(_STOPS) for text in texts],
                np.bincount(self.firsts)[self.firsts] > 1,
                [text.endswith(("…", "...", "…]")) for text in texts],
                self.is_repeat,
                [len(text) > 10 and text in title for text in texts],
                [summary in text for text in texts],
                *np.sqrt(counts[1:] / self.sampled) * 2,
            ]
        )

    def _inherited(self, box_marks: Indices) -> tuple[Indices, Indices]:
        """The marks of all the boxes around each block, and of those that hold little else."""
        idle = np.where(self.shares > 0.7, marks.NAMES | marks.FORM | marks.HIDDEN, 0)
        found, above = box_marks & ~idle, self.parents
        while above.any():
            found, above = found | found[above], above[above]
        near = box_marks[self.owners] | box_marks[self.groups[0]]
        return found[self.owners] | self.within & _OF_BLOCKS, near | self.within & marks.PARAGRAPH

    def _groups(self) -> Indices:
        """For each block, the least box with other blocks, and the least at each of `SCALES`."""
        is_shared = self.ends - self.starts > 1
        enough = np.array([is_shared, *(is_shared & (self.shares >= least) for least in SCALES)])
        places = np.arange(enough.size).reshape(enough.shape)
        above = np.where(enough, places, self.parents + places[:, :1]).ravel()
        while (above != (higher := above[above])).any():
            above = higher
        groups: Indices = above.reshape(enough.shape)[:, self.owners] - places[:, :1]
        return groups

    def _twins(self) -> tuple[Indices, Indices]:
        """Numbers that blocks share if boxes of the same kinds lead to them: all the way from the
        body, and for the last three steps, which is all that nested replies have in common."""
        kinds, size = _indices(self.page.kinds), self.count + 1
        paths = np.bincount(self.starts, kinds, size) - np.bincount(self.ends, kinds, size)
        return _numbered(paths.cumsum()[:-1]), _numbered(kinds[self.owners])

    def in_boxes(self, values: Floats) -> Floats:
        sums = np.zeros((*values.shape[:-1], self.count + 1))
        values.cumsum(-1, float, sums[..., 1:])
        return _floats(sums.take(self.ends, -1) - sums.take(self.starts, -1))

    def _means(self, values: Floats, weights: Floats) -> Floats:
        """The mean of each row of `values` over each of a block's groups."""
        means = self.in_boxes(values * weights) / self.in_boxes(weights)
        return means.take(self.groups, 1).reshape(-1, self.count)


def name_scores(page: Outline, weights: Mapping[bytes, float]) -> Floats:
    zeros = repeat(0.0)
    scores = {names: fsum(map(weights.get, names, zeros)) for names in set(page.names)}
    return _floats([scores[names] for names in page.names])


def _indices(values: Sequence[int]) -> Indices:
    return np.fromiter(values, np.intp, len(values))


def _floats(values: object) -> Floats:
    return np.asarray(values, np.float32)


def _numbered(keys: NDArray[Any]) -> Indices:
    return np.searchsorted(np.sort(keys), keys)


def _mean_by(groups: Indices, values: Floats) -> Floats:
    return _floats(np.bincount(groups, values)[groups] / np.bincount(groups)[groups])


def _bit(mark: int) -> int:
    return mark.bit_length() - 1


def _beside(values: Floats, step: int) -> Floats:
    """Each row as it is `step` blocks earlier, and as it is that many later."""
    shifted = np.zeros((2, *values.shape), np.float32)
    shifted[0, :, step:], shifted[1, :, :-step] = values[:, :-step], values[:, step:]
    return shifted.reshape(-1, values.shape[1])
