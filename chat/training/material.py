"""Reading the marked-up material. README.md gives its format."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..intent.network import ROLES
from ..language.tokens import normalised

FOLDER = Path(__file__).parent
MARKUP = re.compile(r"\{(?P<act>[a-z_.]+)(?: (?P<scope>[a-z*]+))?\} ?|\[(?P<words>[^\[\]|]+)\|(?P<label>[^\[\]]+)\]")
ANY = "*"
"""In place of a scope, a mark or a column: it is not known, and teaches nothing."""


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    role: str
    column: str = ""
    value: str | None = None


@dataclass(frozen=True)
class Part:
    start: int
    act: str
    scope: str


@dataclass(frozen=True)
class Message:
    text: str
    parts: tuple[Part, ...]
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class Calls:
    """One file: the lines that describe its table, and its conversations as marked-up lines."""

    name: str
    header: list[list[str]]
    calls: list[list[str]]


def _mark(start: int, end: int, label: str) -> Mark:
    role, _, rest = label.partition(" ")
    if label == ANY or (role in ROLES and role != "topic"):
        column, has_value, value = rest.partition("=")
        return Mark(start, end, role, column, value if has_value else None)
    return Mark(start, end, "topic", label.removeprefix("topic "))


def message_of(line: str) -> Message:
    line, text, parts, marks, at = normalised(line), "", [], [], 0
    for found in MARKUP.finditer(line):
        text, at = text + line[at : found.start()], found.end()
        if found["act"]:
            parts.append(Part(len(text), found["act"], found["scope"] or ""))
        else:
            marks.append(_mark(len(text), len(text) + len(found["words"]), found["label"]))
            text += found["words"]
    return Message(text + line[at:], tuple(parts), tuple(marks))


def read_calls(folder: str) -> list[Calls]:
    found = []
    for path in sorted((FOLDER / folder).glob("*.txt")):
        header, *calls = (
            [line for line in block.splitlines() if line.strip()]
            for block in re.split(r"(?m)^==.*$", path.read_text("utf-8"))
        )
        found.append(Calls(path.stem, [[cell.strip() for cell in line.split("|")] for line in header], calls))
    return found


def read_phrases() -> list[tuple[str, str]]:
    """Each phrase, with its act."""
    paths = sorted((FOLDER / "phrases").glob("*.txt"))
    return [(line, path.stem) for path in paths for line in path.read_text("utf-8").splitlines() if line.strip()]
