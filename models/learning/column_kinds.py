"""Deciding what each column of a training table is, where the dictionary does not say."""

import re
import string

import numpy as np
from msgspec.structs import replace

from ..base.errors import InputError, quoted
from ..base.spelling import number_text, plain_number, tidy, value_key
from ..columns.cells import Cells
from ..columns.column import SET_ASIDE_KINDS, Column
from ..columns.ids import is_named_like_an_id
from ..columns.words import name_words
from ..tables.dates import parse_dates

FREE_TEXT = "it holds free text"
_ID_WORDS = {"id", "uuid", "guid", "key", "index", "unnamed", "identifier", "ref", "reference"}
_NAME_HEADER = re.compile(
    "(applicant|borrower|client|cust|customer|member|patient|person)?(family|first|fore|full|given|last|middle|sur)?name"
)
_CONTACT_WORD = re.compile(r"addr(ess)?|street|post(al|code)?|zip(code)?|e?mail|(tele)?phone|tel|mobile")
_FEW_VALUES, _MOST_GROUP_IDS, _ROWS_PER_GROUP_ID = 12, 60, 20
_MOSTLY = 0.8
_MOST_WORD_CODES = 5


def decide(column: Column, cells: Cells) -> Column:
    """The column with its kind, what it holds, its unit and a note that says why."""
    if column.kind in SET_ASIDE_KINDS:
        return replace(column, note="as the dictionary says")
    if column.kind is None:
        return _inferred(column, cells)
    given = replace(column, note="as the dictionary says")
    if column.kind == "protected":
        return replace(_inferred(column, cells, may_set_aside=False), kind="protected", note=given.note)
    if column.kind == "number":
        return _as_number(given, cells)
    return replace(given, holds="date") if column.kind == "date" else _as_category(given, cells)


def _inferred(column: Column, cells: Cells, may_set_aside: bool = True) -> Column:
    if may_set_aside and (cells.is_blank.all() or len(cells.texts) == 1):
        return replace(column, kind="ignore", note="it is empty" if cells.is_blank.all() else "it is constant")
    if may_set_aside and not column.values and holds_names(column, cells):
        return replace(column, kind="name", note="it holds people's names")
    if cells.is_stored_as_date:
        return replace(column, kind="date", holds="date", note="it holds dates")
    if may_set_aside and not column.values and (as_ids := _as_ids(column, cells)):
        return as_ids
    codes = {value_key(code) for code in column.codes}
    filled = ~cells.is_no_number & ~cells.texts.str.lower().isin(codes)
    numeric = filled & ~np.isnan(cells.parsed.values)
    distinct = len(np.unique(cells.parsed.values[numeric]))
    rows = int(cells.counts[filled].sum())

    if column.values and (distinct <= 2 * len(column.values) or not distinct):
        kind = "ordered" if column.direction else "category"
        return _as_category(replace(column, kind=kind, note="the dictionary lists its values"), cells)
    words = cells.counts[filled & ~numeric]
    is_graded_text = distinct <= _FEW_VALUES and (words >= 3).any()  # Such as 0, 1, 2, 3+.
    if distinct and cells.counts[numeric].sum() >= _MOSTLY * rows and not is_graded_text:
        if may_set_aside and _is_numeric_id(column, cells.parsed.values[numeric], distinct, rows):
            return replace(column, kind="id", note="it numbers the rows")
        if cells.texts[numeric].str.fullmatch(r"0\d+").any() and distinct > _FEW_VALUES:
            return _as_text(replace(column, note="its digits start with zeros"), cells, may_set_aside)
        return _as_number(_with_word_codes(replace(column, kind="number"), cells, filled & ~numeric), cells)
    dated = ~np.isnan(parse_dates(cells.texts, cells.table.date_order))
    if rows and cells.counts[dated].sum() >= _MOSTLY * rows:
        return replace(column, kind="date", holds="date", note="it holds dates")
    return _as_text(column, cells, may_set_aside)


def holds_names(column: Column, cells: Cells) -> bool:
    """Whether a column holds people's names, by a header such as `Surname`. A bare `name` must hold several words."""
    if not (header := _NAME_HEADER.fullmatch("".join(name_words(column.name)).lower())) or cells.is_stored_as_number:
        return False
    texts = cells.texts[~cells.is_blank][:200]
    is_worded = header[0] != "name" or texts.str.contains(" ").mean() >= _MOSTLY
    return len(texts) > _FEW_VALUES and texts.str.contains(r"\d").mean() < 1 - _MOSTLY and bool(is_worded)


def holds_contacts(column: Column, cells: Cells) -> bool:
    """Whether a column holds addresses or phone numbers. `Telephone: yes` and `Years at address: 4` are neither."""
    if not any(_CONTACT_WORD.fullmatch(word.lower().rstrip(string.digits)) for word in name_words(column.name)):
        return False
    texts, rows = cells.texts[~cells.is_blank], cells.counts[~cells.is_blank].sum()
    return len(texts) > min(_FEW_VALUES, rows / 2) and bool(np.mean(texts[:200].str.len() >= 4) >= _MOSTLY)


def _as_ids(column: Column, cells: Cells) -> Column | None:
    """The column with its kind set, if its name or its very long numbers show that it holds ids. Otherwise None."""
    texts, rows = cells.texts[~cells.is_blank], int(cells.counts[~cells.is_blank].sum())
    is_named = is_named_like_an_id(column.name) and not texts[:100].str.contains(r"\s|\.\d*[1-9]\d*$").any()
    if not is_named and not texts[:100].str.fullmatch(r"\d{16,}").all():
        return None
    if len(texts) >= 0.98 * rows or (len(texts) > rows / 2 and texts.str.contains(r"[eE]\+").any()):
        return replace(column, kind="id", note="each row has its own value")
    if len(texts) > min(_MOST_GROUP_IDS, max(rows / _ROWS_PER_GROUP_ID, _FEW_VALUES)):
        return replace(column, kind="ignore", note="it is an id that repeats")
    is_a_label = len(texts) > 2 and name_words(column.name)[-1].lower() == "id"
    return replace(column, kind="category", note="its few ids label groups") if is_a_label else None


def _is_numeric_id(column: Column, numbers: np.ndarray, distinct: int, rows: int) -> bool:
    if (numbers % 1).any():
        return False
    words = [word.lower() for word in name_words(column.name)]
    is_counter = np.ptp(numbers) < rows * 1.05 and rows >= 30
    return distinct == rows and (is_counter or bool(_ID_WORDS & set(words)) or words[-1:] in (["no"], ["number"]))


def _with_word_codes(column: Column, cells: Cells, is_word: np.ndarray) -> Column:
    """A word that recurs among numbers is a code. A stray one is left to be reported as a fault."""
    recurring = np.flatnonzero(is_word & (cells.counts >= 3)).tolist()
    if not 0 < len(recurring) <= _MOST_WORD_CODES:
        return column
    words = {value_key(cells.texts[text]): tidy(cells.texts[text]) for text in recurring}
    for text in recurring:
        cells.table.notify(f"{cells.place(text)}: {quoted(cells.texts[text])} is not a number, and is taken as a code.")
    return replace(column, codes=column.codes | {word: word for word in words.values()})


def _as_number(column: Column, cells: Cells) -> Column:
    written = cells.units().most_common(1)
    described = re.search(r"\bin (years|months|weeks|days|hours|minutes)\b", column.description)
    if not column.unit and not described:
        cells.check_units("")
    unit = column.unit or (described[1] if described else written[0][0] if written else "")
    return replace(column, holds="number", unit=unit)


def _as_text(column: Column, cells: Cells, may_set_aside: bool) -> Column:
    """A column of text as categories or, if it holds links, ids or free text and `may_set_aside`, as set aside."""
    texts, counts = cells.texts[~cells.is_blank], cells.counts[~cells.is_blank]
    if may_set_aside:
        spaces = np.average(texts.str.count(r"\s"), weights=counts)
        if texts.str.match(r"(?:https?://|www\.)").all():
            return replace(column, kind="ignore", note="it holds links")
        if len(texts) >= 0.98 * len(cells.positions) and spaces < 0.5:
            return replace(column, kind="id", note="each row has its own value")
        is_mostly_distinct = len(texts) > max(counts.sum() / 2, _FEW_VALUES)
        if is_mostly_distinct or (spaces >= 1 and len(texts) > max(counts.sum() / 10, 60)):
            return replace(column, kind="ignore", note=FREE_TEXT if spaces >= 1 else "few values recur")
    return _as_category(replace(column, kind="category"), cells)


def _as_category(column: Column, cells: Cells) -> Column:
    """A category column as it is. An ordered one must list its `values`, or hold numbers that give their order."""
    if column.kind != "ordered":
        return column
    unlisted = [c for c in cells.categories(column, []).categories if c not in column.values and c not in column.codes]
    if column.values:
        if unlisted:
            cells.table.notify(
                f"{cells.table.name}, column {column.name}: {quoted(unlisted[0])} is not among the dictionary's "
                "`values`, so it has no place in their order and gets a strength of its own."
            )
        return column
    numbers = [plain_number(category) for category in unlisted]
    if None in numbers:
        raise InputError(f"{quoted(column.name)} is ordered, so the dictionary must list its `values`, low to high.")
    return replace(column, values={number_text(n): number_text(n) for n in sorted(n for n in numbers if n is not None)})
