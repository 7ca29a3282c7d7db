"""The letterhead file: the lender's name, address and standing paragraphs for its letters."""

from pathlib import Path

from .base import limits
from .base.documents import check_version, convert
from .base.errors import InputError, unknown
from .base.files import read_text
from .base.yaml_loader import load_yaml
from .columns.column import Record

VERSION = 1


class Letterhead(Record, frozen=True):
    name: str
    address: tuple[str, ...] = ()
    contact: tuple[str, ...] = ()
    paragraphs: tuple[str, ...] = ()
    """The lender's legal text, which closes each notice."""
    reapply: str = ""
    """The lender's rule on applying again, such as "You may apply again after six months"."""
    version: int = VERSION


def _items(given: object, separator: str) -> object:
    """A field's lines or paragraphs, from a list or from one text. YAML reads a bare telephone number as a number."""
    if isinstance(given, str | int | float):
        given = str(given).split(separator)
    if not isinstance(given, list):
        return given
    return [
        " ".join(str(item).split()) if isinstance(item, str | int | float) else item
        for item in given
        if item not in ("", None)
    ]


def read_letterhead(path: str | Path) -> Letterhead:
    document = load_yaml(read_text(path, limits.YAML_BYTES), str(path))
    if not isinstance(document, dict):
        raise InputError(f"{path} is not a letterhead: it needs a `name`, and may have an `address` and more.")
    document = {str(key).strip().lower(): value for key, value in document.items() if value is not None}
    check_version(document.get("version", VERSION), VERSION, str(path))
    for key in document.keys() - set(Letterhead.__struct_fields__):
        raise unknown("key", key, Letterhead.__struct_fields__, str(path))
    separators = {"address": "\n", "contact": "\n", "paragraphs": "\n\n"}
    return convert(
        document | {k: _items(document[k], separators[k]) for k in separators if k in document}, Letterhead, str(path)
    )
