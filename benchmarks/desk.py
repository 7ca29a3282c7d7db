"""Ten thousand notices as a whole command, and opening a case among a million rows of SQLite."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd
from common import WHYRISK, run, timed

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, score
from whyrisk.models import load
from whyrisk.models.loading import DEMO_FOLDER

loans = pd.read_csv(DEMO_FOLDER / "loans.csv")
declined = loans[score(Scorer.of(load("loans")), loans).decision == "high"]
with tempfile.TemporaryDirectory() as scratch:
    table, log, letters, file = (Path(scratch, name) for name in ("cases.csv", "log.sqlite", "letters", "cases.db"))
    declined.sample(10_000, replace=True, random_state=0).to_csv(table, index=False)
    found = run([*WHYRISK, "notices", "loans", table, "-o", letters, "--log", log])
    print(f"{len(list(letters.glob('*.html'))):,} notices: {found}", flush=True)
    with closing(sqlite3.connect(file)) as database:
        loans.sample(10**6, replace=True, random_state=0, ignore_index=True).to_sql("loans", database, index_label="id")
    conversation, seconds = timed(lambda: Conversation("loans", cases=f"sqlite:///{file}", query="SELECT * FROM loans"))
    opened = conversation.ask("/open 765432")
    print(f"a million rows: the chat opens in {seconds:.2f} s, and a case in {opened.seconds:.3f} s")
