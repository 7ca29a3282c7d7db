"""whyrisk notices"""

from argparse import Namespace
from collections import Counter
from dataclasses import astuple

import pandas as pd
from tqdm import tqdm

from ....models.base.files import check_writable, write_text
from ....models.cases.typed import refuse_off_scale
from ....models.columns.dictionary import as_spreadsheet_text
from ....models.loading import load_scoring
from ...answers.members import cohort_of
from ...conversation import context_of
from ..notices import Folder, rows_to_notify, write_notices
from .output import notify
from .talk import conversation_for


def notices(options: Namespace) -> None:
    load_scoring(options.model)
    folder = Folder(options.output)
    check_writable(index := folder.path / "index.csv", options.cases, options.log)
    conversation = conversation_for(options)
    refuse_off_scale(cohort_of(context_of(conversation), None).population.cases.off_scale)
    rows = rows_to_notify(conversation)
    outcomes = list(
        tqdm(write_notices(conversation, rows, folder), total=len(rows), unit=" notices", delay=1, leave=False)
    )
    lines = [map(as_spreadsheet_text, astuple(outcome)) for outcome in outcomes]
    write_text(index, pd.DataFrame(map(list, lines), columns=["id", "file", "status", "note"]).to_csv(index=False))
    counts = Counter((outcome.status == "written", bool(outcome.note)) for outcome in outcomes)
    written, noted = counts[True, False] + counts[True, True], counts[True, True]
    notify(
        f"{written:,} notices are written, and {len(outcomes) - written:,} withheld. {index} lists them."
        + f" Read its notes before you post them: {noted:,} have a warning." * bool(noted)
    )
