"""The app: a thin shell that passes questions to a `Conversation` in a worker, one at a time."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events, on, work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import OptionList

from ....models.base.errors import InputError, Notify
from ....models.base.files import unused_name, write_text
from ....templates.describing import plain
from ...answers.meta import help_facts
from ...commands.kinds import SLASH_COMMANDS
from ...conversation import Conversation, context_of, show_pictures, warm_up
from ...replying.turn import Turn
from ..calls import Calls
from ..changing import choices_for, in_place_of_a_plan, setting
from ..saving import as_text, files_to_save
from ..search import matching_cases, opening
from ..view import View, view_of
from .bars import NEXT_CALLER, Header, Keys
from .clicks import Asked, Options
from .panels import ArgumentTree, CaseValues
from .prompt import Prompt
from .screens import CasePicker, Help
from .tables import TabledAnswer
from .transcript import LinkedAnswer, Transcript

_SUGGESTIONS_SHOWN = 3
_KEYS_OF_ALTERNATIVES = ("f5", "f6", "f7")
_OTHER_READING = "Take back the last answer, and use this reading of the message"
_ROWS = "Go to the rows of the last table, and with each press to those of an earlier one"
_NO_ANSWER = "There is no answer to copy yet."
_NOTHING_TO_SAVE = {
    "html": "There is no notice for this call. Open a case, and ask for one.",
    "csv": "No answer has had a table yet.",
}


@dataclass
class _Loaded(Message):
    conversation: Conversation
    view: View


@dataclass
class _Answered(Message):
    turn: Turn | None
    view: View | None


@dataclass
class _Failed(Message):
    question: str | None
    cause: str


@dataclass
class _Noticed(Message):
    text: str


class ChatApp(App[str]):
    """The app exits with a message if the conversation cannot be opened."""

    CSS_PATH = "app.tcss"
    TITLE = "whyrisk"
    AUTO_FOCUS = "Prompt, Input, .dialog"
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "-narrow"), (110, "-wide")]  # pyright: ignore[reportIncompatibleVariableOverride]
    BINDINGS: ClassVar = [
        Binding("f1", "help", "Help", id="help", tooltip="What to ask, and all the keys"),
        Binding("f2", "suggestions", "Suggest", id="suggestions", tooltip="Choose a suggested question"),
        Binding("f3", "panel", "Tree", id="panel", tooltip="Go to the tree, then to the values, and back"),
        Binding("f4", "next_caller", "Next caller", id="next_caller", show=False, tooltip=NEXT_CALLER),
        *(
            Binding(key, f"other({number})", "Other reading", id=f"other_{number}", show=False, tooltip=_OTHER_READING)
            for number, key in enumerate(_KEYS_OF_ALTERNATIVES, 1)
        ),
        Binding("f8", "rows", "Rows", id="rows", show=False, tooltip=_ROWS),
        Binding("f9", "reset", "Back to the record", id="reset", show=False, tooltip="Drop the what-ifs and limits"),
        Binding("ctrl+o", "pick", "Open", id="pick", priority=True, tooltip="Search the cases"),
        Binding("ctrl+y", "copy", "Copy", id="copy", priority=True, tooltip="Copy the last answer"),
        Binding("ctrl+s", "save('md')", "Save", id="save", priority=True, tooltip="Save the conversation as Markdown"),
        # It is not in the footer, where a click that was meant for Copy could land on it.
        Binding("ctrl+q", "quit", "Quit", id="quit", show=False, priority=True, tooltip="Leave the chat"),
        Binding("ctrl+v", "paste", "Paste", show=False),
        Binding("pageup", "page(-1)", "Scroll back", show=False, priority=True),
        Binding("pagedown", "page(1)", "Scroll on", show=False, priority=True),
        Binding("escape", "to_prompt", "Back to the input", show=False),
    ]

    def __init__(self, open_conversation: Callable[[Notify], Conversation], model_name: str) -> None:
        super().__init__()
        self._open, self._model_name = open_conversation, model_name
        self._conversation: Conversation | None = None
        self._waiting: deque[str] = deque()
        self._turns: list[Turn] = []
        self._suggested: list[str] = []
        self._view: View | None = None
        self.is_busy = True
        self._prompt, self._transcript, self._header = Prompt(), Transcript(), Header()
        self._tree, self._values, self._suggestions = (
            ArgumentTree(),
            CaseValues(),
            Options(id="suggestions", compact=True),
        )
        self._alternatives = Options(id="alternatives", compact=True)

    def compose(self) -> ComposeResult:
        yield self._header
        with Horizontal(id="body"):
            with Vertical(id="talk"):
                yield from (self._transcript, self._alternatives, self._suggestions, self._prompt)
            with Vertical(id="side"):
                yield from (self._tree, self._values)
        yield Keys(compact=True)

    def on_mount(self) -> None:
        self._load()

    @work(thread=True, group="conversation")
    def _load(self) -> None:
        try:
            conversation = self._open(lambda text: self.post_message(_Noticed(text)))
            show_pictures(conversation)
            self.post_message(_Loaded(conversation, view_of(conversation)))
            warm_up(conversation)
            self.post_message(_Answered(None, None))
        except (InputError, OSError) as error:
            self.post_message(_Failed(None, str(error)))

    @work(thread=True, group="conversation")
    def _answer(self, conversation: Conversation, question: str) -> None:
        try:
            self.post_message(_Answered(conversation.ask(question), view_of(conversation)))
        except Exception as error:  # Whatever went wrong, the person keeps the conversation and the question.
            self.post_message(_Failed(question, str(error) if isinstance(error, InputError) else repr(error)))

    def _ask(self, question: str) -> None:
        self._waiting.append(question)
        self._offer([])
        self._next()

    def _next(self) -> None:
        if self._waiting and self._conversation and not self.is_busy:
            self.is_busy = True
            self._transcript.add_question(question := self._waiting.popleft())
            self._answer(self._conversation, question)
        self._prompt.border_title = f"{len(self._waiting)} waiting" if self._waiting else None

    def _offer(self, labels: list[str]) -> None:
        """Show the last turn's alternatives. While another message waits, they would be taken for that one's."""
        keyed = zip(_KEYS_OF_ALTERNATIVES, [] if self._waiting else labels, strict=False)
        self._alternatives.set_options(Content(f"{key.upper()} or: {plain(label)}") for key, label in keyed)
        self._alternatives.display = bool(self._alternatives.option_count)

    def _show(self, view: View) -> None:
        for panel in (self._header, self._tree, self._values):
            panel.show(view)
        self.query_one("#body").set_class(view.panels is None, "-no-panels")
        self._view = view
        self._suggest([(text, text) for text in view.suggestions[:_SUGGESTIONS_SHOWN]])

    def _suggest(self, labelled: list[tuple[str, str]]) -> None:
        self._suggested = [message for _, message in labelled]
        self._suggestions.set_options(Content(f"↳ {label}") for label, _ in labelled)

    @on(_Loaded)
    def _loaded(self, message: _Loaded) -> None:
        self._conversation = message.conversation
        context = context_of(message.conversation)
        names = [name for node in context.resources.nodes for name in (context.describer.label(node), node)]
        self._prompt.completions = [*SLASH_COMMANDS, *map(plain, dict.fromkeys(names))]
        greeting = context.resources.renderer.render("opening", name=self._model_name, has_case=context.has_case)
        self._transcript.add(greeting, "answer")
        self._show(message.view)

    @on(_Answered)
    def _answered(self, message: _Answered) -> None:
        if message.turn and message.view:
            self._turns.append(message.turn)
            self._transcript.add_turn(message.turn)
            self._show(message.view)
            self._offer([alternative["label"] for alternative in message.turn.alternatives])
        self.is_busy = False
        self._next()

    @on(_Failed)
    def _failed(self, message: _Failed) -> None:
        if message.question is None:
            self.exit(message.cause)
            return
        self._transcript.add(f"That failed: {message.cause}", "failure")
        self._prompt.put("\n".join(filter(None, [message.question, self._prompt.text])))
        self.is_busy = False
        self._next()

    @on(_Noticed)
    def _noticed(self, message: _Noticed) -> None:
        self._transcript.add(message.text, "notice")

    def on_prompt_submitted(self, message: Prompt.Submitted) -> None:
        self.exit() if message.text.lower() in ("/quit", "/exit", "quit", "exit") else self._ask(message.text)

    def on_asked(self, message: Asked) -> None:
        self._ask(message.text)
        if self.focused is not self._tree or self.screen.has_class("-narrow"):
            self.action_to_prompt()

    def on_linked_answer_clicked(self, message: LinkedAnswer.Clicked) -> None:
        if self._conversation and not self.is_busy and (link := self._calls().live_link(message.link)):
            self._ask(in_place_of_a_plan(self._conversation, link.message, self._turns))
        elif not self.is_busy:
            self.notify("That is no longer on offer.")

    def on_case_values_chosen(self, message: CaseValues.Chosen) -> None:
        """Offer the column's other values or, if they are many, begin the command that sets one."""
        if self._conversation and (choices := choices_for(self._conversation, message.column)):
            self._suggest([(f"what if {message.label}: {label}", command) for label, command in choices])
            self.action_suggestions()
        else:
            self.action_to_prompt()
            self._prompt.put(setting(message.column))

    @on(OptionList.OptionSelected, "#suggestions")
    def _suggestion_chosen(self, event: OptionList.OptionSelected) -> None:
        self._ask(self._suggested[event.option_index])
        self.action_to_prompt()

    @on(OptionList.OptionSelected, "#alternatives")
    def _alternative_chosen(self, event: OptionList.OptionSelected) -> None:
        self.action_other(event.option_index + 1)

    def action_other(self, number: int) -> None:
        if number <= self._alternatives.option_count:
            self._ask(f"/other {number}")
            self.action_to_prompt()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Under a dialog, the chat's keys are off."""
        chat_actions = ("help", "suggestions", "panel", "pick", "copy", "save", "page", "paste", "to_prompt")
        return action not in (*chat_actions, "next_caller", "other", "rows", "reset") or len(self.screen_stack) == 1

    def action_to_prompt(self) -> None:
        self.query_one("#body").remove_class("-panel")
        self._suggestions.highlighted = None
        self._prompt.focus()

    def action_next_caller(self) -> None:
        self._ask("/close")
        self.action_to_prompt()

    def action_reset(self) -> None:
        if self._view and self._view.is_hypothetical and not self.is_busy:
            self._ask("/reset")

    def action_rows(self) -> None:
        if not (tables := [table for table in self.query(TabledAnswer) if table.can_focus and table.display]):
            self.notify("No table here leads to cases.")
            return
        self.query_one("#body").remove_class("-panel")
        current = next((at for at, table in enumerate(tables) if table.has_focus), 0)
        tables[current - 1].focus(scroll_visible=False)

    def action_suggestions(self) -> None:
        self.query_one("#body").remove_class("-panel")
        self._suggestions.highlighted = 0
        self._suggestions.focus()

    def action_panel(self) -> None:
        if self.focused is self._values:
            self.action_to_prompt()
        elif self.focused is self._tree:
            self._values.focus()
        elif not self.query_one("#body").has_class("-no-panels"):
            self.query_one("#body").add_class("-panel")
            self._tree.cursor_line = max(self._tree.cursor_line, 0)
            self._tree.focus()

    def action_page(self, step: int) -> None:
        self._transcript.scroll_relative(y=step * (self._transcript.size.height - 1), animate=False)

    def action_pick(self) -> None:
        if (conversation := self._conversation) and context_of(conversation).resources.source:
            picker = CasePicker(partial(matching_cases, conversation))
            self.push_screen(picker, lambda case: self._ask(opening(conversation, case)) if case else None)
        else:
            self.notify("No table of cases is open. Start with --cases.")

    def action_help(self) -> None:
        if self._conversation:
            context = context_of(self._conversation)
            self.push_screen(Help(context.resources.renderer.render("help", **help_facts(context))))

    def on_key(self, event: events.Key) -> None:
        """What is typed while the transcript or a panel has the focus goes to the input."""
        if event.character and event.is_printable and event.key != "space" and len(self.screen_stack) == 1:
            self.action_to_prompt()
            self._prompt.insert(event.character)

    def on_paste(self, event: events.Paste) -> None:
        if len(self.screen_stack) == 1:
            self.action_to_prompt()
            self._prompt.paste(event.text)

    def action_paste(self) -> None:
        self.action_to_prompt()
        self._prompt.action_paste()

    def export_screenshot(self, *, title: str | None = None, simplify: bool = False) -> str:
        """The screenshot as SVG, without the web font that it would fetch from another host."""
        return re.sub(r"@font-face \{[^}]*\}", "", super().export_screenshot(title=title, simplify=simplify))

    def _calls(self) -> Calls:
        """A message that is still being answered may end the call, so until then the caller is in doubt."""
        return Calls(self._turns, self.is_busy or bool(self._view and self._view.is_caller_in_doubt))

    def action_copy(self) -> None:
        if parts := self._calls().last_answer:
            self.copy_to_clipboard(as_text(parts))
            self.notify("Copied the last answer.")
        else:
            self.notify("Nothing is copied until it is clear who is on the line." if self._turns else _NO_ANSWER)

    def action_save(self, suffix: str) -> None:
        resources = self._conversation and context_of(self._conversation).resources
        if not resources or not (files := files_to_save(suffix, resources, self._turns, self._calls().notice)):
            self.notify(_NOTHING_TO_SAVE.get(suffix, "There is nothing to save yet."))
            return
        try:
            for name, text in files.items():
                write_text(path := unused_name(Path(name)), text, is_private=True)
                self._transcript.add(f"Saved as {path.resolve()}", "notice")
        except InputError as error:
            self._transcript.add(str(error), "failure")

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        yield SystemCommand("Next caller", NEXT_CALLER, self.action_next_caller)
        for label, message in self._view.actions if self._view else ():
            yield SystemCommand(label, f"Ask {message}", partial(self._ask, message))
        yield SystemCommand("Open a case", "Search the cases by id, name or side", self.action_pick)
        yield SystemCommand("Copy the last answer", "To the clipboard", self.action_copy)
        yield SystemCommand("Save as Markdown", "The conversation, to read", partial(self.action_save, "md"))
        yield SystemCommand(
            "Save as a replay script", "The conversation, to run as a test", partial(self.action_save, "yml")
        )
        yield SystemCommand(
            "Save the notice", "That of the open case, as HTML to print", partial(self.action_save, "html")
        )
        yield SystemCommand(
            "Save the table", "That of the last answer with one, as CSV", partial(self.action_save, "csv")
        )
        yield SystemCommand("Light or dark", "Switch between the two", self.action_toggle_dark)
        yield SystemCommand("Help", "What to ask, and all the keys", self.action_help)
        yield from super().get_system_commands(screen)
