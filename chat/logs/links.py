"""Checking a chain's links, across the records that erasures have altered.

An altered record no longer gives its hash. The erasure that altered it lists its number, and the latest erasure holds
a seal: one digest of all altered records, each with the hashes on both its sides.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby

import msgspec

from .chains import FIRST_LINK, Row, link

_MOST_FAULTS = 20
_ALTERED, _ERASURE = '{"erased": ', '{"erasure": '


class Erasure(msgspec.Struct):
    """All that the log keeps of an erasure. It holds neither the case's id nor a hash of it, as ids can be guessed."""

    time: str
    by: str
    before: str | None
    """None if one customer was erased."""
    turns: list[tuple[int, int]]
    """The first and last number of each run of records that it altered."""
    seal: str
    faults: list[str]
    """Those that the chain had already, which an erasure must not hide."""


class Marks(msgspec.Struct):
    erased: str = ""
    """What an erasure took from the record: `all`, `part`, or only its `timing`."""
    erasure: Erasure | None = None

    @property
    def is_a_turn(self) -> bool:
        return self.erased != "all" and self.erasure is None


def marks_of(record: str) -> Marks:
    try:
        return msgspec.json.decode(record, type=Marks) if record.startswith((_ALTERED, _ERASURE)) else Marks()
    except msgspec.DecodeError:
        return Marks()


def runs_of(numbers: Iterable[int]) -> list[tuple[int, int]]:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return [(run[0], run[-1]) for run in runs]


def digest_of(previous: str, row: Row) -> bytes:
    """What a seal covers of an altered row. `previous` is the hash before it."""
    return bytes.fromhex(link(f"{previous}\n{row[2]}", *row[:2]))


def seal_of(digests: Mapping[int, bytes]) -> str:
    return hashlib.sha256(b"".join(digests[number] for number in sorted(digests))).hexdigest()


@dataclass
class Links:
    """Takes a chain's rows in order, and finds its faults."""

    last: int = 0
    last_hash: str = FIRST_LINK
    erasures: dict[int, Erasure] = field(default_factory=dict)
    altered: dict[int, bytes] = field(default_factory=dict)
    _unlisted: set[int] = field(default_factory=set)
    _faults: list[str] = field(default_factory=list)

    def follow(self, row: Row, marks: Marks) -> bool:
        """Whether the row is the next link."""
        (number, record, stored_hash), fault = row, None
        if number != self.last + 1:
            fault = f"Turn {self.last + 1} is missing: the next is turn {number}."
        elif not marks.erased and link(self.last_hash, number, record) != stored_hash:
            fault = f"Turn {number} does not match its hash: it was edited or moved."
        self.note(fault)
        if erasure := marks.erasure:
            self.erasures[number] = erasure
            for first, last in erasure.turns:
                self._unlisted.difference_update(range(max(first, 1), min(last, self.last) + 1))
        if marks.erased:
            self.altered[number] = digest_of(self.last_hash, row)
            self._unlisted.add(number)
        self.last, self.last_hash = number, stored_hash
        return fault is None

    def note(self, fault: str | None) -> None:
        self._faults += [fault] if fault and len(self._faults) < _MOST_FAULTS else []

    @property
    def present_faults(self) -> list[str]:
        unlisted = sorted(self._unlisted)[:_MOST_FAULTS]
        faults = [*self._faults, *(f"Turn {number} was blanked, and no erasure lists it." for number in unlisted)]
        latest = max(self.erasures, default=0)
        if latest and not unlisted and self.erasures[latest].seal != seal_of(self.altered):
            faults.append(f"The erased turns do not match the seal of erasure {latest}: they were edited since.")
        return faults

    @property
    def faults(self) -> list[str]:
        now, earlier = self.present_faults, {}
        for number, erasure in reversed(self.erasures.items()):
            earlier |= {fault: f"Before erasure {number}: {fault}" for fault in erasure.faults if fault not in now}
        return [*now, *earlier.values()]
