"""An answer with tables, whose rows may lead to their cases."""

from collections.abc import Sequence
from typing import ClassVar

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.padding import Padding
from rich.style import Style
from rich.table import Column, Table
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import Static

from ....templates.grids import Grid
from .clicks import Asked

_LONGEST_WORD = 20


class _Tabled:
    """A table or, where its words and figures would break across lines, one paragraph for each row."""

    def __init__(self, grid: Grid, cursor: int | None) -> None:
        self._grid, self._cursor = grid, cursor

    def _style_of(self, row: int) -> Style:
        return Style(reverse=row == self._cursor or None, meta={"row": row}) if self._grid.leads else Style()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        grid = self._grid
        words = (" ".join(column).split() for column in zip(grid.head, *grid.rows, strict=True))
        widths = [max((min(cell_len(word), _LONGEST_WORD) for word in column), default=1) for column in words]
        if sum(widths) + 2 * (len(widths) - 1) > options.max_width:
            for row, (first, *others) in enumerate(grid.rows):
                figures = "; ".join(f"{head}: {cell}" for head, cell in zip(grid.head[1:], others, strict=True))
                yield Text.assemble((f"{grid.head[0]}: {first}\n", "bold"), figures, style=self._style_of(row))
        else:
            yield Padding(self._table(widths), (1, 0, 0 if grid.leads else 1, 0))
        if grid.leads:
            yield Text("Click a row, or press F8 and Enter, to go to its cases.\n", "italic")

    def _table(self, widths: list[int]) -> Table:
        grid = self._grid
        columns = (
            Column(Text(head), justify="right" if grid.holds_figures(at) else "left", overflow="fold", min_width=width)
            for at, (head, width) in enumerate(zip(grid.head, widths, strict=True))
        )
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False)
        for row, cells in enumerate(grid.rows):
            table.add_row(*map(Text, cells), style=self._style_of(row))
        return table


class TabledAnswer(Static):
    FOCUS_ON_CLICK = False  # Focus scrolls to the cursor, which would move another row under the mouse.
    BINDINGS: ClassVar = [
        Binding("up", "move(-1)", "Row above", show=False),
        Binding("down", "move(1)", "Row below", show=False),
        Binding("enter", "choose", "Go to its cases"),
    ]

    def __init__(self, blocks: Sequence[str | Grid], classes: str) -> None:
        self._blocks, self._cursor = blocks, 0
        self._leads = [lead for block in blocks if isinstance(block, Grid) for lead in block.leads]
        super().__init__(self._drawn(None), classes=classes)
        self.can_focus = bool(self._leads)

    def _drawn(self, cursor: int | None) -> Group:
        return Group(*(Text(block) if isinstance(block, str) else _Tabled(block, cursor) for block in self._blocks))

    def _row_at(self, line: int) -> int | None:
        return next(
            (part.style.meta["row"] for part in self.render_line(line) if part.style and "row" in part.style.meta), None
        )

    def on_focus(self) -> None:
        self.action_move(0)

    def on_blur(self) -> None:
        self.update(self._drawn(None), layout=False)

    def action_move(self, step: int) -> None:
        self._cursor = (self._cursor + step) % len(self._leads)
        self.update(self._drawn(self._cursor), layout=False)
        lines = [y for y in range(self.size.height) if self._row_at(y) == self._cursor]
        if lines and isinstance(self.parent, Widget):
            self.parent.scroll_to_region(Region(0, self.virtual_region.y + lines[0], 1, len(lines)), animate=False)

    def action_choose(self) -> None:
        self.post_message(Asked(self._leads[self._cursor]))

    def on_click(self, event: events.Click) -> None:
        if event.chain == 1 and (row := self._row_at(event.get_content_offset_capture(self).y)) is not None:
            self._cursor = row
            self.action_choose()
