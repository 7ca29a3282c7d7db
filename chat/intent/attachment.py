"""Which column a number belongs to: one named near it, or else one that its unit, size or verb implies."""

from bisect import bisect_left, bisect_right

from ...models.tables.numbers import unit_key
from ...models.units import is_time
from . import cues
from .lexicon import Mention
from .reading import Reading
from .tokens import Token, stem
from .values import Values

_FURTHEST, _LONGEST_FRAGMENT = 9, 6
_BEFORE_A_LONE_NUMBER = cues.ALL_WORDS | cues.words("hedging")
_NUMBER_VERBS = cues.meanings("number_verbs")


class Attachment:
    """Each method gives the likeliest column first, and then those that fit as well."""

    def __init__(self, reading: Reading, values: Values, recent: list[str], bound: set[Mention]) -> None:
        """`recent` holds the columns of the last request. A mention that takes a number is added to `bound`."""
        self._tokens, self._texts = reading.tokens, reading.texts
        self._values, self._recent, self._bound = values, recent, bound
        self._names_something = bool(reading.of_kind("column", "category"))
        self._mentions = [mention for mention in reading.of_kind("column") if mention.node in values.columns]

    def columns_for(
        self, span: tuple[int, int], token: Token, bounded: str | None = None, is_difference: bool = False
    ) -> list[str]:
        """`bounded` is the column of a bound just before, as in "over 50 and under 60"."""
        start = span[0]
        reach = _FURTHEST + 6 * is_difference
        first = bisect_left(self._mentions, start - reach, key=lambda mention: mention.end)
        near = self._mentions[first : bisect_right(self._mentions, span[1] + reach, key=lambda mention: mention.start)]
        costs = {m: cost for m in near if (cost := self._cost(m, span, token, is_difference)) is not None}
        nearest = min(costs, key=costs.__getitem__, default=None)
        implied = self._implied(start, token, bounded, is_difference)
        follows_people = not cues.GROUPS.isdisjoint(self._texts[max(start - 2, 0) : start])
        if nearest is None or costs[nearest] >= (6 if not implied else 0.5 if follows_people else 2.4):
            return implied or self._carried_over(start, token, is_difference)
        self._bound.add(nearest)
        return self._narrowed(self._takers(nearest, token), token, is_difference)

    def _cost(self, mention: Mention, span: tuple[int, int], token: Token, is_difference: bool) -> float | None:
        """How far-fetched it is that the number belongs to this mention. None rules it out."""
        (start, end), takers = span, self._takers(mention, token)
        between = range(mention.end, start) if mention.end <= start else range(end, mention.start)
        if not takers:
            return None
        cost = (
            sum(map(self._cost_of_passing, between))
            + 1.5 * (mention in self._bound)
            + 0.6 * mention.is_weak
            + 0.4 * (mention.start >= end and len(between) > 0)
            - 1.0 * bool(self._values.fits_unit(takers[0], token))
            + 2.5 * (not is_difference and not self._values.is_plausible(takers[0], token))
        )
        is_tied = token.unit or is_difference or cost < 2.5 or mention.end <= start <= mention.end + 3
        return cost if is_tied or self._values.is_plausible(mention.node, token) else None

    def _cost_of_passing(self, at: int) -> float:
        text = self._texts[at]
        if text in cues.ENDS:
            return 6
        if text in (",", "and", "but", "or", "if") or self._tokens[at].number is not None:
            return 2
        if text in cues.GROUPS or text in ("with", "who", "whose"):
            return 1.5
        return 0.1 if text in cues.FILLERS or text in cues.ALL_WORDS else 0.5

    def _takers(self, mention: Mention, token: Token) -> list[str]:
        values = self._values
        best = [name for name in (mention.node, *mention.rivals) if values.takes(name, token)]
        return best or [name for name in mention.others if values.takes(name, token) and name not in values.flags][:1]

    def _narrowed(self, names: list[str], token: Token, is_difference: bool) -> list[str]:
        """By unit, by range and by the last request, as long as any is left."""
        for test in (
            lambda name: self._values.fits_unit(name, token),
            lambda name: self._values.is_plausible(name, token, is_difference),
            lambda name: name in self._recent,
        ):
            names = list(filter(test, names)) or names
        return names

    def _implied(self, at: int, token: Token, bounded: str | None, is_difference: bool) -> list[str]:
        values, before = self._values, self._texts[max(at - 5, 0) : at]
        numeric = [name for name in values.numeric if values.takes(name, token)]
        plausible = [name for name in numeric if values.is_plausible(name, token)]
        if self._is_cutoff(at):
            return []
        if cues.phrase_at(self._texts, at + 1, cues.words("pay_changes")):
            return values.columns_meaning("income")[:1]
        if named := self._by_verb(before, token, numeric):
            return self._narrowed(named, token, is_difference)[:1]
        if named := self._by_row_noun(before, token, plausible):
            return named
        if bounded and bounded in plausible:
            return [bounded]
        has_subject = not (cues.GROUPS | cues.words("of_a_person")).isdisjoint(self._texts)
        has_subject &= [text for text in before[-3:] if text in ("it", "he", "she", "they")][-1:] != ["it"]
        has_subject |= any(text.endswith(("ers", "ees")) for text in before)
        ages = [name for name in values.columns_meaning("age")[:1] if name in plausible]
        if ages and has_subject and token.unit in ("", "year") and not is_difference:
            return ages
        fitting = [name for name in self._by_unit(token, numeric) if values.is_plausible(name, token, is_difference)]
        changeable = [name for name in fitting if values.columns[name].change != "fixed" or name in self._recent]
        return self._narrowed(changeable or fitting, token, is_difference)

    def _carried_over(self, at: int, token: Token, is_difference: bool) -> list[str]:
        """The last request's column, for a follow-up such as "and 3000?", but not for a question of its own."""
        takers = [name for name in self._recent if self._values.takes(name, token)]
        recent = self._narrowed(takers, token, is_difference)[:1]
        before = self._texts[at - 1] if at else ""
        is_of_something_else = before.isalpha() and before not in _BEFORE_A_LONE_NUMBER
        if self._is_cutoff(at) or is_of_something_else:
            return []
        if len(self._texts) <= _LONGEST_FRAGMENT:
            return recent
        goes_on = not self._names_something or self._texts[0] in cues.words("going_on")
        is_meant = goes_on and (token.text != "one" or bool(token.unit))
        return [name for name in recent if is_meant and self._values.is_plausible(name, token, is_difference)]

    def _is_cutoff(self, at: int) -> bool:
        return "cutoff" in cues.meanings_in(self._texts[max(at - 5, 0) : at], "terms")

    def _by_verb(self, before: list[str], token: Token, numeric: list[str]) -> list[str]:
        """As in "makes 40k"."""
        verb = next(filter(_NUMBER_VERBS.__contains__, before[::-1]), None)
        if verb is None or token.unit not in ("", "$") or (token.number or 0) < 100:
            return []
        return [name for name in numeric if name in self._values.columns_meaning(_NUMBER_VERBS[verb])]

    def _by_row_noun(self, before: list[str], token: Token, plausible: list[str]) -> list[str]:
        """As in "orders over 500", where one column is the order's amount."""
        values, roots = self._values, {stem(text) for text in before[-3:] if text in cues.ROW_PLURALS}
        named = [name for name in plausible if roots & values.stems[name] and not is_time(values.unit(name))]
        return named if len(named) == 1 and token.unit != "year" else []

    def _by_unit(self, token: Token, numeric: list[str]) -> list[str]:
        values = self._values
        unitless = [name for name in numeric if not values.unit(name)]
        fitting = [
            name for name in numeric if values.fits_unit(name, token) or (token.unit == "$" and name in unitless)
        ]
        if is_time(token.unit) and not any(unit_key(values.unit(name)) == token.unit for name in fitting):
            fitting = [name for name in values.columns_meaning("duration") if name in unitless] or fitting
        return fitting or (numeric if token.is_multiplied else [])
