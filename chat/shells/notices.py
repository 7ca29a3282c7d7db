"""Notices as files: one from a turn, or one for each high-risk case of a table."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ...models.base.files import folder_for, write_text
from ..conversation import Conversation, at_row, context_of, log_of
from ..replying.turn import Turn

_LONGEST_NAME = 120
_LOGGED_AT_ONCE = 200
_NO_FILE_ON_WINDOWS = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)


def _safe_name(case_id: str | None, page: str) -> str:
    """A typed case has no id, and a long id makes no file name."""
    name = quote(case_id or "", safe="", errors="replace")
    if not 0 < len(name) <= _LONGEST_NAME:
        return hashlib.sha256((case_id or page).encode(errors="replace")).hexdigest()[:16]
    return f"%{ord(name[0]):02X}{name[1:]}" if name[0] in ".-" or _NO_FILE_ON_WINDOWS.match(name) else name


class Folder:
    """No file in it is ever replaced: a different notice under the same name gets a number."""

    def __init__(self, path: str | Path, prefix: str = "") -> None:
        self.path, self._prefix = folder_for(path), prefix
        # Some file systems do not tell letter case apart, and the folder may be copied to one.
        self._taken = {own.name.casefold(): own for own in self.path.iterdir()}

    def save(self, case_id: str | None, page: str) -> Path:
        stem = self._prefix + _safe_name(case_id, page)
        for number in count(1):
            path = self.path / f"{stem}{f'-{number}' * (number > 1)}.html"
            known = self._taken.setdefault(path.name.casefold(), path)
            if not known.exists():
                write_text(path, page)
                return path
            if known.read_bytes() == page.encode(errors="replace"):
                return known
        raise AssertionError


@dataclass(frozen=True)
class Outcome:
    id: str
    file: str
    status: str
    note: str = ""
    """What an agent would have been warned of."""


def rows_to_notify(conversation: Conversation) -> np.ndarray:
    """Those that are high risk, by the model or by production's own result."""
    resources = context_of(conversation).resources
    assert resources.population and resources.cutoff
    recorded = resources.population.cases.recorded
    is_declined = False if recorded is None else recorded > resources.cutoff
    return np.flatnonzero(resources.population.is_risky | is_declined)


def write_notices(conversation: Conversation, rows: np.ndarray, folder: Folder) -> Iterator[Outcome]:
    """Each is logged before its file is written."""
    resources, log = context_of(conversation).resources, log_of(conversation)
    assert resources.population and log
    cases = resources.population.cases
    is_repeated = cases.ids.duplicated(keep=False)
    for first in range(0, len(rows), _LOGGED_AT_ONCE):
        block = rows[first : first + _LOGGED_AT_ONCE].tolist()
        with log.together():
            turns = {row: at_row(conversation, cases, row).ask("/notice") for row in block if not is_repeated[row]}
        for row in block:
            repeated = resources.renderer.render("notice_repeated_id") if is_repeated[row] else ""
            yield Outcome(cases.id_at(row), "", repeated) if repeated else _saved(turns[row], folder)


def _saved(turn: Turn, folder: Folder) -> Outcome:
    if not turn.notices:
        return Outcome(str(turn.case), "", " ".join(turn.answer.splitlines()))
    [notice] = turn.notices
    return Outcome(str(turn.case), folder.save(notice.case, notice.html).name, "written", notice.warnings)
