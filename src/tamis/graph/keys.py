"""Looking up millions of address keys at once."""

import numpy as np

from tamis.arrays import Ints

ABSENT = -1
_KEY_BITS = 63


class KeyIndex:
    """Finds keys in constant time, where a binary search would miss the cache at most steps.

    Keys are hashes, so their top bits spread them evenly over buckets, and few buckets hold two.
    """

    def __init__(self, keys: Ints) -> None:
        order = np.argsort(keys)
        bits = len(keys).bit_length() + 2
        self._shift = _KEY_BITS - bits
        self._sorted = np.append(keys[order], np.iinfo(np.int64).max)  # This ends every probe.
        self._places = np.append(order, ABSENT).astype(np.int32)
        sizes = np.bincount(keys >> self._shift, minlength=1 << bits)
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def find(self, wanted: Ints) -> Ints:
        """The place of each key among those that were given, or `ABSENT`."""
        at = self._starts.take(wanted >> self._shift).astype(np.intp)
        behind = np.flatnonzero(self._sorted.take(at) < wanted)
        while len(behind):
            at[behind] += 1
            behind = behind[self._sorted.take(at[behind]) < wanted[behind]]
        return np.where(self._sorted.take(at) == wanted, self._places.take(at), ABSENT)
