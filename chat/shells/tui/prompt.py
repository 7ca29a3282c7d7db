"""The input: several lines if pasted, with history and completion."""

from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.strip import Strip
from textual.widgets import TextArea

from ....templates.describing import plain


class Prompt(TextArea):
    BINDINGS: ClassVar = [Binding("ctrl+j", "new_line", "New line", show=False)]

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self) -> None:
        super().__init__(placeholder="Ask a question, or type / for commands", highlight_cursor_line=False)
        self.border_subtitle = "Ctrl+Q quits"
        self.completions: list[str] = []
        self._history: list[str] = []
        self._recalled = 0

    async def _on_key(self, event: events.Key) -> None:
        is_one_line = self.document.line_count == 1
        if event.key == "enter":
            self._submit()
        elif event.key == "tab" and self.suggestion:
            self.insert(self.suggestion)
        elif event.key in ("up", "down") and (is_one_line or self.text in self._history):
            self._recall(-1 if event.key == "up" else 1)
        else:
            return
        event.stop()
        event.prevent_default()

    def render_line(self, y: int) -> Strip:
        """Textual cannot wrap a placeholder to no width at all. Under NO_COLOR, even a blank needs a style."""
        return super().render_line(y) if self.content_size.width > 0 else Strip.blank(0, self.rich_style)

    def action_paste(self) -> None:
        """A terminal lets no program read the system's clipboard, so the key only gives what was copied here."""
        self.paste(self.app.clipboard)
        if not self.app.clipboard:
            self.notify("Paste with your terminal's own key, often Ctrl+Shift+V.")

    def paste(self, text: str) -> None:
        self.replace("\n".join(map(plain, text.splitlines())), *self.selection, maintain_selection_offset=False)

    async def _on_paste(self, event: events.Paste) -> None:
        self.paste(event.text)
        event.stop()
        event.prevent_default()

    def action_new_line(self) -> None:
        self.insert("\n")

    def put(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)

    def _submit(self) -> None:
        if text := self.text.strip():
            self._history.append(text)
            self._recalled = len(self._history)
            self.put("")
            self.post_message(self.Submitted(text))

    def _recall(self, step: int) -> None:
        if self._history and (self.text in ("", *self._history)):
            self._recalled = max(0, min(self._recalled + step, len(self._history)))
            self.put([*self._history, ""][self._recalled])

    def update_suggestion(self) -> None:
        """Offer the rest of the command or name that the last words begin."""
        words = self.text.lower().split(" ")
        typed = [" ".join(words[-size:]) for size in (3, 2, 1)]
        rests = (
            name[len(start) :]
            for start in typed
            for name in self.completions
            if len(start) >= (1 if start.startswith("/") else 3) and name.lower().startswith(start)
        )
        self.suggestion = next(rests, "") if self.cursor_at_end_of_text else ""
