"""Erasing from a log. It is read without a lock, and then altered in transactions that each end with an erasure."""

import getpass
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from .chains import Chain, Place, Row
from .checking import Entry
from .customer import Customer, Json
from .links import Erasure, Links, digest_of, marks_of, runs_of, seal_of
from .redacting import without
from .terms import ERASURE, Term, terms_of
from .writing import now, salted

_ALTERED_AT_ONCE = 20_000
"""So that servers wait for the lock only briefly."""
_UNSALTED_TO_HIDE = 4
"""Releases 0.1 and 0.2 logged no salt. All that is random in their turns is the time taken, some 20 bits. So a hash is
kept only if one would have to guess this many turns at once to test a guess against it."""

Judge = Callable[[str, Json | None, str | None], Json | None]
"""From a record, its entry if it can be read, and the case that was open before, to what is left of the entry."""


@dataclass
class Erased:
    """What went from one chain, or would go."""

    chain: Chain
    counts: Counter[str] = field(default_factory=Counter)
    """How many turns lost `all`, a `part`, or only their `timing`."""
    numbers: list[int] = field(default_factory=list)
    """Those of the first two kinds."""
    faults: list[str] = field(default_factory=list)
    last: tuple[int, str] | None = None
    """The number and the hash of its erasure."""
    has_erasures: bool = False


@dataclass
class _Change:
    number: int
    record: str
    hash: str
    terms: list[Term] | None
    """None if they stay."""
    previous: str
    """The hash before it, unless that of the change before it has been dropped since."""


def _readable(record: str) -> Json | None:
    try:
        _ = msgspec.convert(entry := json.loads(record), Entry).moment
    except (ValueError, OverflowError, RecursionError):
        return None
    return entry


class _Plan:
    """Takes a chain's rows in order, and works out how each must change."""

    def __init__(self, chain: Chain, judge: Judge) -> None:
        self.links, self.found, self.changes = Links(), Erased(chain), list[_Change]()
        self._judge, self._open_cases = judge, dict[str | None, str | None]()
        self._unsalted = 0
        """How many turns one would have to guess for the hash of the row before. 0 if it needs no hiding."""

    def follow(self, row: Row) -> None:
        (number, record, stored_hash), previous = row, self.links.last_hash
        self.links.follow(row, marks := marks_of(record))
        entry = left = _readable(record) if marks.is_a_turn else json.loads(record)
        if marks.is_a_turn:
            left = self._judge(record, entry, self._open_cases.get(entry["agent"]) if entry else None)
            self._open_cases |= {entry["agent"]: entry["case"]} if entry else {}
        is_changed = left is not entry if entry else left is None
        if not is_changed and not (entry and 0 < self._unsalted < _UNSALTED_TO_HIDE):
            self._unsalted = 0
            return

        is_salted = entry is not None and "salt" in entry
        if self._unsalted and (not is_salted or self._unsalted < _UNSALTED_TO_HIDE):
            self.changes[-1].hash = previous = ""
        self._unsalted = 0 if is_salted else self._unsalted + 1
        erased = "all" if left is None else "part" if is_changed else marks.erased or "timing"
        kept = {key: value for key, value in (left or {}).items() if key not in ("erased", "seconds")}
        terms = (terms_of(left) if left else []) if is_changed else None
        self.changes.append(_Change(number, salted({"erased": erased, **kept}), stored_hash, terms, previous))
        self.found.counts[erased if is_changed else "timing"] += marks.is_a_turn
        self.found.numbers += [number] * is_changed

    def finish(self) -> None:
        if 0 < self._unsalted < _UNSALTED_TO_HIDE:
            self.changes[-1].hash = ""

    def take(self, count: int) -> list[_Change]:
        """Remove at least this many changes from the plan, up to one that keeps its hash."""
        end = next((at for at in range(count - 1, len(self.changes)) if self.changes[at].hash), len(self.changes))
        taken, self.changes = self.changes[: end + 1], self.changes[end + 1 :]
        return taken


class _Overtaken(Exception):
    """Another erasure has altered the chain since it was read."""


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return ""


def _erased_from(chain: Chain, judge: Judge, before: datetime | None, is_meant: bool) -> Erased:
    plan, erasures = _Plan(chain, judge), chain.erasure_count()
    for row in chain.rows():
        plan.follow(row)
    found, links = plan.found, plan.links
    found.faults, found.has_erasures = links.faults, bool(links.erasures)
    while is_meant and plan.changes:
        is_last = len(plan.changes) <= _ALTERED_AT_ONCE or not any(c.hash for c in plan.changes[_ALTERED_AT_ONCE:-1])
        with chain.writing() as connection:
            if chain.erasure_count(connection) != erasures:
                raise _Overtaken
            while is_last and (batch := chain.batch(connection, links.last)):
                for row in batch:
                    plan.follow(row)
            if is_last:
                plan.finish()
            changes = plan.take(len(plan.changes) if is_last else _ALTERED_AT_ONCE)
            rows = [(change.number, change.record, change.hash) for change in changes]
            links.altered |= {row[0]: digest_of(c.previous, row) for c, row in zip(changes, rows, strict=True)}
            chain.replace(connection, rows, {c.number: c.terms for c in changes if c.terms is not None})
            turns, seal = runs_of(row[0] for row in rows), seal_of(links.altered)
            erasure = Erasure(now(), _user(), before and before.isoformat(), turns, seal, found.faults)
            chain.add(connection, [(salted({"erasure": msgspec.to_builtins(erasure)}), [ERASURE])])
            found.last, found.has_erasures, erasures = chain.last(connection), True, erasures + 1
    return found


def _erase(chain: Chain, judge: Judge, before: datetime | None, is_meant: bool) -> Erased:
    while True:
        try:
            return _erased_from(chain, judge, before, is_meant)
        except _Overtaken:
            continue


def erase_before(place: Place, before: datetime, is_meant: bool) -> list[Erased]:
    """Erase the turns before a moment or, unless it `is_meant`, only find them."""

    def judge(_record: str, entry: Json | None, _case_before: str | None) -> Json | None:
        return None if entry and datetime.fromisoformat(entry["time"]).astimezone() < before else entry or {}

    return [_erase(chain, judge, before, is_meant) for chain in place.chains()]


def _entries(chain: Chain) -> Iterator[Json]:
    turns = (_readable(record) for _, record, _ in chain.rows() if marks_of(record).is_a_turn)
    return filter(None, turns)


def get_to_know(customer: Customer, place: Place) -> None:
    for chain in place.chains():
        for entry in _entries(chain):
            customer.learn(entry)
    customer.check_spelling()


def erase_customer(place: Place, customer: Customer, is_meant: bool) -> list[Erased]:
    """The same for a customer whom `get_to_know` has been given."""

    def judge(record: str, entry: Json | None, case_before: str | None) -> Json | None:
        if entry is None:
            return None if customer.is_named_in(record) else {}
        return without(entry, customer, case_before)

    def sparing_theirs(record: str, entry: Json | None, case_before: str | None) -> Json | None:
        return entry if entry and customer.is_learnt_from(entry) else judge(record, entry, case_before)

    chains = place.chains()
    found = [_erase(chain, judge, None, is_meant and len(chains) == 1) for chain in chains]
    holding = [erased for erased in found if erased.numbers and is_meant and len(chains) > 1]
    # The turns that give their name and values go last, so that a run which is interrupted can be finished by another.
    for of_this_round in (sparing_theirs, judge) if len(holding) > 1 else (judge,):
        for erased in holding:
            erased.last = _erase(erased.chain, of_this_round, None, is_meant).last or erased.last
            erased.has_erasures = True
    return found
