"""A text that states many values is a new case, and may end with questions about it."""

from ...explainers.what_if import Change
from ..state import VERSION, State
from . import cues
from .clause import Clause
from .reading import Reading
from .sentences import sentences
from .values import Values

_VALUES_IN_PROSE, _VALUES_IN_A_FORM = 4, 2
_MOST_SENTENCES = 200
_PEOPLE = cues.GROUPS - cues.ROW_PLURALS - {"points", "loans", "accounts", "records"}


def profile_in(reading: Reading, values: Values, is_invited: bool) -> tuple[tuple[Change, ...], list[Reading]]:
    """The values and the questions; neither if the text is no profile. `is_invited`: the bot asked for one."""
    if len(reading.mentions) < 2 - is_invited or reading.has(cues.words("not_in_a_profile") | _PEOPLE):
        return (), []
    is_form = sum(reading.texts[m.end : m.end + 1] in ([":"], ["="]) for m in reading.of_kind("column")) >= 2
    stated: dict[str, Change] = {}
    questions = []
    for start, end in sentences(reading)[:_MOST_SENTENCES]:
        sentence = reading.part(start, end)
        found = [c for c in Clause(sentence, values, State(VERSION)).conditions if c.op == "=" and not c.is_weak]
        is_question = sentence.texts[0] in cues.words("question_starts") and not (is_form and found)
        if is_question or (not found and end == len(reading.tokens)):
            questions.append(sentence)
        if not is_question or len(found) >= _VALUES_IN_PROSE:
            stated |= {c.feature: Change(c.feature, "set", c.value) for c in found}
    is_enough = len(stated) >= (1 if is_invited else _VALUES_IN_A_FORM if is_form else _VALUES_IN_PROSE)
    return (tuple(stated.values()), questions) if is_enough else ((), [])
