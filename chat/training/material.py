"""Reading the marked-up material. README.md gives its format."""

import hashlib
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from ..commands.arguments import Scope
from ..language.tokens import normalised
from ..readers.builtin.roles import ROLES, SCOPES

FOLDER = Path(__file__).parent
MARKUP = re.compile(r"\{(?P<act>[a-z_.]+)(?: (?P<scope>[a-z*]+))?\} ?|\[(?P<words>[^\[\]|]+)\|(?P<label>[^\[\]]+)\]")
ANY = "*"
"""In place of a scope, a mark or a column: it is not known, and teaches nothing."""


@dataclass(frozen=True)
class Mark:
    """One `[words|role column=value]`. `start` and `end` count characters of the text without its markup."""

    start: int
    end: int
    role: str
    column: str = ""
    value: str | None = None


@dataclass(frozen=True)
class Part:
    """One `{act scope}`, which begins a request at the character `start`."""

    start: int
    act: str
    scope: str

    @property
    def known_scope(self) -> Scope:
        return self.scope if self.scope in SCOPES else ""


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


def read_lines(name: str | Path) -> list[str]:
    return [line for line in (FOLDER / name).read_text("utf-8").splitlines() if line.strip()]


def read_phrases() -> list[tuple[str, str]]:
    """Each phrase, with its act."""
    return [(line, path.stem) for path in sorted((FOLDER / "phrases").glob("*.txt")) for line in read_lines(path)]


def checksum(*texts: str) -> int:
    return zlib.crc32("\n".join(texts).encode())


def digest_of_the_material() -> str:
    """A hash of the material. The weights keep it, so that a test can tell whether they were trained on this."""
    paths = sorted([*FOLDER.glob("*/*.txt"), FOLDER / "fillers.yml"])
    return hashlib.sha256(
        "\n".join(line for path in paths for line in (path.stem, *read_lines(path))).encode()
    ).hexdigest()
