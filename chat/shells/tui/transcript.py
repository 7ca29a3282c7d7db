"""The questions and answers, with their pictures."""

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from ....templates.describing import plain
from ....templates.grids import Grid, blocks
from ...answers.answer import BarChart

_MOST_ENTRIES = 300
_LONGEST_SHOWN, _LONGEST_WORD = 2_000, 20


class Bars(Widget):
    def __init__(self, chart: BarChart) -> None:
        super().__init__()
        self._picture = chart
        self.styles.height = len(chart.bars) + bool(chart.title)

    def render(self) -> Content:
        chart, width = self._picture, min(self.size.width, 76)
        labels = [Text(plain(bar.label)) for bar in chart.bars]
        label_width = min(max(label.cell_len for label in labels), max(width * 2 // 5, 4))
        figure_width = max(len(bar.figure) for bar in chart.bars)
        room = max(width - label_width - figure_width - 6, 4)
        low, high = min(0, *(bar.size for bar in chart.bars)), max(0, *(bar.size for bar in chart.bars))
        scale = room / ((high - low) or 1)
        left = round(-low * scale)
        lines = [Content.styled(plain(chart.title), "italic $text-muted")] if chart.title else []
        for bar, label in zip(chart.bars, labels, strict=True):
            label.truncate(label_width, overflow="ellipsis", pad=True)
            length = min(round(abs(bar.size) * scale), left if bar.size < 0 else room - left)
            colour = "$text-primary" if not chart.is_signed else "$text-error" if bar.size > 0 else "$text-success"
            lines.append(
                Content.assemble(
                    (
                        f"{'▶' if bar.is_marked else ' '}{label.plain} {bar.figure:>{figure_width}} ",
                        "bold" * bar.is_marked,
                    ),
                    (("■" * length * (bar.size < 0)).rjust(left), colour),
                    ("│", "$text-muted"),
                    ("■" * length * (bar.size > 0), colour),
                )
            )
        return Content("\n").join(lines)


class _Tabled:
    """A table or, where its words and figures would break across lines, one paragraph for each row."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        grid = self._grid
        words = (" ".join(column).split() for column in zip(grid.head, *grid.rows, strict=True))
        widths = [max((min(cell_len(word), _LONGEST_WORD) for word in column), default=1) for column in words]
        if sum(widths) + 2 * len(widths) > options.max_width:
            for first, *others in grid.rows:
                figures = "; ".join(f"{head}: {cell}" for head, cell in zip(grid.head[1:], others, strict=True))
                yield Text.assemble((f"{grid.head[0]}: {first}\n", "bold"), figures)
            return
        columns = (
            Column(Text(head), justify="right" if grid.holds_figures(at) else "left", overflow="fold", min_width=width)
            for at, (head, width) in enumerate(zip(grid.head, widths, strict=True))
        )
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False)
        for row in grid.rows:
            table.add_row(*map(Text, row))
        yield Padding(table, (1, 0))


def _drawn(block: str | Grid) -> Text | _Tabled:
    return Text(block) if isinstance(block, str) else _Tabled(block)


class Transcript(VerticalScroll):
    _width = 0

    def on_resize(self) -> None:
        """A new width wraps all the text again, so the old scroll offset would point at an earlier answer."""
        if self._width != self.outer_size.width:
            self._width = self.outer_size.width
            self.call_after_refresh(self._follow)

    def add(self, text: str, kind: str) -> None:
        """`kind` is a class of the style sheet: question, answer, notice or failure."""
        shown = "\n".join(map(plain, (text[:_LONGEST_SHOWN] if kind == "question" else text).splitlines()))
        if kind != "question" and any(isinstance(block, Grid) for block in blocks(shown)):
            self._append(Static(Group(*map(_drawn, blocks(shown))), classes=kind))
        else:
            self._append(Static(Content(f"> {shown}" if kind == "question" else shown), classes=kind))

    def add_chart(self, chart: BarChart) -> None:
        if chart.bars:
            self._append(Bars(chart))

    def _append(self, entry: Widget) -> None:
        self.mount(entry)
        self.remove_children(self.children[:-_MOST_ENTRIES])
        self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        """Show the newest reply from its question down, even if it is taller than the screen."""
        questions = self.query(".question")
        top = questions.last().virtual_region.y if questions else 0
        self.scroll_to(y=min(top, self.max_scroll_y), animate=False, immediate=True)
