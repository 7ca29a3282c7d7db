"""whyrisk notices"""

from argparse import Namespace
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from ....models.base.errors import InputError
from ....models.base.files import check_writable, read_text, write_text
from ....models.cases.typed import refuse_off_scale
from ....models.columns.dictionary import as_spreadsheet_text
from ....models.loading import load_scoring
from ....models.tables.reader import ReadOptions, read_table
from ...answers.members import cohort_of
from ...conversation import context_of
from ..notices import Folder, Outcome, rows_to_notify, write_notices
from .output import notify
from .talk import conversation_for

_FIELDS = ["id", "file", "status", "note"]


def _earlier_lines(index: Path) -> pd.DataFrame:
    """The index as earlier runs left it, with any columns that the user has added."""
    if not index.exists() or (index.stat().st_size < 100 and read_text(index).strip() == ",".join(_FIELDS)):
        return pd.DataFrame(columns=_FIELDS)
    lines = read_table(index, _FIELDS, ReadOptions(), totals=False).frame
    if not set(_FIELDS) <= set(lines):
        raise InputError(f"{index} is not an index of notices, and would be lost. Move it, or name another folder.")
    return lines


def _extend_index(index: Path, outcomes: list[Outcome], has_named_ids: bool) -> None:
    """Add new lines to the index. A case that now has a notice loses its earlier line on why it had none."""
    cells = [[as_spreadsheet_text(getattr(outcome, field)) for field in _FIELDS] for outcome in outcomes]
    earlier, lines = _earlier_lines(index), pd.DataFrame(cells, columns=_FIELDS)
    if has_named_ids:  # A row's number may have been someone else's in an earlier table.
        earlier = earlier.loc[(earlier.file != "") | ~earlier.id.isin(lines.id[lines.file != ""])]
    is_listed = lines.file.isin(set(earlier.file) - {""})
    keys = ["id", "file", "status"]
    is_listed |= pd.MultiIndex.from_frame(lines.loc[:, keys]).isin(list(earlier[keys].itertuples(index=False)))
    write_text(index, pd.concat([earlier, lines[~is_listed]]).to_csv(index=False), is_private=True)


def notices(options: Namespace) -> None:
    load_scoring(options.model)
    folder = Folder(options.output)
    check_writable(index := folder.path / "index.csv", options.cases, options.log)
    _earlier_lines(index)  # So that an index that cannot be read stops the run before any notice is written.
    conversation = conversation_for(options)
    cases = cohort_of(context_of(conversation), None).population.cases
    refuse_off_scale(cases.off_scale)
    rows = rows_to_notify(conversation)
    outcomes = list(
        tqdm(write_notices(conversation, rows, folder), total=len(rows), unit=" notices", delay=1, leave=False)
    )
    _extend_index(index, outcomes, cases.named_ids is not None)
    new, withheld = [outcome for outcome in outcomes if outcome.is_new], sum(not outcome.file for outcome in outcomes)
    already, noted = len(outcomes) - len(new) - withheld, sum(bool(outcome.note) for outcome in new)
    notify(
        f"{len(new):,} notices are written, and {withheld:,} withheld."
        + f" {already:,} more were written before, and are left as they are." * bool(already)
        + f" {index} lists them."
        + f" Read its notes before you post them: {noted:,} have a warning." * bool(noted)
    )
