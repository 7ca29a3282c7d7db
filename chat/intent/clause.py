"""From one clause and a label to a typed request."""

from functools import cached_property
from typing import cast

from msgspec.structs import replace

from ...explainers.cohorts import Filter
from ...explainers.what_if import Change
from ...models.spelling import number_text
from ...models.units import is_time
from ..requests import Intent, Request
from ..state import State
from . import cues
from .conditions import Binder, Condition
from .fragments import complement, going_back, in_unit
from .lexicon import Mention
from .pointing import position_at, scope_of, top_at
from .reading import Reading
from .refining import Refiner
from .roles import (
    assign,
    in_groups,
    is_by_true_outcome,
    is_group_word,
    is_scope,
    outcome_filter,
    side_named,
    true_outcome,
)
from .values import Values

_NEED_A_NODE = tuple("effect statistic define why.node recourse.limit what_if again edges show dispute".split())
_NEED_IT_OWNED = "show dispute edges again".split()
"""Labels for which an everyday word is a column only after "her" or the like."""
_TAKE_NO_NODE = "count labels performance mistakes about social unknown open compare more path".split()
_TAKE_NOTHING = "about social unknown more reset".split()
_OF_A_CASE = "open compare show why decision recourse path notice labels mistakes effect edges say".split()
_PICK_A_CASE = "open compare show path notice labels say".split()
"""Intents in which a lone number is an id, even right after a request about a column."""
_BETWEEN_PERSON_AND_NUMBER = "is was are were am has had have only just already now nearly almost".split()
_MOST_CHOICES = 6


class Clause:
    def __init__(self, reading: Reading, values: Values, state: State) -> None:
        earlier = state.awaiting or state.last
        self.reading = reading = in_unit(going_back(reading, state), earlier.unit if earlier else "")
        self.values, self.state, self._earlier = values, state, earlier
        self._requests: dict[str, Request] = {}
        self._top, self._position = top_at(reading), position_at(reading)
        recent = [c.feature for c in (*earlier.where, *earlier.changes)][::-1] + list(earlier.nodes) if earlier else []
        skipped = {at for at in (self._top, self._position) if at is not None}
        binder = Binder(reading, values, skipped, [name for name in recent if name in values.columns])
        self.conditions, self._unbound = binder.conditions, binder.unbound
        self._free = [mention for mention in reading.of_kind("column") if mention not in binder.bound]
        self._sure = [mention for mention in self._free if not mention.is_weak]

    @property
    def is_grounded(self) -> bool:
        """Whether it surely names something of this table."""
        is_valued = any(not condition.is_bare and condition.op != "=" for condition in self.conditions)
        is_pointing = (
            self._position is not None and bool(self.state.listed) and self.reading.has(cues.words("ranked_nouns"))
        )
        return is_valued or is_pointing or any(not mention.is_weak for mention in self.reading.mentions)

    def maskings(self) -> dict[str, float]:
        """The clause for the head: with sure mentions masked, with all masked, and with its group cut to one word."""
        reading, flags = self.reading, frozenset(self.values.flags)
        grouped = in_groups(reading, self.conditions)
        ends = [condition.end for condition in self.conditions if condition.start in grouped]
        nouns = [at for at in sorted(grouped) if is_group_word(reading, at) and at not in reading.mention_at]
        maskings = {reading.masked(flags, weak_too=True): 0.4, reading.masked(flags): 1.0}
        if (at := self._position) is not None and reading.tokens[at].is_ordinal and at + 1 < len(reading.tokens):
            pointed = Reading(reading.tokens, [*reading.mentions, Mention("column", at, at + 2)])
            maskings[pointed.masked(flags)] = 1.0
        if ends and nouns:
            last = max(ends + [m.end for m in reading.mentions if m.start in grouped and m.kind != "outcome"])
            maskings[reading.without({at for at in grouped if nouns[0] < at < last}).masked(flags)] = 1.0
        return maskings

    def request(self, label: str) -> Request:
        if label not in self._requests:
            self._requests[label] = self._built(label)
        return self._requests[label]

    @cached_property
    def _afresh(self) -> "Clause":
        return Clause(self.reading, self.values, replace(self.state, last=None, awaiting=None))

    def _built(self, label: str) -> Request:
        intent, variant = cast(Intent, label.partition(".")[0]), label.partition(".")[2]
        if intent in _TAKE_NOTHING:
            return Request(intent, variant)
        if intent == "undo":
            return self._undoing()
        may_be_led = intent in _PICK_A_CASE and self._earlier and self.conditions
        if may_be_led and len(self._afresh._unbound) > len(self._unbound):
            return self._afresh.request(label)
        if is_follow_up := intent == "again":
            intent, variant = (self._earlier.intent, self._earlier.variant) if self._earlier else ("what_if", "")
        reading, roles = self.reading, assign(self.reading, self.conditions, intent)
        trusts_weak = label.startswith(_NEED_A_NODE) and not self._sure
        stated = [condition for condition in roles.stated if trusts_weak or not condition.is_weak]
        named = self._sure if stated or (label == "what_if" and roles.changes) else self._named(label)
        subjects = sorted([*named, *stated], key=lambda item: item.start)
        nodes = [item.node if isinstance(item, Mention) else item.feature for item in subjects]
        where = [*roles.where, *outcome_filter(reading, self.values, intent, is_follow_up)]
        if is_follow_up and not (where or nodes) and self._earlier and reading.has(cues.words("the_rest")):
            where = complement(self._earlier.where)
        if not nodes and not is_follow_up:
            nodes = self._subject_among(where, intent)
            where = [condition for condition in where if condition.feature not in nodes]
        cases = self._cases(
            intent, not where and (intent in _OF_A_CASE or (intent == "what_if" and bool(roles.changes)))
        )
        request = Request(
            intent,
            variant,
            nodes=() if intent in _TAKE_NO_NODE else tuple(dict.fromkeys(nodes)),
            case=cases[0] if len(cases) > (intent == "compare") else None,
            other_case=cases[-1] if cases and intent == "compare" else None,
            top=self._number_at(self._top) or (1 if reading.has(cues.words("the_one")) else None),
            where=tuple(dict.fromkeys(where)),
            join="or" if roles.is_either else "and",
            is_mixed=roles.is_mixed,
            changes=tuple(dict.fromkeys(roles.changes)),
            values=tuple(Change(c.feature, "set", c.value) for c in stated if self._gives_a_value(c, intent)),
            premise=side_named(reading, self.values)[0] if intent in ("why", "recourse", "open") else None,
            position=self._number_at(self._position),
            scope="case" if cases else scope_of(reading, self.state, intent, bool(self.conditions)),
            unit=next((token.unit for token in reading.tokens[::-1] if is_time(token.unit)), ""),
            is_follow_up=is_follow_up,
            is_correction=is_follow_up and reading.has(cues.words("corrections")),
        )
        return Refiner(reading, self.values, self.state, [*named, *stated], bool(self._sure)).refined(request)

    def _undoing(self) -> Request:
        reading, changed = self.reading, {change.feature for change in self.state.changes}
        ordinal = next((at for at, token in enumerate(reading.tokens) if token.is_ordinal), None)
        meant = (m for m in reading.of_kind("column") if not m.is_weak or m.node in changed)
        named = [m.node for m in meant if "keep" not in reading.texts[max(m.start - 2, 0) : m.start]]
        return Request("undo", nodes=tuple(named), position=self._number_at(ordinal))

    def _number_at(self, at: int | None) -> int | None:
        """The word "last" counts as -1."""
        return None if at is None else int(self.reading.tokens[at].number or -1)

    def _named(self, label: str) -> list[Mention]:
        """Mentions of columns and concepts that are tied to no value. Weak ones count only if needed."""
        if label == "recourse" and not self._sure:
            return [mention for mention in self._free if _is_singled_out(self.reading, mention)]
        if self._sure or not (label.startswith(_NEED_A_NODE) or label == "interactions"):
            return self._sure
        is_owned = any(m.start and self.reading.texts[m.start - 1] in cues.words("owners") for m in self._free)
        is_owned |= self.reading.texts[:2] in (["how", "much"], ["how", "many"], ["how", "long"])
        return self._free if is_owned or label not in _NEED_IT_OWNED else []

    def _subject_among(self, where: list[Filter], intent: str) -> list[str]:
        """Where a column is needed and all were taken for filters, one of them is what is asked about."""
        if intent not in ("effect", "statistic", "define") or not where or where[0].feature not in self.values.columns:
            return []
        bare = [c for c in self.conditions if c.is_bare] or (self.conditions if intent != "statistic" else [])
        unscoped = [condition for condition in bare if not is_scope(self.reading, condition)]
        return [c.feature for c in unscoped or (bare if intent == "define" or len(where) == 1 else [])][:1]

    def _cases(self, intent: str, takes_numbers: bool) -> list[str | None]:
        """With `takes_numbers`, a whole number that is tied to no column may be a case too."""
        cases = [mention.value for mention in self.reading.of_kind("case")]
        if not takes_numbers or (cases and intent != "compare"):
            return cases
        for token in (self.reading.tokens[at] for at in self._unbound if not _is_said_of_someone(self.reading, at)):
            number = token.number or 0.0
            if not (number % 1 or token.unit or token.is_multiplied or token.text == "one"):
                cases.append(token.text if token.text.isdigit() else number_text(number))
        return cases

    def _gives_a_value(self, condition: Condition, intent: str) -> bool:
        """A flag's mere name gives it none, except in a profile."""
        is_mere_name = condition.is_bare and condition.feature in self.values.flags
        return condition.op in ("=", "set") and (intent == "open" or not is_mere_name)

    def rivalry(self, request: Request) -> list[Request]:
        """The readings to choose from, if a column or an outcome that the request uses was a toss-up."""
        return self._by_outcome(request) or self._by_column(request)

    def _by_outcome(self, request: Request) -> list[Request]:
        """A table with a bare 0/1 target does not say which of the two is "really left"."""
        if request.intent not in ("statistic", "show", "importance") or not is_by_true_outcome(self.reading):
            return []
        sides = [true_outcome(self.values, side) for side in ("risky", "safe")]
        is_settled = not all(sides) or any(condition.feature == sides[0][0].feature for condition in request.where)
        return [] if is_settled else [replace(request, where=(*request.where, *side)) for side in sides]

    def _by_column(self, request: Request) -> list[Request]:
        columns = self.values.columns
        used = {*request.nodes, *(clause.feature for clause in (*request.where, *request.changes))}
        tied = [(condition.feature, condition.rivals) for condition in self.conditions]
        if request.intent not in ("decision", "importance"):
            tied += [(m.node, m.rivals) for m in self._named("effect") if m.node in request.nodes]
        name, rivals = next(((name, rivals) for name, rivals in tied if rivals and name in used), ("", ()))
        if name not in request.nodes:
            rivals = [rival for rival in rivals if rival in columns and columns[rival].holds == columns[name].holds]
        if not rivals or request.variant == "concept":
            return []
        return [_renamed(request, name, other) for other in (name, *rivals)][:_MOST_CHOICES]


def _is_said_of_someone(reading: Reading, at: int) -> bool:
    """As the number in "she is only 63", which is no id."""
    before = [text for text in reading.texts[max(at - 4, 0) : at] if text not in _BETWEEN_PERSON_AND_NUMBER]
    return before[-1:] in (["he"], ["she"], ["they"], ["i"])


def _is_singled_out(reading: Reading, mention: Mention) -> bool:
    """As in "not the loan", where an everyday word is surely a column."""
    before = [text for text in reading.texts[max(mention.start - 2, 0) : mention.start] if text not in cues.STOP_WORDS]
    return before[-1:] in (["not"], ["only"], ["except"])


def _renamed(request: Request, old: str, new: str) -> Request:
    def clauses(items: tuple) -> tuple:
        return tuple(replace(item, feature=new) if item.feature == old else item for item in items)

    nodes = tuple(new if node == old else node for node in request.nodes)
    values = tuple(value for value in request.values if value.feature != old)
    return replace(request, nodes=nodes, where=clauses(request.where), changes=clauses(request.changes), values=values)
