"""The bars above and below: whose desk it is, the open case against the cut-off, a what-if's banner, and the keys."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button, Footer, Static
from textual.widgets._footer import FooterKey

from ..view import View

NEXT_CALLER = "End this call: close its case, and fold its answers away"
_COLOURS = {"up": "$text-error", "level": "$text-warning", "down": "$text-success", "plain": "$text-primary"}
_GAUGE_CELLS, _NARROW = 20, 60
_LABELS = {"pick": "^O Find a case", "next_caller": "F4 Next caller", "reset": "F9 Back to the record"}


class CaseBar(Static):
    _view: View | None = None

    def on_resize(self) -> None:
        if self._view:
            self.show(self._view)

    def show(self, view: View) -> None:
        """The gauge and its figures are left out where they would be cut."""
        self._view = view
        colour = _COLOURS[view.verdict.tone] if view.verdict else ""
        parts: list[str | tuple[str, str]] = [(view.title, "bold")]
        parts += ["  ", (view.verdict.text, f"bold {colour}")] if view.verdict else []
        if view.risk is not None and view.cutoff is not None:
            mark, filled = round(view.cutoff * _GAUGE_CELLS), round(view.risk * _GAUGE_CELLS)
            filled = max(filled, mark + 1) if view.risk > view.cutoff else min(filled, mark)
            cells = [("■", colour) if at < filled else ("·", "dim") for at in range(_GAUGE_CELLS)]
            gauge, scale = ["  ", *cells[:mark], "┃", *cells[mark:]], [(f" {view.scale}", "dim")]
            choices = ([*parts, *gauge, *scale], [*parts, " ", *scale])
            parts = next((one for one in choices if Content.assemble(*one).cell_length <= self.size.width), parts)
        self.update(Content.assemble(*parts))


def _button(action: str, tooltip: str) -> Button:
    button = Button(name=action, id=action.replace("_", "-"), action=f"app.{action}", tooltip=tooltip, compact=True)
    button.can_focus = False  # Each has its key.
    return button


class Header(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self._desk, self._case, self._recorded = Static("whyrisk"), CaseBar("Loading…"), Static()

    def compose(self) -> ComposeResult:
        yield Horizontal(self._desk, _button("pick", "Search the cases"), id="top")
        yield Horizontal(self._case, _button("next_caller", NEXT_CALLER), id="case")
        yield Horizontal(self._recorded, _button("reset", "Drop the what-ifs"), id="what-if")

    def on_resize(self) -> None:
        """In a narrow window, a button keeps its key and one word."""
        for button in self.query(Button):
            button.label = " ".join(_LABELS[button.name or ""].split()[: 2 if self.size.width < _NARROW else None])

    def show(self, view: View) -> None:
        self._desk.update(Content.assemble((view.lender, "bold $text-primary"), "  ", (view.user, "dim")))
        self._case.show(view)
        self.query_one("#what-if").display = view.is_hypothetical
        if view.recorded:
            mark = ("WHAT-IF", "bold reverse $text-warning")
            self._recorded.update(Content.assemble(mark, " Recorded: ", (view.recorded.text, "bold")))


class Keys(Footer):
    """A footer of only as many keys as fit whole. The help lists them all."""

    def compose(self) -> ComposeResult:
        room = self.app.size.width
        for key in super().compose():
            if isinstance(key, FooterKey):
                room -= len(key.key_display) + len(key.description) + 2 + key.has_class("-command-palette")
            if room >= 0:
                yield key

    def on_resize(self) -> None:
        self.refresh(recompose=True)
