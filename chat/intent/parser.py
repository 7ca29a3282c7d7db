"""Exact forms first, the learned head second, and "not understood" as a real answer."""

import re
from collections import defaultdict
from functools import cache, cached_property
from itertools import pairwise

from msgspec.structs import replace

from ...models.encoder import Encoder, onnx_encoder
from ...models.errors import InputError, Notify
from ..requests import Request
from ..scene import Scene
from ..setting import Setting
from ..state import VERSION, State
from . import cues
from .clause import Clause
from .commands import Commands
from .fitness import fitness
from .head import Head
from .profiles import profile_in
from .reading import STAND_INS, Reader, Reading
from .sentences import is_remark, parts, sentences, sharing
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
_STARTS = cues.words("question_starts")
_NOT_OF_A_PROFILE = ("unknown", "clarify", "open", "social", "what_if")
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
        is_invited = state.awaiting is not None and state.awaiting.intent == "open"
        stated, questions = profile_in(reading, self._values, is_invited)
        if not stated:
            return self._requests(reading, state)
        asked = [
            request for question in questions[:3] for request in self._requests(question, State(VERSION, typed=()))
        ]
        kept = [replace(request, changes=(), where=()) for request in asked if request.intent not in _NOT_OF_A_PROFILE]
        return [Request("open", values=stated), *kept]

    def _requests(self, reading: Reading, state: State) -> list[Request]:
        """One request for each part that stands alone, together with the parts that lead up to it."""
        whole, spans = Clause(reading, self._values, state), parts(reading)
        chances = self._chances(whole)
        if not 1 < len(spans) <= _MOST_CLAUSES or chances["unknown"] > 0.6:
            return [self._decided(whole, chances)]
        clauses = {end: Clause(reading.part(start, end), self._values, state) for start, end in spans}
        remarks = [span for span in sentences(reading) if is_remark(reading.part(*span))]
        asking = [end for end in clauses if not any(first < end <= last for first, last in remarks)] or list(clauses)
        standing = [end for end, clause in clauses.items() if self._stands_alone(clause, end not in asking)]
        if len(standing) > 1:
            cuts = pairwise([0, *standing[:-1], len(reading.tokens)])
            joined = [Clause(reading.part(*span), self._values, state) for span in cuts]
            return sharing([self._decided(clause, self._chances(clause)) for clause in joined])
        if standing or len(asking) < len(clauses):
            core = clauses[(standing or asking)[-1]]
            needs_the_rest = whole.conditions or not standing or (whole.is_grounded and not core.reading.mentions)
            own, weight = self._chances(whole, _core_maskings(whole, core)), 0.5 if needs_the_rest else 1.0
            chances = {label: weight * own[label] + (1 - weight) * chances[label] for label in own}
        return [self._decided(whole, chances)]

    def _stands_alone(self, clause: Clause, is_a_remark: bool) -> bool:
        part, intents = clause.reading, _by_intent(self._chances(clause))
        intent, chance = next(iter(intents.items()))
        is_telling = intent in ("notice", "what_if") or (intent == "dispute" and part.has(cues.words("contesting")))
        if is_a_remark and not (is_telling and chance > 0.9):
            return False
        if intent == "what_if" and not clause.request("decision").changes and not part.has(_STARTS):
            return False  # A statement, such as "she is 40".
        is_context = part.texts[0] in cues.words("context_starts") and not part.has(_STARTS - {"is", "are", "was"})
        chance += sum(intents[other] for pair in _KINDRED if intent in pair for other in pair - {intent})
        return chance > _STANDS_ALONE and intent not in ("unknown", "social", "again") and not is_context

    def _chances(self, clause: Clause, maskings: dict[str, float] | None = None) -> dict[str, float]:
        """The head's probabilities, weighed by how well each label's request fits the mentions."""
        chances = _head().probabilities(maskings or clause.maskings())
        likeliest = sorted(chances, key=lambda label: -chances[label])
        for rank, label in enumerate(likeliest):
            chances[label] *= fitness(label, clause) if rank < 8 or label in ("again", "recourse") else 0.5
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


def _core_maskings(whole: Clause, core: Clause) -> dict[str, float]:
    """In "The term is long. Is that bad?", the head is shown a column in place of "that"."""
    if core.reading.mentions or not whole.request("effect").nodes:
        return core.maskings()
    return {_PRONOUN.sub(f"the {STAND_INS['column']}", text, 1): weight for text, weight in core.maskings().items()}


def _choice(text: str, state: State) -> Request | None:
    """An answer to the bot's own numbered question."""
    tokens = [token for token in tokenise(text[:60]) if token.text[0].isalnum()] if state.choices else []
    numbers = [token.number for token in tokens if token.number is not None]
    is_a_question = len(state.choices) == 1 and state.choices[0].variant != "plan"
    if is_a_question and tokens and tokens[0].text in ("yes", "yeah", "yep", "ok", "sure", "right"):
        return state.choices[0]
    is_only_a_choice = all((t.number is not None and not t.unit) or t.text in cues.words("choosing") for t in tokens)
    if numbers and is_only_a_choice and numbers[0] in range(1, len(state.choices) + 1):
        return state.choices[int(numbers[0]) - 1]
    return None
