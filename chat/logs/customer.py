"""What a log knows of one customer, and so how to recognise them in other turns."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from itertools import pairwise, permutations
from typing import Any

from rapidfuzz import fuzz

from ...models.base.errors import InputError, quoted
from ...models.base.spelling import words_in
from .terms import cases_in

Json = dict[str, Any]

_BEFORE_AN_ID = r"\b(?:case|patient|application|open|compare|nearest is|the id) [\"'“‘]?"
_TYPED_BEFORE_AN_ID = (
    r"(?:\b(?:case|patient|application|applicant|account|customer|caller|ref|reference|id|open|opened|pull up|bring up"
    r"|look up|compare|(?:id|ref|reference|number) is)(?: number| no\.?)?\W{0,3}|#)"
)
_BEFORE_A_QUANTITY = r"(?<![-+*=<>$£€¥₹.,/])(?<![=<>:] )(?<!\bage )(?<!\btop )"
_AFTER_A_QUANTITY = r"(?! ?(?:%|k\b|percent|years?\b|yrs?\b|months?\b|weeks?\b|days?\b|points?\b|dm\b))"
_END_OF_AN_ID = r"(?![\w%]|[-.,/]\d)"
_BEFORE_A_SURNAME = {"mr", "mrs", "ms", "miss", "mx", "dr", "open", "up", "case", "customer", "applicant", "caller"}
_AN_OPENING = re.compile(r"\bOpened \w+ ((?:(?!\. )[^,\n])+), (.+?)(?<!\b\w)(?<!\b[MDS][rst])(?<!\bMrs)\.(?!\S)")
_A_NAMESAKE = re.compile(r"^\d\. \w+ ([^:\n]+): ([^,\n]+)", re.MULTILINE)
_DIGITS_OF_AN_ID, _LIKENESS_OF_A_MISSPELLING = 4, 88
_FEWEST_TYPED_VALUES, _TYPED_VALUES_FOR_A_SLIP = 2, 8


def evaluations_in(entry: Json) -> list[Json]:
    of_parts = [evaluation for part in entry.get("parts", ()) for evaluation in part["evaluations"]]
    return [evaluation for evaluation in (entry, *of_parts) if evaluation["inputs"] is not None]


def texts_in(value: Any) -> Iterator[str]:
    """Every string in a JSON value, but for the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)


def _names_in(entry: Json) -> list[tuple[str, str | None]]:
    """Cases with their names. Releases 0.1 and 0.2 logged a name only within an answer."""
    answer = entry["answer"]
    return [*_AN_OPENING.findall(answer), *_A_NAMESAKE.findall(answer), (entry["case"], entry.get("name"))]


def _without_initials(words: Iterable[str]) -> list[str]:
    return [word for word in words if len(word) > 1 or not word.isascii() or word.isdigit()]


class Customer:
    """Give every turn to `learn` before asking anything. `names` are those that the user gave."""

    def __init__(self, case: str, names: Collection[str] = ()) -> None:
        if not case.strip() or not all(map(words_in, names)):
            raise InputError("an id or a name to erase cannot be empty.")
        self.case, self.names = case, set[str]()
        self.records: list[Json] = []
        self._phrases = {f" {' '.join(words_in(name))} " for name in names}
        self._given_names, self._addresses = set(names), set[str]()
        self._others: dict[str, set[str]] = defaultdict(set)
        """The words of each other case's name."""
        self._typed_turns: list[Json] = []
        """Those that opened a typed-in case, or disputed one."""
        self._is_known, self._other_spelling = False, None

    def learn(self, entry: Json) -> None:
        cases = cases_in(entry)
        # An id that was only asked for may be on no file.
        found = cases - {entry["understood"]["case"]} | {evaluation["case"] for evaluation in evaluations_in(entry)}
        self._is_known |= self.case in found
        for case in filter(None, found):
            if self._spells(case) or self._is_the_number_of(case):
                self._other_spelling = case
        for case, name in _names_in(entry):
            if name and case == self.case:
                self.names.add(name)
            elif name:
                self._others[case].update(words_in(name))
        if entry["case"] == self.case:
            lines = map(words_in, entry.get("address", ()))
            self._addresses |= {
                f" {' '.join(line)} " for line in lines if len(line) > 1 and not "".join(line).isalpha()
            }
        for evaluation in evaluations_in(entry):
            if evaluation["case"] == self.case and evaluation["inputs"] not in self.records:
                self.records.append(evaluation["inputs"])
        intents = {"open", "dispute"}.intersection(entry["understood"]["intents"])
        if intents and entry["case"] is None and entry["inputs"]:
            turn = {key: entry[key] for key in ("time", "text", "case", "inputs")}
            self._typed_turns.append(turn | {"is_an_opening": "open" in intents, "cases": cases})

    def is_learnt_from(self, entry: Json) -> bool:
        return self.case in (*cases_in(entry), *dict(_names_in(entry)))

    def _spells(self, case: str) -> bool:
        return case != self.case and case.casefold().lstrip("0") == self.case.strip().casefold().lstrip("0")

    def _is_the_number_of(self, case: str) -> bool:
        digits = self.case.strip()
        return digits.isdecimal() and len(digits) >= _DIGITS_OF_AN_ID and bool(re.fullmatch(rf"\D+{digits}", case))

    def check_spelling(self) -> None:
        if self._other_spelling and not self._is_known and not self._given_names:
            raise InputError(f"the log has no case {quoted(self.case)}, but it has {quoted(self._other_spelling)}.")

    @cached_property
    def _typed(self) -> list[Json]:
        """The values that were typed in under the customer's name or id."""
        openings = (turn for turn in self._typed_turns if turn["is_an_opening"] and self.case not in turn["cases"])
        return [turn["inputs"] for turn in openings if self.is_named_in(turn["text"], is_typed=True)]

    @cached_property
    def typed_messages(self) -> list[tuple[str, datetime]]:
        """Each message that typed in their case or disputed it there, with its time."""
        theirs = filter(self.is_subject_of, self._typed_turns)
        return [(turn["text"], datetime.fromisoformat(turn["time"]).astimezone()) for turn in theirs]

    @cached_property
    def typed_openings(self) -> set[str]:
        return {turn["text"] for turn in self._typed_turns if turn["is_an_opening"] and self.is_subject_of(turn)}

    def is_subject_of(self, evaluation: Mapping[str, Any]) -> bool:
        """Whether it is of their case, or of a typed one with their values."""
        if evaluation["case"] is not None or not evaluation["inputs"]:
            return evaluation["case"] == self.case
        given = {name: value for name, value in evaluation["inputs"].items() if value is not None}
        slips = (sum(record.get(name) != value for name, value in given.items()) for record in self.records)
        is_theirs = any(count <= len(given) // _TYPED_VALUES_FOR_A_SLIP for count in slips)
        return (is_theirs and len(given) >= _FEWEST_TYPED_VALUES) or evaluation["inputs"] in self._typed

    @cached_property
    def _digits(self) -> str | None:
        """The id if it is a number, or else the digits that may stand for it."""
        numbered = re.fullmatch(rf"\D+(\d{{{_DIGITS_OF_AN_ID},}})|(\d+)", self.case)
        return numbered and (numbered[1] or numbered[2])

    @cached_property
    def _id_patterns(self) -> dict[bool, re.Pattern[str]]:
        """Where the id is surely meant, in typed words and in others. One that could be a quantity needs a cue."""
        runs = re.findall(r"\d+|[^\W\d_]+", self.case)
        bare = "".join(runs)
        is_distinctive = len(runs) > 1 and not bare.isalpha() and len(bare) > (6 if bare.isdigit() else 3)
        loosely = "[-_/. ]?".join(map(re.escape, runs))
        anywhere = rf"|(?<![^\W_])(?:{re.escape(self.case)}|{loosely}){_END_OF_AN_ID}" if is_distinctive else ""
        cued = rf"(?:{re.escape(self.case)}|{self._digits or re.escape(self.case)}){_END_OF_AN_ID}{_AFTER_A_QUANTITY}"
        cues = {True: f"(?:{_BEFORE_AN_ID}|{_TYPED_BEFORE_AN_ID})", False: _BEFORE_AN_ID}
        return {is_typed: re.compile(cue + cued + anywhere, re.IGNORECASE) for is_typed, cue in cues.items()}

    @cached_property
    def _name_words(self) -> list[list[str]]:
        return [words for name in self.names | self._given_names if (words := _without_initials(words_in(name)))]

    def is_named_in(self, text: str, about: Collection[str] = (), is_typed: bool = False) -> bool:
        """Whether a text has their id or name. It is `about` these other cases, whose ids and names may be alike.

        In what a user typed, a surname, a misspelt name and a line of their address count too.
        """
        for case in filter(self._spells, about):
            text = re.sub(rf"(?<!\w){re.escape(case)}(?!\w)", "", text)
        if self._id_patterns[is_typed].search(text):
            return True
        if not self._name_words and not self._addresses:
            return False
        words, shared = words_in(text), {word for case in about for word in self._others.get(case, ())}
        spaced, pairs = f" {' '.join(words)} ", set(pairwise(_without_initials(words)))
        if any(line in spaced and not shared.issuperset(line.split()) for line in self._phrases):
            return True
        ours = [pair for name in self._name_words for pair in permutations(name, 2) if not shared.issuperset(pair)]
        if not pairs.isdisjoint(ours):
            return True
        surnames = {name[-1] for name in self._name_words} - shared
        return is_typed and (
            any(line in spaced for line in self._addresses)
            or any(cue in _BEFORE_A_SURNAME and word in surnames for cue, word in pairs)
            or any(
                fuzz.ratio(" ".join(pair), " ".join(name)) >= _LIKENESS_OF_A_MISSPELLING and not shared.issuperset(pair)
                for pair in pairs
                for name in ours
                if "".join(name).isalpha()
            )
        )

    def is_among(self, cases: Iterable[str], about: Collection[str] = ()) -> bool:
        """Whether any of these ids means them. One that was asked for may be their name, or a part of their id."""
        return self.is_named_in(" ; ".join(f"case {case}" for case in cases), about, is_typed=True)

    def is_named_by(self, entry: Json, about: Collection[str]) -> bool:
        """Whether a turn's message names them. A bare number does, unless the bot took it for something else."""
        text, understood = entry["text"], entry["understood"]
        asked_for = list(texts_in(understood["case"]))
        if self.is_named_in(text, about, is_typed=True) or self.case in asked_for or self.is_among(asked_for, about):
            return True
        found = self._digits and re.search(
            rf"(?i)\b{_BEFORE_A_QUANTITY}{self._digits}{_END_OF_AN_ID}{_AFTER_A_QUANTITY}", text
        )
        if not found or any(re.fullmatch(rf"\D*{found[0]}", case) for case in about):
            return False
        clauses = (*understood["where"], *understood["changes"], *understood.get("values", ()))
        numbers = {abs(clause["value"]) for clause in clauses if isinstance(clause["value"], int | float)}
        numbers |= {understood["top"], *(entry["inputs"] or {}).values()}
        has_failed = not entry.get("commands", set(understood["intents"]) - {"unknown", "clarify"})
        return int(found[0]) not in numbers and (has_failed or len(found[0]) > 2) and not text.startswith("/cutoff")
