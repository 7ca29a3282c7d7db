"""Tying numbers, categories and flags to their columns: "age over 40", "2k less", "is not a smoker"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...models.columns import Value
from ...models.spelling import TRUTHS
from . import cues
from .attachment import Attachment
from .lexicon import Mention
from .operators import direction_near, operator_of, past_fillers
from .reading import Reading
from .tokens import Token, stem
from .values import Values

_COMPARISONS = cues.meanings("comparisons")
_BOUNDS = ("<", "<=", ">", ">=")
_FACTORS = {"double": 2.0, "doubl": 2.0, "twice": 2.0, "tripl": 3.0, "half": 0.5, "halv": 0.5}


@dataclass(frozen=True)
class Condition:
    feature: str
    op: str
    """A filter's comparison, or a change's `set`, `add` or `scale`. `=` may become either."""
    value: Value
    start: int
    end: int
    is_bare: bool = False
    """A flag or category was only named, so the question may be about its column."""
    is_weak: bool = False
    rivals: tuple[str, ...] = ()
    until: float | None = None
    """The last day, where the value is the first of a month or a year."""


class Binder:
    def __init__(self, reading: Reading, values: Values, skipped: set[int], recent: list[str]) -> None:
        """`skipped` holds numbers that are no values; `recent` the columns of the last request."""
        self._reading, self._values, self._recent = reading, values, recent
        self._texts, self._tokens = reading.texts, reading.tokens
        self._columns = [m for m in reading.of_kind("column") if m.node in values.columns]
        self.bound: set[Mention] = set()
        """The mentions that went into a condition."""
        self.unbound: list[int] = []
        """The positions of the numbers that went into none."""
        self._attachment = Attachment(reading, values, recent, self.bound)
        categories = list(self._categories())
        names = [mention for mention in reading.mentions if mention.kind != "category" and not mention.is_weak]
        self._skipped = skipped | {at for item in (*categories, *names) for at in range(item.start, item.end)}
        found = [*categories, *self._thresholds(), *self._numbers(), *self._factors()]
        found += self._flags_and_words({condition.feature for condition in found})
        self.conditions = sorted(found, key=lambda condition: condition.start)

    def _categories(self) -> Iterator[Condition]:
        mentions = self._reading.of_kind("category")
        for mention in mentions:
            beside = [c for c in self._columns if c.node in (mention.node, *mention.rivals) and _gap(c, mention) <= 5]
            is_numeric = any(token.number is not None for token in self._tokens[mention.start : mention.end])
            is_outdone = mention.is_weak and any(m.node == mention.node and not m.is_weak for m in mentions)
            if (is_numeric and not beside) or is_outdone or mention.value is None:
                continue
            name = beside[0].node if beside else mention.node
            op, value = (
                "=",
                (name != mention.node and self._word_value(name, mention.start, mention.end)) or mention.value,
            )
            if cues.is_negated(self._texts, mention.start, 3) != mention.is_opposite:
                other = self._values.other_than(name, str(value))
                op, value = ("!=", value) if other is None else ("=", other)
            elif (phrase := cues.phrase_before(self._texts, mention.start, _COMPARISONS)) and beside:
                op = _COMPARISONS[phrase]
            elif self._texts[mention.start - 1] == "to" and self._reading.has(cues.words("setting")):
                op = "set"
            value = self._values.named(name, str(value)) if self._values.columns[name].is_numeric else value
            self.bound.update([mention, *beside])
            found = Condition(name, op, value, mention.start, mention.end, is_bare=True)
            yield found if beside else replace(found, is_weak=mention.is_weak, rivals=mention.rivals)

    def _word_value(self, name: str, start: int, end: int) -> Value:
        try:
            return self._values.named(name, " ".join(self._texts[start:end]))
        except KeyError:
            return None

    def _number_places(self) -> list[int]:
        places = [at for at, token in enumerate(self._tokens) if token.number is not None and not token.is_ordinal]
        return [at for at in places if at not in self._skipped and not self._is_pronoun(at) and not self._is_window(at)]

    def _is_window(self, at: int) -> bool:
        """In "no inquiries in the last 6 months", the 6 is no value."""
        return self._texts[max(at - 2, 0) : at] in (["the", "last"], ["in", "last"], ["the", "past"], ["in", "past"])

    def _is_pronoun(self, at: int) -> bool:
        """The "one" of "that one" and "one of them" is no number."""
        is_pointed_at = self._texts[max(at - 1, 0)] in cues.words("determiners") or self._tokens[at - 1].is_ordinal
        is_pointed_at |= at > 1 and self._texts[at - 2] == "the" and self._texts[at - 1].endswith("ed")
        return self._texts[at] == "one" and (is_pointed_at or self._texts[at + 1 : at + 2] == ["of"])

    def _thresholds(self) -> Iterator[Condition]:
        """A flag such as "balance over 200" is true for "more than 200", and false for "less than 200"."""
        thresholds = self._values.thresholds
        for at in self._number_places() if thresholds else ():
            op, _ = operator_of(self._reading, at)
            near = sorted((m for m in self._columns if m.start - 4 <= at < m.end + 6), key=lambda m: abs(m.start - at))
            named = [(m, name) for m in near for name in (m.node, *m.rivals, *m.others) if name in thresholds]
            for mention, name in [pair for pair in named if thresholds[pair[1]][1] == self._tokens[at].number][:1]:
                if op in _BOUNDS:
                    start = min(at, mention.start)
                    is_true = (thresholds[name][0][0] == op[0]) != cues.is_negated(self._texts, start, 1)
                    self._skipped.add(at)
                    self.bound.add(mention)
                    yield Condition(name, "=", self._values.flags[name][is_true], start, at + 1)

    def _numbers(self) -> Iterator[Condition]:
        places = self._number_places()
        last: Condition | None = None
        for at, following in zip(places, [*places[1:], None], strict=False):
            if last and last.end > at:
                continue
            link = self._texts[at + 1 : following] if following else None
            is_between = link == ["and"] and "between" in self._texts[max(at - 5, 0) : at]
            if following and (is_between or link in (["to"], [])):
                conditions = self._pair(at, following, is_between)
            else:
                conditions = self._single(
                    at, last.feature if last and at - last.end <= 4 and last.op in _BOUNDS else None
                )
            self.unbound += [] if conditions or operator_of(self._reading, at)[0] in _BOUNDS else [at]
            yield from conditions
            last = conditions[-1] if conditions else last

    def _pair(self, first: int, second: int, is_between: bool) -> list[Condition]:
        """A range, or a move from one value to another."""
        upper, span = self._tokens[second], (first, second + 1)
        lower = replace(self._tokens[first], unit=self._tokens[first].unit or upper.unit)
        names = self._attachment.columns_for(span, upper)
        is_move = "from" in self._texts[max(first - 2, 0) : first] and cues.GROUPS.isdisjoint(self._texts[:first])
        if is_move and not is_between:
            return self._valued(names, "set", upper, span)
        return self._valued(names, ">=", lower, (first, first + 1)) + self._valued(names, "<=", upper, span)

    def _single(self, at: int, bounded: str | None) -> list[Condition]:
        token, span, values = self._tokens[at], (at, at + 1), self._values
        op, sign = operator_of(self._reading, at)
        is_before_a_verb = self._texts[at - 1] in ("can", "could", "should") and self._texts[at + 1 : at + 2] != [
            "more"
        ]
        if (op == "=" or (op == "add" and is_before_a_verb)) and self._may_be_a_case(at):
            return []
        names = self._attachment.columns_for(span, token, bounded, op == "add")
        is_of_people = self._texts[max(at - 2, 0)] in ("many", "for", "the") and not token.unit
        if not names and op in _BOUNDS and (is_of_people or self._reading.has(cues.GROUPS)):
            # A bound is no case's id. If several columns could take it, the bot asks which was meant.
            names = [name for name in values.numeric if values.takes(name, token) and values.is_plausible(name, token)]
            names = [name for name in values.columns_meaning("age")[:1] if is_of_people and name in names] or names
        if op != "add" or not names:
            return self._valued(names, op, token, span)
        amount = sign * abs(token.number or 0)
        if token.unit == "%" and values.unit(names[0]) != "%":
            return [Condition(names[0], "scale", round(1 + amount / 100, 12), *span, rivals=tuple(names[1:]))]
        return self._valued(names, op, replace(token, number=amount), span)

    def _may_be_a_case(self, at: int) -> bool:
        """Plain digits where a subject would stand, as in "why is 52 declined", with no column beside them."""
        token, before = self._tokens[at], self._texts[at - 1] if at else ""
        is_beside = any(
            (m.end <= at <= m.end + 1 and before != "for")
            or (m.start == at + 1 and not m.is_weak and self._values.is_plausible(m.node, token))
            for m in self._columns
        )
        is_asked_of = before in ("is", "was", "had", "has") and self._texts[max(at - 2, 0)] in ("why", "how", before)
        is_follow_up = self._recent and before == "for" and cues.words("going_on").issuperset(self._texts[: at - 1])
        is_subject = before in cues.words("before_a_case") or is_asked_of
        is_sought = before == "for" and stem(self._texts[max(at - 2, 0)]) in ("ask", "appli", "settl", "went")
        return token.raw.isdigit() and is_subject and not (token.unit or is_beside or is_follow_up or is_sought)

    def _valued(self, names: Sequence[str], op: str, token: Token, span: tuple[int, int]) -> list[Condition]:
        """The condition on the first of these columns, if there is one and it has such a value."""
        if not names:
            return []
        if self._values.columns[names[0]].is_numeric:
            value = self._values.quantity(names[0], token, op == "add")
        else:
            value = token.number if op == "add" else self._values.category_for(names[0], token)
        if value is None:
            return []
        found = Condition(names[0], op, value, *span, rivals=tuple(names[1:]))
        if op != "add" and (days := self._values.days_in(names[0], token)) > 1:
            last = float(value) + days - 1
            found = replace(found, value=last if op in (">", "<=") else value, until=last if op == "=" else None)
        return [found]

    def _factors(self) -> Iterator[Condition]:
        """As in "double", "halve" and "by half"."""
        numeric = [mention for mention in self._columns if mention.node in self._values.numeric]
        for at, text in enumerate(self._texts):
            if factor := _FACTORS.get(stem(text)):
                nearest = sorted(numeric, key=lambda mention: abs(mention.start - at))[:1]
                self.bound.update(nearest)
                names = [name for mention in nearest for name in (mention.node, *mention.rivals)]
                names = names or [name for name in self._recent if name in self._values.numeric][:1]
                is_rise = self._texts[at - 1] == "by" and direction_near(self._reading, at, at) > 0 and factor < 1
                if names:
                    yield Condition(names[0], "scale", factor + is_rise, at, at + 1, rivals=tuple(names[1:]))

    def _flags_and_words(self, settled: set[str]) -> list[Condition]:
        found: list[Condition] = []
        for mention in sorted(self._columns, key=lambda m: m.is_weak):
            is_part_of_another = mention.is_weak and any(_gap(mention, m) <= bool(mention.rivals) for m in self.bound)
            if mention in self.bound or mention.node in settled or is_part_of_another:
                continue
            if condition := self._without_a_number(mention):
                self.bound.add(mention)
                if all(self._turns_into(other, condition) for other in found if other.feature == mention.node):
                    found.append(condition)
        return found

    def _turns_into(self, first: Condition, second: Condition) -> bool:
        """A column gets a second value only as in "if the retired were not retired"."""
        between = self._texts[first.end : second.start]
        return first.value != second.value and not {"if", "were", "became"}.isdisjoint(between)

    def _without_a_number(self, mention: Mention) -> Condition | None:
        """A word such as "none" beside its column, a flag by its name alone, or "no income"."""
        texts, name, is_flag = self._texts, mention.node, mention.node in self._values.flags
        is_negated = cues.is_negated(texts, mention.start, 4 if is_flag else 2) != mention.is_opposite
        is_negated |= is_flag and self._is_denied(mention)
        following = past_fillers(
            self._reading, mention.end + (texts[mention.end : mention.end + 1] in (["="], ["to"])), 1
        )
        words = [at for at in list(following)[:4] if texts[at] not in cues.STOP_WORDS and texts[at] != "n"]
        said = next((at for at in words if self._word_value(name, at, at + 1) is not None), None)
        if said is not None and (texts[said] not in TRUTHS or "or" not in texts[said + 1 : said + 2]):
            return Condition(name, "=", self._word_value(name, said, said + 1), mention.start, said + 1)
        before = texts[max(mention.start - 2, 0) : mention.start]
        is_a_gap = len(before) == 2 and before[0] in ("a", "an", "with", "have") and before[1] in cues.words("gaps")
        is_a_gap |= before[-1:] == ["no"] and self._values.lacks_zero(name)
        if is_a_gap or (not is_flag and any(texts[at] == "missing" for at in words)):
            return Condition(name, "=", None, mention.start, mention.end)
        # In "does not the income count", the negation belongs to the verb.
        follows_verb = (
            texts[mention.start - 1] in ("the", "his", "her", "their", "my", "not") and not mention.is_opposite
        )
        if is_flag:
            value = self._values.flags[name][not is_negated]
        elif not is_negated or follows_verb or (value := self._values.nothing(name)) is None:
            return None
        return Condition(name, "=", value, mention.start, mention.end, True, mention.is_weak, mention.rivals)

    def _is_denied(self, flag: Mention) -> bool:
        """As in "off the pills", "the phone was not listed" and "the spelling wrong"."""
        after = self._texts[flag.end : flag.end + 3]
        after = after[1:] if after[:1] in (["is"], ["was"], ["were"]) else after if after[:1] != ["not"] else []
        is_own_negation = after[:1] == ["not"] and any(
            m.node == flag.node and m.start == flag.end + 2 for m in self._columns
        )
        is_off = "off" in (*self._texts[max(flag.start - 2, 0) : flag.start], *self._texts[flag.end : flag.end + 1])
        return is_off or is_own_negation or not cues.words("falsifying").isdisjoint(after[:1])


def _gap(first: Mention, second: Mention) -> int:
    return max(first.start - second.end, second.start - first.end)
