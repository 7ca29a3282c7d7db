"""What leaves a conversation as text or as a file. Each piece says which case it is about."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby

from ...templates.describing import plain
from ...templates.grids import Grid, blocks
from ..dialogue.resources import Resources
from ..replying.turn import Letter, Part, Turn
from .recording import recorded_script


def as_text(parts: Sequence[Part]) -> str:
    """Each part under its case's heading. An empty line ends what a heading covers."""
    runs = groupby(parts, lambda part: part.heading)
    return "\n\n".join("\n".join(filter(None, [heading, *(part.answer for part in run)])) for heading, run in runs)


def file_name(cases: Iterable[str | None], suffix: str) -> str:
    """It says which case the file is about, or how many, and when it was saved."""
    ids = list(dict.fromkeys(filter(None, cases)))
    about = f"{len(ids)}-cases" if len(ids) > 1 else "".join(f"case-{case[:40]}" for case in ids)
    return re.sub(r"\W+", "-", f"whyrisk {about} {datetime.now():%Y%m%d-%H%M%S}") + f".{suffix}"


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
        parts += [f"**> {_escaped(turn.text)}**", _in_markdown(as_text(turn.replies))]
    return "\n\n".join(parts) + "\n"


def files_to_save(suffix: str, resources: Resources, turns: Sequence[Turn], notice: Letter | None) -> dict[str, str]:
    """The text of each file, by its name: the notice, the last table, or the conversation as Markdown or a script."""
    if suffix == "html":
        return {file_name([notice.case], suffix): notice.html} if notice else {}
    if suffix == "csv":
        tabled = (part.table_files for turn in turns[::-1] for part in turn.replies[::-1] if part.table_files)
        return {file.name: file.for_a_spreadsheet for file in next(tabled, ())}
    if not turns:
        return {}
    name = file_name((part.case for turn in turns for part in turn.replies), suffix)
    return {name: as_markdown(resources, turns) if suffix == "md" else recorded_script([("", turns)])}
