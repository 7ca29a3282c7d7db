"""The questions and answers, with their pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar

from textual import events
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.style import Style
from textual.widget import AwaitMount, Widget
from textual.widgets import Static

from ....templates.describing import plain
from ....templates.grids import Grid
from ...replying.turn import Link, Part, Turn
from ..layout import pieces_of
from .pictures import Drawing
from .tables import TabledAnswer

_MOST_ENTRIES = 300
_LONGEST_SHOWN = 2_000
_BUTTONS = "case", "more"
"""The links that stand under an answer. The others are lines of it."""


class EndedCall(Static, can_focus=True):
    """The heading of a call that has ended. It folds and unfolds the call's entries, which follow it."""

    BINDINGS: ClassVar = [Binding("enter,space", "fold", "Fold or unfold", show=False)]

    def __init__(self, heading: str, entries: list[Widget]) -> None:
        super().__init__()
        self._heading, self._entries, self._is_folded = heading, entries, False
        for entry in entries:
            entry.add_class("-ended")

    def fold(self, is_folded: bool) -> None:
        self._is_folded = is_folded
        self.update(Content(f"{'▶' if is_folded else '▼'} {self._heading}: call ended"))
        for entry in self._entries:
            entry.display = not is_folded

    def action_fold(self) -> None:
        self.fold(not self._is_folded)

    def on_click(self) -> None:
        self.action_fold()


class LinkedAnswer(Static):
    """Texts of which some are links. Such a text has its first word underlined, and a click anywhere on it counts."""

    @dataclass
    class Clicked(Message):
        link: Link

    def __init__(self, texts: Sequence[str], links: Sequence[Link], separator: str, classes: str) -> None:
        self._links, places = links, {link.text: place for place, link in enumerate(links)}

        def drawn(text: str) -> Content:
            content = Content(plain(text))
            if text not in places:
                return content
            marked = content.stylize("bold underline $text-primary", 0, len(text.split(" ")[0]))
            return marked.stylize(Style.from_meta({"link": places[text]}))

        super().__init__(Content(separator).join(map(drawn, texts)), classes=classes)

    def on_click(self, event: events.Click) -> None:
        if event.chain == 1 and "link" in event.style.meta:
            self.post_message(self.Clicked(self._links[event.style.meta["link"]]))


class Transcript(VerticalScroll):
    def __init__(self) -> None:
        super().__init__()
        self._width, self._call_heading = 0, ""
        self._call: list[Widget] = []
        self._question: Widget | None = None
        self._left_unfolded: list[EndedCall] = []

    def on_resize(self) -> None:
        """A new width wraps all the text again, so the old scroll offset would point at an earlier answer."""
        if self._width != self.outer_size.width:
            self._width = self.outer_size.width
            self.call_after_refresh(self._follow)

    def add_question(self, text: str) -> None:
        self._question = self.add(text, "question")

    def add_turn(self, turn: Turn) -> None:
        """Add the answer to the last question. A call that it ends is folded away, once it holds no part of it."""
        while self._left_unfolded:
            self._left_unfolded.pop().fold(True)
        # It stands under the question, where a long answer cannot hide it. A new call repeats the question.
        reading_at = max((place for place, part in enumerate(turn.replies) if part.changes_the_call), default=0)
        for place, part in enumerate(turn.replies):
            if part.changes_the_call:
                self._end_call(holds_the_answer=place > 0)
                if place > 0:
                    self.add(turn.text, "question")
            if turn.how_read and place == reading_at:
                self.add(turn.how_read, "reading")
            self._call_heading = part.call_heading
            if part.heading and (len(turn.replies) > 1 or part.heading != part.call_heading):
                self.add(part.heading, "whose")
            self._add_answer(part)
            if part.notices and not any(later.changes_the_call for later in turn.replies[place + 1 :]):
                self.add("Press Ctrl+P and choose “Save the notice” for a copy to print.", "notice")
        if all(part.is_of_many and not part.changes_the_call for part in turn.replies) and self._question in self._call:
            del self._call[self._call.index(self._question) :]  # It stays in view when the call ends.

    def _add_answer(self, part: Part) -> None:
        kind = "answer" + " -hypothetical" * part.hypothetical
        listed = [link for link in part.links if link.kind not in _BUTTONS]
        for are_words, run in groupby(pieces_of(part), lambda piece: isinstance(piece, str | Grid)):
            pieces: list[Any] = list(run)
            if not are_words:
                for picture in pieces:
                    self._append(Drawing(picture))
            elif any(isinstance(piece, Grid) for piece in pieces):
                self._append(TabledAnswer(pieces, kind))
            elif listed:
                self._append(LinkedAnswer(pieces, listed, "\n", kind))
            else:
                self.add("\n".join(pieces), kind)
        if buttons := [link for link in part.links if link.kind in _BUTTONS]:
            self._append(LinkedAnswer([link.text for link in buttons], buttons, "   ", "reading"))

    def _end_call(self, holds_the_answer: bool) -> None:
        """A question whose first part opens or closes a case belongs to what follows."""
        entries = [entry for entry in self._call if entry in self.children]
        end = entries.index(self._question) if self._question in entries and not holds_the_answer else len(entries)
        ended, self._call = entries[:end], entries[end:]
        if ended and self._call_heading:
            self.mount(heading := EndedCall(self._call_heading, ended), before=ended[0])
            heading.fold(not holds_the_answer)
            self._left_unfolded += [heading] * holds_the_answer

    def add(self, text: str, kind: str) -> Widget:
        """`kind` is a class of the style sheet: question, whose, answer, reading, notice or failure."""
        shown = "\n".join(map(plain, (text[:_LONGEST_SHOWN] if kind == "question" else text).splitlines()))
        return self._append(Static(Content(f"> {shown}" if kind == "question" else shown), classes=kind))

    def _append(self, entry: Widget) -> Widget:
        self.call_next(self._follow_once_mounted, self.mount(entry))
        if self._question or entry.has_class("question"):  # The greeting is no part of a call.
            self._call = [*self._call[-_MOST_ENTRIES:], entry]
        self.remove_children(self.children[:-_MOST_ENTRIES])
        return entry

    async def _follow_once_mounted(self, mounting: AwaitMount) -> None:
        """Any refresh before that would leave the new entry out of the height to scroll through."""
        await mounting
        self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        """Show the newest reply from its question down, even if it is taller than the screen."""
        top = self._question.virtual_region.y if self._question else 0
        self.scroll_to(y=min(top, self.max_scroll_y), animate=False, immediate=True)
