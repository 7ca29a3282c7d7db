"""From tagged and linked words to a request. The network says what each span does; its value is worked out here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from ...explainers.cohorts import REASON, RISK
from ...models.base.spelling import number_text
from ...models.columns.units import is_time
from ..commands.call import Dispute
from ..commands.kinds import KINDS
from ..commands.many_cases import Cutoff, OfAGroup, OfOutcomes
from ..dialogue.requests import CHANGES, COMPARISONS, FOLLOW_UPS, Request, Slot
from ..language import cues
from ..language.numbers import range_at
from ..language.tokens import Token, stem
from ..language.values import Values
from . import idioms
from .joins import formula_of
from .lexicon import ID, Lexicon, Option, content_words
from .linking import DIFFERENCES, NAMING, Span
from .results import aim_slots, result_slots
from .signals import Thread

_ABOUT_THE_TARGET = ("define", "statistic", "show")
_NEED_A_TOPIC = ("statistic", "effect", "effect.why", "effect.enough", "define", "recourse.limit")
_OF_MANY_CASES = {
    *(intent for intent, kind in KINDS.items() if issubclass(kind, OfAGroup | OfOutcomes)),
    *("show", "show.riskiest", "show.safest"),
}
_OWN_SUBJECTS = {("reasons", REASON), ("cutoff", RISK)}
_NO_COLUMNS = ("absent", "case", "nth", "top", "side")
_WORDS_OF_A_BARE_VALUE, _FEW_CATEGORIES = 5, 12


@dataclass(frozen=True)
class Mention:
    span: Span
    role: str
    option: Option | None = None
    is_attached: bool = False
    """It only names the column of a value."""


Filled = list[tuple[Mention, list[Slot]]]


class Unreadable(Exception):
    """These words cannot have this role."""


def _factor(tokens: Sequence[Token]) -> float | None:
    """Of "double", "a third", "three quarters" or "1/4"."""
    numbers = [token for token in tokens if token.number is not None]
    factors = cues.meanings_in([token.text for token in tokens], "factors")
    count = next((token.number for token in numbers if not token.is_ordinal and not token.unit), None)
    factors += [1 / token.number for token in numbers if token.is_ordinal and token.number]
    if factors:
        return float(factors[0]) * (count if count and factors[0] < 1 else 1)
    return count if count and "/" in numbers[0].raw else None


def case_id(tokens: Sequence[Token]) -> str:
    """A number with a unit, a rate or a fraction is never one."""
    parts = [token for token in tokens if token.number is not None or token.text in (ID, "oh")]
    if not parts or any(first.end + 1 < second.start for first, second in pairwise(parts)):
        raise Unreadable
    if named := [token.raw for token in parts if token.text == ID]:
        return named[0]
    if any(
        t.unit or t.per or t.width > 1 or (t.number or 0) % 1 or (t.is_multiplied and t.raw[0].isdigit()) for t in parts
    ):
        raise Unreadable
    return "".join(t.text if t.text.isdigit() else number_text(abs(t.number or 0.0)) for t in parts)


def _side_by_side(slots: list[Slot], values: Values) -> list[Slot]:
    """Women against men is a breakdown by that column. The filters stay only to pick from many categories."""
    named = [slot.column for slot in slots if slot.role in ("topic", "by", "=")]
    filtered = [slot.column for slot in slots if slot.role == "=" and isinstance(slot.value, str)]
    by = next((name for name in filtered if named.count(name) > 1), None)
    if by is None or any(slot.role == "by" and slot.column != by for slot in slots):
        return slots
    is_picking = filtered.count(by) > 1 and by in values.columns and len(values.categories(by)) > _FEW_CATEGORIES
    kept = (slot for slot in slots if slot.column != by or (is_picking and slot.role == "="))
    return [Slot("by", by), *(slot for slot in kept if slot.role != "side")]


class Filling:
    """One request's words, in one state."""

    def __init__(self, tokens: Sequence[Token], lexicon: Lexicon, thread: Thread, text: str = "") -> None:
        self._tokens, self._values, self._thread, self._text = tokens, lexicon.values, thread, text
        self._texts = [token.text for token in tokens]

    def request(self, act: str, scope: str, mentions: Sequence[Mention]) -> Request:
        """Raises `Unreadable`."""
        each = [(m, [replace(slot, span=(m.span.start, m.span.end)) for slot in self._slots(act, m)]) for m in mentions]
        act, each = self._with_an_aim(self._by_its_terms(act, each), each)
        each = self._with_results(act, each)
        slots = [slot for mention, own in each if not mention.is_attached for slot in own]
        if any(slot.role in CHANGES for slot in slots):
            # In "how many would be declined if…", the decision is the one after the change, and picks no group.
            slots = [slot for slot in slots if slot.role != "side" or not self._is_supposed(slot)]
        act, slots = self._with_idioms(act, slots)
        changed = {slot.column for slot in slots if slot.role in (*CHANGES, "is", "by", "not", "only")}
        slots = [slot for slot in slots if slot.role != "topic" or slot.column not in changed]
        if act in _NEED_A_TOPIC and all(slot.role in (*COMPARISONS, "side") for slot in slots):
            slots += [slot for mention, own in each if mention.is_attached for slot in own][:1]
        if act not in _ABOUT_THE_TARGET:
            slots = [slot for slot in slots if (slot.role, slot.column) != ("topic", self._values.target)]
        if (
            act == "define"
            and all(slot.role != "topic" for slot in slots)
            and (terms := cues.meanings_in(self._texts, "terms"))
        ):
            slots = [Slot("form", value=terms[0])]
        if act.partition(".")[0] in ("effect", "show"):
            slots = [self._as_its_category(slot) if slot.role == "topic" else slot for slot in slots]
        if act == "open" and not slots and "it" in self._texts and len(self._thread.state.listed_cases) == 1:
            slots = [Slot("nth", value=1)]
        if act == "edges" and "from" in self._texts:
            slots.append(Slot("form", value="from"))
        if act == "why":
            slots = [slot for slot in slots if not self._is_background(slot, slots)]
        if cues.phrase_in(self._texts, "left_alone") and not cues.phrase_in(self._texts, "all_but"):
            slots = [replace(slot, role="not") if slot.role == "only" else slot for slot in slots]
        if act == "count" and cues.phrase_in(self._texts, "gaps") and not any(s.role in COMPARISONS for s in slots):
            raise Unreadable  # To count every case would pass over that word.
        filters = [own for _, own in each if own and own[0].role in COMPARISONS]
        formula = formula_of(filters, self._tokens, self._text)
        slots = (
            _side_by_side(slots, self._values) if act in ("statistic", "rates", "fairness") and not formula else slots
        )
        act, scope = self._in_its_mood(act, scope, mentions)
        return Request(act, tuple(dict.fromkeys(slots)), scope, formula, is_in_words=True)

    def _with_idioms(self, act: str, slots: list[Slot]) -> tuple[str, list[Slot]]:
        def as_set(name: str, at: int) -> list[Slot]:
            return self._numeric(act, "set", name, Span(at, at + 1))

        act, slots = idioms.most_to_be_had(act, slots, self._tokens, self._values, as_set)
        act, slots = idioms.correction(act, slots, self._texts)
        act, slots = idioms.both_sides(*idioms.next_on_a_side(act, slots, self._texts), self._texts, self._values)
        slots = idioms.with_listed_values(slots, self._tokens, self._values)
        slots = idioms.over_time(act, slots, self._texts, self._values)
        return idioms.narrowing(act, slots, self._texts, self._thread.state.last), slots

    def _is_background(self, slot: Slot, slots: Sequence[Slot]) -> bool:
        """In "it is a small loan, so why was it refused?", the column comes before a question about the decision."""
        asked_at = max((at for at, text in enumerate(self._texts) if text in ("why", "what", "whats")), default=0)
        if slot.role not in ("topic", "is") or not slot.span or slot.span[1] > asked_at:
            return False
        sides = (own for own in slots if own.role == "side" and own.span and own.span[0] > asked_at)
        return any(sides) or cues.phrase_in(self._texts[asked_at:], "the_trouble")

    def _as_its_category(self, topic: Slot) -> Slot:
        """ "Is renting bad?" names a column by one of its values, and is about that value."""
        column, said = self._values.columns.get(topic.column), set(map(stem, self._texts))
        if column is None or topic.column in self._values.flags or not cues.NEGATIONS.isdisjoint(self._texts):
            return topic
        words = {own: content_words(column.values.get(own, own)) for own in self._values.categories(topic.column)}
        beside = set(map(stem, content_words(column.label)))
        stems = {own: set(map(stem, text)) for own, text in words.items() if all(map(str.isalpha, text))}
        named = [own for own, text in stems.items() if text <= said and text - beside - cues.STOP_WORDS]
        return replace(topic, role="is", value=named[0]) if len(named) == 1 else topic

    def _in_its_mood(self, act: str, scope: str, mentions: Sequence[Mention]) -> tuple[str, str]:
        """A "would" after a claimed value supposes it, and "how many would pass" is of no one case."""
        last, is_supposing = self._thread.state.last, not cues.words("supposing").isdisjoint(self._texts)
        if act == "decision" and is_supposing and isinstance(last, Dispute) and last.values:
            return "what_if", scope
        if act == "show" and self._thread.state.what_ifs and cues.phrase_in(self._texts, "as_recorded"):
            return "show.recorded", scope
        is_counting = cues.phrase_in(self._texts, "counting")
        if act == "what_if" and is_counting and any(mention.role in ("high", "low") for mention in mentions):
            return act, scope or "all"
        if act in ("what_if", "decision", "show") and not scope and not self._thread.state.has_case:
            return act, "case" if cues.meanings_in(self._texts, "persons") else ""
        if act == "notice" and cues.phrase_in(self._texts, "everyone"):
            return act, "all"
        if act == "define.concept" and self._values.model.causal:
            raise Unreadable
        return act, scope

    def _is_supposed(self, slot: Slot) -> bool:
        start = slot.span[0] if slot.span else 0
        return not cues.words("supposing").isdisjoint(self._texts[max(start - 3, 0) : start + 1])

    def _by_its_terms(self, act: str, each: Filled) -> str:
        """A term of art says what is asked of many cases, whatever the sentence is like."""
        is_of_someone = bool(cues.meanings_in(self._texts, "persons")) or not {"i", "me", "my", "this"}.isdisjoint(
            self._texts
        )
        has_a_group = any(slot.role in ("by", *COMPARISONS) for _, own in each for slot in own)
        # "What is the Gini?" wants the figure, and "what is Gini?" the word.
        is_of_ours = not {"the", "our", "its"}.isdisjoint(self._texts) and not cues.phrase_in(
            self._texts, "asking_for_a_meaning"
        )
        is_of_many = (
            act in ("rates", "statistic", "count", "importance", "decision")
            or (act == "effect" and not is_of_someone)
            or (act == "define" and (has_a_group or is_of_ours))
        )
        return next(iter(cues.meanings_in(self._texts, "terms_of_art") if is_of_many else ()), act)

    def _with_an_aim(self, act: str, each: Filled) -> tuple[str, Filled]:
        """In a question about cut-offs, a number that bounds no column is what is aimed at."""
        slots = [slot for _, own in each for slot in own]
        is_bare = all(
            slot.role in _NO_COLUMNS or (slot.role in CHANGES and self._is_a_plain_number(slot)) for slot in slots
        )
        is_going_on = act in (*FOLLOW_UPS, "what_if", "instead") and isinstance(self._thread.state.question, Cutoff)
        if act != "cutoff" and not (is_going_on and is_bare):
            return act, each
        kept = [(m, own) for m, own in each if own and (m.is_attached or own[0].role in (*COMPARISONS, "by"))]
        used = {at for mention, _ in kept for at in range(mention.span.start, mention.span.end)}
        aim = aim_slots(self._tokens, [at for at in range(len(self._tokens)) if at not in used], self._thread)
        if act != "cutoff" and not aim:
            return act, each
        return act if act == "cutoff" else "again", [*kept, (Mention(Span(0, 0), "form"), aim)]

    def _is_a_plain_number(self, slot: Slot) -> bool:
        tokens = self._tokens[slice(*(slot.span or (0, 0)))]
        is_plain = all(token.number is not None and token.unit in ("", "%") for token in tokens)
        return is_plain and len(self._texts) <= 2 * _WORDS_OF_A_BARE_VALUE

    def _with_results(self, act: str, each: Filled) -> Filled:
        """In a question about many cases, words for the model's own results are no column's."""
        is_going_on = act in FOLLOW_UPS and self._thread.earlier.group is not None
        if act not in _OF_MANY_CASES and not is_going_on:
            return each
        topics = [slot for _, own in each for slot in own if slot.role == "topic"]
        found = result_slots(self._tokens, topics, self._values, self._thread)
        found = (slot for slot in found if slot.role == "by" or (act, slot.column) not in _OWN_SUBJECTS)
        for span, own in groupby(found, lambda slot: Span(*(slot.span or (0, 0)))):
            apart = [(m, slots) for m, slots in each if m.span.end <= span.start or span.end <= m.span.start]
            each = sorted([*apart, (Mention(span, "="), list(own))], key=lambda pair: pair[0].span.start)
        return each

    def _slots(self, act: str, mention: Mention) -> list[Slot]:
        role, option, own = mention.role, mention.option, self._tokens[mention.span.start : mention.span.end]
        if role in ("", "old"):
            return []
        if option is None:
            return self._unlinked(act, role, own)
        if option.kind == "absent":
            return [Slot("absent")]
        if role in NAMING:
            if role == "by" and option.kind == "concept":
                raise Unreadable
            return [Slot(role, option.node)]
        is_negative = any((token.number or 0) < 0 for token in own)
        if (
            role in DIFFERENCES
            and is_negative
            and cues.phrase_before(self._texts, mention.span.start, cues.words("before_a_value"))
        ):
            role = "set"
        if option.kind == "zero" and any(token.number or re.search("[1-9]", token.text) for token in own):
            raise Unreadable
        if role in DIFFERENCES and act == "open":
            raise Unreadable
        if role in DIFFERENCES or (role == "set" and option.kind == "column" and _factor(own)):
            return [self._difference(self._as_directed(role, mention.span), option.node, own)]
        if option.kind != "column":
            return self._categorical(role, option, mention.span)
        return self._numeric(act, role, option.node, mention.span)

    def _unlinked(self, act: str, role: str, own: Sequence[Token]) -> list[Slot]:
        texts, number = [token.text for token in own], next((t for t in own if t.number is not None), None)
        if role in ("high", "low"):
            return [Slot("side", value="risky" if role == "high" else "safe")]
        if role in ("bad", "good"):
            model = self._values.model.scoring
            if model is None or act == "labels":
                return []
            outcomes = self._values.categories(model.target.name)
            return [Slot("=", model.target.name, o) for o in outcomes if (o in model.risky) == (role == "bad")]
        if role in ("not", "only") and (names := self._thread.advised):
            return [Slot(role, name) for name in names]
        if role == "case":
            return [Slot("case", value=case_id(own))]
        if role in ("top", "nth"):
            is_last = role == "nth" and not cues.words("last").isdisjoint(texts)
            count = 1 if number is None else number.number or 0
            is_an_id = act == "open" and role == "nth" and number is not None and not number.is_ordinal
            if count % 1 or not 0 < count < 1000 or (number and number.unit) or is_an_id:
                raise Unreadable
            return [Slot(role, value=-1 if is_last else int(count))]
        if role not in ("next", "back", "first", "earlier"):
            return []
        is_by_row = role == "back" and any(text.startswith("prev") for text in texts)
        return [Slot("previous" if is_by_row else role)]

    def _as_directed(self, role: str, span: Span) -> str:
        """As in "six months longer", where no other word points the other way."""
        directions, after = set(cues.meanings_in(self._texts, "directions")), self._texts[span.end : span.end + 1]
        is_plain = role in ("up", "down") and len(directions) == 1 and cues.meanings_in(after, "directions")
        return directions.pop() if is_plain else role

    def _difference(self, role: str, name: str, own: Sequence[Token]) -> Slot:
        number, factor = next((token for token in own if token.number is not None), None), _factor(own)
        if role in ("times", "set") and (factor or number):
            factor = factor or (number.number or 0.0) / (100 if number.unit == "%" else 1) if number else factor
            return Slot("scale", name, factor)
        if factor:
            up, down = (factor, 1 / factor) if factor > 1 else (1 + factor, 1 - factor)
            return Slot("scale", name, round(up if role == "up" else down, 12))
        if number is None:
            return Slot("topic", name)
        if name in self._values.units and self._values.fits_unit(name, number) is False:
            raise Unreadable
        sign, last = 1 if role == "up" else -1, self._thread.changes[-1:]
        if last and (last[0].feature, last[0].op) == (name, "add") and len(self._texts) <= _WORDS_OF_A_BARE_VALUE:
            # After "2,000 more", a bare "and 5,000?" goes the same way.
            sign = sign if cues.meanings_in(self._texts, "directions") else 1 if float(last[0].value or 0) > 0 else -1
        operation, value = self._values.difference(name, number, sign)
        return Slot(operation, name, value)

    def _categorical(self, role: str, option: Option, span: Span) -> list[Slot]:
        name, value, numbers = option.node, option.value, [t.number for t in self._tokens[span.start : span.end]]
        if name in self._values.units and None not in numbers and value not in numbers:
            raise Unreadable  # A bare number is no other code of a column of numbers.
        is_denied = "non" in self._texts[max(span.start - 1, 0) : span.end] and "non" not in option.shown.lower()
        if role == "=" and is_denied and option.truth is None and option.kind == "category":
            return [Slot("!=", name, value)]
        if role in ("set", "is", "=", "!="):
            return [Slot(role, name, value)]
        if option.kind == "zero":
            return [Slot(self._as_spoken(role, span), name, value)]
        if not isinstance(value, str) or option.truth is not None:
            return [Slot("=", name, value)]
        has_number = any(token.number is not None for token in self._tokens[span.start : span.end])
        if self._values.columns[name].kind == "ordered":
            # A number was linked to the first band that is past it.
            return [Slot(role[0] + "=" if has_number else role, name, value)]
        return [Slot("=", name, other) for other in self._values.bands_from(name, value, role[0] == ">")]

    def _numeric(self, act: str, role: str, name: str, span: Span) -> list[Slot]:
        values, numbers = self._values, [t for t in self._tokens[span.start : span.end] if t.number is not None]
        if all(number.is_ordinal for number in numbers) or (role == "is" and name not in values.units):
            return [Slot("topic", name)]
        is_outside = not {"not", "outside", "except"}.isdisjoint(self._texts[: span.start][-5:])
        if role in COMPARISONS and not is_outside and (ends := range_at(self._tokens, self._tokens.index(numbers[0]))):
            numbers, role = list(ends), "="
        if any(values.fits_unit(name, number) is False for number in numbers) or len(numbers) > 1 + (role == "="):
            raise Unreadable
        number = self._thread.as_meant(name, numbers[0], values, any(token.is_multiplied for token in self._tokens))
        low, width = values.quantity(name, number), values.width_of(name, number)
        if role in ("set", "is"):
            is_converted = is_time(number.unit) and number.unit != values.units[name] != "date"
            return [
                Slot(role, name, low + width // 2 * (number.unit != "date" and width == 10), number.unit * is_converted)
            ]
        if len(numbers) > 1:
            return [Slot(">=", name, low), Slot("<=", name, values.quantity(name, numbers[1]))]
        if width > 1 and self._as_spoken(role, span) == "=":
            return [Slot(">=", name, low), Slot("<=", name, low + width - 1)]
        is_bare = (
            act in ("again", "fix")
            and not cues.comparisons_in(self._texts)
            and len(self._texts) <= _WORDS_OF_A_BARE_VALUE
        )
        if is_bare and [condition.feature for condition in self._thread.filters].count(name) == 1:
            role = next(condition.op for condition in self._thread.filters if condition.feature == name)
        role = self._as_spoken(role, span)
        # "The over 60s" are over 60, while "after 2020" is after its last day.
        is_past_its_end = role == "<=" or (role == ">" and values.units.get(name) == "date")
        return [Slot(role, name, low + (width - 1) * is_past_its_end)]

    def _as_spoken(self, role: str, span: Span) -> str:
        """A bound is read from its words, where those are plain. A negation anywhere may turn them round."""
        at = next((at for at in range(span.start, span.end) if self._tokens[at].number is not None), span.start)
        spoken = cues.comparison_at(self._texts, span.start, span.end) or cues.comparison_at(self._texts, at, at + 1)
        is_plain = spoken[:1] == role[0] or cues.NEGATIONS.isdisjoint(self._texts)
        return spoken if spoken[:1] in ("<", ">") and is_plain else role
