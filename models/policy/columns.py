"""The columns under a policy: those of all its models, its dictionary's, and every other that the cases hold."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace as replace_field
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from ..base import limits
from ..base.errors import InputError, ignore, quoted
from ..base.expressions import Criterion
from ..base.spelling import name_key, plain_number
from ..columns.cells import Cells
from ..columns.column import Column, Kind, Profile
from ..columns.formulas import Formulas
from ..columns.ids import id_column
from ..columns.words import labels_for, spoken_name
from ..learning.column_kinds import FREE_TEXT, decide, holds_contacts
from ..learning.dataset import as_computed, profile_of
from ..learning.steps import step_of
from ..tables.reader import Table, table_of
from .file import PolicyFile
from .rules import Op, compared_with, day_in

WITHOUT_VALUES = ("id", "name", "address")
"""The kinds of column that say whose case it is. They are no part of its values."""


def described_columns(file: PolicyFile) -> tuple[dict[str, Column], dict[str, Profile]]:
    """What the models and the dictionary know. Today's model comes first, and then the newest."""
    versions = [file.today, *sorted(file.versions, key=lambda version: version.starts or date.min, reverse=True)]
    models = [version.model for version in versions]
    taken = [(model.column[name], model.profiles[name]) for model in models for name in model.inputs]
    others = [(column, model.profiles.get(column.name)) for model in models for column in model.column.values()]
    found: dict[str, tuple[Column, Profile | None]] = {}
    for column, profile in [*taken, *((column, None) for column in file.dictionary), *_profiled_first(others)]:
        first, known = found.setdefault(name_key(column.name), (column, profile))
        if first.name != column.name and profile and known:
            raise InputError(
                f"{file.name}: its models call one column both {quoted(first.name)} and {quoted(column.name)}. "
                "Fit or wrap them on tables with the same headers."
            )
        if known and profile and first.holds == column.holds:  # No version's categories or codes may be lost.
            words = {code: meaning for code, meaning in column.codes.items() if plain_number(code) is None}
            new = {} if first.is_numeric else profile.counts
            spelt = first.spellings(list(known.counts))
            new = {category: rows for category, rows in new.items() if category.casefold() not in spelt}
            first = replace(first, codes=first.codes | {w: m for w, m in words.items() if w not in first.codes})
            found[name_key(column.name)] = first, replace(known, counts=new | known.counts if new else known.counts)
        elif profile and not known:  # The dictionary describes a column that a model knows and does not take.
            found[name_key(column.name)] = replace(first, name=column.name), None
    order = dict.fromkeys(name_key(column.name) for column in (*(column for column, _ in others), *file.dictionary))
    pairs = [found[key] for key in order]
    return {column.name: column for column, _ in pairs}, {c.name: profile for c, profile in pairs if profile}


def _profiled_first(pairs: list[tuple[Column, Profile | None]]) -> list[tuple[Column, Profile | None]]:
    return sorted(pairs, key=lambda pair: pair[1] is None)


def known_names(file: PolicyFile) -> list[str]:
    """The names by which a table's header is found and spelt."""
    names = {name_key(name): name for name in reversed([*described_columns(file)[0], *_about_the_decision(file)])}
    return list(names.values())[::-1]


def _about_the_decision(file: PolicyFile) -> list[str]:
    """The columns that the file names for the date, the recorded outcome and its reason."""
    return list(
        filter(None, [file.decided_on, *((file.recorded.column, file.recorded.reason) if file.recorded else ())])
    )


def _personal_kind(column: Column, cells: Cells) -> Kind | None:
    """What may say who someone is must not pass for a value, which an analyst would see and the log would keep.

    An address is not guessed to be the one for letters, so it is left unread, as free text is.
    """
    decided = decide(column, cells)
    if decided.kind == "name":
        return "name"
    is_a_contact = decided.holds != "date" and holds_contacts(column, cells)
    return "ignore" if is_a_contact or decided.note == FREE_TEXT else None


def _inferred(column: Column, cells: Cells, tests: list[tuple[Op, Any]] | None) -> Column:
    """A column that no model has typed. `tests` are the rules' comparisons with it, if any rule uses it."""
    is_declared = column.kind not in (None, "ignore", "protected")
    try:
        found = decide(column if is_declared else replace(column, kind="protected"), cells)
        if found.is_numeric and tests is None and not is_declared:
            cells.numbers(found)
    except InputError:
        if is_declared or tests is not None:
            raise
        found = column  # Nothing decides by it, so a stray cell only makes it a column of words.
    if not is_declared and not found.is_numeric and not column.values and tests is not None:
        filled = ~cells.is_no_number
        if any(day_in(value) is not None for _, value in tests) and not filled.any():
            found = replace(found, holds="date")
        elif not any(isinstance(value, str) for _, value in tests):
            is_ordered = any(op[0] in "<>" for op, _ in tests) and (~np.isnan(cells.parsed.values)).any()
            found = replace(found, holds="number") if is_ordered or (tests and not filled.any()) else found
    kind = "category" if found.holds == "text" else found.holds
    return found if is_declared or column.kind == "protected" else replace(found, kind=kind)


def _profile(column: Column, cells: Any, tests: Iterable[tuple[Op, Any]]) -> Profile:
    """The cases' own. It reaches past each rule's limit, so that advice can, however few the cases are."""
    if not column.is_numeric:
        commonest = sorted(profile_of(column, cells).counts.items(), key=lambda item: -item[1])[: limits.CATEGORIES]
        return Profile(int(pd.isna(cells).sum()), dict.fromkeys(column.values, 0) | dict(commonest))
    edges = (day_in(value) if isinstance(value, str) else value for op, value in tests if op[0] in "<>")
    edges, seen = np.array([edge for edge in edges if edge is not None], float), cells[column.quantities(cells)]
    profile = profile_of(column, cells if len(seen) else edges)
    step = min(profile.step, step_of(edges)) if len(edges) else profile.step
    reach = [profile.low, profile.high, *(edges + step), *np.where(edges == 0, 0, edges - step)]
    return replace(profile, percentiles=(float(min(reach)), *profile.percentiles[1:-1], float(max(reach))), step=step)


def all_columns(
    file: PolicyFile, sample: Table | None, only_deciding: bool = False
) -> tuple[dict[str, Column], dict[str, Profile]]:
    """Each column with its type, and a profile for each that holds values. The `sample` settles what is left open.

    With `only_deciding`, the sample's other columns are left out.
    """
    columns, profiles = described_columns(file)
    tests, has_cases = defaultdict[str, list[tuple[Op, Any]]](list), sample is not None
    for rule in (rule for version in file.versions for rule in version.rules):
        tests |= {key: [] for key in map(name_key, Criterion(rule.when).names) if key not in tests}
        for word, op, value in compared_with(rule):
            tests[name_key(word)].append((op, value))
    for column in (column for column in columns.values() if column.computed_as):
        tests |= {key: [] for key in map(name_key, Criterion(column.computed_as or "").names) if key not in tests}
    sample = sample or table_of(pd.DataFrame())
    headers = {name_key(str(name)): str(name) for name in sample.frame}
    if has_cases and (ids := id_column(columns.values(), sample)) and ids not in profiles:
        columns = {ids: Column(ids, kind="id")} | {name: c for name, c in columns.items() if name != ids}
    fixed = set()
    for name in _about_the_decision(file):
        name = next((known for known in (*columns, *headers.values()) if name_key(known) == name_key(name)), name)
        kind, holds = ("date", "date") if name_key(name) == name_key(file.decided_on) else ("category", "text")
        if (column := columns.get(name, Column(name))).holds != holds or name not in profiles:
            columns[name] = replace(column, kind=kind, holds=holds)
            profiles.pop(name, None)
        fixed.add(name)
    for name in (name for name in headers.values() if name not in columns):
        if name_key(name) in tests or not (only_deciding or Cells(sample, name).is_blank.all()):
            columns[name] = Column(name)
            fixed.add(name)  # Nothing says that it can change.

    hidden = {name_key(column.name) for column in file.dictionary if column.kind == "ignore"} - set(tests)
    profiles = {
        n: p
        for n, p in profiles.items()
        if name_key(n) not in hidden or any(n in v.model.inputs for v in file.versions)
    }
    typed, blank = {}, replace_field(sample, frame=pd.DataFrame({"": pd.array([""], dtype="str")}), notify=ignore)
    for name, column in columns.items():
        used = tests.get(name_key(name))
        is_wanted = (
            used is not None
            or name in fixed
            or (name in sample.frame and not only_deciding and name_key(name) not in hidden)
        )
        if name in profiles or column.kind in WITHOUT_VALUES or not (is_wanted or column.computed_as):
            continue
        if column.computed_as and name not in sample.frame:
            columns[name] = as_computed(column)
            continue
        cells = Cells(sample, name) if name in sample.frame and len(sample.frame) else Cells(blank, "")
        if column.kind is None and used is None and (personal := _personal_kind(column, cells)):
            columns[name] = replace(column, kind=personal)
            continue
        column = _inferred(column, cells, used)
        columns[name] = replace(column, change="fixed") if name in fixed or column.kind == "protected" else column
        typed[name] = cells.numbers(column) if column.is_numeric else cells.categories(column, [])
        profiles[name] = _profile(column, typed[name], used or ())

    formulas = Formulas(columns)
    for name in (name for name in formulas.parents if name not in profiles):
        for parent in (parent for parent in formulas.parents[name] if parent in sample.frame and parent not in typed):
            cells, column = Cells(sample, parent), columns[parent]
            typed[parent] = cells.numbers(column) if column.is_numeric else cells.categories(column, [])
        typed[name] = formulas.computed(name, {parent: typed.get(parent) for parent in formulas.parents[name]})
        profiles[name] = _profile(columns[name], typed[name], tests.get(name_key(name), ()))
    # Splitting words that were run together would load a word list, at every start.
    named = (c if c.label or c.description else replace(c, label=spoken_name(c.name)) for c in columns.values())
    labels = labels_for(list(named))
    return {
        name: replace(column, label=column.label or labels[name], description=column.description or name)
        for name, column in columns.items()
    }, profiles
