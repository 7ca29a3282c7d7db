"""More messages from the material: phrases filled in from a table, slips, asides, and two requests in one."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...models.base.yaml_loader import load_yaml
from ..language import cues
from ..language.lexicon import Lexicon
from .material import ANY, FOLDER, MARKUP, message_of

_FILLERS: dict[str, list[str]] = load_yaml((FOLDER / "fillers.yml").read_text("utf-8"), "fillers.yml")
_PLACEHOLDER = re.compile(r"\b(ALSO |ID\b|[A-Z]{4,})(?:<(@?[a-z]+|[<>!]?=|[<>])>)?")
_TERMS = [term for term in cues.meanings("terms") if not term.endswith("ed")]
_TAKE_A_GROUP = ("performance", "mistakes", "interactions", "labels", "statistic", "importance")
_NAME_A_ROLE = ("recourse", "statistic", "count")
"""In their phrases, a column may be a topic, a limit or a breakdown."""
_LEAN_ON_THE_THREAD = ("again", "fix", "instead", "pick", "yes", "no", "recourse", "dispute")
"""Acts whose meaning depends on the turn before."""
_IDLE = ("aside", "stay", "unknown", "social")
_OFTEN_LEADING = ("reset", "undo", "stay")
_SHARE_OF_RECITALS_ASKING = 0.6
"""A recital lists the values of a new case. This share of them get a question added."""
_CONNECTIVES = (" and ", ", ", ". ", " then ", ", and ", " and ", " ", ". also ", " + ", "? ", ", just ")
_WORD = re.compile(r"\{[^}]*\}|\|[^\]]*\]|(?<![\w-])([a-z]{4,})(?![\w-])")


class Filler:
    """Fills phrases in with one table's columns, in the words that its calls use for them."""

    def __init__(self, lexicon: Lexicon, lines: Iterable[str]) -> None:
        self._lexicon, self._names = lexicon, defaultdict[str, list[str]](list)
        self._columns = [name for name in lexicon.columns if name != lexicon.values.target]
        self._categories = [
            o for o in lexicon.options if o.kind == "category" and o.truth is None and o.node in self._columns
        ]
        for name in self._columns:
            self._names[name] += [lexicon.columns[name].label] * 2 + [name]
        for message in map(message_of, lines):
            for mark in message.marks:
                self._names[mark.column] += [message.text[mark.start : mark.end]] * (mark.role == "topic")

    @property
    def can_fill(self) -> bool:
        return len(self._lexicon.values.units) > 1 and bool(self._categories)

    def filled(self, phrase: str, act: str, chance: random.Random) -> str:
        if act in _TAKE_A_GROUP and not re.search("GROUP|CASE|NUMBER|this|{", phrase) and chance.random() < 0.4:
            scope = chance.choice(_FILLERS["scopes"])
            phrase = chance.choice([f"{phrase} {scope}", f"{scope} {phrase}"])
        numeric = chance.sample(list(self._lexicon.values.units), 2)

        def fill(found: re.Match[str]) -> str:
            name, role = found[1], found[2]
            if name in ("GROUP", "CHANGE", "ALSO "):
                numeric.reverse()
            if name in _FILLERS:
                text = _PLACEHOLDER.sub(fill, chance.choice(_FILLERS[name]))
                return f"[{text}|{ANY}]" if name == "OUTCOME" else text
            return self._mark(name, role, numeric[0], act, chance)

        text = _PLACEHOLDER.sub(fill, phrase)
        return text if text.startswith("{") else f"{{{act} {ANY}}} {text}"

    def _mark(self, name: str, role: str | None, numeric: str, act: str, chance: random.Random) -> str:
        low, high = self._lexicon.values.span(numeric)
        if name == "TERM":
            return chance.choice(_TERMS)
        if name == "LABEL":
            return self._lexicon.columns[numeric].label
        if name in ("COLUMN", "QUANTITY"):
            column = numeric if name == "QUANTITY" else chance.choice(self._columns)
            words = chance.choice(self._names[column])
            is_open = name == "COLUMN" and not role and act in _NAME_A_ROLE
            return f"[{words}|{ANY if is_open else f'{role} {column}' if role else column}]"
        if name in ("NUMBER", "STEP"):
            size = chance.uniform(low, high) if name == "NUMBER" else chance.uniform(0.02, 0.3) * (high - low)
            number = f"{float(f'{size:.2g}'):.10g}" if high < 5 or abs(size) > 10 else str(round(size) or 1)
            return f"[{number}|{ANY if not role else role if role == 'old' else f'{role} {numeric}'}]"
        if name == "VALUE":
            option = chance.choice(self._categories)
            shown = re.sub(r"[\[\]|{}]", "", option.shown)
            return f"[{shown}|{f'{role} {option.node}={option.value}' if role else ANY}]"
        return f"[{chance.randrange(1, 10 ** chance.randint(1, 4))}|case]" if name == "ID" else name * (name != "ALSO ")


def acts_of(line: str) -> list[str]:
    return [found["act"].partition(".")[0] for found in MARKUP.finditer(line) if found["act"]]


def stands_alone(line: str) -> bool:
    """Whether it means the same wherever the call stands."""
    message = message_of(line)
    named = {mark.column for mark in message.marks if mark.role == "topic"}
    has_bare_value = any(m.column and m.value is None and m.column not in named for m in message.marks)
    has_bare_id = any(mark.role == "case" for mark in message.marks) and len(message.text.split()) < 4
    is_pointing = any(part.scope in ("it", "them", "rest") for part in message.parts)
    return set(acts_of(line)).isdisjoint(_LEAN_ON_THE_THREAD) and not (has_bare_value or has_bare_id or is_pointing)


def with_a_slip(line: str, chance: random.Random) -> str:
    """The line with a typo: one letter dropped, doubled or swapped with the next. Labels are left alone."""
    words = [found for found in _WORD.finditer(line) if found[1]]
    if not words:
        return line
    at = chance.randrange(*(word := chance.choice(words)).span()) + 1
    if at >= word.end():
        return line
    slips = (
        line[at + 1 :],
        line[at] + line[at:],
        line[at + 1] + line[at] + line[at + 2 :] if at + 1 < word.end() else line[at:],
    )
    return line[:at] + chance.choice(slips)


def _around(line: str, words: str, chance: random.Random, is_before: bool) -> str:
    """The line with these unmarked words before or after its text."""
    act, _, text = line.partition("} ")
    joint = chance.choice((", ", ". ", " "))
    return f"{act}}} {words.rstrip('.')}{joint}{text}" if is_before else f"{line.rstrip('.')}{joint}{words}"


def varied(line: str, following: str | None, asides: Sequence[str], chance: random.Random) -> str:
    """The line, at random joined to the `following` one or to an aside, and with a typo or other punctuation."""
    acts = acts_of(line)
    is_request = acts[0] not in _IDLE and acts[0] not in ("again", "fix", "pick", "yes", "no")
    if acts == ["new"] and chance.random() < _SHARE_OF_RECITALS_ASKING:
        line = f"{line.rstrip('.')}.{chance.choice((' ', ' ', ''))}{chance.choice(_FILLERS['after_a_recital'])}"
    elif (
        (is_request or acts == ["stay"])
        and following
        and chance.random() < (0.3 if acts[-1] in _OFTEN_LEADING else 0.14)
        and acts_of(following)[0] not in (*_IDLE, *_LEAN_ON_THE_THREAD[:6])
    ):
        if acts_of(following)[0] != acts[-1] and len(line) + len(following) < 220:
            line = line.rstrip(".?") + chance.choice(_CONNECTIVES) + following
    elif is_request and asides and chance.random() < 0.09:
        line = _around(line, chance.choice(asides), chance, is_before=chance.random() < 0.65)
    elif chance.random() < 0.08 and line.count(" ") > 3:
        line = _around(line, chance.choice(_FILLERS["openings"][: None if is_request else 8]), chance, is_before=True)
    if chance.random() < 0.2:
        line = with_a_slip(line, chance)
    if chance.random() < 0.3:
        return re.sub(r"[,.?!](?= |$)(?![^\[]*\])", "", line)
    return line + "?" * (line[-1] not in ".?!" and acts[-1] not in _IDLE[:2] and chance.random() < 0.15)
