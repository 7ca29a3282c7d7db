"""A conversation as Markdown."""

import re
from collections.abc import Sequence

from ...templates.speech import plain
from ..turn import Turn


def _escaped(line: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|~&$])", r"\\\1", plain(line))


def as_markdown(title: str, turns: Sequence[Turn]) -> str:
    blocks = [f"# whyrisk: {_escaped(title)}"]
    for turn in turns:
        blocks += [f"**> {_escaped(turn.text)}**", "  \n".join(map(_escaped, turn.answer.splitlines()))]
    return "\n\n".join(blocks) + "\n"
