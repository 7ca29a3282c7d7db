"""Reading slash commands: the exact form of each request. `slash_forms.py` writes them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby, pairwise

from ....explainers.cohorts import GROUPINGS, PREDICTION, REASON, RESULTS, RISK, RULE
from ....explainers.periods import MONTH, PERIODS, first_month, period_of
from ....explainers.results import values_of
from ....models.base import limits
from ....models.base.errors import InputError, nearest, quoted, unknown
from ....models.base.spelling import is_quantity, name_key, plain_number, value_key
from ....models.columns.column import Value
from ....models.columns.units import is_time
from ...commands.arguments import Scope
from ...commands.base import Command, Unknown, forms_of
from ...commands.kinds import INTENTS, KINDS
from ...commands.many_cases import Cutoff
from ...dialogue.requests import CHANGES, COMPARISONS, Request, Slot
from ...dialogue.roles import IDENTIFYING_KINDS
from ...language import cues
from ...language.numbers import tokenise
from ...language.periods import phrase_of
from ...language.values import Values

_ALIASES = {"whatif": "what_if", "what-if": "what_if", "do": "what_if", "set": "what_if", "help": "about"}
_OPERATOR = re.compile(r"([-+*<>!=]=|[<>=])")
KEYWORDS = ("where", "and", "or", "only", "not", "top", "all", "case", "by")
"""These come before a column of the same name."""
_SECTIONS = {"where": "where", "if": "if", "only": "only", "not": "not", "without": "not", "except": "not"}
_SCOPES: dict[str, Scope] = {"all": "all", "that": "it", "own": "case", "them": "them"}
_COUNTS = {"top": "top", "after": "skip", "step": "step", "row": "nth"}
_NAMING, _A_NUMBER = ("by", "topic"), re.compile(r"[-+]?\W?\d")
_SIDES = {"high": "risky", "low": "safe"}


class CommandError(InputError):
    """A fault in a command's arguments. The intent itself was clear."""

    def __init__(self, message: str, request: Request) -> None:
        super().__init__(message)
        self.request = request


def _words(arguments: str) -> list[str]:
    """Words and operators. Quotes keep a name or a value whole, and two of them inside stand for one.

    A word that was quoted starts with a NUL, so that it is never taken for a keyword. `_joined` removes that mark.
    """
    words = []
    for quoted_text, plain in re.findall(r'"((?:[^"]|"")*)"|([^"]+)', arguments):
        spaced = filter(None, (word.rstrip(",;") for word in _OPERATOR.sub(r" \1 ", plain).split()))
        words += spaced if plain else ["\0" + quoted_text.replace('""', '"')]
    return words


def _with_brackets(words: list[str]) -> list[str]:
    """Split off the brackets that group filters. Any other bracket stays a part of its name or value."""
    found, depth, within = [], 0, 0
    for word in words:
        while word[:1] == "(" and found[-1:] and found[-1].lower() in ("where", "and", "or", "("):
            found, word, depth = [*found, "("], word[1:], depth + 1
        within += 0 if word[:1] == "\0" else word.count("(") - word.count(")")
        closing = min(max(-within, 0), depth, len(word) - len(word.rstrip(")")))
        found += filter(None, [word[: len(word) - closing], *")" * closing])
        limits.check("the nesting of the brackets", depth, limits.BRACKETS)
        depth, within = depth - closing, max(within + closing, 0)
    if depth:
        raise InputError("a bracket is opened and never closed.")
    return found


def _share(text: str, what: str) -> float:
    """The number in `0.3` or `30%`. `what` names it in an error."""
    number = plain_number(text.removesuffix("%").strip())
    if number is None:
        raise InputError(f"{quoted(text)} is not a number for {what}.")
    return float(f"{number / 100:.12g}") if text.endswith("%") else number


def _joined(words: list[str]) -> str:
    text = " ".join(words)
    return text.replace("\0", "") if text.startswith("\0") else text.replace("\0", "").strip("'")


def _is_count(word: str) -> bool:
    return word.isdecimal() and len(word) < 10 and int(word) > 0


def _kind(intent: str) -> type[Command]:
    """`/more` has no class, and takes no arguments."""
    return KINDS.get(intent, Unknown)


def _aim(words: list[str]) -> tuple[Slot, ...]:
    """The slots of the figure in `/cutoff 0.3` or `/cutoff approve=70%`. Empty if the words start with none."""
    if (form := words[0].lower()) in forms_of(Cutoff) and words[1:2] == ["="]:
        return Slot("form", value=form), Slot("figure", value=_share(_joined(words[2:3]), form))
    return (Slot("figure", value=_share(form, "a cut-off")),) if re.fullmatch(r"-?[\d.]+%?", form) else ()


def _cases(intent: str, words: list[str]) -> Request:
    """The request of `/open` or `/compare` with ids, or of `/open next` and `/open previous`."""
    ids = [word for word in words if word.lower() not in ("case", "and", "with", "vs", "to")] or words
    if intent == "compare":
        return Request(
            intent, tuple(Slot("case", value=_joined([word])) for word in dict.fromkeys([*ids[:1], *ids[-1:]]))
        )
    if len(ids) == 2 and ids[0].lower() == "row" and _is_count(ids[1]):
        return Request(intent, (Slot("nth", value=int(ids[1])),))
    if ids == ["them"]:
        return Request(intent, scope="them")
    if ids and ids[0] not in ("next", "previous"):
        return Request(intent, (Slot("case", value=_joined(ids)),))
    sides = (Slot("side", value=_SIDES[word]) for word in ids[1:] if word in _SIDES)
    return Request(intent, (Slot(ids[0] if ids else "next"), *sides))


def _versions(words: list[str]) -> tuple[tuple[Slot, ...], list[str]]:
    """The versions that the words start with, as in `/versus spring vs challenger by job`, and the other words."""
    ends = ("where", "if", "by", "case", "all", "own")
    end = next((at for at, word in enumerate(words) if word.lower() in ends or _OPERATOR.fullmatch(word)), len(words))
    end -= bool(end and words[end:] and _OPERATOR.fullmatch(words[end]))
    names = groupby(words[:end], lambda word: word.lower() in ("and", "vs", "with", "to"))
    return tuple(Slot("version", value=_joined(list(name))) for is_link, name in names if not is_link), words[end:]


def _term(text: str) -> str | None:
    """The glossary's term for these words, as in `/define bad rate`."""
    return next((term for phrase, term in cues.meanings("terms").items() if name_key(phrase) == name_key(text)), None)


class Slash:
    def __init__(
        self,
        values: Values,
        nodes: list[str],
        held: Callable[[str], Iterable[str]] = lambda _: (),
        date_column: Callable[[], str] = str,
    ) -> None:
        """`held` gives a column's categories among the cases, which may be more than the model has met.

        `date_column` names the one that periods go by, which the model may not know.
        """
        self._values, self._nodes, self._held, self._date_column = values, nodes, held, date_column
        columns = values.columns.values()
        self._names = {name_key(alias): c.name for c in columns for alias in (*c.aliases, c.label) if alias}
        self._names |= {name_key(node): node for node in nodes} | {node: node for node in nodes}

    def parse(self, text: str) -> Request:
        command, _, arguments = " ".join(text.split()).removeprefix("/").partition(" ")
        intent, words = _ALIASES.get(command.lower(), command.lower()), _words(arguments)
        if intent not in INTENTS:
            error = unknown("command", f"/{command}", [f"/{name}" for name in INTENTS])
            raise CommandError(str(error), Request("unknown", (Slot("case"),) * (nearest(intent, INTENTS) == "open")))
        if intent == "define" and words and not self._node(_joined(words)) and (term := _term(_joined(words))):
            return Request(intent, (Slot("form", value=term),))
        try:
            is_of_ids = intent in ("open", "compare") and not any(map(_OPERATOR.fullmatch, words))
            return _cases(intent, words) if is_of_ids else self._request(intent, _with_brackets(words))
        except InputError as error:
            named = [Slot("case", value=_joined([case])) for word, case in pairwise(words) if word.lower() == "case"]
            raise CommandError(str(error), Request(intent, tuple(named))) from error

    def _request(self, intent: str, words: list[str]) -> Request:
        kind, previous, formula = _kind(intent), "", []
        versions, words = _versions(words) if kind.takes("versions") else ((), words)
        request, section, maybe_changes = Request(intent, versions), "topic", []
        while words:
            word, (size, node) = words[0].lower(), self._name_at(words)
            is_result = word in RESULTS and (intent == "open" or kind.takes("group"))
            if word in ("(", ")"):
                formula, size = [*formula, word], 1
            elif kind.takes("figure") and (aim := _aim(words)):
                request, size = replace(request, slots=(*request.slots, *aim)), 2 * len(aim) - 1
            elif (
                words[size : size + 1]
                and _OPERATOR.fullmatch(words[size])
                and (node or word == PREDICTION or is_result)
            ):
                end = self._end_of_value(words, size + 1)
                if intent == "dispute" and node and self._identifies(node):  # The new one stays in the message.
                    slot = Slot("topic", node)
                else:
                    slot = self.clause(word if is_result else node or word, words[size], _joined(words[size + 1 : end]))
                size = end
                if slot.role == "set" and (section == "where" or (kind.equals_is_a_filter and section != "if")):
                    maybe_changes += [(slot, replace(slot, role="="))] * (previous not in ("where", "and", "or", "("))
                    slot = replace(slot, role="=")
                request = _with(request, slot)
                formula += [slot] * (slot.role in COMPARISONS)
            elif words[1:] and (word == "by" or self._is_another_split(request, words)):
                size, node = self._split_at(words[1:])
                request, size = _with(request, Slot("by", node)), size + 1
            elif word == "at" and size == 1 and words[1:] and request.slots and request.slots[-1].role in _NAMING:
                edges, size = self._edges(request.slots[-1].column, words)
                request = replace(request, slots=(*request.slots, *edges))
            elif word == RISK and intent == "drift":
                request, size = _with(request, Slot("topic", RISK)), 1
            elif word in ("and", "or") and size == 1:
                formula.append(word)
            elif node and (size > 1 or word not in KEYWORDS):
                request = _with(request, Slot(section if section in ("only", "not") else "topic", node))
            elif word in _SECTIONS:
                section = _SECTIONS[word]
            else:
                request, size = self._keyword(request, words)
            previous, words = word, words[size:]
        request = replace(request, formula=tuple(formula))
        _check_breakdown(request)
        _check_counts(request)
        if intent == "what_if" and not request.having(*CHANGES):
            # In `where age<25 duration=12`, what no "and" or "or" joins to the filters is the change.
            changes = {condition: change for change, condition in maybe_changes}
            return replace(request, slots=tuple(changes.get(slot, slot) for slot in request.slots))
        if kind.takes("values") and request.having("add", "scale") and not request.having(*COMPARISONS):
            raise InputError(f"/{intent} takes values, as in NAME = VALUE. To add or scale, use /what_if.")
        return request

    def _is_another_split(self, request: Request, words: list[str]) -> bool:
        """Whether the words go on from a breakdown, as in `by job and housing`."""
        if words[0].lower() != "and" or not request.slots or request.slots[-1].role not in ("by", "at"):
            return False
        size, node = self._name_at(words[1:])
        is_a_filter = any(map(_OPERATOR.fullmatch, words[size + 1 : size + 2]))
        return (node in self._values.columns or words[1].lower() in GROUPINGS) and not is_a_filter

    def _split_at(self, words: list[str]) -> tuple[int, str]:
        """The column of a breakdown that the words start with. `month` is `@month`, unless a column has that name."""
        size, node = self._name_at(words)
        if node in self._values.columns and words[0].lower() not in RESULTS:
            return size, str(node)
        if name := next((name for name in GROUPINGS if words[0].lower() in (name, name.lstrip("@"))), None):
            return 1, name
        if (dates := self._date_column()) and name_key(_joined(words[:1])) == name_key(dates):
            return 1, MONTH
        raise unknown("column", _joined(words), [*self._values.columns, *RESULTS])

    def _edges(self, name: str, words: list[str]) -> tuple[list[Slot], int]:
        """The slots of `at 25,62`, and how many words that took. Every comma parts two numbers."""
        column = self._values.columns.get(name) or GROUPINGS.get(name)
        if column is None or not column.is_numeric:
            raise InputError(f"{quoted(name)} holds no numbers or dates, so it cannot be cut into bands.")
        size = next((at for at, word in enumerate(words) if at > 1 and not _A_NUMBER.match(word)), len(words))
        texts = _joined(words[1:size]).replace(",", " ").split()
        limits.check("the number of bands", len(texts) + 1, limits.GROUPS)
        edges = [self.clause(name, ">=", text).value for text in texts]
        if not all(map(column.is_quantity, edges)) or any(re.match(r"0\d", text) for text in texts):
            raise InputError("bands start at plain numbers with commas between, as in “at 1000,5000”.")
        return [Slot("at", name, edge) for edge in edges], size

    def _keyword(self, request: Request, words: list[str]) -> tuple[Request, int]:
        """The request with what this word says, and how many words that took."""
        intent, word, following = request.act, words[0].lower(), _joined(words[1:2])
        if word == "case" and following:
            return _with(request, Slot("case", value=following)), 2
        if word in _COUNTS and _is_count(following):
            return _with(request, Slot(_COUNTS[word], value=int(following))), 2
        if word == "during" and (tokens := tokenise(following)):
            return _with(request, Slot("period", value=phrase_of(tokens, [True] * len(tokens), following))), 2
        if word == "wait" and intent == "what_if" and _is_count(following):
            return _with(request, Slot("wait", value=float(following))), 2
        if word == "given" and following in _SIDES:
            return _with(request, Slot("side", value=_SIDES[following])), 2
        if _is_count(word):
            role = "top" if request.text("form") in ("riskiest", "safest") else _kind(intent).bare_number
            return _with(request, Slot(role, value=word if role == "case" else int(word))), 1
        if word in forms_of(_kind(intent)):
            return _with(request, Slot("form", value=word)), 1
        if word in _SCOPES:
            return replace(request, scope=_SCOPES[word]), 1
        if word not in (PREDICTION, "the", "top"):
            name = next((words[:at] for at, other in enumerate(words) if at and _OPERATOR.fullmatch(other)), words)
            raise unknown("column or concept", _joined(name), self._nodes)
        return request, 1

    def _name_at(self, words: list[str]) -> tuple[int, str | None]:
        """The longest run of words that names a node."""
        ends = (at for at, word in enumerate(words[:14]) if _OPERATOR.fullmatch(word) or word in ("(", ")"))
        longest = next(ends, min(len(words), 14))
        for size in range(1 if words[0].startswith("\0") else longest, 0, -1):
            text = _joined(words[:size])
            if (node := self._node(text)) and not any(word.startswith("\0") for word in words[1:size]):
                return size, node
        return 1, None

    def _node(self, text: str) -> str | None:
        return self._names.get(text) or self._names.get(name_key(text))

    def _identifies(self, name: str) -> bool:
        return name in self._values.columns and self._values.columns[name].kind in IDENTIFYING_KINDS

    def _end_of_value(self, words: list[str], start: int) -> int:
        """A value runs up to a keyword or to the next `name=`."""
        if words[start : start + 1] and words[start].startswith("\0"):
            return start + 1
        operator = next((at for at in range(start + 2, len(words)) if _OPERATOR.fullmatch(words[at])), None)
        end = len(words)
        if operator is not None:
            names = (at for at in range(start + 1, operator) if self._name_at(words[at:])[0] == operator - at)
            end = next(names, operator - 1)
        end = next((at for at in range(start + 1, end) if self._is_a_keyword(words[at:])), end)
        return end - (end > start + 1 and words[end - 1].lower() in ("and", "or"))

    def _is_a_keyword(self, words: list[str]) -> bool:
        """Whether the words start with a keyword. One that can be part of a value counts only before its argument."""
        word, following = words[0].lower(), _joined(words[1:2])
        return (
            word in ("where", "only", "top", "all", "by", "(", ")")
            or (word in _SECTIONS and bool(following and self._name_at(words[1:])[1]))
            or (word in (*_COUNTS, "wait") and _is_count(following))
            or (word == "during" and "".join(words[1:2]).startswith("\0"))
            or (word == "given" and following in _SIDES)
            or (word == "case" and any(map(str.isdigit, following)))
        )

    def clause(self, name: str, op: str, text: str) -> Slot:
        """A change or a filter. A column's `=` is read as a change."""
        name, columns = name if name in RESULTS else self._node(name) or name, self._values.columns
        if name in RESULTS:
            return self._of_a_result(name, "=" if op == "==" else op, text)
        if name not in columns and name != PREDICTION:
            raise InputError(f"{quoted(name)} is a concept, so it has no value of its own. Name one of its columns.")
        if name not in columns and op not in ("=", "==", "!="):
            raise InputError(f"the {PREDICTION} is high or low, so it takes only = or !=.")
        if self._identifies(name):
            raise InputError(
                "names and addresses serve only to find a case and to address a letter, "
                f"so {quoted(name)} cannot be filtered on or changed."
            )
        if name in columns and columns[name].kind == "id":
            raise InputError(f"an id serves only to find a case, so {quoted(name)} cannot be filtered on or changed.")
        if op in ("+=", "-=", "*="):
            return self._difference(name, op, text)
        if (value := self._value(name, text)) is None and op[0] in "<>":
            raise InputError("a missing value has no size, so it takes only = or !=.")
        if op != "=" or name not in columns:
            return Slot("=" if op == "==" else op, name, value)
        spoken, stored = "".join(token.unit for token in tokenise(text[:80])), self._values.units.get(name, "")
        return Slot("set", name, value, spoken if is_time(spoken) and is_time(stored) and spoken != stored else "")

    def _of_a_result(self, name: str, op: str, text: str) -> Slot:
        """A filter on how or when a case was decided."""
        is_ordered, model = name in (RISK, *PERIODS), self._values.model
        if op not in (COMPARISONS if is_ordered else ("=", "!=")):
            raise InputError(f"{name} takes {'a comparison' if is_ordered else 'only = or !='}.")
        if name == RISK:
            if not 0 <= _share(text, RISK) <= 1:
                raise InputError(f"a risk lies between 0 and 1, as in {RISK}>0.3 or {RISK}>30%.")
            return Slot(op, name, _share(text, RISK))
        known = values_of(name, model, self._held)
        if text.lower() in ("missing", "none") and text not in known and op in ("=", "!="):
            return Slot(op, name, None)
        if name in PERIODS:
            if (month := first_month(name, text)) is None:
                raise InputError(f"{quoted(text)} is no {name[1:]}. Write it as in {name}={period_of(name, 681)}.")
            return Slot(op, name, period_of(name, month))
        if not known:
            raise InputError(
                f"{name} needs a policy with {'rules' if name == RULE else 'versions'}, and none is loaded."
            )
        named = self._node(text) if name == REASON and text not in known else None
        return Slot(op, name, _one_of(known, named or text, "reason" if name == REASON else name[1:]))

    def _difference(self, name: str, op: str, text: str) -> Slot:
        tokens = tokenise(text)
        if len(tokens) != 1 or tokens[0].number is None:
            raise InputError(f"{quoted(text)} is not a number to change {quoted(name)} by.")
        if op == "*=":
            return Slot("scale", name, tokens[0].number / (100 if tokens[0].unit == "%" else 1))
        operation, value = self._values.difference(name, tokens[0], -1 if op == "-=" else 1)
        return Slot(operation, name, value)

    def _value(self, name: str, text: str) -> Value:
        if name not in self._values.columns:
            if (side := text.lower().removesuffix(" risk")) not in _SIDES:
                raise unknown("decision", text, _SIDES)
            return side
        column, tokens = self._values.columns[name], tokenise(text)
        try:
            return self._values.named(name, text)
        except KeyError:
            pass
        if column.holds == "number" and (number := plain_number(text)) is not None and is_quantity(number):
            return number
        if len(tokens) == 1 and tokens[0].number is not None and self._values.fits_unit(name, tokens[0]) is not False:
            read = self._values.quantity if column.is_numeric else self._values.category_for
            if (value := read(name, tokens[0])) is not None:
                return value
        if column.is_numeric:
            raise InputError(f"{quoted(text)} is not a {column.holds} that {quoted(name)} can hold.")
        if column.kind == "ignore" and name not in self._values.model.profiles:
            raise InputError(f"the model does not score {quoted(name)}, and the column is not read.")
        return _one_of([*self._values.categories(name), *self._held(name)], text, "value", f"in {quoted(name)}")


def _one_of(choices: list[str], text: str, what: str, place: str = "") -> str:
    spellings = {value_key(choice): choice for choice in reversed(choices)} | {choice: choice for choice in choices}
    if (found := spellings.get(text) or spellings.get(value_key(text))) is None:
        raise unknown(what, text, dict.fromkeys(choices), place)
    return found


def _check_breakdown(request: Request) -> None:
    kind, arguments = _kind(request.act), request.arguments(0)
    if arguments.splits and not kind.takes("by"):
        raise InputError(f"/{request.act} cannot be broken down by a column.")
    if len({slot.column for slot in request.having("by")}) > 2:
        raise InputError("cases are broken down by at most two columns. Filter on the others with `where`.")
    if any(edge.feature not in kind.banded(arguments) for edge in arguments.edges):
        raise InputError("bands go with a breakdown, as in “by age at 25,62”.")


def _check_counts(request: Request) -> None:
    for word, role in (("top", "top"), ("after", "skip")):
        if request.act in KINDS and not KINDS[request.act].takes(role) and (slots := request.having(role)):
            raise InputError(f"/{request.act} has no use for “{word} {slots[0].value}”. Ask again without that number.")


def _with(request: Request, slot: Slot) -> Request:
    return replace(request, slots=(*request.slots, slot))
