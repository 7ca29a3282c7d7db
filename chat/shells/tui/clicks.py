"""What the widgets that can be clicked share."""

from dataclasses import dataclass

from textual import events
from textual.message import Message
from textual.widgets import OptionList


@dataclass
class Asked(Message):
    text: str


class SingleClicks:
    """Put before a widget's class, it drops the second click of a double click, which would ask again."""

    def _on_click(self, event: events.Click) -> None:
        if event.chain > 1:
            event.prevent_default()


class Options(SingleClicks, OptionList):  # pyright: ignore[reportIncompatibleMethodOverride]
    pass
