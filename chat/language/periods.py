"""Stretches of time such as "December", "last quarter" or "since May", which go by the dates of the cases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from .dates import MONTH_NAMES
from .tokens import Token

_period: Any = pd.Period
"""Its sums are typed as if they might give no time at all."""
_FREQUENCIES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_SHORT_UNITS = {"mth": "month", "mo": "month", "qtr": "quarter", "q": "quarter", "yr": "year", "wk": "week"}
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]}{'|t' * (name == 'september')})?" for name in MONTH_NAMES)
_UNIT, _YEAR = "|".join(_FREQUENCIES), r"(?:19|20)\d\d"
_OF_A_YEAR = rf"(?: (?:of |in |- |, )?(?P<year>{_YEAR}(?!-)|2\d\b|(?:last|this) year))?"
_WHICH = "last|previous|prev|prior|past|latest|recent|trailing|this|current"
_PATTERNS = {
    "day": r"(?P<iso>\d{4}-\d\d-\d\d)",
    "month": rf"(?P<year>{_YEAR}) ?[-/] ?(?P<number>0[1-9]|1[0-2])\b"
    rf"|(?P<number_2>0?[1-9]|1[0-2]) / (?P<year_2>{_YEAR})",
    "named month": rf"(?P<name>{_MONTH})\b{_OF_A_YEAR}",
    "quarter": rf"(?:(?P<year_2>{_YEAR}) (?:- )?)?"
    rf"(?:(?:q|quarter) (?P<number>[1-4])\b|(?P<number_2>[1-4])(?:th quarter| q\b)){_OF_A_YEAR}",
    "half": rf"(?:h (?P<number>[12])\b|(?P<number_2>[12])th half(?: of year| year)?){_OF_A_YEAR}",
    "year": rf"(?P<year>{_YEAR})\b",
    "a year earlier": r"same (?:\w+ )?(?:last year|1 year (?:ago|earlier|before))",
    "the same": r"(?:that same|that|same) (?:month|quarter|year|period)$",
    "step": rf"(?P<unit>{_UNIT}) (?P<way>before|after)(?: that)?$"
    rf"|(?P<way_2>next|following) (?P<unit_2>{_UNIT})",
    "ago": rf"(?P<count>\d{{1,3}}) (?P<unit>{_UNIT}) (?:ago|back)",
    "latest": rf"(?P<which>{_WHICH}) (?:(?P<count>\d{{1,3}}) )?(?:(?:full|complete|calendar) )?(?P<unit>{_UNIT})\b",
    "to date": rf"(?P<unit>{_UNIT}) to date|(?P<initial>[myq])td\b|(?P<near>today|yesterday)",
}
"""A group whose name ends in `_2` means the same as the one without."""
_BOUNDS = {
    "since": "from", "from": "from", "onwards": "from", "onward": "from", "later": "from", "starting": "from",
    "after": "after", "before": "before", "prior": "before", "pre": "before",
    "until": "to", "till": "to", "to": "to", "through": "to", "thru": "to", "earlier": "to", "-": "to",
}  # fmt: skip
_LINKS = {"between", "and", "or", "versus", "against", "with", ",", "/", "up"}
_IDLE = {
    "the",
    "in",
    "for",
    "of",
    "during",
    "over",
    "on",
    "only",
    "just",
    "most",
    "so",
    "far",
    "all",
    "month",
    "year",
    "'s",
    "now",
    "than",
}
_LAST_DAYS_OF_A_MONTH = 6
"""Cases that reach this near to a month's end make it a whole month."""


class Stretch(NamedTuple):
    """Its first and last day. None leaves that end open."""

    first: date | None
    last: date | None


class NoPeriod(Exception):
    """The words name no period that can be worked out."""


def phrase_of(tokens: Sequence[Token], is_marked: Sequence[bool], text: str) -> str:
    """The marked words in one spelling, with the words beside them that bound or join periods."""
    words, kept = list(map(_spelt, tokens)), list(is_marked)
    places = [at for at, marked in enumerate(is_marked) if marked]
    is_joining = [word in _BOUNDS or word in _LINKS for word in words]
    for at in range(places[0], places[-1]):
        kept[at] |= is_joining[at]
    for at in range(places[0] - 1, max(places[0] - 3, -1), -1):
        is_a_bound = words[at] in ("since", "after", "before", "until", "till", "between", "prior", "up")
        kept[at] |= is_a_bound or (words[at] == "to" and words[at - 1] in ("prior", "up"))
    last, following = words[places[-1]], "".join(words[places[-1] + 1 :][:1])
    if following in ("onwards", "onward") or (last in _FREQUENCIES and following in ("before", "after")):
        kept[places[-1] + 1] = True
    if words[places[0]] in ("before", "after") and places[0] and words[places[0] - 1] in _FREQUENCIES:
        kept[places[0] - 1] = True
    said = [(word, token) for word, token, is_kept in zip(words, tokens, kept, strict=True) if is_kept]
    dashes = [" -" * (text[first.end : second.start] in ("-", "–")) for (_, first), (_, second) in pairwise(said)]
    return " ".join(word + dash for (word, _), dash in zip(said, [*dashes, ""], strict=True))


def _spelt(token: Token) -> str:
    if token.unit == "date":
        return token.text if token.width == 1 else token.text[:7]
    if token.number is None:
        singular = token.text.removesuffix("s")
        return (
            singular if singular in _FREQUENCIES else _SHORT_UNITS.get(singular, token.text) if singular != "q" else "q"
        )
    if token.text.endswith(" m"):
        return f"{token.text[:-2]} month"
    number = token.text if token.text.isdecimal() else f"{token.number:g}"
    return f"{number}th" if token.is_ordinal else f"{number} {token.unit}".strip()


@dataclass(frozen=True)
class Calendar:
    latest: date
    """The date of the latest case."""
    today: date
    earlier: Stretch | None = None
    """The period of the last question."""

    def stretches(self, phrase: str) -> list[Stretch]:
        """One for a period or a range, and several for a list such as "May and July"."""
        found: list[tuple[str, re.Match[str]]] = []
        between: list[list[str]] = [[]]
        rest = re.sub(r"\bthe |(?<=\bq) -|(?<=\d) -(?= q )|(?<=\bpre) -", "", phrase)
        while rest := rest.lstrip():
            matches = ((kind, re.match(pattern, rest)) for kind, pattern in _PATTERNS.items())
            if period := next(((kind, match) for kind, match in matches if match), None):
                found.append(period)
                between.append([])
                rest = rest[period[1].end() :]
            else:
                word, _, rest = rest.partition(" ")
                between[-1].append(word)
        if not found or not all(word in _BOUNDS or word in _LINKS | _IDLE for words in between for word in words):
            raise NoPeriod
        try:
            return self._joined(found, between)
        except ValueError as error:
            raise NoPeriod from error

    def _joined(self, found: list[tuple[str, re.Match[str]]], between: list[list[str]]) -> list[Stretch]:
        bounds = [next((_BOUNDS[word] for word in words if word in _BOUNDS), "") for words in between]
        is_range = len(found) == 2 and ("between" in between[0] or bounds[1] in ("to", "before"))
        *starts, end = found
        last = self._ends(*end, self.latest)
        # In "May to July 2025" and "May and July 2025", the year is that of both.
        has_its_year = bool(re.search(_YEAR, end[1][0]))
        up_to = last[1].end_time.date() if is_range or has_its_year else self.latest
        others = [self._ends(*start, up_to) for start in starts]
        if is_range and not has_its_year and re.search(_YEAR, starts[0][1][0]):
            last = self._ends(*end, min((others[0][0].start_time + pd.DateOffset(months=11)).date(), self.latest))
        if is_range:
            return [
                Stretch(
                    _first_day(others[0][0] if bounds[0] != "after" else others[0][1] + 1),
                    _last_day(last[1] if bounds[1] != "before" else last[0] - 1),
                )
            ]
        if others and any(bounds):
            raise NoPeriod
        bounded = {
            "from": Stretch(_first_day(last[0]), None),
            "after": Stretch(_first_day(last[1] + 1), None),
            "before": Stretch(None, _last_day(last[0] - 1)),
            "to": Stretch(None, _last_day(last[1])),
        }
        if bound := bounds[0] or ("from" if bounds[-1] == "after" else "to" if bounds[-1] == "before" else bounds[-1]):
            return [bounded["from" if "now" in between[-1] else bound]]
        return [Stretch(_first_day(first), _last_day(final)) for first, final in (*others, last)]

    def _ends(self, kind: str, match: re.Match[str], up_to: date) -> tuple[Any, Any]:
        """The first and last period that one mention covers. With no year, it is the latest that starts by `up_to`."""
        said = {name.removesuffix("_2"): value for name, value in match.groupdict().items() if value}
        unit = said.get("unit") or {"m": "month", "q": "quarter", "y": "year"}.get(said.get("initial", ""), "day")
        current, count = _period(self.latest, _FREQUENCIES[unit]), int(said.get("count", 1))
        match kind:
            case "day":
                return _period(said["iso"], "D"), _period(said["iso"], "D")
            case "to date":
                day = _period(self.today, "D") - int(said["near"] == "yesterday") if "near" in said else current
                return day, day
            case "ago":
                return current - count, current - count
            case "the same" if self.earlier and all(self.earlier):
                return _period(self.earlier.first, "D"), _period(self.earlier.last, "D")
            case "step" | "a year earlier" | "the same":
                return self._beside_the_earlier(unit, said.get("way"))
            case "latest" if count > 1 or (said["which"] in ("past", "trailing") and unit == "year"):
                months = 12 * count if unit == "year" else 0
                end = _period(self.latest, "M") if months else current
                return end - (months or count) + 1, end
            case "latest" if said["which"] in ("previous", "prev", "prior") and self.earlier:
                return self._beside_the_earlier(unit, "before")
            case "latest":
                is_last = said["which"] not in ("this", "current", "latest", "recent")
                period = current - int(is_last and self._is_running(current, unit))
                return period, period
        months = {"quarter": 3, "half": 6, "year": 12}.get(kind, 1)
        number = (
            [name[:3] for name in MONTH_NAMES].index(said["name"][:3]) + 1
            if "name" in said
            else int(said.get("number", 1))
        )
        month = (number - 1) * months + 1
        first = _period(year=self._year(said.get("year", ""), month, up_to), month=month, freq="M")
        return first, first + months - 1

    def _is_running(self, current: Any, unit: str) -> bool:
        """Whether the period of the latest case is still going on, so that "last month" is the one before it."""
        is_whole = unit in ("month", "quarter") and (_last_day(current) - self.latest).days <= _LAST_DAYS_OF_A_MONTH
        return self.today <= _last_day(current) and not is_whole

    def _year(self, said: str, month: int, up_to: date) -> int:
        if said.isdecimal():
            return int(said) if len(said) == 4 else 2000 + int(said)
        if said:
            return self.latest.year - (said == "last year" and self.today.year <= self.latest.year)
        return up_to.year - (month > up_to.month)

    def _beside_the_earlier(self, unit: str, way: str | None) -> tuple[Any, Any]:
        """The period just before or after that of the last question or, with no way, the same a year earlier."""
        first, last = self.earlier or (None, None)
        if first is None or last is None:
            raise NoPeriod
        if way is None:
            return _period(first, "M") - 12, _period(last, "M") - 12
        period = _period(first, _FREQUENCIES[unit]) - 1 if way == "before" else _period(last, _FREQUENCIES[unit]) + 1
        return period, period


def _first_day(period: Any) -> date:
    return period.start_time.date()


def _last_day(period: Any) -> date:
    return period.end_time.date()
