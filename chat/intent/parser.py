"""Exact forms first, the learned head second, and "not understood" as a real answer."""

import re
from collections import defaultdict
from functools import cache, cached_property

from msgspec.structs import replace

from ...explainers.what_if import Change
from ...models.encoder import Encoder, onnx_encoder
from ...models.errors import InputError, Notify
from ..requests import Request
from ..scene import Scene
from ..setting import Setting
from ..state import State
from . import cues
from .clause import Clause
from .commands import Commands
from .fitness import fitness
from .head import Head
from .reading import STAND_INS, Reader, Reading
from .tokens import tokenise
from .values import Values

_SURE = 0.4
"""Below this, the bot asks."""
_WORTH_OFFERING = 0.08
_STANDS_ALONE = 0.6
_OFF_TOPIC = 0.3
_FOREIGN_WORD = 2.5
"""How much likelier a text is off-topic for each word that neither this table nor any question about one has."""
_MOST_CLAUSES = 6
_PROFILE_VALUES = 4
_STARTS = cues.words("question_starts")
_SUBJECTS = cues.words("subjects")
_CONTEXT_STARTS = {
    "if",
    "when",
    "for",
    "given",
    "among",
    "suppose",
    "assuming",
    "in",
    "on",
    "with",
    "after",
    "based",
    "to",
}
# Either intent of a pair gives a fitting answer where the head hesitates between them.
_KINDRED = [
    {"why", "importance"}, {"why", "effect"}, {"why", "path"}, {"decision", "what_if"}, {"mistakes", "performance"},
    {"effect", "importance"}, {"effect", "what_if"}, {"open", "show"}, {"again", "what_if"},
]  # fmt: skip
_PRONOUN = re.compile(r"\b(?:that|it)\b")
_CALL = re.compile(r"\s*(do|set)\s*\((.+)\)\s*", re.IGNORECASE | re.DOTALL)


@cache
def _encoder() -> Encoder | None:
    """Settled once for the process, so that a question always gets the same reading."""
    try:
        return onnx_encoder()
    except InputError:
        return None


@cache
def _head() -> Head:
    return Head(_encoder())


class Parser:
    def __init__(self, setting: Setting, notify: Notify) -> None:
        self._setting, self._notify = setting, notify
        self._values = Values(setting.model)
        self._commands = Commands(self._values, setting.nodes)

    @cached_property
    def reader(self) -> Reader:
        if _encoder() is None:
            self._notify(self._setting.renderer.render("asides", aside="no_encoder"))
        return Reader(self._setting.model, self._setting.cases, _head().everyday, _encoder())

    def parse(self, text: str, scene: Scene) -> list[Request]:
        state, text = scene.state, text.strip()
        if call := _CALL.fullmatch(text):
            text = f"/what_if {call[2]}"
        if text.startswith("/"):
            return [self._commands.parse(line) for line in re.split(r"\n\s*(?=/)", text)[:_MOST_CLAUSES]]
        if chosen := _choice(text, state):
            return [chosen]
        reading = self.reader.read(text)
        if not any(text[0].isalnum() for text in reading.texts):
            return [Request("unknown")]
        return self._profile(reading, state) or self._requests(reading, state)

    def _profile(self, reading: Reading, state: State) -> list[Request]:
        """A text that states many values is a new case, and may end with questions about it."""
        sentences = [reading.part(*span) for span in _spans(reading, at_conjunctions=False)]
        is_form = sum(reading.texts[m.end : m.end + 1] in ([":"], ["="]) for m in reading.of_kind("column")) >= 2
        is_invited = state.awaiting is not None and state.awaiting.intent == "open"
        if len(reading.mentions) < 2 - is_invited or reading.has(
            frozenset(("if", "suppose", "where", "wrong", "incorrect"))
        ):
            return []
        stated: dict[str, Change] = {}
        questions = []
        for sentence in sentences[:200]:
            found = [c for c in Clause(sentence, self._values, State(1)).conditions if c.op == "=" and not c.is_weak]
            is_question = sentence.texts[0] in _STARTS and not (is_form and found)
            questions += [sentence] if is_question or (not found and sentence is sentences[-1]) else []
            stated |= (
                {}
                if is_question and len(found) < _PROFILE_VALUES
                else {c.feature: Change(c.feature, "set", c.value) for c in found}
            )
        if len(stated) < (1 if is_invited else 2 if is_form else _PROFILE_VALUES) or reading.has(
            cues.GROUPS - cues.ROW_PLURALS - {"points", "loans", "accounts", "records"}
        ):
            return []
        asked = [request for question in questions[:3] for request in self._requests(question, State(1, typed=()))]
        kept = [
            replace(r, changes=(), where=())
            for r in asked
            if r.intent not in ("unknown", "clarify", "open", "social", "what_if")
        ]
        return [Request("open", values=tuple(stated.values())), *kept]

    def _requests(self, reading: Reading, state: State) -> list[Request]:
        whole = Clause(reading, self._values, state)
        chances = self._chances(whole, state)
        spans = _spans(reading, at_conjunctions=True)
        if not 1 < len(spans) <= _MOST_CLAUSES or chances["unknown"] > 0.6:
            return [self._decided(whole, chances)]
        requests, start = [], 0
        parts = {end: reading.part(at, end) for at, end in spans}
        remarks = [(at, end) for at, end in _spans(reading, at_conjunctions=False) if _is_remark(reading.part(at, end))]
        asking = [end for end in parts if not any(first < end <= last for first, last in remarks)]
        standing = [
            end for end, part in parts.items() if self._stands_alone(part, state, bool(asking) and end not in asking)
        ]
        if len(standing) < 2:
            core = parts[(standing or asking or [spans[0][1]])[-1]]
            if standing or 0 < len(asking) < len(parts):
                maskings = Clause(core, self._values, state).maskings()
                if whole.request("effect").nodes and not core.mentions:  # Then "that" is what the remark named.
                    maskings = {_PRONOUN.sub(f"the {STAND_INS['column']}", text, 1): w for text, w in maskings.items()}
                own = self._chances(whole, state, maskings)
                weight = 0.5 if whole.conditions or not standing or (whole.is_grounded and not core.mentions) else 1.0
                chances = {label: weight * own[label] + (1 - weight) * chances[label] for label in own}
            return [self._decided(whole, chances)]
        for end in [*standing[:-1], len(reading.tokens)]:
            clause = Clause(reading.part(start, end), self._values, state)
            requests.append(self._decided(clause, self._chances(clause, state)))
            start = end
        return _sharing(requests)

    def _stands_alone(self, part: Reading, state: State, is_remark: bool) -> bool:
        clause = Clause(part, self._values, state)
        intents = _by_intent(self._chances(clause, state))
        intent, chance = next(iter(intents.items()))
        is_telling = intent in ("notice", "what_if") or (intent == "dispute" and part.has(cues.words("contesting")))
        if is_remark and not (is_telling and chance > 0.9):
            return False
        if intent == "what_if" and not clause.request("decision").changes and not part.has(_STARTS):
            return False  # A statement, such as "she is 40".
        is_context = part.texts[0] in _CONTEXT_STARTS and not part.has(_STARTS - {"is", "are", "was"})
        chance += sum(intents[other] for pair in _KINDRED if intent in pair for other in pair - {intent})
        return chance > _STANDS_ALONE and intent not in ("unknown", "social", "again") and not is_context

    def _chances(self, clause: Clause, state: State, maskings: dict[str, float] | None = None) -> dict[str, float]:
        """The head's probabilities, weighed by how well each label's request fits the mentions."""
        chances = _head().probabilities(maskings or clause.maskings())
        likeliest = sorted(chances, key=lambda label: -chances[label])
        for rank, label in enumerate(likeliest):
            chances[label] *= fitness(label, clause, state) if rank < 8 or label == "again" else 0.5
        if not clause.is_grounded:
            chances["unknown"] *= _FOREIGN_WORD ** min(self.reader.foreign_words(clause.reading), 3)
        total = sum(chances.values())
        return {label: chance / total for label, chance in chances.items()}

    def _decided(self, clause: Clause, chances: dict[str, float]) -> Request:
        def best_of(intent: str) -> Request:
            return clause.request(
                max((label for label in chances if label.split(".")[0] == intent), key=chances.__getitem__)
            )

        intents = _by_intent(chances)
        (first, chance), (second, next_chance), *_ = intents.items()
        request = best_of(first)
        if first == "unknown" or (intents["unknown"] > _OFF_TOPIC and not clause.is_grounded):
            return Request("unknown")
        if {first, second} in _KINDRED or best_of(second).intent == request.intent:
            chance += next_chance
        if chance < _SURE:
            likely = [
                intent for intent in list(intents)[:3] if intent != "unknown" and intents[intent] > _WORTH_OFFERING
            ]
            choices = {choice.intent: choice for choice in map(best_of, likely)}
            return Request("clarify", choices=tuple(choices.values())) if choices else Request("unknown")
        rivals = clause.rivalry(request)
        return Request("clarify", choices=tuple(rivals)) if rivals else request


def _by_intent(chances: dict[str, float]) -> dict[str, float]:
    """The labels' chances summed by intent, the likeliest first."""
    intents: dict[str, float] = defaultdict(float)
    for label, chance in chances.items():
        intents[label.split(".")[0]] += chance
    return dict(sorted(intents.items(), key=lambda item: -item[1]))


def _spans(reading: Reading, at_conjunctions: bool) -> list[tuple[int, int]]:
    """Sentences or, with `at_conjunctions`, also the parts that "and" or a comma starts with a question word."""
    texts, starts = reading.texts, [0]
    for at in range(1, len(texts)):
        follows_end = texts[at - 1] in (".", "?", "!", ";", "\n") and texts[at][0].isalnum()
        is_joined = texts[at - 1] in ("and", "also", "then", "but", "plus") and texts[at] in _STARTS - {
            "is",
            "are",
            "was",
            "who",
            "also",
            "then",
            "do",
            "did",
            "does",
            "will",
        }
        is_joined |= (
            texts[at - 1] == "and"
            and texts[at] in ("is", "does", "did", "will")
            and texts[at + 1 : at + 2] in (["he"], ["she"], ["it"], ["the"], ["you"], ["that"])
        )
        is_joined |= texts[max(at - 2, 0) : at] in (
            ["and", "also"],
            [",", "and"],
            [",", "plus"],
            ["along", "with"],
            ["well", "as"],
            ["and", "then"],
        )
        is_joined |= (
            texts[at - 1] == "and"
            and texts[at] in ("the", "its", "their")
            and not reading.mention_at.keys() & {at + 1, at + 2}
        )
        if at not in reading.mention_at or reading.mention_at[at].start == at:
            starts += [at] if follows_end or (at_conjunctions and is_joined and at - starts[-1] > 1) else []
    return list(zip(starts, [*starts[1:], len(texts)], strict=True))


def _is_remark(part: Reading) -> bool:
    """A statement, such as "I am no expert", which only sets the scene for a question beside it."""
    is_wish = part.has(
        frozenset(("like to", "i need the", "i want the", "want to", "wonder", "wondering", "curious", "please"))
    )
    return part.texts[0] in _SUBJECTS and part.texts[-1] != "?" and not is_wish


def _sharing(requests: list[Request]) -> list[Request]:
    """The parts of one message share a case and a cohort. A decision after a what-if is that what-if."""
    case = next((request.case for request in requests if request.case), None)
    cohort = next((request for request in requests if request.where), None)
    shared: list[Request] = []
    for request in requests:
        if case and not request.case and not request.where and request.intent != "compare":
            request = replace(
                request, case=case, scope="case", intent="why" if request.intent == "importance" else request.intent
            )
        elif cohort and not request.where and request.scope != "case":
            request = replace(request, where=cohort.where, join=cohort.join, scope="all")
        last = shared[-1] if shared else None
        if (
            last
            and {last.intent, request.intent} <= {"what_if", "decision"}
            and (last.changes or request.changes)
            and last.case == request.case
        ):
            shared[-1] = replace(last, intent="what_if", changes=(*last.changes, *request.changes))
        elif request not in shared:
            shared.append(request)
    return shared


def _choice(text: str, state: State) -> Request | None:
    """An answer to the bot's own numbered question."""
    tokens = [token for token in tokenise(text[:60]) if token.text[0].isalnum()] if state.choices else []
    numbers = [token.number for token in tokens if token.number is not None]
    if len(state.choices) == 1 and tokens and tokens[0].text in ("yes", "yeah", "yep", "ok", "sure", "right"):
        return state.choices[0]
    is_only_a_choice = all(
        t.number is not None or t.text in ("the", "option", "number", "please", "choice") for t in tokens
    )
    if numbers and is_only_a_choice and numbers[0] in range(1, len(state.choices) + 1):
        return state.choices[int(numbers[0]) - 1]
    return None
