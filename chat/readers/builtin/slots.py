"""From a parse to a request. The tagger says what each span does, and its value is worked out here."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from ....explainers.cohorts import OUTCOME, OVERRIDE, PREDICTION, REASON, RISK
from ....explainers.periods import MONTH
from ....models.base.spelling import name_key, number_text
from ....models.columns.units import conversion, is_time
from ...commands.arguments import Scope
from ...commands.many_cases import Cutoff
from ...dialogue.requests import CHANGES, COMPARISONS, FOLLOW_UPS, Request, Slot
from ...dialogue.thread import Thread
from ...language import cues
from ...language.lexicon import ID, Option, content_words, is_negative
from ...language.numbers import range_at
from ...language.tokens import Span, Token, stem
from ...language.values import Values
from . import beside
from .figures import Unreadable, aim_slots, factor_in, share_in
from .framing import person_in
from .joins import formula_of
from .parsing import Mention
from .roles import AIMS, BREAKDOWNS, DIFFERENCES, NAMING

_ABOUT_THE_TARGET = ("define", "statistic", "show")
"""Acts that may have the outcome column as their topic."""
_SUMS = ("statistic", "total", "total.lent")
_NEED_A_TOPIC = (*_SUMS, "effect", "effect.why", "effect.enough", "define", "recourse.limit")
_COMPARING_GROUPS = (*_SUMS, "rates", "fairness")
_WORDS_OF_A_BARE_VALUE, _REACH_OF_A_NEGATION, _REACH_OF_A_DENIAL = 5, 5, 3


def _case_id(tokens: Sequence[Token]) -> str:
    """The id that these tokens spell. A number with a unit, a rate or a fraction is never one."""
    parts = [token for token in tokens if token.number is not None or token.text in (ID, "oh")]
    if not parts or any(first.end + 1 < second.start for first, second in pairwise(parts)):
        raise Unreadable
    if named := [token.raw for token in parts if token.text == ID]:
        return named[0]
    if not all(part.text == "oh" or part.could_be_an_id for part in parts):
        raise Unreadable
    return "".join(part.text if part.text.isdigit() else number_text(abs(part.number or 0.0)) for part in parts)


def _as_a_breakdown(slots: list[Slot], values: Values, is_comparing: bool) -> list[Slot]:
    """Two values of one column ask for a breakdown by it, if they are compared or are all that it has."""
    if len({slot.value for slot in slots if slot.role == "side"}) > 1 and PREDICTION not in values.columns:
        return [*(slot for slot in slots if slot.role != "side"), Slot("by", PREDICTION)]
    named = [slot.column for slot in slots if slot.role in ("topic", "by", "=")]
    filtered = [slot.column for slot in slots if slot.role == "=" and isinstance(slot.value, str)]
    by = next((name for name in filtered if named.count(name) > 1), None)
    if by is None or sum(slot.role == "by" and slot.column != by for slot in slots) > 1:
        return slots
    is_picking = by in values.columns and 1 < filtered.count(by) < len(values.categories(by))
    if is_picking and not is_comparing:
        return slots
    kept = (slot for slot in slots if slot.column != by or (is_picking and slot.role == "="))
    return [
        Slot("by", by, span=next(slot.span for slot in slots if slot.column == by)),
        *(slot for slot in kept if slot.role != "side"),
    ]


class SlotFiller:
    """Reads values from the tokens of one request. `text` is the message that their places refer to."""

    def __init__(self, tokens: Sequence[Token], values: Values, thread: Thread, text: str = "") -> None:
        self._tokens, self._values, self._thread, self._text = tokens, values, thread, text
        self._texts = [token.text for token in tokens]
        self._is_bare = len(tokens) <= _WORDS_OF_A_BARE_VALUE

    def request(self, act: str, scope: Scope, mentions: Sequence[Mention]) -> Request:
        """Raises `Unreadable` if some words cannot have the role that the parse gives them."""
        if scope == "them" and act not in FOLLOW_UPS and not self._points_back(mentions):
            raise Unreadable
        if act == "recourse" and not scope and person_in(self._tokens):
            scope = "case"  # "He" and "she" are singular, so a bound that is said of them is no filter on a group.
        if act in ("what_if", "count") and any(mention.role in ("set", *DIFFERENCES) for mention in mentions):
            mentions = [mention for mention in mentions if not self._is_a_supposed_result(mention)]
        filled = {m: [replace(slot, span=slot.span or m.span) for slot in self._slots(act, m)] for m in mentions}
        filled = beside.with_directions(filled, self._tokens)
        slots = [slot for mention in mentions if not mention.is_attached for slot in filled[mention]]
        slots += [
            *beside.edges(filled, self._tokens, self._values, self._thread),
            *beside.period(mentions, self._tokens, self._text),
        ]
        slots = self._topics_of(act, slots, [slot for m in mentions if m.is_attached for slot in filled[m]])
        slots += self._aim(mentions)
        is_of_overrides = any(slot.column == OVERRIDE for slot in slots)
        if act == "rates" and (is_of_overrides or "outcomes" in cues.meanings_in(self._texts, "claims")):
            slots = [replace(slot, role="among") if slot.role == "side" else slot for slot in slots]
        filters = [group for group in filled.values() if group and group[0].role in COMPARISONS]
        formula = formula_of(filters, self._tokens, self._text)
        if act in _COMPARING_GROUPS and not formula:
            slots = _as_a_breakdown(slots, self._values, act == "fairness" or cues.phrase_in(self._texts, "comparing"))
        return Request(act, tuple(dict.fromkeys(slots)), scope, formula, is_in_words=True)

    def _is_a_supposed_result(self, mention: Mention) -> bool:
        """In "how many would be declined if …", the decision is the one after the change, and so picks no cases."""
        before = self._texts[: mention.span.start][-2:]
        return mention.role in ("high", "low") and before in (["would", "be"], ["would", "get"])

    def _points_back(self, mentions: Sequence[Mention]) -> bool:
        """Whether a word may stand for the last group. In "who owe half their income", "their" does not."""
        is_filtered = any(mention.role in COMPARISONS for mention in mentions)
        return cues.phrase_in(self._texts, "pointing_back") or ("their" in self._texts and not is_filtered)

    def _topics_of(self, act: str, slots: list[Slot], attached: list[Slot]) -> list[Slot]:
        """Keep as topics only the columns that are asked about, and find one for an act that needs it."""
        serving = {slot.column for slot in slots if slot.role in (*CHANGES, "is", "by", "not", "only")}
        serving |= set() if act in _ABOUT_THE_TARGET else {self._values.target}
        slots = [slot for slot in slots if slot.role != "topic" or slot.column not in serving]
        if act in _NEED_A_TOPIC and all(slot.role in (*COMPARISONS, "side") for slot in slots):
            slots += [slot for slot in attached if slot.column not in serving][:1]
        if act == "define" and self._terms and not any(map(self._spells_its_column, slots)):
            return [Slot("form", value=cues.meanings("terms")[self._terms[0]], span=Span(0, len(self._tokens)))]
        return slots

    @cached_property
    def _terms(self) -> list[str]:
        """The phrases of the glossary that the request holds, the longest first."""
        return sorted(cues.phrases_in(self._texts, "terms").values(), key=lambda term: -len(term.split()))

    def _spells_its_column(self, slot: Slot) -> bool:
        """Whether a slot is a value, or its words are no term of the glossary, or are its column's own."""
        if slot.role != "topic" or slot.span is None:
            return slot.role == "is"
        words, column = slot.span.of(self._texts), self._values.columns.get(slot.column)
        names = (slot.column, column.label, *column.aliases) if column else (slot.column,)
        is_a_term = any(f" {' '.join(words)} " in f" {term} " for term in self._terms)
        return name_key(" ".join(words)) in map(name_key, names) or not is_a_term

    def _aim(self, mentions: Sequence[Mention]) -> list[Slot]:
        """The slots of the figure in a question about cut-offs, such as "approve 70%"."""
        aims, earlier = [mention for mention in mentions if mention.role in AIMS], self._thread.state.question
        if len({aim.role for aim in aims}) > 1:
            raise Unreadable
        if not aims:
            return []
        form = earlier.form if isinstance(earlier, Cutoff) else ""
        slots = aim_slots(aims[0].role, [aim.span.of(self._tokens) for aim in aims], form)
        return [replace(slot, span=aims[0].span) for slot in slots]

    def _slots(self, act: str, mention: Mention) -> list[Slot]:
        role, option, span = mention.role, mention.option, mention.span
        tokens = span.of(self._tokens)
        if option is None:
            return self._unlinked(act, role, span)
        if option.kind == "absent":
            return [Slot("absent")]  # The table has no such column.
        if role in NAMING:
            return [self._named(act, role, option, tokens)]
        if role in DIFFERENCES and self._is_a_negative_value(span):
            role = "set"
        if role == "set" and act == "fix" and option.kind == "column":
            role = self._way_being_corrected(option.node, span) or role
        if role in DIFFERENCES and act == "open":
            raise Unreadable
        if role in DIFFERENCES or (role == "set" and option.kind == "column" and factor_in(tokens)):
            return [self._difference(role, option.node, tokens)]
        if option.kind == "column":
            return self._numeric(act, role, option.node, span)
        return self._categorical(role, option, span)

    def _unlinked(self, act: str, role: str, span: Span) -> list[Slot]:
        """The slots of a span that means nothing in the table, such as an id, "declined" or "top 3"."""
        tokens, model = span.of(self._tokens), self._values.model.scoring
        match role:
            case "high" | "low":
                is_of_the_model = cues.phrase_in(
                    [token.text for token in self._tokens[max(span.start - _REACH_OF_A_NEGATION, 0) : span.end + 1]],
                    "of_the_model",
                )
                return [Slot("side", PREDICTION * is_of_the_model, "risky" if role == "high" else "safe")]
            case "bad" | "good" if model and act != "labels":
                outcomes = self._values.categories(model.outcome)
                return [Slot("=", model.outcome, o) for o in outcomes if (o in model.risky) == (role == "bad")]
            case "not" | "only":  # Of a pronoun, as in "not that".
                return [Slot(role, name) for name in self._thread.advised]
            case "case":
                return [Slot("case", value=_case_id(tokens))]
            case "top" | "nth":
                return [Slot(role, value=self._count(act, role, tokens))]
            case "back" if any(token.text.startswith("prev") for token in tokens):
                return [Slot("previous")]
            case "next" | "back" | "first" | "earlier":
                return [Slot(role)]
            case "@by_period":
                grains = cues.meanings_in([token.text for token in tokens], "grains")
                return (
                    [Slot("by", f"@{grains[0]}")]
                    if grains and grains[0] != "other"
                    else [Slot("unusable")]
                    if grains
                    else [Slot("by", MONTH)]
                )
            case _ if role in BREAKDOWNS:
                return [Slot("by", role.replace("by_", ""))]
            case "@referred" | "@override":
                name, value = (OUTCOME, "referred") if role == "@referred" else (OVERRIDE, "yes")
                return [Slot("!=" if self._is_denied(span) else "=", name, value)]
            case "@rule" | "@version":
                is_denied = role == "@rule" and self._is_denied(span, cues.words("meeting_a_rule"))
                if role == "@version" and cues.words("all_versions").issuperset(token.text for token in tokens):
                    return []
                return [Slot(role[1:] + " passed" * is_denied, value=" ".join(token.text for token in tokens))]
            case "@wait":
                return [Slot("wait", value=self._months_in(tokens))]
            case "@risk<" | "@risk>":
                return self._bounds_on_the_risk(role[-1], span)
        return []

    def _way_being_corrected(self, name: str, span: Span) -> str | None:
        """After "2k less", "sorry, 3k" is 3k less, and only "sorry, to 3k" is a new value."""
        last = next((change for change in self._thread.changes if change.feature == name), None)
        if (
            last is None
            or last.op != "add"
            or not {"to", "total", "at"}.isdisjoint(self._texts[max(span.start - 1, 0) :])
        ):
            return None
        return "up" if float(last.value or 0) > 0 else "down"

    def _is_denied(self, span: Span, opposites: Collection[str] = ()) -> bool:
        """Whether the words just before a filter turn it round: a negation, or one of its `opposites`."""
        before = self._texts[max(span.start - _REACH_OF_A_DENIAL, 0) : span.end]
        return is_negative(before) != any(word in opposites or word in cues.words("excluding") for word in before)

    def _months_in(self, tokens: Sequence[Token]) -> float:
        """The length of "6 months", "18m", "another year" or "6 more months"."""
        number = next((token for token in tokens if token.number is not None), None)
        units = [unit for token in tokens for unit in (token.unit, token.text) if is_time(unit)]
        if number and number.text.endswith(" m"):
            return (number.number or 0) / 1e6
        if not units and (number is None or number.unit or number.is_multiplied):
            raise Unreadable
        count = (number.number if number else factor_in(tokens)) or 1
        return count * (conversion(units[0], "month") or 1 if units else 1)

    def _count(self, act: str, role: str, tokens: Sequence[Token]) -> int:
        """How many to list, or a place in a list. The last place is -1."""
        number = next((token for token in tokens if token.number is not None), None)
        count = 1 if number is None else number.number or 0
        is_an_id = act == "open" and role == "nth" and number is not None and not number.is_ordinal
        if count % 1 or not 0 < count < 1000 or (number and number.unit) or is_an_id:
            raise Unreadable
        return -1 if role == "nth" and any(token.text in cues.words("last") for token in tokens) else int(count)

    def _bounds_on_the_risk(self, direction: str, span: Span) -> list[Slot]:
        ends = self._range_in(span)
        bounds = (
            [(">=", ends[:1]), ("<=", ends[1:])]
            if ends
            else [(self._comparison(direction, span), span.of(self._tokens))]
        )
        if any(share_in(tokens) > 1 for _, tokens in bounds):
            raise Unreadable
        return [Slot(comparison, RISK, share_in(tokens)) for comparison, tokens in bounds]

    def _named(self, act: str, role: str, option: Option, tokens: Sequence[Token]) -> Slot:
        if (role == "by" and option.kind == "concept") or (
            role == "@reason" and option.node not in self._values.columns
        ):
            raise Unreadable
        is_a_date = role == "topic" and self._values.units.get(option.node) == "date"
        if is_a_date and act in FOLLOW_UPS and any(is_time(token.text) for token in tokens):
            raise Unreadable  # "And the month before?" names a period, and not the column of dates.
        if role == "@reason":
            return Slot("=" if cues.NEGATIONS.isdisjoint(self._texts) else "!=", REASON, option.node)
        is_about_a_value = role == "topic" and act.partition(".")[0] in ("effect", "show")
        if is_about_a_value and (category := self._category_spelt(option.node)):
            return Slot("is", option.node, category)
        return Slot(role, option.node)

    def _category_spelt(self, name: str) -> str | None:
        """The one category of a column whose words are all in the request, as in "is renting bad?"."""
        column, said = self._values.columns.get(name), set(map(stem, self._texts))
        if column is None or name in self._values.flags or not cues.NEGATIONS.isdisjoint(self._texts):
            return None
        uninformative = {*map(stem, content_words(column.label)), *cues.STOP_WORDS}
        worded = {c: content_words(column.values.get(c, c)) for c in self._values.categories(name)}
        stems = {category: set(map(stem, words)) for category, words in worded.items() if all(map(str.isalpha, words))}
        spelt = [category for category, needed in stems.items() if needed <= said and needed - uninformative]
        return spelt[0] if len(spelt) == 1 else None

    def _is_a_negative_value(self, span: Span) -> bool:
        """Whether a minus sign belongs to a value, as in "if it were -500"."""
        is_after_a_verb = cues.phrase_before(self._texts, span.start, cues.words("before_a_value")) is not None
        return is_after_a_verb and any((token.number or 0) < 0 for token in span.of(self._tokens))

    def _difference(self, role: str, name: str, tokens: Sequence[Token]) -> Slot:
        """The slot of a change by an amount or a factor, as in "2k more", "10% less" or "double"."""
        number, factor = next((token for token in tokens if token.number is not None), None), factor_in(tokens)
        if role in ("times", "set") and number and not factor:
            factor = (number.number or 0.0) / (100 if number.unit == "%" else 1)
        if role in ("times", "set") and factor is not None:
            return Slot("scale", name, factor)
        if factor:
            up, down = (factor, 1 / factor) if factor > 1 else (1 + factor, 1 - factor)
            return Slot("scale", name, round(up if role == "up" else down, 12))
        if number is None:
            return Slot("topic", name)
        if name in self._values.units and self._values.fits_unit(name, number) is False:
            raise Unreadable
        operation, value = self._values.difference(name, number, 1 if role == "up" else -1)
        return Slot(operation, name, value)

    def _categorical(self, role: str, option: Option, span: Span) -> list[Slot]:
        """The slots of a span that is linked to a category, a code, zero or a missing value."""
        name, value, tokens = option.node, option.value, span.of(self._tokens)
        numbers = [token.number for token in tokens]
        if name in self._values.units and None not in numbers and value not in numbers:
            raise Unreadable  # A typed number such as 5 cannot mean a code such as -9.
        if option.kind == "zero" and any(re.search("[1-9]", token.text) for token in tokens if token.number is None):
            raise Unreadable  # Digits that were not read as a number are no zero.
        if option.kind == "zero" and self._values.units.get(name) == "date":
            raise Unreadable
        words = (token.text for token in tokens if token.number is None)
        is_a_bare_bound = any(numbers) and all(word in cues.COMPARISONS or word in cues.STOP_WORDS for word in words)
        if is_a_bare_bound and isinstance(value, str) and option.truth is None and not self._has_a_number(option):
            raise Unreadable  # "Over 60" is not "overdrawn".
        if option.kind == "missing" and any(numbers):
            raise Unreadable
        is_denied = "non" in self._texts[max(span.start - 1, 0) : span.end] and "non" not in option.shown.lower()
        if role == "=" and is_denied and option.truth is None and option.kind == "category":
            return [Slot("!=", name, value)]
        if role in ("set", "is", "=", "!="):
            return [Slot(role, name, value)]
        if option.kind == "zero":
            return [Slot(self._comparison(role, span), name, value)]
        if not isinstance(value, str) or option.truth is not None:
            return [Slot("=", name, value)]
        if self._values.columns[name].kind == "ordered":
            # A number was linked to the first band that is past it.
            return [Slot(role if set(numbers) == {None} else role[0] + "=", name, value)]
        return [Slot("=", name, band) for band in self._values.bands_from(name, value, role[0] == ">")]

    def _has_a_number(self, category: Option) -> bool:
        return category.value in self._values.bands[category.node] or any(map(str.isdigit, str(category.value)))

    def _numeric(self, act: str, role: str, name: str, span: Span) -> list[Slot]:
        """The slots of a number for a numeric column: a value, a bound, or the two bounds of a range."""
        values, numbers = self._values, [token for token in span.of(self._tokens) if token.number is not None]
        if all(number.is_ordinal for number in numbers) or (role == "is" and name not in values.units):
            return [Slot("topic", name)]
        at = self._first_number(span)
        rivals = self._rivals_of(at) if role == "set" else []
        if rivals and (ends := range_at(self._tokens, at)):
            numbers = [ends[rivals[0] < at]]
        if role in COMPARISONS and (ends := self._range_in(span)):
            numbers, role = ends, "="
        if any(values.fits_unit(name, number) is False for number in numbers) or len(numbers) > 1 + (role == "="):
            raise Unreadable
        number = self._thread.as_meant(name, numbers[0], values, any(token.is_multiplied for token in self._tokens))
        low, width = values.quantity(name, number), values.width_of(name, number)
        if role in ("set", "is"):
            is_converted = is_time(number.unit) and number.unit != values.units[name] != "date"
            is_a_decade = number.unit != "date" and width == 10  # "In her forties" is taken as 45.
            value = Slot(role, name, low + 5 * is_a_decade, number.unit * is_converted)
            return [value, *(Slot("unusable", span=Span(at, at + 1)) for at in rivals)]
        if len(numbers) > 1:
            high = values.quantity(name, numbers[1]) + values.width_of(name, numbers[1]) - 1
            return [Slot(">=", name, low), Slot("<=", name, high)]
        if width > 1 and self._comparison(role, span) == "=":
            return [Slot(">=", name, low), Slot("<=", name, low + width - 1)]
        earlier = [condition.op for condition in self._thread.filters if condition.feature == name]
        if act in FOLLOW_UPS and self._is_bare and len(earlier) == 1 and not cues.comparisons_in(self._texts):
            role = earlier[0]  # After "over 60", a bare "and 70?" is over 70.
        role = self._comparison(role, span)
        # "The over 60s" are over 60, while "after 2020" is after its last day.
        is_past_its_end = role == "<=" or (role == ">" and values.units.get(name) == "date")
        return [Slot(role, name, low + (width - 1) * is_past_its_end)]

    def _first_number(self, span: Span) -> int:
        return next((at for at in range(span.start, span.end) if self._tokens[at].number is not None), span.start)

    def _rivals_of(self, at: int) -> list[int]:
        """The places of numbers that are offered beside this one, as in "8-10k" or "five or six thousand"."""
        others = (other for other in (at - 2, at + 2) if other in range(len(self._tokens)))
        joined = (other for other in others if self._texts[(at + other) // 2] in ("-", "or"))
        return [other for other in joined if self._tokens[other].number is not None]

    def _range_in(self, span: Span) -> list[Token]:
        """The two ends of the range that the span is a part of, unless the cases outside it are meant."""
        is_outside = not cues.words("outside").isdisjoint(self._texts[: span.start][-_REACH_OF_A_NEGATION:])
        return [] if is_outside else list(range_at(self._tokens, self._first_number(span)) or ())

    def _comparison(self, role: str, span: Span) -> str:
        """The bound that the words spell out, such as `>=` for "at least". A negation leaves the tagger's direction."""
        at = self._first_number(span)
        spoken = cues.comparison_at(self._texts, span.start, span.end) or cues.comparison_at(self._texts, at, at + 1)
        is_plain = spoken[:1] == role[0] or cues.NEGATIONS.isdisjoint(self._texts)
        return spoken if spoken[:1] in ("<", ">") and is_plain else role
