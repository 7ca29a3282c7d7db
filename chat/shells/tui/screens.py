"""The case picker and the help."""

from collections.abc import Callable
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static
from textual.worker import Worker

from ....models.base.errors import InputError
from ....templates.describing import plain


class CasePicker(ModalScreen[str]):
    BINDINGS: ClassVar = [
        Binding("escape", "dismiss", "Close"),
        Binding("down", "move(1)", show=False),
        Binding("up", "move(-1)", show=False),
    ]

    def __init__(self, search: Callable[[str], list[tuple[str, str]]]) -> None:
        super().__init__()
        self._search = search
        self._ids: list[str] = []

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = "Open a case"
            dialog.border_subtitle = "Enter opens, Esc closes"
            yield Input(placeholder="Part of an id, a name, or “high” or “low”")
            yield OptionList()

    def on_mount(self) -> None:
        self._look_for("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._look_for(event.value)

    @work(thread=True, exclusive=True, group="picker")
    def _look_for(self, text: str) -> list[tuple[str, str]]:
        return self._found(text)

    def _found(self, text: str) -> list[tuple[str, str]]:
        try:
            return self._search(text)
        except InputError as error:
            self.notify(str(error), severity="error", markup=False)
            return []

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if (found := event.worker.result) is not None and not event.worker.is_cancelled:
            self._ids = [case_id for case_id, _ in found]
            width = max(map(len, self._ids), default=0)
            options = self.query_one(OptionList)
            options.set_options(
                Content.assemble((plain(name).ljust(width + 2), "bold"), summary) for name, summary in found
            )
            options.highlighted = 0

    def action_move(self, step: int) -> None:
        options = self.query_one(OptionList)
        options.action_cursor_down() if step > 0 else options.action_cursor_up()

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        # Enter may come before the search has caught up with the typing.
        highlighted = self.query_one(OptionList).highlighted
        is_current = not any(worker.group == "picker" and not worker.is_finished for worker in self.workers)
        ids = self._ids[highlighted or 0 :] if is_current else [case_id for case_id, _ in self._found(event.value)]
        if ids:
            self.dismiss(ids[0])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._ids[event.option_index])


class Help(ModalScreen[None]):
    BINDINGS: ClassVar = [Binding("escape,f1", "dismiss", "Close")]

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as dialog:
            dialog.border_title = "Help"
            dialog.border_subtitle = "Esc closes"
            yield Static(Content(self._text))
