"""Why a request gets no answer: it cannot be answered as asked, or the bot must ask back."""

from collections.abc import Mapping
from typing import Any

from ...explainers.what_if import Change
from ...models.cases.typed import CaseRecord
from ..commands.base import Command, Commands, Unknown
from ..commands.call import Open


class Unanswerable(Exception):
    """A question that cannot be answered as asked. `fault.j2` words each cause."""

    def __init__(self, cause: str, awaiting: Command | None = None, **facts: Any) -> None:
        """`awaiting` is the command that the user's reply would complete."""
        self.cause, self.awaiting, self.facts = cause, awaiting, facts


class Lacking(Unanswerable):
    """The model or the cases lack what a question needs, such as rules. `lacking.j2` words each cause."""


class Unsure(Exception):
    """The bot asks back which of the `choices` was meant, or whether a `far_value`, far out of range, was."""

    def __init__(
        self, choices: tuple[Commands, ...], words: str = "", unused: str = "", far_value: Change | None = None
    ) -> None:
        """`words` are those of the message that are in doubt, and `unused` those that the reading leaves out."""
        self.choices, self.words, self.unused, self.far_value = choices, words, unused, far_value


class Namesakes(Unsure):
    """Several cases have the name that was given. `is_cut` says that there are more than `matches` lists."""

    def __init__(self, matches: Mapping[str, CaseRecord], is_cut: bool) -> None:
        super().__init__(tuple((Open(case),) for case in matches))
        self.matches, self.is_cut = matches, is_cut


class CallerInDoubt(Unsure):
    """The message may be about someone other than the open case. The commands wait for a yes."""

    def __init__(self, commands: Commands) -> None:
        super().__init__((commands or (Unknown("confirmed"),),))
