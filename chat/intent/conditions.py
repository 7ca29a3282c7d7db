"""Tying numbers, categories and flags to their columns: "age over 40", "2k less", "is not a smoker"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...models.columns import Value
from ...models.spelling import TRUTHS
from ...models.tables.numbers import unit_key
from ...models.units import is_time
from . import cues
from .lexicon import Mention
from .reading import Reading
from .tokens import Token, stem
from .values import Values

_COMPARISONS, _TRAILING = cues.meanings("comparisons"), cues.meanings("trailing_comparisons")
_DIRECTIONS = {stem(word): sign for name, sign in (("up", 1), ("down", -1)) for word in cues.words(name)}
_COMPARATIVES, _NUMBER_VERBS = cues.words("comparatives"), cues.meanings("number_verbs")
_NEGATED = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "!=", "!=": "="}
_FACTORS = {"double": 2.0, "doubl": 2.0, "twice": 2.0, "tripl": 3.0, "half": 0.5, "halv": 0.5}
_BREAKS = {",", ".", "?", "!", ";", "\n", "and", "but", "or", "if"}
_BEFORE_A_CASE = {
    "before",
    "for",
    "did",
    "does",
    "will",
    "would",
    "can",
    "could",
    "should",
    "believe",
    "think",
    "why",
    "on",
    "open",
    "up",
    "load",
    "next",
    "versus",
    "gave",
    "give",
    "see",
    "show",
    "explain",
}
_FURTHEST = 9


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


class Binder:
    def __init__(self, reading: Reading, values: Values, skipped: set[int], recent: list[str]) -> None:
        """`skipped` holds numbers that are no values; `recent` the columns of the last request."""
        self._reading, self._values, self._recent = reading, values, recent
        self._texts, self._tokens = reading.texts, reading.tokens
        self._columns = [m for m in reading.of_kind("column") if m.node in values.columns]
        self.bound: set[Mention] = set()
        """The mentions that went into a condition."""
        self.unbound: list[int] = []
        categories = list(self._categories())
        self._skipped = skipped | {at for c in categories for at in range(c.start, c.end)}
        self._skipped |= {
            at for m in reading.mentions if m.kind != "category" and not m.is_weak for at in range(m.start, m.end)
        }
        found = [*categories, *self._thresholds(), *self._numbers(), *self._factors()]
        found += self._flags_and_words({condition.feature for condition in found})
        self.conditions = sorted(found, key=lambda condition: condition.start)

    def _categories(self) -> Iterator[Condition]:
        for mention in self._reading.of_kind("category"):
            beside = [c for c in self._columns if c.node in (mention.node, *mention.rivals) and _gap(c, mention) <= 5]
            is_numeric = any(token.number is not None for token in self._tokens[mention.start : mention.end])
            is_outdone = mention.is_weak and any(
                m.node == mention.node and not m.is_weak for m in self._reading.of_kind("category")
            )
            if (is_numeric and not beside) or is_outdone or mention.value is None:
                continue
            name = beside[0].node if beside else mention.node
            value = mention.value if name == mention.node else self._word_value(name, mention.start, mention.end)
            op = "="
            if cues.is_negated(self._texts, mention.start, 3) != mention.is_opposite:
                other = self._values.other_than(name, str(value))
                op, value = ("!=", value) if other is None else ("=", other)
            elif (phrase := cues.phrase_before(self._texts, mention.start, _COMPARISONS)) and beside:
                op = _COMPARISONS[phrase]
            self.bound |= {mention, *beside}
            rivals = () if beside else mention.rivals
            yield Condition(
                name,
                op,
                value or mention.value,
                mention.start,
                mention.end,
                True,
                mention.is_weak and not beside,
                rivals,
            )

    def _word_value(self, name: str, start: int, end: int) -> Value:
        try:
            return self._values.named(name, " ".join(self._texts[start:end]))
        except KeyError:
            return None

    def _thresholds(self) -> Iterator[Condition]:
        """A flag such as "balance over 200" is true for "more than 200", and false for "less than 200"."""
        for at, token in enumerate(self._tokens):
            op = self._operator(at)[0] if token.number is not None and at not in self._skipped else ""
            near = sorted((m for m in self._columns if m.start - 4 <= at < m.end + 6), key=lambda m: abs(m.start - at))
            for mention in near if op.startswith(("<", ">")) else ():
                bounds = {n: self._values.thresholds.get(n) for n in (mention.node, *mention.rivals, *mention.others)}
                if name := next((n for n, bound in bounds.items() if bound and bound[1] == token.number), None):
                    self._skipped.add(at)
                    self.bound.add(mention)
                    is_true = (self._values.thresholds[name][0][0] == op[0]) != cues.is_negated(
                        self._texts, min(at, mention.start), 1
                    )
                    yield Condition(name, "=", self._values.flags[name][is_true], min(at, mention.start), at + 1)
                    break

    def _numbers(self) -> Iterator[Condition]:
        places = [at for at, token in enumerate(self._tokens) if token.number is not None and not token.is_ordinal]
        places = [at for at in places if at not in self._skipped and not self._is_pronoun(at)]
        last: Condition | None = None
        for at, following in zip(places, [*places[1:], None], strict=False):
            if last and last.end > at:
                continue
            link = self._texts[at + 1 : following] if following else None
            is_between = link == ["and"] and "between" in self._texts[max(at - 5, 0) : at]
            if following and (is_between or link in (["to"], [])):
                conditions = self._pair(at, following, is_between)
            else:
                conditions = self._single(at, last)
            self.unbound += [] if conditions else [at]
            yield from conditions
            last = conditions[-1] if conditions else last

    def _is_pronoun(self, at: int) -> bool:
        """ "That one" and "one of them" hold no number."""
        before, after = self._texts[max(at - 1, 0)], self._texts[at + 1 : at + 2]
        is_pointed_at = before in ("this", "that", "which", "the", "last", "next", "another", "each", "no", "any")
        return self._texts[at] == "one" and (is_pointed_at or self._tokens[at - 1].is_ordinal or after == ["of"])

    def _pair(self, first: int, second: int, is_between: bool) -> list[Condition]:
        upper = self._tokens[second]
        lower = replace(self._tokens[first], unit=self._tokens[first].unit or upper.unit)
        name, rivals = self._column_for(first, second + 1, upper, None)
        if name is None:
            return []
        is_move = "from" in self._texts[max(first - 2, 0) : first] and not set(self._texts[:first]) & cues.GROUPS
        if is_move and not is_between:
            return self._condition(name, "set", upper, first, second + 1, rivals)
        return self._condition(name, ">=", lower, first, first + 1, rivals) + self._condition(
            name, "<=", upper, first, second + 1, rivals
        )

    def _single(self, at: int, last: Condition | None) -> list[Condition]:
        token = self._tokens[at]
        op, sign = self._operator(at)
        if op == "=" and self._may_be_a_case(at):
            return []
        name, rivals = self._column_for(at, at + 1, token, last, op == "add")
        if name is None and op in _NEGATED and op not in ("=", "!="):
            # A bound on no known column is no case's id. With rivals, the bot asks which was meant.
            fitting = [n for n in self._values.numeric if self._takes(n, token) and self._is_plausible(n, token)]
            name, rivals = (
                (fitting[0], tuple(fitting[1:])) if fitting and self._reading.has(cues.GROUPS) else (None, ())
            )
        if name is None:
            return []
        if op == "add" and token.unit == "%" and self._values.unit(name) != "%":
            return [
                Condition(name, "scale", round(1 + sign * abs(token.number or 0) / 100, 12), at, at + 1, rivals=rivals)
            ]
        if op == "add":
            token = replace(token, number=sign * abs(token.number or 0) if sign else token.number)
        return self._condition(name, op, token, at, at + 1, rivals)

    def _may_be_a_case(self, at: int) -> bool:
        """Plain digits where a subject would stand, as in "why is 52 declined", with no column beside them."""
        token, before = self._tokens[at], self._texts[at - 1] if at else ""
        is_beside = any(
            (m.end <= at <= m.end + 1 and before != "for")
            or (m.start == at + 1 and not m.is_weak and self._is_plausible(m.node, token))
            for m in self._columns
        )
        is_subject = before in _BEFORE_A_CASE or (
            before in ("is", "was", "had", "has") and self._texts[max(at - 2, 0)] in ("why", "how", before)
        )
        return (
            token.raw.isdigit()
            and not token.unit
            and is_subject
            and not is_beside
            and not (self._recent and len(self._texts) < 4 and before == "for")
        )

    def _condition(
        self, name: str, op: str, token: Token, start: int, end: int, rivals: tuple[str, ...]
    ) -> list[Condition]:
        if self._values.columns[name].is_numeric:
            value = self._values.quantity(name, token, op == "add")
        else:
            value = token.number if op == "add" else self._values.category_for(name, token)
        return [] if value is None else [Condition(name, op, value, start, end, rivals=rivals)]

    def _skipping(self, at: int, step: int) -> Iterator[int]:
        """Positions from `at` on, for as long as what was passed is only filler or a column's name."""
        for _ in range(8):
            if not 0 <= at < len(self._texts):
                return
            yield at
            if self._texts[at] not in cues.FILLERS and at not in self._reading.mention_at:
                return
            at += step

    def _operator(self, at: int) -> tuple[str, int]:
        texts = self._texts
        for place in self._skipping(at + 1, 1):
            phrase = cues.phrase_at(texts, place, _TRAILING)
            # In "over 50 and under 60", the second bound is not a tail of the first.
            is_a_verb = texts[place + 2 : place + 3] in (["the"], ["their"], ["his"], ["her"]) and texts[place] == "and"
            if phrase and (" " not in phrase or not (self._has_number_at(place + 2) or is_a_verb)):
                return _TRAILING[phrase], 0
            if texts[place] in _COMPARATIVES and texts[place + 1 : place + 2] != ["than"]:
                return "add", _DIRECTIONS[stem(texts[place])]
        for place in self._skipping(at - 1, -1):
            phrase = cues.phrase_before(texts, place + 1, _COMPARISONS)
            if phrase and not (
                phrase == "up to" and {"went", "go", "goes", "bump", "bumped", "moved", "brought"} & set(texts[:place])
            ):
                op = _COMPARISONS[phrase]
                if (
                    phrase in ("before", "after", "past")
                    and self._tokens[at].unit != "date"
                    and not 1800 < (self._tokens[at].number or 0) < 2200
                ):
                    break
                return _NEGATED[op] if cues.is_negated(texts, place + 1 - len(phrase.split()), 2) else op, 0
            if texts[place] == "to":
                return "set", 0
            if texts[place] == "by":
                return "add", self._direction(place, at) or 1
            if texts[place] == "+":
                return "add", 1
            if texts[place] in ("not", "no") and place == at - 1 and place > 0 and self._reading.mention_at:
                return "!=", 0
            is_named_level = {"of", "is", "was", "were", "at"} & set(texts[place:at]) and texts[place] in (
                "higher",
                "lower",
                "more",
            )
            if texts[place] == "up" and texts[place - 1] in ("pull", "look", "bring", "open", "call"):
                break
            is_in_a_name = place in self._reading.mention_at and texts[place] not in _COMPARATIVES
            if (sign := _DIRECTIONS.get(stem(texts[place]))) and not is_named_level and not is_in_a_name:
                return "add", sign
        return "=", 0

    def _has_number_at(self, at: int) -> bool:
        at += self._texts[at : at + 1] == ["than"]
        return any(token.number is not None for token in self._tokens[at : at + 1])

    def _direction(self, before: int, at: int) -> int:
        """The sign of the nearest word of change: before the number if there is one in the sentence, else after."""
        order = [*range(before - 1, max(before - 16, -1), -1), *range(at + 1, min(at + 6, len(self._texts)))]
        places = (p for p in order if self._texts[p + 1 : p + 2] != ["than"])
        return next((_DIRECTIONS[stem(self._texts[p])] for p in places if stem(self._texts[p]) in _DIRECTIONS), 0)

    def _column_for(
        self, start: int, end: int, token: Token, last: Condition | None, is_difference: bool = False
    ) -> tuple[str | None, tuple[str, ...]]:
        costs: dict[Mention, float] = {}
        for mention in self._columns:
            between = range(mention.end, start) if mention.end <= start else range(end, mention.start)
            if len(between) > _FURTHEST + 6 * is_difference or not self._takers(mention, token):
                continue
            cost = (
                sum(self._cost_of_passing(at) for at in between) + 1.5 * (mention in self.bound) + 0.6 * mention.is_weak
            )
            cost += 0.4 * (mention.start >= end and len(between) > 0) - 1.0 * bool(
                self._values.fits_unit(self._takers(mention, token)[0], token)
            )
            costs[mention] = cost + 2.5 * (
                not is_difference and not self._is_plausible(self._takers(mention, token)[0], token)
            )
        implied = self._implied(start, token, last, is_difference)
        if not token.unit and not is_difference:
            costs = {
                m: cost
                for m, cost in costs.items()
                if cost < 2.5 or self._is_plausible(m.node, token) or m.end <= start <= m.end + 3
            }
        nearest = min(costs, key=costs.__getitem__, default=None)
        follows_people = any(text in cues.GROUPS for text in self._texts[max(start - 2, 0) : start])
        if nearest and costs[nearest] < (6 if not implied[0] else 0.5 if follows_people else 2.4):
            self.bound.add(nearest)
            return self._most_plausible(self._takers(nearest, token), token, is_difference)
        return implied

    def _takers(self, mention: Mention, token: Token) -> list[str]:
        best = [name for name in (mention.node, *mention.rivals) if self._takes(name, token)]
        return (
            best or [name for name in mention.others if self._takes(name, token) and name not in self._values.flags][:1]
        )

    def _cost_of_passing(self, at: int) -> float:
        text = self._texts[at]
        if text in _BREAKS or self._tokens[at].number is not None:
            return 6 if text in ".?!;\n" else 2
        if text in cues.GROUPS or text in ("with", "who", "whose"):
            return 1.5
        return 0.1 if text in cues.FILLERS or text in cues.ALL_WORDS else 0.5

    def _takes(self, name: str, token: Token) -> bool:
        if name in self._values.flags:
            return token.number in (0, 1) and not token.unit and token.text != "zero"
        if not self._values.columns[name].is_numeric:
            return self._values.category_for(name, token) is not None
        # A column without a unit whose numbers run into thousands is not in months or years.
        fits = self._values.fits_unit(name, token)
        return fits or (fits is None and not (is_time(token.unit) and self._values.span(name)[1] > 2000))

    def _is_plausible(self, name: str, token: Token, is_difference: bool = False) -> bool:
        column = self._values.columns[name]
        if not column.is_numeric or column.code_of(token.number):
            return True
        (low, high), number = self._values.span(name), self._values.quantity(name, token)
        if is_difference:
            return token.unit == "%" or (high - low) / 1000 <= abs(number) <= high - low
        return low - (high - low) * 0.1 <= number <= high + (high - low) * 0.5

    def _most_plausible(
        self, names: list[str], token: Token, is_difference: bool
    ) -> tuple[str | None, tuple[str, ...]]:
        """Narrow by unit, by range and by the last request. What is left beside the first are its rivals."""
        for test in (
            lambda name: self._values.fits_unit(name, token),
            lambda name: self._is_plausible(name, token, is_difference),
            lambda name: name in self._recent,
        ):
            names = list(filter(test, names)) or names
        return (names[0], tuple(names[1:])) if names else (None, ())

    def _implied(
        self, at: int, token: Token, last: Condition | None, is_difference: bool
    ) -> tuple[str | None, tuple[str, ...]]:
        """The column of a number that stands without one."""
        values, before = self._values, self._texts[max(at - 5, 0) : at]
        numeric = [name for name in values.numeric if self._takes(name, token)]
        for word in [_NUMBER_VERBS[text] for text in before[::-1] if text in _NUMBER_VERBS and token.unit in ("", "$")][
            :1
        ]:
            if (named := [name for name in numeric if name in values.columns_meaning(word)]) and (
                token.number or 0
            ) > 99:
                return self._most_plausible(named, token, is_difference)[0], ()
        for root in (stem(text) for text in before[-3:] if text in cues.ROW_PLURALS and token.unit != "year"):
            named = [
                n
                for n in numeric
                if root in values.stems[n] and self._is_plausible(n, token) and not is_time(values.unit(n))
            ]
            if len(named) == 1:
                return named[0], ()
        bound = last if last and at - last.end <= 4 and last.op in ("<", "<=", ">", ">=") else None
        if bound and bound.feature in numeric and self._is_plausible(bound.feature, token):
            return bound.feature, ()
        recent = [name for name in self._recent if self._takes(name, token)]
        has_subject = bool(set(self._texts) & (cues.GROUPS | {"he", "she", "person", "is", "was", "were", "are", "s"}))
        has_subject |= any(text.endswith(("ers", "ees")) for text in before)
        if recent and not token.unit and not has_subject:
            return recent[0], ()
        ages = [name for name in values.columns_meaning("age")[:1] if name in numeric and token.unit in ("", "year")]
        if ages and has_subject and (self._is_plausible(ages[0], token) and not is_difference):
            return ages[0], ()
        fitting = [
            name for name in numeric if values.fits_unit(name, token) or (token.unit == "$" and not values.unit(name))
        ]
        if is_time(token.unit) and not any(unit_key(values.unit(name)) == token.unit for name in fitting):
            fitting = [n for n in values.columns_meaning("duration") if not values.unit(n) and n in numeric] or fitting
        fitting = fitting or (numeric if token.is_multiplied else [])
        fitting = [name for name in fitting if self._is_plausible(name, token, is_difference)]
        changeable = [name for name in fitting if values.columns[name].change != "fixed"]
        return self._most_plausible(changeable or fitting or recent[:1], token, is_difference)

    def _factors(self) -> Iterator[Condition]:
        """ "Double", "halve" and "by half"."""
        for at, text in enumerate(self._texts):
            if factor := _FACTORS.get(stem(text)):
                numeric = [m for m in self._columns if m.node in self._values.numeric]
                nearest = min(numeric, key=lambda mention: abs(mention.start - at), default=None)
                name = nearest.node if nearest else next((n for n in self._recent if n in self._values.numeric), None)
                if name:
                    self.bound |= {nearest} if nearest else set()
                    is_rise = self._texts[at - 1] == "by" and self._direction(at, at) > 0 and factor < 1
                    yield Condition(
                        name, "scale", factor + is_rise, at, at + 1, rivals=nearest.rivals if nearest else ()
                    )

    def _flags_and_words(self, settled: set[str]) -> list[Condition]:
        """A flag by its name alone, a word such as "none" beside its column, and "no income"."""
        found = []
        for mention in sorted(self._columns, key=lambda m: m.is_weak):
            if (
                mention in self.bound
                or mention.node in settled
                or (mention.is_weak and any(_gap(mention, m) <= bool(mention.rivals) for m in self.bound))
            ):
                continue
            name, span = mention.node, (mention.start, mention.end)
            is_negated = cues.is_negated(self._texts, mention.start, 4 if name in self._values.flags else 2)
            is_negated = is_negated != mention.is_opposite
            after = [*self._skipping(mention.end + (self._texts[mention.end : mention.end + 1] in (["="], ["to"])), 1)][
                :4
            ]
            words = [at for at in after if self._texts[at] not in cues.STOP_WORDS and self._texts[at] != "n"]
            said = next((at for at in words if self._word_value(name, at, at + 1) is not None), None)
            if said is not None and (self._texts[said] not in TRUTHS or "or" not in self._texts[said + 1 : said + 2]):
                found.append(Condition(name, "=", self._word_value(name, said, said + 1), mention.start, said + 1))
            elif "missing" in [self._texts[at] for at in words] and name not in self._values.flags:
                found.append(Condition(name, "=", None, *span))
            elif name in self._values.flags:
                value = self._values.flags[name][not is_negated]
                found.append(Condition(name, "=", value, *span, True, mention.is_weak, mention.rivals))
            elif (
                is_negated
                and (zero := self._nothing(name)) is not None
                and (mention.is_opposite or not self._follows_verb(mention))
            ):
                found.append(Condition(name, "=", zero, *span, True, mention.is_weak, mention.rivals))
            else:
                continue
            self.bound.add(mention)
            # A second value for a column is what a group turns into, as in "if the retired were not retired".
            earlier = [condition for condition in found[:-1] if condition.feature == name]
            if earlier and (
                earlier[0].value == found[-1].value
                or not {"if", "were", "became"} & set(self._texts[earlier[0].end : mention.start])
            ):
                found.pop()
        return found

    def _follows_verb(self, mention: Mention) -> bool:
        """In "does not the income count", the negation belongs to the verb."""
        return self._texts[mention.start - 1] in ("the", "his", "her", "their", "my", "not")

    def _nothing(self, name: str) -> Value:
        if self._values.columns[name].is_numeric:
            return 0.0
        return (
            self._values.category_for(name, Token("0", "0", 0.0))
            if "0" in self._values.categories(name)
            else ("none" if "none" in self._values.categories(name) else None)
        )


def _gap(first: Mention, second: Mention) -> int:
    return max(first.start - second.end, second.start - first.end)
