"""Tables within an answer. A template writes each row between bars, and a screen draws them as it can."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

_FIGURE = re.compile(r"(?:under |over )?[-+]?\D{0,3}\d[\d,.]*(?:%| [A-Z]{2,3})?(?: \(.*\))?|–")
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"\|[-:|]+\|")


@dataclass(frozen=True)
class Grid:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]
    leads: Sequence[str] = ()
    """For each row, the slash command that lists its cases or opens its case. Empty if the rows lead nowhere."""

    def holds_figures(self, at: int) -> bool:
        return at > 0 and all(_FIGURE.fullmatch(row[at]) for row in self.rows)

    def lines(self) -> Iterator[str]:
        """The table as aligned lines of text, which are valid Markdown too."""
        from wcwidth import wcswidth

        cells = [list(map(cell, row)) for row in (self.head, *self.rows)]
        widths = [max(map(wcswidth, column)) for column in zip(*cells, strict=True)]
        is_right = list(map(self.holds_figures, range(len(widths))))
        for number, row in enumerate(cells):
            gaps = (" " * (width - wcswidth(text)) for text, width in zip(row, widths, strict=True))
            padded = (gap + text if right else text + gap for text, gap, right in zip(row, gaps, is_right, strict=True))
            yield f"| {' | '.join(padded)} |"
            if not number:
                yield (
                    "".join(f"|{'-' * (width + 1)}{'-:'[right]}" for width, right in zip(widths, is_right, strict=True))
                    + "|"
                )


def cell(text: object) -> str:
    return str(text).replace("|", "\\|")


def blocks(text: str, leads: Sequence[str] = ()) -> list[str | Grid]:
    """The lines of an answer, with those of each table as one grid. The `leads` go to the last with as many rows."""
    found = list(_blocks(text))
    fitting = [(at, grid) for at, grid in enumerate(found) if isinstance(grid, Grid) and len(grid.rows) == len(leads)]
    for at, grid in fitting[-1:]:
        found[at] = replace(grid, leads=leads)
    return found


def _blocks(text: str) -> Iterator[str | Grid]:
    for is_row, run in groupby(text.splitlines(), lambda line: line.startswith("|") and line.endswith("|")):
        lines = list(run)
        rows = [
            [cell.strip().replace("\\|", "|") for cell in _BAR.split(line)[1:-1]]
            for line in lines
            if not _RULE.fullmatch(line)
        ]
        is_grid = is_row and len(rows) > 1 and len(set(map(len, rows))) == 1
        yield from [Grid(rows[0], rows[1:])] if is_grid else lines


def aligned(text: str) -> str:
    return "\n".join(line for block in blocks(text) for line in ([block] if isinstance(block, str) else block.lines()))
