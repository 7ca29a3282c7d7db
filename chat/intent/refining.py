"""What a clause's mentions and small words settle about a request, once the head has named its intent."""

from dataclasses import dataclass
from itertools import pairwise
from math import copysign

from msgspec.structs import replace

from ...explainers.cohorts import PREDICTION
from ...explainers.what_if import Change
from ..requests import Request
from ..state import State
from . import cues
from .conditions import Condition
from .groupings import over_groups
from .lexicon import Mention
from .reading import Reading
from .roles import filters_of
from .values import Values

_METRICS = ("auc", "accuracy", "precision", "recall")


@dataclass(frozen=True)
class Refiner:
    reading: Reading
    values: Values
    state: State
    subjects: list[Mention | Condition]
    names_a_node: bool

    def refined(self, request: Request) -> Request:
        if (last := self.state.last) and last.intent == "dispute" and self._supposes_the_claim(request):
            return Request("what_if", changes=last.values, nodes=() if last.values else last.nodes)
        refine = {
            "count": self._count,
            "decision": self._decision,
            "define": self._define,
            "edges": self._edges,
            "effect": self._effect,
            "importance": self._importance,
            "open": self._open,
            "recourse": self._recourse,
            "what_if": self._what_if,
            "why": self._why,
        }.get(request.intent)
        return over_groups(request, self.reading, self.values) or (refine(request) if refine else request)

    def _has(self, cue: str) -> bool:
        return self.reading.has(cues.words(cue))

    def _supposes_the_claim(self, request: Request) -> bool:
        """As "would that change it?" does, after a dispute."""
        is_open = request.intent in ("recourse", "effect", "what_if") and not (request.changes or request.nodes)
        return is_open and self._has("supposing_that")

    def _count(self, request: Request) -> Request:
        """Under a change, the decisions are what is counted, and no filter."""
        where = tuple(condition for condition in request.where if condition.feature != PREDICTION)
        return replace(request, intent="what_if", where=where, scope="all") if request.changes else request

    def _what_if(self, request: Request) -> Request:
        if not (request.changes or request.nodes) and "cutoff" in cues.meanings_in(self.reading.texts, "terms"):
            return Request("define", "cutoff")
        if request.is_follow_up and (again := self._as_before(request.changes)):
            return replace(request, changes=again, is_correction=True)
        if moved := self._moved(request):
            return replace(request, changes=moved, nodes=(), is_correction=True, is_follow_up=False)
        request = replace(request, is_correction=request.is_correction or self._is_an_alternative(request))
        is_counted = request.scope is None and self.reading.has(frozenset(["how many"]))
        return replace(request, scope="all") if is_counted else request

    @property
    def _last_changes(self) -> tuple[Change, ...]:
        return self.state.last.changes if self.state.last else ()

    def _is_an_alternative(self, request: Request) -> bool:
        """After "200 less", "no, 100 less" and "what about 300 less" start from the same value."""
        if not len(request.changes) == len(self._last_changes) == 1 or request.case or self._has("on_top"):
            return False
        (new,), (old,) = request.changes, self._last_changes
        is_relative = new.feature == old.feature and "set" not in (new.op, old.op)
        return is_relative and (self._has("corrections") or not {"about", "or"}.isdisjoint(self.reading.texts[:2]))

    def _moved(self, request: Request) -> tuple[Change, ...]:
        """As in "sorry, I meant the partner's income"."""
        if request.changes or not (len(request.nodes) == len(self._last_changes) == 1 and self._has("corrections")):
            return ()
        (name,), (old,) = request.nodes, self._last_changes
        names, columns = (name, old.feature), self.values.columns
        if not all(n in self.values.numeric for n in names):
            return ()
        are_alike = old.op == "scale" or columns[name].unit == columns[old.feature].unit
        return (replace(old, feature=name),) if are_alike else ()

    def _as_before(self, changes: tuple[Change, ...]) -> tuple[Change, ...]:
        """After "200 less", the bare number of "and 400?" is a difference too."""
        earlier = self._last_changes
        if self.reading.mentions or not len(changes) == len(earlier) == 1 or "to" in self.reading.texts:
            return ()
        (new,), (old,) = changes, earlier
        if (new.feature, new.op, old.op) != (old.feature, "set", "add") or not isinstance(new.value, float):
            return ()
        return (replace(old, value=copysign(new.value, float(old.value or 0))),)

    def _decision(self, request: Request) -> Request:
        is_decided = request.scope == "them" and any(condition.feature == PREDICTION for condition in self.state.where)
        if is_decided and not request.changes and self.reading.of_kind("outcome"):
            return replace(request, intent="labels")
        if request.changes:
            return replace(request, intent="what_if")
        if request.values and request.scope == "case" and "with" in self.reading.texts:
            return replace(request, intent="what_if", changes=request.values, values=(), nodes=())
        return request

    def _edges(self, request: Request) -> Request:
        return replace(request, variant="from") if "from" in self.reading.texts else request

    def _effect(self, request: Request) -> Request:
        texts = self.reading.texts
        if request.changes and not request.nodes:
            return replace(request, intent="what_if")
        if request.nodes and (texts[0] == "why" or texts[:2] == ["how", "come"]) and not self.values.is_cam:
            return replace(request, intent="why", values=())
        return self._pointing_back(request, not self._has("protected"))

    def _why(self, request: Request) -> Request:
        texts, last = self.reading.texts, self.state.last
        if [text for text in texts if text != "?"][-2:] in (["why", "no"], ["why", "not"]):
            return replace(request, premise="risky")
        is_general = request.scope in ("all", "them") or (request.variant == "top" and self._asks_for_features(request))
        if request.where or (is_general and not request.nodes):
            return replace(request, intent="importance", variant="")
        if request.variant == "top" and request.nodes:
            return replace(request, intent="effect", variant="")
        if self._has("judgements") and not self._has("whole_case"):
            return self._pointing_back(request, bool(self.state.listed or self.state.focus))
        is_short = len(texts) <= 5 and "that" in texts and not request.premise
        return self._pointing_back(request, is_short and last is not None and last.intent == "why")

    def _importance(self, request: Request) -> Request:
        texts = self.reading.texts
        if request.case or ("least" not in texts and self._is_about_the_open_case(request)):
            return replace(request, intent="effect" if request.nodes else "why", variant="top")
        return replace(request, variant="least") if "least" in texts and "at" not in texts else request

    def _is_about_the_open_case(self, request: Request) -> bool:
        """The main factors are the open case's, unless something says that they are the model's."""
        nouns = cues.CASE_NOUNS | {"loan"}
        is_anyone = any(text in ("a", "an") and noun in nouns for text, noun in pairwise(self.reading.texts))
        is_many = request.where or request.changes or request.scope in ("all", "them") or self._has("whole_table")
        return self.state.has_case and not (is_many or is_anyone or self._asks_for_features(request))

    def _asks_for_features(self, request: Request) -> bool:
        """The top "features" or "predictors" are the model's, unless a case is pointed at."""
        is_pointed = request.scope == "case" or self.reading.has(cues.CASE_NOUNS) or self.state.typed is not None
        return self._has("model_nouns") and not (is_pointed or request.premise)

    def _open(self, request: Request) -> Request:
        if len(request.values) < 2 and not self.state.awaiting:
            request = replace(request, values=())
        if request.case:
            return replace(request, intent="show") if self._has("seeing") else request
        if self._has("that_one") and not (self._has("moving_on") or request.values):
            return replace(request, position=0)
        return replace(request, variant="new" if self._has("new") else "previous" if self._has("previous") else "")

    def _define(self, request: Request) -> Request:
        texts = self.reading.texts
        if not request.variant and request.position is None and not self.names_a_node:
            term = next(iter(cues.meanings_in(texts, "terms")), "risk" if self.reading.of_kind("outcome") else None)
            if term in _METRICS and "the" in texts and not self._has("defining"):
                return Request("performance")
            if term and not request.values:
                return replace(request, variant=term, nodes=())
        return self._pointing_back(request, not self._has("protected"))

    def _pointing_back(self, request: Request, may_point: bool) -> Request:
        """With no other subject, "that" or "it" stands for something that the last answer named."""
        is_pointing = may_point and self._has("pronouns") and not (request.has_subject or request.case)
        return replace(request, position=0) if is_pointing else request

    def _recourse(self, request: Request) -> Request:
        """Sort the columns into those to use, those to leave alone, and those whose limit is asked for."""
        texts, only, exclude = self.reading.texts, [], []
        for item in self.subjects:
            name = item.node if isinstance(item, Mention) else item.feature
            before, after = texts[max(item.start - 5, 0) : item.start], texts[item.end : item.end + 3]
            link = texts[item.start - 1 - (texts[item.start - 1] in ("the", "her", "his"))]
            if cues.words("only").intersection(before) or after[:1] == ["only"]:
                only.append(name)
            elif (
                (exclude and link in ("or", "and", ",", "nor"))
                or any(cues.phrase_at(before, at, cues.words("excluding")) for at in range(len(before)))
                or cues.words("staying").intersection(after)
            ):
                exclude.append(name)
        nodes = tuple(node for node in request.nodes if node not in (*only, *exclude))
        if request.variant == "limit" and not (nodes or only or exclude) and self.values.is_cam:
            nodes = tuple(self.values.columns_meaning("amount")[:1])
        premise = None if nodes else request.premise
        bounds = [item for item in self.subjects if isinstance(item, Condition) and item.op[0] in "<>"]
        where = (*request.where, *(condition for bound in bounds for condition in filters_of(bound)))
        return replace(request, where=where, nodes=nodes, only=tuple(only), exclude=tuple(exclude), premise=premise)
