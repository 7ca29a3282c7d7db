"""Numbers as people write them in cells: grouping, decimal commas, and a unit around them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from ..base.currencies import CODES, COMMON_CODES
from ..base.errors import InputError, quoted

pc: Any = pyarrow.compute  # Its functions are made on import, where no type checker sees them.

Decimal = Literal["point", "comma"]

_CURRENCY = rf"[A-Z]{{0,3}}\p{{Sc}}|Rs\.|{'|'.join(COMMON_CODES)}|(?i:{'|'.join(CODES)})\.?\s"
# A unit in letters needs a space before it, so that `860xx` and `12B` stay text.
_AFTER = r"\s*(?:%|\p{Sc}|kg|cm|mm|km|lbs?|mg|ml|yrs?|mo|months?|years?|days?)|\s+\pL[\pL/ .]{0,15}"
_CELL = (
    rf"^(?P<open>\(?)(?P<sign>[-+]?)\s*(?P<before>{_CURRENCY})?\s*(?P<inner_sign>-?)"
    rf"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|[.,]\d+)(?P<exponent>[eE][-+]?\d{{1,3}})?(?P<after>{_AFTER})?(?P<close>\)?)$"
)
_DIGITS = {
    "point": r"^(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?$",
    "comma": r"^(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?$",
}
_SAME_UNITS = {"yr": "year", "mo": "month", "mth": "month", "percent": "%", "usd": "$", "eur": "€", "gbp": "£"}


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    """NaN where the text is no number."""
    units: np.ndarray | None
    """The unit that is written with each number. None if all are plain."""


def unit_key(unit: str) -> str:
    """Spellings of one unit, such as `yrs` and `Years`, share a key."""
    key = unit.casefold().strip(" .").removesuffix("s")
    return _SAME_UNITS.get(key, key)


def _parts(texts: pa.Array) -> dict[str, pa.Array]:
    parts = pc.extract_regex(pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-"), _CELL)
    return {field.name: pc.fill_null(pc.struct_field(parts, field.name), _text("", texts)) for field in parts.type}


def _text(text: str, like: pa.Array) -> pa.Scalar:
    return pa.scalar(text, like.type)


def _fits(digits: pa.Array, decimal: Decimal) -> pa.Array:
    """A mask of the texts whose digits are validly grouped under this decimal mark."""
    return pc.and_(pc.match_substring_regex(digits, _DIGITS[decimal]), pc.not_equal(digits, ""))


def parse_numbers(cells: pd.Index, decimal: Decimal) -> Numbers:
    texts = pa.array(cells, pa.large_string())
    if decimal == "point" or not pc.any(pc.match_substring(texts, ".")).as_py():
        try:
            return Numbers(_finite(pc.cast(texts, pa.float64())), None)
        except pa.ArrowInvalid:
            pass
    parts = _parts(texts)
    valid = pc.and_(_fits(parts["digits"], decimal), pc.equal(*(pc.equal(parts[p], "") for p in ("open", "close"))))
    digits = pc.replace_substring_regex(parts["digits"], "[,' ]" if decimal == "point" else "[.' ]", "")
    plain = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), parts["exponent"], _text("", texts))
    values = _finite(pc.cast(pc.if_else(valid, plain, None), pa.float64()))
    signs = pc.binary_join_element_wise(parts["open"], parts["sign"], parts["inner_sign"], _text("", texts))
    negative = pc.match_substring_regex(signs, "[-(]").to_numpy(zero_copy_only=False)
    units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(parts["before"], parts["after"], _text("", texts)))
    return Numbers(np.where(negative, -values, values), units.to_numpy(zero_copy_only=False))


def _finite(numbers: pa.Array) -> np.ndarray:
    values = numbers.to_numpy(zero_copy_only=False)
    return np.where(np.abs(values) < 1e100, values, np.nan)


def choose_decimal(cells: pd.Index, separator: str | None, name: str) -> Decimal:
    """The file's decimal mark, from the cells that can be read in only one way."""
    parts = _parts(pa.array(cells, pa.large_string()))
    as_point, as_comma = (_fits(parts["digits"], mark).to_numpy(zero_copy_only=False) for mark in ("point", "comma"))
    only_point, only_comma = (as_point & ~as_comma).sum(), (as_comma & ~as_point).sum()
    if only_point or only_comma:
        return "comma" if only_comma > only_point else "point"
    in_doubt = {";": "[.,]", "\t": ",", "|": ","}.get(separator or "")
    if in_doubt is None or pc.any(pc.equal(parts["before"], "$")).as_py():
        return "point"
    doubtful = as_point & pc.match_substring_regex(parts["digits"], in_doubt).to_numpy(zero_copy_only=False)
    if doubtful.any():
        raise InputError(
            f"{name}: in {quoted(cells[doubtful.argmax()])} the mark may be a decimal mark or may group thousands, "
            "and no other number in the file settles it. Pass --decimal point or --decimal comma."
        )
    return "point"
