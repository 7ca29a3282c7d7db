"""From one clause and a label to a typed request."""

import dataclasses
from itertools import pairwise

from msgspec.structs import replace

from ...explainers.what_if import Change
from ...models.cam import CAM
from ...models.spelling import number_text
from ...models.units import is_time
from ..requests import Request, Scope
from ..state import State
from . import cues
from .conditions import Binder, Condition
from .lexicon import Mention
from .reading import Reading
from .roles import assign, in_groups, is_group_word, is_scope, outcome_filter, side_named
from .values import Values

_RANKED, _RANKING, _EXCLUDING = map(cues.words, ("ranked_nouns", "ranking", "excluding"))
_ONE_CASE, _WHOLE, _CORRECTIONS = map(cues.words, ("one_case", "whole_table", "corrections"))
_TERMS = cues.meanings("terms")
_NEED_A_NODE = (
    "effect",
    "statistic",
    "define",
    "why.node",
    "recourse.limit",
    "what_if",
    "again",
    "edges",
    "show",
    "dispute",
)
_TAKE_NO_NODE = (
    "count",
    "labels",
    "performance",
    "mistakes",
    "about",
    "social",
    "unknown",
    "open",
    "compare",
    "more",
    "path",
)
_TAKE_NOTHING = ("about", "social", "unknown", "more", "undo", "reset")
_OF_A_CASE = (
    "open",
    "compare",
    "show",
    "why",
    "decision",
    "recourse",
    "path",
    "notice",
    "labels",
    "mistakes",
    "effect",
    "edges",
    "say",
)


class Clause:
    def __init__(self, reading: Reading, values: Values, state: State) -> None:
        earlier = state.awaiting or state.last
        self.reading = reading = _in_unit(reading, earlier.unit if earlier else "")
        self._values, self._state = values, state
        self._requests: dict[str, Request] = {}
        self._top = next(filter(self._is_top, range(len(reading.tokens))), None)
        self._position = next(filter(self._is_position, range(len(reading.tokens))), None)
        recent = [c.feature for c in (*earlier.where, *earlier.changes)][::-1] + list(earlier.nodes) if earlier else []
        skipped = {at for at in (self._top, self._position) if at is not None}
        self._binder = Binder(reading, values, skipped, [name for name in recent if name in values.columns])
        self.conditions = self._binder.conditions

    def _is_top(self, at: int) -> bool:
        token, texts = self.reading.tokens[at], self.reading.texts
        if token.number is None or token.is_ordinal or token.unit or token.number % 1 or not 0 < token.number <= 100:
            return False
        if at in self.reading.mention_at or (texts[at] == "one" and texts[at - 1] != "top"):
            return False
        following = [text for text in texts[at + 1 : at + 4] if text not in ("of", "the")]
        is_ranked = any(text in _RANKED for text in following[:2]) or any(text in _RANKING for text in following[:1])
        return (at > 0 and texts[at - 1] in ("top", "first", "best", "main")) or (
            is_ranked and texts[at - 1] not in cues.meanings("comparisons")
        )

    def _is_position(self, at: int) -> bool:
        token, texts = self.reading.tokens[at], self.reading.texts
        if at in self.reading.mention_at and not self.reading.mention_at[at].is_weak:
            return False
        following = texts[at + 1] if at + 1 < len(texts) else "one"
        if token.is_ordinal or token.text == "last":
            return following in ("one", "?") or (following in _RANKED and not following.endswith("s"))
        return (
            token.number is not None
            and at > 0
            and texts[at - 1] in ("reason", "factor", "finding")
            and 0 < token.number < 30
        )

    @property
    def is_grounded(self) -> bool:
        """Whether it surely names something of this table."""
        is_valued = any(not condition.is_bare and condition.op != "=" for condition in self.conditions)
        return is_valued or any(not mention.is_weak for mention in self.reading.mentions)

    @property
    def has_concepts(self) -> bool:
        return isinstance(self._values.model, CAM)

    @property
    def bare_numbers(self) -> list[str]:
        """Whole numbers that are tied to no column, and so may be cases."""
        tokens = [self.reading.tokens[at] for at in self._binder.unbound]
        whole = [t for t in tokens if t.number is not None and t.number % 1 == 0 and not t.unit and not t.is_multiplied]
        return [
            token.text if token.text.isdigit() else number_text(token.number or 0)
            for token in whole
            if token.text != "one"
        ]

    def maskings(self) -> dict[str, float]:
        """The clause for the head: with sure mentions masked, with all masked, and with its group cut to one word."""
        reading, flags = self.reading, frozenset(self._values.flags)
        grouped = in_groups(reading, self.conditions)
        described = [c for c in self.conditions if c.start in grouped]
        nouns = [at for at in sorted(grouped) if is_group_word(reading, at) and at not in reading.mention_at]
        maskings = {reading.masked(flags, weak_too=True): 0.4, reading.masked(flags): 1.0}
        if described and nouns:
            last = max(
                [c.end for c in described]
                + [m.end for m in reading.mentions if m.start in grouped and m.kind != "outcome"]
            )
            maskings[reading.without({at for at in grouped if nouns[0] < at < last}).masked(flags)] = 1.0
        return maskings

    def _named(self, label: str) -> list[Mention]:
        """Mentions of columns and concepts that are tied to no value. Weak ones count only if needed."""
        free = [m for m in self.reading.of_kind("column") if m not in self._binder.bound]
        strong = [mention for mention in free if not mention.is_weak]
        if label in ("interactions", "define.concept") or strong or not label.startswith(_NEED_A_NODE):
            return strong or (free if label in ("interactions", "define.concept") else [])
        return [] if label in ("show", "dispute", "edges", "again") and not self._is_owned(free) else free

    def _is_owned(self, mentions: list[Mention]) -> bool:
        return any(
            self.reading.texts[m.start - 1] in ("his", "her", "their", "my", "from", "about")
            for m in mentions
            if m.start
        )

    def request(self, label: str) -> Request:
        if label not in self._requests:
            self._requests[label] = self._built(label)
        return self._requests[label]

    def _built(self, label: str) -> Request:
        intent, _, variant = label.partition(".")
        if intent in _TAKE_NOTHING:
            return Request(intent, variant)  # pyright: ignore[reportArgumentType]
        earlier = self._state.awaiting or self._state.last
        is_follow_up = intent == "again"
        if is_follow_up:
            intent, variant = (earlier.intent, earlier.variant) if earlier else ("what_if", "")
        roles = assign(self.reading, self.conditions, intent)
        where = [*roles.where, *outcome_filter(self.reading, self._values, intent)]
        stated = [condition for condition in roles.stated if not condition.is_weak or not self._named("")]
        if not label.startswith(_NEED_A_NODE):
            stated = [condition for condition in stated if not condition.is_weak]
        named = self._named(label) if not (stated and not self._named("")) else []
        if label == "what_if" and roles.changes:
            named = [mention for mention in named if not mention.is_weak]
        nodes = [
            item.node if isinstance(item, Mention) else item.feature
            for item in sorted([*named, *stated], key=lambda i: i.start)
        ]
        if (
            intent in ("effect", "statistic", "define")
            and not nodes
            and where
            and where[0].feature in self._values.columns
        ):
            bare = [c for c in self.conditions if c.is_bare] or (self.conditions if intent != "statistic" else [])
            nodes = [c.feature for c in bare if not is_scope(self.reading, c)][:1] or [
                c.feature for c in bare if intent == "define" or len(where) == 1
            ][:1]
            where = [condition for condition in where if condition.feature not in nodes]
        cases = [mention.value for mention in self.reading.of_kind("case")]
        if not where and (intent in _OF_A_CASE or (intent == "what_if" and roles.changes)):
            cases += self.bare_numbers if not cases or intent == "compare" else []
        request = Request(
            intent,  # pyright: ignore[reportArgumentType]
            variant,
            nodes=() if intent in _TAKE_NO_NODE else tuple(dict.fromkeys(nodes)),
            case=cases[0] if cases and (intent != "compare" or len(cases) > 1) else None,
            other_case=cases[-1] if cases and intent == "compare" else None,
            top=(1 if self.reading.has(frozenset(("single most",))) else None)
            if self._top is None
            else int(self.reading.tokens[self._top].number or 1),
            where=tuple(dict.fromkeys(where)),
            join="or" if roles.is_either else "and",
            changes=tuple(dict.fromkeys(roles.changes)),
            values=tuple(
                Change(c.feature, "set", c.value) for c in stated if c.op in ("=", "set") and self._is_said(c, intent)
            ),
            premise=side_named(self.reading, self._values)[0] if intent in ("why", "recourse", "open") else None,
            position=None if self._position is None else int(self.reading.tokens[self._position].number or -1),
            scope=self._scope(intent, bool(cases)),
            unit=next((token.unit for token in self.reading.tokens[::-1] if is_time(token.unit)), ""),
            is_follow_up=is_follow_up,
            is_correction=is_follow_up and self.reading.has(_CORRECTIONS),
        )
        return self._refined(request, [*named, *stated])

    def _is_said(self, condition: Condition, intent: str) -> bool:
        """A flag's mere name gives it no value, except in a profile."""
        return intent == "open" or not (condition.is_bare and condition.feature in self._values.flags)

    def _scope(self, intent: str, has_case: bool) -> Scope | None:
        reading, last = self.reading, self._state.last
        if has_case:
            return "case"
        was_cohort = bool(self._state.where) and last is not None and bool(last.where)
        for at, text in enumerate(reading.texts):
            following = reading.texts[at + 1 : at + 2]
            is_described = following in (["with"], ["who"], ["over"], ["under"], ["that"], ["whose"], ["aged"])
            is_pointing = text in ("them", "they", "their") or (text in ("those", "these") and not is_described)
            if was_cohort and (is_pointing or (text == "group" and reading.texts[at - 1] in ("that", "this", "same"))):
                return (
                    "them"
                    if not reading.has(_ONE_CASE - {"me", "this"}) and not (self.conditions and text == "their")
                    else None
                )
        words = {text for at, text in enumerate(reading.texts) if at not in reading.mention_at}
        points_at_one = words & _ONE_CASE - {"me", "my"} and not words & {"data", "dataset", "model", "table"}
        if points_at_one:
            return "case"
        is_many = any(
            is_group_word(reading, at) and reading.texts[at] not in ("those", "someone", "somebody")
            for at in range(len(reading.texts))
        )
        return (
            "all"
            if is_many
            or (words & {"data", "dataset", "table", "globally", "everyone"} and intent != "show")
            or "predictions" in words
            else None
        )

    def _refined(self, request: Request, named: list[Mention | Condition]) -> Request:
        """What the mentions settle about the intent."""
        intent, texts = request.intent, self.reading.texts
        if intent in ("decision", "effect") and request.changes and not (intent == "effect" and request.nodes):
            return replace(request, intent="what_if")
        asks_why = texts[0] == "why" or texts[:2] == ["how", "come"]
        if intent == "effect" and asks_why and request.nodes and not isinstance(self._values.model, CAM):
            return replace(request, intent="why", values=())
        if intent == "why" and [text for text in texts if text != "?"][-2:] in (["why", "no"], ["why", "not"]):
            return replace(request, premise="risky")
        if intent == "why" and (request.where or (request.scope in ("all", "them") and not request.nodes)):
            return replace(request, intent="importance", variant="")
        if intent == "why" and request.variant == "top" and not request.nodes and self._asks_for_features(request):
            return replace(request, intent="importance", variant="")
        if intent == "decision" and request.values and request.scope == "case" and "with" in texts:
            return replace(request, intent="what_if", changes=request.values, values=(), nodes=())
        if intent == "importance" and (request.case or self._is_about_the_open_case(request)):
            return replace(request, intent="effect" if request.nodes else "why", variant="top")
        if intent == "importance" and "least" in texts and "at" not in texts:
            return replace(request, variant="least")
        if intent == "why" and request.variant == "top" and request.nodes:
            return replace(request, intent="effect", variant="")
        if intent == "recourse":
            return self._with_limits(request, named)
        if intent == "open" and len(request.values) < 2 and not self._state.awaiting:
            request = replace(request, values=())
        if intent == "open" and request.case and {"see", "show", "view", "display"} & set(texts):
            return replace(request, intent="show")
        if intent == "open" and not request.case:
            variant = (
                "new" if "new" in texts or "enter" in texts else "previous" if {"previous", "back"} & set(texts) else ""
            )
            return replace(request, variant=variant)
        if intent == "edges" and "from" in texts:
            return replace(request, variant="from")
        if intent == "define" and not request.variant and request.position is None and not self._named(""):
            terms = (cues.phrase_at(texts, at, _TERMS) for at in range(len(texts)))
            term = next(
                (_TERMS[phrase] for phrase in terms if phrase), "risk" if self.reading.of_kind("outcome") else None
            )
            if (
                term in ("auc", "accuracy", "precision", "recall")
                and "the" in texts
                and not self.reading.has(frozenset(("mean", "means", "meaning", "define", "explain")))
            ):
                return Request("performance")
            if term and not request.values:
                return replace(request, variant=term, nodes=())
        if (
            intent in ("why", "define", "effect")
            and not request.nodes
            and request.position is None
            and self._points_back(request)
        ):
            return replace(request, position=0)
        return request

    def _is_about_the_open_case(self, request: Request) -> bool:
        """ "The main factors" are the open case's, unless something says that they are the model's."""
        state, texts = self._state, self.reading.texts
        is_anyone = any(
            text in ("a", "an") and following in cues.CASE_NOUNS | {"loan"} for text, following in pairwise(texts)
        )
        is_general = (
            request.where
            or request.changes
            or request.scope in ("all", "them")
            or self.reading.has(_WHOLE)
            or is_anyone
            or self._asks_for_features(request)
        )
        return (state.case is not None or state.typed is not None) and not is_general and "least" not in texts

    def _asks_for_features(self, request: Request) -> bool:
        """ "The top features" are the model's, unless a case is pointed at."""
        is_pointed = request.scope == "case" or self.reading.has(cues.CASE_NOUNS) or self._state.typed is not None
        return self.reading.has(cues.words("model_nouns")) and not (is_pointed or request.premise)

    def _points_back(self, request: Request) -> bool:
        """Whether "that" or "it" stands for something that the last answer named."""
        texts, last = self.reading.texts, self._state.last
        if not {"that", "it", "this", "thats"} & set(texts) or request.case:
            return False
        if request.intent != "why":
            return not self.reading.has(cues.words("protected"))
        is_judged = bool({"bad", "good", "negative", "positive", "worrying", "reassuring", "against"} & set(texts))
        if is_judged and not {
            "case",
            "applicant",
            "risk",
            "loan",
            "application",
            "decision",
            "patient",
            "person",
        } & set(texts):
            return bool(self._state.listed or self._state.focus)
        return last is not None and last.intent == "why" and len(texts) <= 5 and "that" in texts and not request.premise

    def _with_limits(self, request: Request, named: list[Mention | Condition]) -> Request:
        texts, only, exclude = self.reading.texts, [], []
        for item in named:
            name = item.node if isinstance(item, Mention) else item.feature
            before, after = texts[max(item.start - 5, 0) : item.start], texts[item.end : item.end + 3]
            is_listed_on = bool(exclude) and texts[
                item.start - 1 - (texts[item.start - 1] in ("the", "her", "his"))
            ] in ("or", "and", ",", "nor")
            if {"only", "just", "solely"} & set(before) or after[:1] == ["only"]:
                only.append(name)
            elif (
                is_listed_on
                or any(cues.phrase_at(before, at, _EXCLUDING) for at in range(len(before)))
                or {"fixed", "stay", "stays", "cannot", "unchanged"} & set(after)
            ):
                exclude.append(name)
        nodes = tuple(node for node in request.nodes if node not in (*only, *exclude))
        if request.variant == "limit" and not (nodes or only or exclude) and isinstance(self._values.model, CAM):
            nodes = tuple(self._values.columns_meaning("amount")[:1])
        return replace(
            request, nodes=nodes, only=tuple(only), exclude=tuple(exclude), premise=None if nodes else request.premise
        )

    def rivalry(self, request: Request) -> list[Request]:
        """The readings to choose from, if a column that the request uses was a toss-up."""
        used = {*request.nodes, *(clause.feature for clause in (*request.where, *request.changes))}
        tied = [(c.feature, c.rivals) for c in self.conditions]
        tied += [
            (m.node, m.rivals)
            for m in self._named("effect")
            if m.node in request.nodes and request.intent not in ("decision", "importance")
        ]
        name, rivals = next(((name, rivals) for name, rivals in tied if rivals and name in used), ("", ()))
        if not rivals or (request.intent in ("interactions", "define") and request.variant == "concept"):
            return []
        if name not in request.nodes:
            rivals = [
                r
                for r in rivals
                if r in self._values.columns and self._values.columns[r].holds == self._values.columns[name].holds
            ]
        return [_renamed(request, name, other) for other in (name, *rivals)][:6] if rivals else []


def _in_unit(reading: Reading, unit: str) -> Reading:
    """After "two years", the 3 of "no, 3" is in years too."""
    numbers = [token for token in reading.tokens if token.number is not None]
    is_bare = len(numbers) == 1 and not (numbers[0].unit or numbers[0].is_multiplied or numbers[0].is_ordinal)
    if not (unit and is_bare and not reading.mentions and len(reading.tokens) <= 6 and (numbers[0].number or 0) <= 10):
        return reading
    is_follow_up = (
        set(reading.texts) & (_CORRECTIONS | {"and", "about", "make", "try", "or"}) or len(reading.tokens) < 3
    )
    return (
        Reading([dataclasses.replace(t, unit=unit) if t in numbers else t for t in reading.tokens], ())
        if is_follow_up
        else reading
    )


def _renamed(request: Request, old: str, new: str) -> Request:
    def clauses(items: tuple) -> tuple:
        return tuple(replace(item, feature=new) if item.feature == old else item for item in items)

    nodes = tuple(new if node == old else node for node in request.nodes)
    values = tuple(value for value in request.values if value.feature != old)
    return replace(request, nodes=nodes, where=clauses(request.where), changes=clauses(request.changes), values=values)
