"""The public `Conversation`, which can also open the terminal app."""

from ...models.base.errors import InputError
from .. import conversation


class Conversation(conversation.Conversation):
    __doc__ = conversation.Conversation.__doc__

    def run(self) -> None:
        """Go on in the terminal app, until the user quits it."""
        from .tui.app import ChatApp

        if failure := ChatApp(lambda _: self, conversation.context_of(self).resources.name).run():
            raise InputError(failure)
