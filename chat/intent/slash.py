"""Slash commands: the exact form of each intent."""

import re
from typing import Any

from ...explainers.cohorts import PREDICTION, Filter
from ...explainers.what_if import Change
from ...models.columns import Value
from ...models.errors import InputError, quoted, unknown
from ...models.spelling import is_quantity, name_key, plain_number
from ..answers.meta import TERMS
from ..requests import INTENTS, Request
from .tokens import tokenise
from .values import Values

_ALIASES = {"whatif": "what_if", "what-if": "what_if", "do": "what_if", "set": "what_if", "help": "about"}
_VARIANTS = {
    "path": ("tree", "sum"),
    "about": ("bot", "model", "data"),
    "importance": ("least",),
    "open": ("next", "previous"),
    "show": ("riskiest", "safest"),
    "social": ("hello", "thanks", "bye"),
    "define": TERMS,
}
_RANKED = ("top", *_VARIANTS["show"])
_OPERATOR = re.compile(r"([-+*<>!=]=|[<>=])")
_KEYWORDS = ("where", "and", "or", "only", "not", "top", "all", "case", "by")


class CommandError(InputError):
    """A fault in a command's arguments. The intent itself was clear."""

    def __init__(self, message: str, request: Request) -> None:
        super().__init__(message)
        self.request = request


def _words(arguments: str) -> list[str]:
    """Words and operators. Quotes keep a name or a value whole."""
    words = []
    for quoted_text, plain in re.findall(r'"([^"]*)"|([^"]+)', arguments):
        spaced = _OPERATOR.sub(r" \1 ", plain)
        words += (
            [f"\0{quoted_text}"] if not plain else [word.rstrip(",;") for word in spaced.split() if word.rstrip(",;")]
        )
    return words


def _joined(words: list[str]) -> str:
    return " ".join(words).replace("\0", "").strip("'")


class Commands:
    def __init__(self, values: Values, nodes: list[str]) -> None:
        self._values, self._nodes = values, nodes
        columns = values.columns.values()
        self._names = {name_key(alias): c.name for c in columns for alias in (*c.aliases, c.label) if alias}
        self._names |= {name_key(node): node for node in nodes} | {node: node for node in nodes}

    def parse(self, text: str) -> Request:
        command, _, arguments = " ".join(text.split()).removeprefix("/").partition(" ")
        intent: Any = _ALIASES.get(command.lower(), command.lower())
        if intent not in INTENTS:
            raise unknown("command", f"/{command}", [f"/{name}" for name in INTENTS])
        try:
            return Request(intent, **self._fields(intent, _words(arguments)))
        except InputError as error:
            raise CommandError(str(error), Request(intent)) from error

    def _fields(self, intent: str, words: list[str]) -> dict[str, Any]:
        if intent in ("open", "compare") and words and not any(map(_OPERATOR.fullmatch, words)):
            ids = [word for word in words if word.lower() not in ("case", "and", "with", "vs", "to")] or words
            if intent == "compare":
                return {"case": _joined(ids[:1]) if len(ids) > 1 else None, "other_case": _joined(ids[-1:])}
            return {"variant": ids[0]} if ids[0] in _VARIANTS["open"] else {"case": _joined(ids)}
        fields: dict[str, Any] = {"nodes": (), "where": (), "changes": (), "only": (), "exclude": ()}
        section = "nodes"
        while words:
            word = words[0].lower()
            size, node = self._name_at(words)
            is_clause = words[size : size + 1] and _OPERATOR.fullmatch(words[size])
            if is_clause and (node or word == PREDICTION):
                end = self._end_of_value(words, size + 1)
                self._add_clause(
                    fields, node or PREDICTION, words[size], _joined(words[size + 1 : end]), section, intent
                )
                size = end
            elif word == "by" and intent == "statistic" and words[1:]:
                size, fields["by"] = self._name_at(words[1:])
                if fields["by"] not in self._values.columns:
                    raise unknown("column", _joined(words[1:]), self._values.columns)
                size += 1
            elif node and (size > 1 or word not in _KEYWORDS):
                fields[section if section != "where" else "nodes"] += (node,)
            else:
                size, section = self._keyword(fields, intent, words, section)
            words = words[size:]
        if intent in ("open", "dispute", "define", "effect") and not fields["where"]:
            if any(change.op != "set" for change in fields["changes"]):
                raise InputError(f"/{intent} takes values, as in NAME = VALUE. To add or scale, use /what_if.")
            fields["values"], fields["changes"] = fields["changes"], ()
            fields["nodes"] += tuple(value.feature for value in fields["values"] if intent != "open")
        return fields

    def _keyword(self, fields: dict[str, Any], intent: str, words: list[str], section: str) -> tuple[int, str]:
        word, following = words[0].lower(), _joined(words[1:2])
        if word in ("where", "only", "not", "without", "except"):
            return 1, word if word in ("where", "only") else "exclude"
        if word == "case" and following:
            fields |= {"case": following, "scope": "case"}
            return 2, section
        if word.isdecimal() and len(word) < 10 and int(word):
            is_a_case = intent in ("show", "decision", "path", "notice") and fields.get("variant") not in _RANKED
            is_listed = intent in ("why", "define", "effect") and fields.get("variant") != "top"
            fields |= {"case": word, "scope": "case"} if is_a_case else {"position" if is_listed else "top": int(word)}
        elif word in _VARIANTS.get(intent, ()) or word == "top":
            fields |= {"variant": word, "scope": "all"} if word in _VARIANTS["show"] else {"variant": word}
        elif word in ("or", "all", "that"):
            fields |= {"or": {"join": "or"}, "all": {"scope": "all"}, "that": {"position": 0}}[word]
        elif word not in ("and", PREDICTION, "the"):
            name = next((words[:at] for at, other in enumerate(words) if at and _OPERATOR.fullmatch(other)), words)
            raise unknown("column or concept", _joined(name), self._nodes)
        return 1, section

    def _name_at(self, words: list[str]) -> tuple[int, str | None]:
        """The longest run of words that names a node."""
        longest = next((at for at, word in enumerate(words[:14]) if _OPERATOR.fullmatch(word)), min(len(words), 14))
        for size in range(longest, 0, -1):
            text = _joined(words[:size])
            if node := self._names.get(text) or self._names.get(name_key(text)):
                return size, node
        return 1, None

    def _end_of_value(self, words: list[str], start: int) -> int:
        """A value runs up to a keyword or to the next `name=`."""
        operator = next((at for at in range(start + 2, len(words)) if _OPERATOR.fullmatch(words[at])), None)
        end = len(words)
        if operator is not None:
            names = (at for at in range(start + 1, operator) if self._name_at(words[at:])[0] == operator - at)
            end = next(names, operator - 1)
        end = next(
            (at for at in range(start + 1, end) if words[at].lower() in ("where", "only", "top", "all", "by")), end
        )
        return end - (end > start + 1 and words[end - 1].lower() in ("and", "or"))

    def _add_clause(self, fields: dict[str, Any], name: str, op: str, text: str, section: str, intent: str) -> None:
        if name not in self._values.columns and name != PREDICTION:
            raise InputError(f"{quoted(name)} is a concept, so it has no value of its own. Name one of its columns.")
        if name not in self._values.columns and op not in ("=", "==", "!="):
            raise InputError(f"the {PREDICTION} is high or low, so it takes only = or !=.")
        if op[0] in "<>" and self._value(name, text) is None:
            raise InputError("a missing value has no size, so it takes only = or !=.")
        if op in ("+=", "-=", "*="):
            fields["changes"] += (self._difference(name, op, text),)
        elif op == "=" and section != "where" and name in self._values.columns and intent not in ("count", "labels"):
            fields["changes"] += (Change(name, "set", self._value(name, text)),)
        else:
            fields["where"] += (Filter(name, "=" if op == "==" else op, self._value(name, text)),)  # pyright: ignore

    def _difference(self, name: str, op: str, text: str) -> Change:
        tokens = tokenise(text)
        if len(tokens) != 1 or tokens[0].number is None:
            raise InputError(f"{quoted(text)} is not a number to change {quoted(name)} by.")
        sign, number = -1 if op == "-=" else 1, tokens[0].number
        if op == "*=":
            return Change(name, "scale", number / 100 if tokens[0].unit == "%" else number)
        if tokens[0].unit == "%" and self._values.unit(name) != "%":
            return Change(name, "scale", round(1 + sign * number / 100, 12))
        is_numeric = self._values.columns[name].is_numeric
        return Change(name, "add", sign * (self._values.quantity(name, tokens[0], True) if is_numeric else number))

    def _value(self, name: str, text: str) -> Value:
        if name not in self._values.columns:
            if (side := text.lower().removesuffix(" risk")) not in ("high", "low"):
                raise unknown("decision", text, ("high", "low"))
            return side
        column, tokens = self._values.columns[name], tokenise(text)
        try:
            return self._values.named(name, text)
        except KeyError:
            pass
        if column.holds == "number" and (number := plain_number(text)) is not None and is_quantity(number):
            return number
        if len(tokens) == 1 and tokens[0].number is not None and self._values.fits_unit(name, tokens[0]) is not False:
            value = (
                self._values.quantity(name, tokens[0])
                if column.is_numeric
                else self._values.category_for(name, tokens[0])
            )
            if value is not None:
                return value
        if column.is_numeric:
            raise InputError(f"{quoted(text)} is not a {column.holds} that {quoted(name)} can hold.")
        raise unknown("value", text, self._values.categories(name), f"in {quoted(name)}")
