"""The questions and answers, with their pictures."""

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from ...templates.grids import Grid, blocks
from ...templates.speech import plain
from ..answer import Picture

_MOST_ENTRIES = 300
_LONGEST_SHOWN = 2_000


class Bars(Widget):
    def __init__(self, picture: Picture) -> None:
        super().__init__()
        self._picture = picture
        self.styles.height = len(picture.bars) + bool(picture.title)

    def render(self) -> Content:
        picture, width = self._picture, min(self.size.width, 76)
        labels = [Text(plain(bar.label)) for bar in picture.bars]
        label_width = min(max(label.cell_len for label in labels), max(width * 2 // 5, 4))
        figure_width = max(len(bar.figure) for bar in picture.bars)
        room = max(width - label_width - figure_width - 6, 4)
        low, high = min(0, *(bar.size for bar in picture.bars)), max(0, *(bar.size for bar in picture.bars))
        scale = room / ((high - low) or 1)
        left = round(-low * scale)
        lines = [Content.styled(plain(picture.title), "italic $text-muted")] if picture.title else []
        for bar, label in zip(picture.bars, labels, strict=True):
            label.truncate(label_width, overflow="ellipsis", pad=True)
            length = min(round(abs(bar.size) * scale), left if bar.size < 0 else room - left)
            colour = "$text-primary" if not picture.is_signed else "$text-error" if bar.size > 0 else "$text-success"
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


def _drawn(block: str | Grid) -> Text | Table:
    if isinstance(block, str):
        return Text(block)
    sides = ("right" if block.holds_figures(at) else "left" for at in range(len(block.head)))
    columns = (Column(Text(head), justify=side, overflow="fold") for head, side in zip(block.head, sides, strict=True))
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for row in block.rows:
        table.add_row(*map(Text, row))
    return table


class Transcript(VerticalScroll):
    def add(self, text: str, kind: str) -> None:
        """`kind` is a class of the style sheet: question, answer, notice or failure."""
        shown = "\n".join(map(plain, (text[:_LONGEST_SHOWN] if kind == "question" else text).splitlines()))
        if kind != "question" and any(isinstance(block, Grid) for block in blocks(shown)):
            self._append(Static(Group(*map(_drawn, blocks(shown))), classes=kind))
        else:
            self._append(Static(Content(f"> {shown}" if kind == "question" else shown), classes=kind))

    def add_picture(self, picture: Picture) -> None:
        if picture.bars:
            self._append(Bars(picture))

    def _append(self, entry: Widget) -> None:
        self.mount(entry)
        self.remove_children(self.children[:-_MOST_ENTRIES])
        self.call_after_refresh(self._follow)

    def _follow(self) -> None:
        """Show the newest reply from its question down, even if it is taller than the screen."""
        questions = self.query(".question")
        top = questions.last().virtual_region.y if questions else 0
        self.scroll_to(y=min(top, self.max_scroll_y), animate=False, immediate=True)
