"""Stored documents: strict JSON, a check against a type, and format versions."""

import json
from collections import Counter
from typing import Any, NoReturn, TypeVar

import msgspec

from .errors import InputError, quoted

T = TypeVar("T")


def _without_duplicates(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {quoted(key)} appears twice")
    return mapping


def _refuse_number(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a finite number")


def _finite(text: str) -> float:
    number = float(text)
    return number if abs(number) != float("inf") else _refuse_number(text)


def parse_json(text: str, name: str) -> Any:
    try:
        return json.loads(
            text, object_pairs_hook=_without_duplicates, parse_constant=_refuse_number, parse_float=_finite
        )
    except RecursionError:
        raise InputError(f"{name} is damaged: it is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{name} is damaged, or is not JSON: {error}.") from error


def convert(document: Any, kind: type[T], name: str) -> T:
    try:
        return msgspec.convert(document, kind)
    except (msgspec.ValidationError, UnicodeError, OverflowError) as error:
        raise InputError(f"{name} is not valid: {str(error).replace('`$.', '`')}.") from error


def check_version(version: object, newest: int, name: str) -> None:
    if not isinstance(version, int) or isinstance(version, bool) or version < 1:
        raise InputError(f"{name} is damaged: its format version is {quoted(version)}.")
    if version > newest:
        raise InputError(
            f"{name} has format version {version}, and this whyrisk reads up to {newest}. Upgrade whyrisk to open it."
        )
