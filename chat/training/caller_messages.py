"""Messages for the caller guard to learn from: those of callers/ filled in, and lines of the calls and the phrases."""

import math
import random
import re
from collections.abc import Iterator
from functools import cache

from ..dialogue.requests import CASE_REFERENCES
from ..language.vocabulary import english
from ..readers.guards.someone_else import Chances
from .corpus import Corpus, Table
from .material import Message, message_of, read_lines
from .variation import with_a_slip

_SAME_CALLER, _NEW_CALL = Chances(0.0, 0.0), Chances(1.0, 1.0)
_ONLY_NAMED, _NAMED = Chances(1.0, 0.0), Chances(1.0, math.nan)
_FILLINGS_OF_A_LINE, _LINES_OF_A_TABLE, _SHARE_OF_PHRASES = 4, 80, 0.6
_USES_OF_A_WORD = 15
_ASKED_OF_A_CASE = ("why", "say", "notice", "decision", "recourse", "options", "what_if", "effect", "show", "dispute")
_OF_ANOTHER_CASE = ("open", "new", "close", "reopen")
_IN_ORDER = (" then ", ", then ", " and then ", ". after that ", ", and then ", ". Then ", " then please ")
_OF_A_PERSON = re.compile(r"\b(?:(?i:caller|on the line|mrs?|ms|miss)\b|(?<=[a-z,] )[A-Z][a-z]+)")
Labelled = tuple[Table, str, Chances]


def _names_a_case(message: Message, before: float = math.inf) -> bool:
    return any(mark.role in CASE_REFERENCES and mark.start < before for mark in message.marks)


@cache
def _listed_names() -> re.Pattern[str]:
    """They count in any letter case, unless they are everyday words too."""
    names = (name for name in read_lines("callers/names.txt") if english().get(name.lower(), 0) < _USES_OF_A_WORD)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b", re.IGNORECASE)


def _may_be_a_new_caller(message: Message) -> bool:
    """The calls do not say whether the caller changed, so a line is left out if its unmarked words may name someone."""
    people = [*_OF_A_PERSON.finditer(message.text), *_listed_names().finditer(message.text)]
    return any(not any(mark.start <= person.start() < mark.end for mark in message.marks) for person in people)


def _acts(message: Message) -> list[str]:
    return [part.act.partition(".")[0] for part in message.parts]


def _later_lines(table: Table) -> list[Message]:
    """The first line of a call often introduces its caller."""
    return [message_of(line) for call in table.calls for line in call[1:]]


class _Placeholders:
    """Fills in ASK, NAME, ID and ODD, which is a value that looks like an id."""

    def __init__(self, corpus: Corpus, chance: random.Random) -> None:
        self._chance, self._names = chance, read_lines("callers/names.txt")
        self._questions = {table: [m.text for m in _later_lines(table) if self._is_plain(m)] for table in corpus.tables}
        asked = (line for line, act in corpus.phrases if act.partition(".")[0] in _ASKED_OF_A_CASE)
        self._short_questions = [line for line in asked if re.fullmatch(r"[a-z' ?]{1,40}", line)]

    @staticmethod
    def _is_plain(message: Message) -> bool:
        is_of_the_case = _acts(message)[0] in _ASKED_OF_A_CASE and not _names_a_case(message)
        return is_of_the_case and len(message.text) < 70 and not _may_be_a_new_caller(message)

    def question(self, table: Table) -> str:
        questions = (self._chance.random() < 0.6 and self._questions[table]) or self._short_questions
        return self._chance.choice(questions).rstrip(".?")

    def _name(self) -> str:
        chance = self._chance
        first, second = chance.sample(self._names, 2)
        made_up = first[: len(first) // 2 + 1] + second[len(second) // 2 :].lower()  # Most names are in no list.
        surname, title = chance.choice((first, made_up)), chance.choice(("Mr", "Mrs", "Ms", "Miss", "Dr", "Mr."))
        name = chance.choices((surname, f"{second} {surname}", f"{title} {surname}"), (6, 2, 2))[0]
        return chance.choices((name.lower(), name, name.upper()), (12, 8, 1))[0]

    def _id(self) -> str:
        chance = self._chance
        digits = str(chance.randrange(3, 10 ** chance.choices((1, 2, 3, 4, 5, 7), (1, 5, 12, 4, 4, 1))[0]))
        return chance.choices(("", "#", "LN-10", "A0", "app-20", "LP001"), (20, 1, 1, 1, 1, 1))[0] + digits

    def _odd_value(self) -> str:
        return f"{self._chance.uniform(1, 10 ** self._chance.randint(2, 5)):.{self._chance.choice((0, 0, 0, 2))}f}"

    def filled(self, line: str, table: Table) -> str:
        makers = {"ASK": lambda: self.question(table), "NAME": self._name, "ID": self._id, "ODD": self._odd_value}
        return re.sub(r"\b(ASK|NAME|ID|ODD)\b", lambda placeholder: makers[placeholder[0]](), line)


def _of_the_callers(corpus: Corpus, placeholders: _Placeholders, chance: random.Random) -> Iterator[Labelled]:
    for name in ("someone_else", "same_caller"):
        for line in read_lines(f"callers/{name}.txt"):
            labels = _SAME_CALLER if name == "same_caller" else _NAMED if re.search("NAME|ID", line) else _NEW_CALL
            for table in chance.sample(corpus.tables, _FILLINGS_OF_A_LINE - (not re.search("ASK|NAME|ID|ODD", line))):
                yield table, placeholders.filled(line, table), labels


def _of_the_calls(table: Table, placeholders: _Placeholders, chance: random.Random) -> Iterator[Labelled]:
    """A question about a case that it names is about someone else. What goes before "then open…" is not."""
    for message in chance.sample(lines := _later_lines(table), min(_LINES_OF_A_TABLE, len(lines))):
        act, text = _acts(message)[0], message.text
        is_of_a_named_case = _names_a_case(message, message.parts[1].start if message.parts[1:] else math.inf)
        if act == "open" and is_of_a_named_case and " " in text and len(text) < 25:
            yield table, placeholders.question(table) + chance.choice(_IN_ORDER) + text, _SAME_CALLER
        elif act == "compare":
            yield table, text, Chances(math.nan, 0.0)
        elif act in _ASKED_OF_A_CASE and is_of_a_named_case:
            yield table, text, _NAMED if len(text) > 30 else _ONLY_NAMED
        elif act not in _OF_ANOTHER_CASE and not is_of_a_named_case and not _may_be_a_new_caller(message):
            yield table, text, _SAME_CALLER


def _of_the_phrases(corpus: Corpus, chance: random.Random) -> Iterator[Labelled]:
    for line, act in corpus.phrases:
        table = chance.choice(corpus.fillable)
        message = message_of(table.filler.filled(line, act, chance))
        if _names_a_case(message):
            continue
        # A request that comes before the closing of a call is about its caller.
        if _acts(message)[0] == "reopen" or _acts(message)[1:] == ["close"]:
            yield from [(table, message.text, _SAME_CALLER)] * _FILLINGS_OF_A_LINE
        elif set(_acts(message)).isdisjoint(_OF_ANOTHER_CASE) and chance.random() < _SHARE_OF_PHRASES:
            yield from [(table, message.text, _SAME_CALLER)] * (not _may_be_a_new_caller(message))


def _as_typed(text: str, chance: random.Random) -> str:
    for _ in range(chance.choices((0, 1, 3), (12, 5, 3))[0]):
        text = with_a_slip(text, chance)
    text = re.sub(r"[,.?!](?= |$)", "", text) if chance.random() < 0.35 else text
    return chance.choices((text, text.lower(), text[:1].upper() + text[1:], text.upper()), (24, 8, 8, 1))[0]


def labelled_messages(corpus: Corpus, chance: random.Random) -> list[Labelled]:
    """Each message, with its table and the chances that the network should give it."""
    placeholders = _Placeholders(corpus, chance)
    messages = [*_of_the_callers(corpus, placeholders, chance), *_of_the_phrases(corpus, chance)]
    messages += [labelled for table in corpus.tables for labelled in _of_the_calls(table, placeholders, chance)]
    return [(table, _as_typed(text, chance), labels) for table, text, labels in messages]
