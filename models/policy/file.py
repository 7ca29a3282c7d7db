"""The policy file, and the checks that need no cases."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
import pandas as pd

from ..base import limits
from ..base.documents import check_version, convert
from ..base.errors import InputError, quoted, unknown
from ..base.expressions import Criterion
from ..base.spelling import TRUTHS, name_key, value_key
from ..columns.column import Column, Record
from ..columns.dictionary import read_dictionary
from ..protocol import RiskModel
from ..tables.dates import parse_dates

VERSION = 1
Outcome = Literal["approved", "referred", "declined"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
"""From best to worst. An array holds an outcome as its place here."""
Entry = TypeVar("Entry", bound=Record)


class RuleEntry(Record, frozen=True):
    name: str
    when: str
    outcome: Literal["referred", "declined"]
    code: str = ""
    text: str = ""
    if_missing: Literal["refer", "pass", "fire"] = "refer"


class RecordedEntry(Record, frozen=True):
    """Where the cases hold what really happened, and how they spell it."""

    column: str
    approved: tuple[str, ...] = ("approved",)
    referred: tuple[str, ...] = ("referred",)
    declined: tuple[str, ...] = ("declined",)
    other: tuple[str, ...] = ()
    """Values that are no decision, such as a withdrawal."""
    reason: str = ""
    reason_texts: dict[str, str] = {}

    @property
    def lists(self) -> tuple[tuple[str, ...], ...]:
        return self.approved, self.referred, self.declined, self.other

    @cached_property
    def _places(self) -> dict[object, int]:
        return {_spelling(value): place for place, values in enumerate(self.lists) for value in values}

    def place_of(self, stored: str) -> int | None:
        """The value's place in `OUTCOMES`, 3 for one of `other`, and None if it is not listed."""
        return self._places.get(_spelling(stored))

    def text_of(self, reason: str) -> str:
        return next((text for key, text in self.reason_texts.items() if value_key(key) == value_key(reason)), "")


def _spelling(value: str) -> object:
    """`Y`, `true` and `1` are one value, since a file and a database store a yes differently."""
    return TRUTHS.get(value_key(value), value_key(value))


class _VersionEntry(Record, frozen=True):
    name: str
    model: str
    starts: str = msgspec.field(name="from", default="")
    approve_up_to: float | None = None
    refer_up_to: float | None = None
    approve_from: float | None = None
    refer_from: float | None = None
    rules: tuple[Any, ...] = ()


class _Document(Record, frozen=True):
    policy: int | str
    versions: tuple[Any, ...]
    decided_on: str = ""
    dictionary: str = ""
    recorded: Any = None


@dataclass(frozen=True)
class VersionFile:
    """A version as the file gives it."""

    name: str
    starts: date | None
    """None for a challenger."""
    model: RiskModel
    approve_up_to: float
    refer_up_to: float
    """Both are risks. They are equal if the version has no referral band."""
    rules: tuple[RuleEntry, ...]

    @cached_property
    def hash(self) -> str:
        """What a log knows the version by: all that decides, and no name, date or wording."""
        rules = sorted((rule.name, rule.when, rule.outcome, rule.if_missing) for rule in self.rules)
        decides = self.model.hash, self.approve_up_to, self.refer_up_to, rules
        return hashlib.sha256(msgspec.json.encode(decides)).hexdigest()


@dataclass(frozen=True)
class PolicyFile:
    """A policy before it has met a table of cases, which settles the columns that no model takes."""

    name: str
    versions: tuple[VersionFile, ...]
    """By date, with challengers last."""
    decided_on: str
    dictionary: tuple[Column, ...]
    recorded: RecordedEntry | None
    paths: tuple[Path, ...]
    """The files that it reads, which no output may replace."""

    def __repr__(self) -> str:
        return f"<whyrisk: a policy with the versions {', '.join(version.name for version in self.versions)}>"

    @property
    def today(self) -> VersionFile:
        started = [version for version in self.versions if version.starts and version.starts <= date.today()]
        if not started:
            raise InputError(f"{self.name}: no version is in force today. One needs a `from` of today or earlier.")
        return started[-1]

    def place(self, version: str, rule: str | None = None) -> str:
        """For a message."""
        return _place(self.name, version, rule)


def _place(name: str, version: object, rule: object = None) -> str:
    return f"{name}, version {quoted(version)}" + ("" if rule is None else f", rule {quoted(rule)}")


@contextmanager
def located(where: str) -> Iterator[None]:
    """Start the message of an `InputError` with the place of the mistake."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {str(error).rstrip('.')}.") from None


def _text(value: Any) -> Any:
    """YAML reads a bare code such as 12 as a number, and `true` as a truth value."""
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else value


def _entry(given: Any, kind: type[Entry], where: str) -> Entry:
    """A mapping as a record. Letter case and spacing do not matter in keys and choices, and one value is a list."""
    fields = {name_key(field.encode_name): field for field in msgspec.structs.fields(kind)}
    keys = [field.encode_name for field in fields.values()]
    if not isinstance(given, dict):
        raise InputError(f"{where}: it must hold keys and values, with the keys {', '.join(keys)}.")
    tidied = {}
    for key, value in given.items():
        if (field := fields.get(name_key(str(key)))) is None:
            raise unknown("key", str(key), keys, where)
        if field.encode_name in tidied:
            raise InputError(f"{where}: the key `{field.encode_name}` appears twice.")
        if value is None or value == "":
            continue
        if field.type is str:
            value = _text(value)
        elif field.type == tuple[str, ...]:
            value = list(map(_text, value if isinstance(value, list) else [value]))
        elif field.type == dict[str, str] and isinstance(value, dict):
            value = {_text(code): _text(text) for code, text in value.items() if text is not None}
        elif field.type == float | None and isinstance(value, str) and re.fullmatch(r"\d*\.?\d+ ?%?", value):
            value = round(float(value.rstrip("% ")) / (100 if value.endswith("%") else 1), 12)
        elif get_origin(field.type) is Literal and (value := str(value).strip().lower()) not in get_args(field.type):
            raise unknown(f"`{field.encode_name}` called", value, get_args(field.type), where)
        tidied[field.encode_name] = value
    return convert(tidied, kind, where)


def _name_in(given: Any, number: int) -> object:
    """For a message about an entry that is not yet checked."""
    names = (value for key, value in given.items() if name_key(str(key)) == "name") if isinstance(given, dict) else ()
    return next(iter(names), None) or f"number {number}"


def _refuse_repeats(names: list[str], what: str, where: str) -> None:
    seen = set()
    for name in names:
        if name_key(name) in seen:
            raise InputError(f"{where}: two {what} are named {quoted(name)}.")
        seen.add(name_key(name))


def _rule(given: Any, where: str) -> RuleEntry:
    rule = _entry(given, RuleEntry, where)
    with located(where):
        if not Criterion(rule.when).names:
            raise InputError("its `when` names no column")
        if ";" in rule.name:
            raise InputError("its name may not hold a semicolon, which separates the rules that `score` lists")
    return rule


def _bands(entry: _VersionEntry, model: RiskModel) -> tuple[float, float]:
    """The highest risk that is approved, and the highest that is not declined."""
    scale = model.origin and model.origin.scale
    if (entry.approve_from, entry.refer_from) == (None, None):
        keys, approve, refer = ("approve_up_to", "refer_up_to"), entry.approve_up_to, entry.refer_up_to
    elif not scale:
        raise InputError("`approve_from` and `refer_from` are for a scorecard. Give `approve_up_to`, a risk")
    elif (entry.approve_up_to, entry.refer_up_to) != (None, None):
        raise InputError("it gives its bands both in points and as risks. Keep one of the two")
    else:
        keys, approve, refer = ("approve_from", "refer_from"), entry.approve_from, entry.refer_from
    if approve is None:
        raise InputError(f"it needs `{keys[0]}`" + ", or `approve_from` in points" * bool(scale and refer is None))
    given = approve, approve if refer is None else refer
    is_in_points = scale and keys[0] == "approve_from"
    low, high = (float(scale.risk(edge)) if scale and is_in_points else edge for edge in given)
    for key, edge, risk in zip(keys, given, (low, high), strict=True):
        if not 0 < risk < 1 and not (risk == 1 and key == keys[1]):
            what = "a score that the scorecard could give" if is_in_points else "a risk between 0 and 1"
            raise InputError(f"`{key}` must be {what}, and not {edge:g}")
    if high < low:
        side = "above" if is_in_points else "below"
        raise InputError(f"its bands are out of order: `{keys[1]}` ({given[1]:g}) is {side} `{keys[0]}` ({approve:g})")
    return low, high


def _day(text: str) -> date:
    """Any spelling of a date that a table may have, if its year is in full and it can be read in only one way."""
    readings = {parse_dates(pd.Index([text]), order)[0] for order in ("dmy", "mdy")}
    if len(days := [day for day in readings if day == day]) != 1 or not re.search(r"\d{4}", text):
        raise InputError(f"`from` must be one clear day, as 2026-07-01 is, and not {quoted(text)}")
    return date(1970, 1, 1) + timedelta(days[0])


def _version(entry: _VersionEntry, model: RiskModel, name: str) -> VersionFile:
    where = _place(name, entry.name)
    limits.check(f"{where}: the number of rules", len(entry.rules), limits.RULES)
    rules = [_rule(rule, _place(name, entry.name, _name_in(rule, at))) for at, rule in enumerate(entry.rules, 1)]
    _refuse_repeats([rule.name for rule in rules], "rules", where)
    with located(where):
        starts = _day(entry.starts) if entry.starts else None
        return VersionFile(entry.name, starts, model, *_bands(entry, model), tuple(rules))


def _recorded(given: Any, where: str) -> RecordedEntry:
    recorded = _entry(given, RecordedEntry, where)
    for place, values in enumerate(recorded.lists):
        for value in (value for value in values if recorded.place_of(value) != place):
            raise InputError(f"{where}: {quoted(value)} stands for two outcomes.")
    if recorded.reason_texts and not recorded.reason:
        raise InputError(f"{where}: `reason_texts` needs `reason`, the column that holds those codes.")
    return recorded


def refuse_under_a_policy(cutoff: float | None = None, recorded: str | None = None) -> None:
    """Refuse the options that a policy settles itself."""
    if cutoff is not None:
        raise InputError("--cutoff does not go with a policy, whose versions have their own bands.")
    if recorded is not None:
        raise InputError("--recorded does not go with a policy. Name the column under `recorded` in its file.")


def is_a_policy(document: Any) -> bool:
    return isinstance(document, dict) and not {"policy", "versions"}.isdisjoint(name_key(str(key)) for key in document)


def policy_in(document: dict[Any, Any], path: Path, load: Callable[[Path], RiskModel]) -> PolicyFile:
    """Check a policy file's YAML, and `load` its models."""
    name, versions, models = str(path), list[VersionFile](), dict[Path, RiskModel]()
    number = next((value for key, value in document.items() if name_key(str(key)) == "policy"), VERSION)
    check_version(int(number) if str(number).isdecimal() else number, VERSION, name)
    top = _entry(document, _Document, name)
    limits.check(f"the number of versions in {name}", len(top.versions), limits.VERSIONS)
    for number, given in enumerate(top.versions, 1):
        entry = _entry(given, _VersionEntry, where := _place(name, _name_in(given, number)))
        if (model := path.parent / entry.model) not in models:
            with located(where):
                models[model] = load(model)
        versions.append(_version(entry, models[model], name))
    _refuse_repeats([version.name for version in versions], "versions", name)
    by_day: dict[date, str] = {}
    for version in versions:
        if version.starts and (other := by_day.setdefault(version.starts, version.name)) != version.name:
            raise InputError(
                f"{name}: the versions {quoted(other)} and {quoted(version.name)} are both from {version.starts}, "
                "so neither is the one in force."
            )
    if len(by_day) > 1 and not top.decided_on:
        raise InputError(f"{name} has several versions, so it needs `decided_on`: the column with each case's date.")
    dictionaries = [path.parent / top.dictionary] if top.dictionary else []
    with located(f"{name}, `dictionary`"):
        dictionary = tuple(column for file in dictionaries for column in read_dictionary(file))
    recorded = None if top.recorded is None else _recorded(top.recorded, f"{name}, `recorded`")
    versions.sort(key=lambda version: version.starts or date.max)
    policy = PolicyFile(name, tuple(versions), top.decided_on, dictionary, recorded, (path, *models, *dictionaries))
    _ = policy.today
    return policy
