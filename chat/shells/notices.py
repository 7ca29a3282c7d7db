"""Notices as files: one from a turn, or one for each high-risk case of a table."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count, product, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from ...models.base.files import folder_for, write_text
from ...models.cases.typed import Cases
from ...models.policy.cases import rows_by_version
from ...models.policy.file import OUTCOMES
from ...models.policy.policy import TOO_EARLY, Policy
from ...models.policy.recorded import NOT_RECORDED
from ...models.protocol import RiskModel
from ..answers.agent import lacking_for_a_letter
from ..conversation import Conversation, at_row, context_of, log_of
from ..dialogue.resources import Resources
from ..replying.turn import Turn

_LONGEST_NAME = 120
_LOGGED_AT_ONCE, _SHARED_AT_ONCE = 200, 5_000
_DAY = re.compile(r"\b\d{1,2} \w+ \d{4}\b")
"""A date as notices write it."""
_NO_FILE_ON_WINDOWS = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)


def _safe_name(case_id: str | None, page: str) -> str:
    """A file name from the id, or from a hash where the id is missing (a typed case) or too long."""
    name = quote(case_id or "", safe="", errors="replace")
    if not 0 < len(name) <= _LONGEST_NAME:
        return hashlib.sha256((case_id or page).encode(errors="replace")).hexdigest()[:16]
    return f"%{ord(name[0]):02X}{name[1:]}" if name[0] in ".-" or _NO_FILE_ON_WINDOWS.match(name) else name


class Folder:
    """A folder of notices. No file is ever replaced: a different notice under the same name gets a number."""

    def __init__(self, path: str | Path, prefix: str = "") -> None:
        self.path, self._prefix = folder_for(path), prefix
        # Some file systems do not tell letter case apart, and the folder may be copied to one.
        self._taken = {file.name.casefold(): file for file in self.path.iterdir()}

    def _paths(self, case_id: str | None, page: str = "") -> Iterator[Path]:
        """The names for this case's first notice, its second, and so on."""
        stem = self._prefix + _safe_name(case_id, page)
        for number in count(1):
            name = f"{stem}{f'-{number}' * (number > 1)}.html"
            yield self._taken.get(name.casefold(), self.path / name)

    def notices_of(self, case_id: str) -> list[Path]:
        return list(takewhile(Path.exists, self._paths(case_id)))

    def save(self, case_id: str | None, page: str) -> Path:
        content = page.encode(errors="replace")
        path = next(path for path in self._paths(case_id, page) if not path.exists() or path.read_bytes() == content)
        if not path.exists():
            write_text(path, page, is_private=True)
            self._taken[path.name.casefold()] = path
        return path


def _differ_only_in_date(page: str, earlier: str) -> bool:
    days = product(set(_DAY.findall(page)), set(_DAY.findall(earlier)))
    return page == earlier or any(page.replace(today, then) == earlier.replace(today, then) for today, then in days)


@dataclass(frozen=True)
class Outcome:
    id: str
    file: str
    status: str
    """`written`, or the sentence that says why the notice is withheld."""
    note: str = ""
    """What an agent would have been warned of."""
    is_new: bool = False
    """Whether this run wrote the file."""


def rows_to_notify(conversation: Conversation) -> np.ndarray:
    """The rows that are high risk, by the model or by the result that production recorded.

    Under a policy, they are the declined, and any row from before the first version that is not recorded otherwise.
    """
    resources = context_of(conversation).resources
    if resources.policy and resources.source:
        given, recorded = resources.outcomes_of(resources.source.whole())
        declined = OUTCOMES.index("declined")
        return np.flatnonzero(
            (recorded == declined) | ((recorded == NOT_RECORDED) & np.isin(given, (declined, TOO_EARLY)))
        )
    assert resources.population and resources.cutoff
    recorded = resources.population.cases.recorded
    is_declined = False if recorded is None else recorded > resources.cutoff
    return np.flatnonzero(resources.population.is_risky | is_declined)


def write_notices(conversation: Conversation, rows: np.ndarray, folder: Folder) -> Iterator[Outcome]:
    """Write each row's notice, after logging it. One that an earlier run wrote is neither logged nor written again."""
    resources = context_of(conversation).resources
    assert resources.source
    for first in range(0, len(rows), _SHARED_AT_ONCE):
        cells = resources.source.whole().take(block := rows[first : first + _SHARED_AT_ONCE])
        with ExitStack() as stack:
            for model, taken in _by_model(resources, cells, len(block)):
                stack.enter_context(model.expecting(taken))
            yield from _written(conversation, block, folder)


def _by_model(resources: Resources, cells: dict[str, Any], count: int) -> Iterator[tuple[RiskModel, dict[str, Any]]]:
    """Each model, with the cells of the rows that it decides."""
    if resources.policy:
        for version, rows in rows_by_version(resources.policy, cells, count).items():
            yield version.model, version.cells({name: cells[name][rows] for name in version.needed if name in cells})
    elif resources.model.scoring:
        yield resources.model.scoring, cells


def _written(conversation: Conversation, rows: np.ndarray, folder: Folder) -> Iterator[Outcome]:
    resources, log = context_of(conversation).resources, log_of(conversation)
    assert resources.source and log
    cases = resources.source.whole()
    is_repeated, repeated = cases.ids.duplicated(keep=False), resources.renderer.render("notice_repeated_id")
    for first in range(0, len(rows), _LOGGED_AT_ONCE):
        block = rows[first : first + _LOGGED_AT_ONCE].tolist()
        settled = {row: Outcome(cases.id_at(row), "", repeated) for row in block if is_repeated[row]}
        for row in block:
            if refusal := _too_early(resources.policy, cases, row):
                settled[row] = Outcome(cases.id_at(row), "", refusal)
            if row not in settled and (
                found := _unaddressed(conversation, cases, row) or _written_earlier(conversation, cases, row, folder)
            ):
                settled[row] = found
        with log.together():
            turns = {row: at_row(conversation, cases, row).ask("/notice") for row in block if row not in settled}
        yield from (settled.get(row) or _saved(turns[row], folder) for row in block)


def _unaddressed(conversation: Conversation, cases: Cases, row: int) -> Outcome | None:
    """Withhold a notice that could not be posted. A table with no such column at all is addressed elsewhere, by id."""
    context = context_of(at_row(conversation, cases, row))
    columns = {"id": cases.named_ids, "name": cases.names, "address": cases.addresses}
    if not (lacking := [kind for kind in lacking_for_a_letter(context) if columns[kind] is not None]):
        return None
    cause = context.resources.renderer.render("unaddressed", lacking=lacking, is_withheld=True)
    return Outcome(cases.id_at(row), "", cause)


def _too_early(policy: Policy | None, cases: Cases, row: int) -> str:
    day = cases.cells[policy.date_column][row] if policy and policy.date_column else np.nan
    is_early = policy and policy.positions(np.array(day)) == TOO_EARLY
    return f"No notice is written: {policy.too_early(cases.id_at(row), day)}" if policy and is_early else ""


def _written_earlier(conversation: Conversation, cases: Cases, row: int, folder: Folder) -> Outcome | None:
    paths = folder.notices_of(cases.id_at(row))
    notices = at_row(conversation, cases, row, is_logged=False).ask("/notice").notices if paths else []
    for notice, path in product(notices, paths):
        if _differ_only_in_date(notice.html, path.read_bytes().decode(errors="replace")):
            return Outcome(cases.id_at(row), path.name, "written", notice.warnings)
    return None


def _saved(turn: Turn, folder: Folder) -> Outcome:
    if not turn.notices:
        return Outcome(str(turn.case), "", " ".join(turn.answer.splitlines()))
    [notice] = turn.notices
    return Outcome(str(turn.case), folder.save(notice.case, notice.html).name, "written", notice.warnings, is_new=True)
