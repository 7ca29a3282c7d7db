"""Who asks, and what each role may do.

Two things enforce a role, and every shell and reader is behind both. `check_allowed` judges each command by its
arguments, whatever its kind. `CasesOfARole` is the only way to the cases, so it also holds back what no command
declares: a search, a walk to the next case, or a handler that reads the whole table.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

from ...models.base.errors import InputError, unknown
from ...models.cases.scales import OffScale
from ...models.cases.sources import CaseSource
from ...models.cases.typed import CaseRecord, Cases, words_of_a_name
from ...models.columns.column import Column
from ..commands.base import Command
from .refusals import Unanswerable

Role = Literal["agent", "analyst", "supervisor"]
IDENTIFYING_KINDS = ("name", "address")


@dataclass(frozen=True)
class User:
    name: str
    role: Role

    def __post_init__(self) -> None:
        if self.role not in get_args(Role):
            raise unknown("role", str(self.role), get_args(Role))
        if not self.name.strip():
            raise InputError("a user needs a name.")

    @property
    def asks_about_many(self) -> bool:
        return self.role in ("analyst", "supervisor")

    @property
    def takes_calls(self) -> bool:
        """The user sees names and addresses, and gets words and letters for customers."""
        return self.role in ("agent", "supervisor")

    @property
    def supervises(self) -> bool:
        """The user reads the log, and resolves disputes."""
        return self.role == "supervisor"


class NotAllowed(Unanswerable):
    """The user's role does not allow it. `not_allowed.j2` words each cause."""


def check_allowed(user: User | None, command: Command, columns: Mapping[str, Column]) -> None:
    if user is None:
        return
    held = command.arguments
    if not user.asks_about_many and (held.group is not None or held.splits):
        raise NotAllowed("many_cases")
    if not user.asks_about_many and held.other is not None:
        raise NotAllowed("two_cases")
    if not user.takes_calls and command.is_for_a_customer:
        raise NotAllowed("customers")
    if not user.takes_calls and any(columns[name].kind in IDENTIFYING_KINDS for name in held.columns & set(columns)):
        raise NotAllowed("names")


def seen_by(user: User | None, record: CaseRecord) -> CaseRecord:
    return record if user is None or user.takes_calls else CaseRecord(record.values, record.result)


class CasesOfARole:
    """The cases, as far as a role may see them. It passes on nothing that is not written out here."""

    def __init__(self, source: CaseSource, user: User) -> None:
        self._source, self._user, self.is_live = source, user, source.is_live
        self._whole: tuple[Cases, Cases] | None = None

    def _seen(self, cases: Cases) -> Cases:
        return cases if self._user.takes_calls else replace(cases, names=None, addresses=None)

    def _need_many(self, cause: str = "many_cases") -> None:
        if not self._user.asks_about_many:
            raise NotAllowed(cause)

    @property
    def has_named_ids(self) -> bool:
        return self._source.has_named_ids

    def having_id(self, case_id: str) -> Cases:
        return self._seen(self._source.having_id(case_id))

    def with_id_like(self, part: str, most: int) -> Cases:
        """An agent finds one case by its whole id, or by all of its digits."""
        found = self._source.with_id_like(part, most)
        if self._user.asks_about_many:
            return self._seen(found)
        is_whole = part.isdecimal() and found.rows < most
        rows = [row for row in range(found.rows) if is_whole and re.fullmatch(rf"\D+{part}", found.id_at(row))]
        return self._seen(found.subset(rows)) if len(rows) == 1 else self.having_id(part)

    def named(self, words: frozenset[str], most: int) -> Cases:
        """For an analyst no name is on file, so that a guess at one is neither confirmed nor denied."""
        found = self._source.named(words if self._user.takes_calls else frozenset(), most)
        if found.rows > 1:
            names = {words_of_a_name(found.record(row).name) for row in range(found.rows)}
            self._need_many("same_name" if words in names or len(names) == 1 else "namesakes")
        return self._seen(found)

    def nearest_id(self, case_id: str) -> str | None:
        return self._source.nearest_id(case_id) if self._user.asks_about_many else None

    def id_beside(self, case_id: str | None, is_next: bool) -> str | None:
        self._need_many("next_case")
        return self._source.id_beside(case_id, is_next)

    def first(self, count: int) -> Cases:
        self._need_many()
        return self._seen(self._source.first(count))

    def whole(self) -> Cases:
        """The same object for as long as the source's is, since figures of it are cached by identity."""
        self._need_many()
        cases, known = self._source.whole(), self._whole
        if known is None or known[0] is not cases:
            self._whole = known = cases, self._seen(cases)
        return known[1]

    def off_scale(self, check_again: bool = False) -> Mapping[str, OffScale]:
        return self._source.off_scale(check_again)

    def expire(self) -> None:
        self._source.expire()
