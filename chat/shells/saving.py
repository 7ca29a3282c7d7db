"""What leaves a conversation as text or as a file. Each piece says which case it is about."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from ...models.columns.dictionary import as_spreadsheet_text
from ...templates.describing import plain
from ...templates.grids import Grid, blocks
from ...templates.renderer import Renderer
from ..dialogue.resources import Resources
from ..replying.turn import Letter, Turn


def heading_of(turn: Turn, renderer: Renderer) -> str:
    """The line that names a turn's case, or nothing if no case was open."""
    is_typed = turn.case is None and (turn.risk is not None or turn.values is not None)
    return renderer.render("heading", id=turn.case, is_typed=is_typed, is_hypothetical=turn.hypothetical)


def as_text(turn: Turn, renderer: Renderer) -> str:
    return "\n".join(filter(None, [heading_of(turn, renderer), turn.answer]))


def notice_of_the_open_case(turns: Sequence[Turn]) -> Letter | None:
    """The latest notice, unless a case has been opened since."""
    for turn in reversed(turns):
        intents = [name for command in turn.commands if (name := command.split()[0]) in ("/open", "/notice")]
        if intents:
            is_current = intents[-1] == "/notice" and turn.notices and turn.notices[-1].case == turn.case
            return turn.notices[-1] if is_current else None
    return None


def _escaped(line: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|~&$])", r"\\\1", plain(line))


def _in_markdown(text: str) -> str:
    def lines(block: str | Grid) -> str:
        if isinstance(block, str):
            return _escaped(block) + "  "
        head, *rows = ([_escaped(cell).replace("\\|", "|") for cell in row] for row in (block.head, *block.rows))
        return "\n".join(["", *Grid(head, rows).lines(), ""])

    return "\n".join(map(lines, blocks(text))).strip()


def as_markdown(resources: Resources, turns: Sequence[Turn]) -> str:
    parts = [f"# whyrisk: {_escaped(resources.name)}"]
    for turn in turns:
        parts += [f"**> {_escaped(turn.text)}**", _in_markdown(as_text(turn, resources.renderer))]
    return "\n\n".join(parts) + "\n"


def as_csv(table: Sequence[dict[str, Any]]) -> str:
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(key for row in table for key in row)))
    writer.writeheader()
    writer.writerows(
        {key: as_spreadsheet_text(cell) if isinstance(cell, str) else cell for key, cell in row.items()}
        for row in table
    )
    return text.getvalue()
