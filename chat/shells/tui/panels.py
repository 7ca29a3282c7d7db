"""The side panels: the open case's tree and values or, during questions about many cases, their figures."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from rich.cells import cell_len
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
_FRAME, _EFFECT, _NARROWEST = 5, 7, 12
"""In cells: the border, padding and scroll bar; a bar with its figure; the least room to wrap a value in."""


def _has_strengths(branch: Branch) -> bool:
    return (branch.strength is not None and not branch.value) or any(map(_has_strengths, branch.branches))


class ArgumentTree(SingleClicks, widgets.Tree[Branch]):  # pyright: ignore[reportIncompatibleMethodOverride]
    COMPONENT_CLASSES: ClassVar = {"argument--up", "argument--down"}

    def __init__(self) -> None:
        super().__init__("")
        self.auto_expand, self.guide_depth = False, 2
        self._shown: Tree | None = None
        self._width = 0

    def show(self, view: View) -> None:
        if (tree := view.panels and view.panels.tree) != self._shown:
            self._draw(tree)

    def on_resize(self) -> None:
        if self._shown and self._width != self.outer_size.width:
            self._draw(self._shown)

    def _draw(self, tree: Tree | None) -> None:
        self._shown, self._width, self.show_root = tree, self.outer_size.width, bool(tree and tree.root.label)
        self.reset("", tree and tree.root)
        if tree:
            self.border_title, self.tooltip = tree.title, Content(tree.note) if tree.note else None
            marks = ["(strength)"] * _has_strengths(tree.root) + ["◀ reason"] * tree.shows_ssc
            self.border_subtitle = Content("  ".join([*tree.legend, *marks]))
            self._add(self.root.expand(), tree.root.branches, self._width - _FRAME - self.guide_depth)

    def _add(self, parent: TreeNode[Branch], branches: Sequence[Branch], room: int) -> None:
        """As on the page, the arguments beside a concept's reasons are folded away."""
        reasons = sum(branch.is_on_path for branch in branches)
        is_folded = self._shown and self._shown.shows_ssc and not parent.is_root and 0 < reasons < len(branches) - 1
        for branch in branches[:reasons] if is_folded else branches:
            needed = cell_len(f"{branch.sign} {branch.label}: {branch.value}") + _EFFECT * bool(branch.effect) + 2
            if branch.value and not branch.branches and needed > room > _NARROWEST:
                # Part of a value would mislead, so it gets lines of its own.
                node = parent.add("", replace(branch, value="", strength=None), expand=True, allow_expand=False)
                for line in textwrap.wrap(branch.value, room - self.guide_depth):
                    node.add_leaf("", Branch(branch.node, "", "", message=branch.message, value=line))
            else:
                node = parent.add("", branch, expand=branch.is_on_path, allow_expand=bool(branch.branches))
                self._add(node, branch.branches, room - self.guide_depth)
        if is_folded:
            more = parent.add("", Branch("", f"{len(branches) - reasons} more", ""))
            self._add(more, branches[reasons:], room - self.guide_depth)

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
        label.append(": " * bool(branch.label) + branch.value if branch.value else strength, quiet).stylize(style)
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
