"""Which rows meet which conditions, with a bit for each row, so that one operation tests 64 rows."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from .leaves import Bins, Condition

KEY_BITS = 16
_SWAPS = ((8, 0x00FF), (4, 0x0F0F), (2, 0x3333), (1, 0x5555))


def _set_bits(number: int) -> Iterator[int]:
    while number:
        yield (at := number.bit_length() - 1)
        number ^= 1 << at


class Steps:
    """A row takes a *step* if it lies in that step's bin of a column, or in a later one. No row takes step 0."""

    def __init__(self, bins: Bins) -> None:
        self._bins = bins
        *starts, self.count = accumulate(map(bins.count, bins.tops), initial=1)
        self._start = dict(zip(bins.tops, starts, strict=True))

    def edges(self, condition: Condition) -> list[int]:
        """The steps into and out of the condition's bins. A row meets it if it takes an odd number of them."""
        column, bins = condition
        return [self._start[column] + at for at in _set_bits((bins ^ bins << 1) & self._bins.every(column))] or [0]

    def taken(self, numbers: np.ndarray) -> np.ndarray:
        """For each step, the bits of the rows, padded to a multiple of 64.

        Word `w` of 16 bits holds row `w` of each sixteenth of the rows, so that `keys` come out in the rows' order.
        """
        padding = -len(numbers) % 64
        bits = np.zeros((self.count, (len(numbers) + padding) // 8), np.uint8)
        for column, start in self._start.items():
            held = np.pad(self._bins.holding(column, numbers[:, column]), (0, padding), "edge")
            held = held.reshape(KEY_BITS, -1).T.ravel()
            for at in range(self._bins.count(column)):
                bits[start + at] = np.packbits(held >= at, bitorder="little")
        return bits


class Tests:
    """Conditions that are tested together. Others that no row meets are added, to make up `at_least`."""

    def __init__(self, conditions: Sequence[Condition], steps: Steps, at_least: int = 0) -> None:
        each = [*map(steps.edges, conditions), *[[0]] * (at_least - len(conditions))]
        self._first = np.array([edges[0] for edges in each])
        self._later = [(at, edges[1:]) for at, edges in enumerate(each) if len(edges) > 1]

    def met(self, taken: np.ndarray) -> np.ndarray:
        """For each condition, the bits of the rows that meet it."""
        bits = taken[self._first]
        for at, steps in self._later:
            bits[at] ^= taken[steps[0]] if len(steps) == 1 else np.bitwise_xor.reduce(taken[steps])
        return bits


def unpacked(bits: np.ndarray) -> np.ndarray:
    """A 0 or 1 for each condition and row."""
    words = bits.view("<u2")[:, None, :]
    return (words >> np.arange(KEY_BITS, dtype=np.uint16)[:, None] & 1).reshape(len(bits), -1)


def keys(bits: np.ndarray) -> np.ndarray:
    """16 conditions as one number for each row, with the first as its lowest bit. Overwrites `bits`.

    This transposes each square of 16 conditions and 16 rows, by swapping two quarters, then the quarters' quarters.
    """
    words = bits.view("<u2")
    for size, mask in _SWAPS:
        upper, lower = words.reshape(-1, 2, size * words.shape[1]).swapaxes(0, 1)
        differing = upper >> size
        differing ^= lower
        differing &= mask
        lower ^= differing
        differing <<= size
        upper ^= differing
    return words.ravel()
