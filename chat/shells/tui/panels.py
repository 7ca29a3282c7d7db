"""The side panels: the open case's tree and values or, during questions about many cases, their figures."""

from dataclasses import dataclass
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import widgets
from textual.content import Content
from textual.message import Message
from textual.widgets.option_list import Option
from textual.widgets.tree import TreeNode

from ..branches import Branch, Tree
from ..view import Row, View
from .clicks import Asked, Options, SingleClicks

_BARS = "▁▂▃▄▅▆▇█"


def _has_strengths(branch: Branch) -> bool:
    return (branch.strength is not None and not branch.value) or any(map(_has_strengths, branch.branches))


class ArgumentTree(SingleClicks, widgets.Tree[Branch]):  # pyright: ignore[reportIncompatibleMethodOverride]
    COMPONENT_CLASSES: ClassVar = {"argument--up", "argument--down"}

    def __init__(self) -> None:
        super().__init__("")
        self.auto_expand, self.guide_depth = False, 2
        self._shown: Tree | None = None

    def show(self, view: View) -> None:
        if (tree := view.panels and view.panels.tree) == self._shown:
            return
        self._shown, self.show_root = tree, bool(tree and tree.root.label)
        self.reset("", tree and tree.root)
        if tree:
            self.border_title, self.tooltip = tree.title, Content(tree.note) if tree.note else None
            marks = ["(strength)"] * _has_strengths(tree.root) + ["◀ reason"] * tree.shows_ssc
            self.border_subtitle = Content("  ".join([*tree.legend, *marks]))
            self._add(self.root.expand(), tree.root)

    def _add(self, parent: TreeNode[Branch], branch: Branch) -> None:
        for child in branch.branches:
            self._add(parent.add("", child, expand=child.is_on_path, allow_expand=bool(child.branches)), child)

    def render_label(self, node: TreeNode[Branch], base_style: Style, style: Style) -> Text:
        """The label and value, cut to leave room at the right for the argument's effect."""
        text = super().render_label(node, base_style, style)
        if (branch := node.data) is None or self._shown is None:
            return text
        quiet = Style(dim=True)
        tone = (
            quiet if branch.tone == "quiet" else self.get_component_rich_style(f"argument--{branch.tone}", partial=True)
        )
        label = Text.assemble((f"{branch.sign} ".lstrip(), tone), (branch.label, "bold" * branch.is_on_path))
        strength = "" if branch.strength is None else f" ({branch.strength:.2f})"
        label.append(f": {branch.value}" if branch.value else strength, quiet).stylize(style)
        figure = f" {_BARS[round(branch.size * (len(_BARS) - 1))]} {branch.effect}" if branch.effect else ""
        is_reason = self._shown.shows_ssc and branch.is_on_path and not node.is_root
        right = Text.assemble((figure, tone), " ◀" if is_reason else "  " * bool(figure))
        depth, above = -(not self.show_root), node
        while above := above.parent:
            depth += 1
        text += label
        room = self.scrollable_content_region.width - depth * self.guide_depth - right.cell_len
        text.truncate(max(room, 1), overflow="ellipsis", pad=True)
        return text + right

    def on_tree_node_selected(self, event: widgets.Tree.NodeSelected[Branch]) -> None:
        event.node.expand()
        if event.node.data and event.node.data.message:
            self.post_message(Asked(event.node.data.message))


class CaseValues(Options):
    @dataclass
    class Chosen(Message):
        column: str
        label: str

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[str | None, Row] = {}

    def show(self, view: View) -> None:
        panels = view.panels
        self._rows = {row.column: row for row in panels.rows if row.column} if panels else {}
        self.border_title, self.border_subtitle = panels and panels.title, "Enter changes one" * bool(self._rows)
        self.clear_options()
        if panels:
            self.add_options([Content.styled(panels.subject, "bold")] if panels.subject else [])
            self.add_options(Option(_drawn(row), row.column) for row in panels.rows)
            self.add_options([Content.styled(panels.note, "dim")] if panels.note else [])

    def on_focus(self) -> None:
        self.highlighted = self.highlighted or 0

    def on_blur(self) -> None:
        self.highlighted = None

    def on_option_list_option_selected(self, event: Options.OptionSelected) -> None:
        if (row := self._rows.get(event.option_id)) and row.column:
            self.post_message(self.Chosen(row.column, row.label))


def _drawn(row: Row) -> Content:
    if row.recorded is None:
        return Content.assemble((f"{row.label}: ", "dim"), row.value)
    return Content.styled(f"* {row.label}: {row.recorded} → {row.value}", "bold $text-warning")
