"""The open case: its risk against the cut-off, its argument tree and its values."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widgets import Static, Tree
from textual.widgets.tree import TreeNode

from ..view import Branch, View

_COLOURS = {"up": "$text-error", "level": "$text-warning", "down": "$text-success"}
_GAUGE_CELLS = 20


class CaseBar(Static):
    def show(self, view: View) -> None:
        is_risky = view.risk is not None and view.cutoff is not None and view.risk > view.cutoff
        colour = "$text-primary" if view.risk is None else _COLOURS[view.tone]
        parts: list[str | tuple[str, str]] = [(view.title, "bold"), "  ", (view.verdict, f"bold {colour}")]
        if view.risk is not None and view.cutoff is not None:
            mark = round(view.cutoff * _GAUGE_CELLS)
            filled = round(view.risk * _GAUGE_CELLS)
            filled = max(filled, mark + 1) if is_risky else min(filled, mark)
            cells = [("■", colour) if at < filled else ("·", "$text-muted") for at in range(_GAUGE_CELLS)]
            parts += ["  ", *cells[:mark], "┃", *cells[mark:], (f" cut-off {100 * view.cutoff:g}%", "$text-muted")]
        marker = [(" WHAT-IF ", "bold reverse $text-warning"), " "] if view.is_hypothetical else []
        self.update(Content.assemble(*marker, *parts))


class ArgumentTree(Tree[str]):
    COMPONENT_CLASSES: ClassVar = {"argument--up", "argument--down"}

    @dataclass
    class Asked(Message):
        node: str

    def __init__(self) -> None:
        super().__init__("")
        self.auto_expand, self.guide_depth = False, 3
        self._view: View | None = None

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.call_after_refresh(self._draw))

    def show(self, view: View) -> None:
        is_same = self._view is not None and self._view.tree == view.tree
        self._view = view
        if not is_same:
            self._draw()

    def _draw(self) -> None:
        if self._view is None:
            return
        self.border_title = "Causes" if self._view.is_causal else "Argument"
        self.border_subtitle = Content("  ".join([*self._view.legend, *["◀ reason"] * (not self._view.is_causal)]))
        root = self._view.tree
        self.reset(Text(root.label if root else ""), root.node if root else None)
        self._add(self.root, root.branches if root else ())
        self.root.expand()

    def _add(self, parent: TreeNode[str], branches: tuple[Branch, ...]) -> None:
        for branch in branches:
            kind = {"up": "argument--up", "down": "argument--down"}.get(branch.tone)
            is_reason = branch.is_on_path and not (self._view and self._view.is_causal)
            label = Text(f"{branch.sign} {branch.label}{' ◀' * is_reason}")
            if kind:
                label.stylize(self.get_component_rich_style(kind, partial=True), 0, None if branch.is_on_path else 1)
            if branch.is_on_path:
                label.stylize("bold")
            added = parent.add(label, branch.node, expand=branch.is_on_path, allow_expand=bool(branch.branches))
            self._add(added, branch.branches)

    def on_tree_node_selected(self, event: Tree.NodeSelected[str]) -> None:
        if event.node.data is not None:
            event.node.expand()
            self.post_message(self.Asked(event.node.data))


class CaseValues(VerticalScroll):
    def on_mount(self) -> None:
        self.border_title = "Values"
        self.mount(Static())

    def show(self, view: View) -> None:
        lines = [
            Content.assemble((f"{label}: ", "$text-muted"), value)
            if recorded is None
            else Content.styled(f"* {label}: {recorded} → {value}", "bold $text-warning")
            for label, value, recorded in view.values
        ]
        self.query_one(Static).update(Content("\n").join(lines))
