"""Reading cases under a policy. Each version's checks run on the rows that it decides."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from ..base.errors import InputError, Notify, ignore, quoted, unknown
from ..base.spelling import TRUTHS, value_key
from ..cases.checks import TableChecks
from ..cases.scales import OffScale
from ..cases.sources import CaseSource, InMemory
from ..cases.typed import CaseReader, Cases, typed_cases
from ..tables.reader import ReadOptions, Table, is_a_database, joined_tables, plain_types, tables_in
from .columns import known_names
from .file import PolicyFile
from .policy import Policy, Version

_ROWS_OF_A_SAMPLE = _MOST_CATEGORIES = 1_000
_ROWS_THAT_SHOW_ALL_CATEGORIES = 100
_A_MISSPELLING = 75


def rows_by_version(policy: Policy, cells: Mapping[str, Any], count: int) -> dict[Version, np.ndarray]:
    """The rows that each version decides, for those that decide any. A row from before the first is in none."""
    positions = policy.positions(cells[policy.date_column] if policy.date_column else np.full(count, np.nan))
    found = {version: np.flatnonzero(positions == position) for position, version in enumerate(policy.dated)}
    return {version: rows for version, rows in found.items() if len(rows)}


def check_categories(policy: Policy, held: Callable[[str], Iterable[str]], rows: int, notify: Notify) -> None:
    """Refuse a category in a rule that no model, no dictionary and no case has, since the rule could never match it.

    `held` gives a column's categories among the cases. A few cases prove nothing, unless one is nearly that word.
    """
    for version in policy.versions:
        for rule in version.rules:
            for name, word in ((name, word) for name, words in rule.words.items() for word in words):
                described = _described_categories(policy, name)
                known = [*described, *policy.column[name].codes, *policy.profiles[name].counts]
                keys = set(map(value_key, known := known if word in known else [*known, *held(name)]))
                if value_key(word) in keys or {value_key(word), *keys} <= set(TRUTHS):
                    continue
                where = f"{policy.file.place(version.name, rule.name)}, column {name}"
                absent = unknown("category", word, dict.fromkeys(known), where)
                message = f"{absent} If it is right, list it under `values` in the policy's dictionary."
                is_misspelt = any(fuzz.ratio(value_key(word), key) >= _A_MISSPELLING for key in keys)
                if described or is_misspelt or (known and rows >= _ROWS_THAT_SHOW_ALL_CATEGORIES):
                    raise InputError(message)
                notify(message)


def _described_categories(policy: Policy, name: str) -> list[str]:
    """Those that the dictionary lists, or that any model has met."""
    models = [version.file.model for version in policy.versions if name in version.file.model.column]
    columns = [*(model.column[name] for model in models), *(c for c in policy.file.dictionary if c.name == name)]
    met = (category for model in models if name in model.profiles for category in model.profiles[name].counts)
    return [*(category for column in columns for category in column.values), *met]


class _Checks(TableChecks):
    def __init__(self, policy: Policy, is_live: bool) -> None:
        self._policy, self._is_live, self._rows = policy, is_live, 0
        self._of_versions: dict[Version, TableChecks] = {}
        self._categories = defaultdict[str, set[str]](set)

    def look_at(self, table: Table, cells: Mapping[str, Any], positions: np.ndarray | None = None) -> None:
        self._rows += len(table.frame)
        for name in {name for v in self._policy.versions for rule in v.rules for name in rule.words if name in cells}:
            self._categories[name].update(getattr(cells[name], "categories", ()))
        for version, rows in rows_by_version(self._policy, cells, len(table.frame)).items():
            checked = (name for name in (*version.model.inputs, version.model.outcome) if name in cells)
            chosen = rows if len(rows) < len(table.frame) else slice(None)
            taken = version.cells({name: cells[name][chosen] for name in checked})
            self._of_versions.setdefault(version, TableChecks(version.model, None)).look_at(table, taken, rows)

    def finish(self, notify: Notify) -> dict[str, OffScale]:
        if not self._is_live:  # A database was asked for its categories at the start.
            check_categories(self._policy, lambda name: sorted(self._categories[name]), self._rows, notify)
        return {name: found for checks in self._of_versions.values() for name, found in checks.finish(notify).items()}


@dataclass(frozen=True, kw_only=True)
class PolicyReader(CaseReader):
    """With `scored_only`, it reads only the columns that decide, and the recorded outcome."""

    policy: Policy

    @classmethod
    def of(cls, policy: Policy, notify: Notify, accepted: frozenset[str], scored_only: bool = False) -> "PolicyReader":
        return cls(policy.shared, notify, None, accepted, scored_only, policy=policy)

    def typed(self, table: Table, first_row: int = 1) -> Cases:
        policy = self.policy
        about = [name for name in (policy.date_column, policy.outcome_column, policy.reason_column) if name]
        deciding = dict.fromkeys([*about, *(name for version in policy.dated for name in version.needed)])
        names = deciding if self.scored_only else policy.profiles
        cases = typed_cases(self.model, table, names, first_row, not self.scored_only)
        is_new = policy.date_column in cases.cells and np.isnan(cases.cells[policy.date_column]).all()
        for name in (name for name in about if name not in table.frame and not is_new):
            absent = unknown("column", name, map(str, table.frame), f"{table.name}, for {policy.file.name}")
            raise InputError(f"{absent} New applications need only the column of dates, left empty.")
        versions = rows_by_version(policy, cases.cells, cases.rows)
        for version in versions if self.scored_only else (policy.today, *versions):  # Advice is by today's.
            _require_columns(version, cases, table, policy)
        _refuse_unlisted_outcomes(policy, cases, table)
        return cases

    def checks(self, is_live: bool = False) -> TableChecks:
        return _Checks(self.policy, is_live)


def _require_columns(version: Version, cases: Cases, table: Table, policy: Policy) -> None:
    model, spare = version.model, [str(name) for name in table.frame if name not in version.needed]
    for name in version.lacking(table.frame):
        rule = None if name in model.inputs else next(rule.name for rule in version.rules_on(name))
        raise unknown("column", name, spare, f"{table.name}, for {policy.file.place(version.name, rule)}")


def _refuse_unlisted_outcomes(policy: Policy, cases: Cases, table: Table) -> None:
    if policy.recorded and (cells := cases.cells.get(policy.outcome_column)) is not None:
        for value in (value for value in cells.categories if policy.recorded.place_of(value) is None):
            where = table.at(int((cells == value).argmax()), policy.outcome_column)
            raise InputError(
                f"{where}: {quoted(value)} is no outcome that {policy.file.name} lists. "
                "Add it to `approved`, `referred`, `declined` or `other`, under `recorded`."
            )


def opened(
    file: PolicyFile, given: str | Path | pd.DataFrame | None, options: ReadOptions, notify: Notify = ignore
) -> tuple[Policy, Callable[[PolicyReader], CaseSource | None]]:
    """The policy on these cases, and the means to read them. A file is read once for both."""
    if given is None:
        policy = Policy(file)
        check_categories(policy, lambda _: (), 0, ignore)
        return policy, lambda _: None
    if not is_a_database(given):
        tables = list(tables_in(given, known_names(file), options, notify))
        policy = Policy(file, joined_tables(tables))
        return policy, lambda reader: InMemory(reader.whole(tables))
    from ..cases.live import LiveCases
    from ..tables.database import Query

    query = Query(str(given), options.query, known_names(file))
    policy = Policy(file, Table(query.name, plain_types(sample := query.first(_ROWS_OF_A_SAMPLE)), options))

    def held(name: str) -> list[str]:
        return query.distinct(name, _MOST_CATEGORIES)[name].dropna().astype(str).tolist() if name in sample else []

    check_categories(policy, held, len(sample), notify)
    return policy, lambda reader: LiveCases(query, policy.column.values(), options, reader)


def deciding(file: PolicyFile, tables: Iterable[Table]) -> tuple[Policy, Iterator[Table]]:
    """The policy with only the columns that decide, as the first chunk shows them, and all the chunks."""
    first = next(tables := iter(tables))
    return Policy(file, replace(first, notify=ignore), only_deciding=True), chain([first], tables)
