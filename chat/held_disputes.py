"""A dispute that waits for the reply to a question back. It keeps its words, and is never dropped in silence."""

from collections.abc import Iterable, Sequence

from ..models.base import limits
from ..models.base.errors import InputError
from .answers.applying import Step
from .commands.base import Commands
from .commands.call import Dispute
from .dialogue.context import Context
from .dialogue.state import State
from .readers.reading import Pending

_WORDS_OF_A_BARE_REPLY, _LIKELY = 3, 0.2


def with_a_dispute(choices: Iterable[Commands]) -> set[Commands]:
    return {commands for commands in choices if any(isinstance(command, Dispute) for command in commands)}


def _goes_on(before: State, steps: Sequence[Step]) -> bool:
    """Whether the dispute that was waiting has now been noted, or still waits."""
    kept = (*(step.done for step in steps if step.before.state.case == before.case), *steps[-1].after.state.choices)
    return not with_a_dispute(before.choices).isdisjoint(kept)


def words_of_a_dispute(text: str, before: State, steps: Sequence[Step]) -> str:
    """The words of any dispute that this message notes or leaves waiting. A reply such as "yes" is none of them."""
    if before.disputed is None or not _goes_on(before, steps):
        return text
    is_bare = len(text.split()) <= _WORDS_OF_A_BARE_REPLY or text in before.disputed.text
    return before.disputed.text if is_bare else f"{before.disputed.text}\n{text}"[: 2 * limits.QUESTION_CHARACTERS]


def is_dropped(before: State, steps: Sequence[Step]) -> bool:
    """Whether a dispute was waiting and is gone, though the user chose no other reading in its place."""
    is_replaced = any(step.resolved.request.act == "pick" and not step.has_failed for step in steps)
    return bool(with_a_dispute(before.choices)) and not is_replaced and not _goes_on(before, steps)


def is_a_dispute(request: Pending, context: Context) -> bool:
    """Whether that is a likely reading of it, whatever the guards made of it."""
    try:
        return any(
            c.resolved.request.act == "dispute" and c.chance >= _LIKELY for c in request.part.candidates(context)
        )
    except InputError:
        return False
