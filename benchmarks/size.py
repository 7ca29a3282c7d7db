"""Fitting and chatting on invented tables: a million rows by 25 columns, and 5,000 rows by 50 and by 500."""

import tempfile
from pathlib import Path

from common import WHYRISK, invented_table, run, timed

from whyrisk.chat import Conversation

QUESTIONS = [
    "open 17",
    "why?",
    "show the whole argument",
    "what would change the decision?",
    "/edges",
    "how many have balance 1 over 2000?",
    "what matters most overall?",
    "what is the average income 2 where branch 1 is north?",
    "what if everyone's payment 1 went up by 500?",
    "how accurate is the model?",
    "where does the model go wrong?",
    "which features interact?",
    "show the cases with income 1 under 100",
    "/rates by branch_1",
    "/rates by income_1 where @risk>0.2 and (balance_1>900 or branch_2=east)",
    "/reasons by branch_1",
    "/count where @reason=balance_1",
    "/performance by branch_1",
    "/cutoff cost=5",
    "/cutoff approve=70% by branch_1",
    "/fairness branch_1",
    "/drift",
]

with tempfile.TemporaryDirectory() as scratch:
    table, model = Path(scratch, "table.csv"), Path(scratch, "model.json")
    for rows, columns in ((10**6, 25), (5_000, 50), (5_000, 500)):
        invented_table(rows, columns).to_csv(table, index=False)
        fit = run([*WHYRISK, "fit", table, "--target", "y", "--risky", "1", "-o", model])
        conversation, seconds = timed(lambda: Conversation(model, cases=table))
        print(f"{rows:,} rows by {columns} columns: fit {fit}; the chat opens in {seconds:.1f} s", flush=True)
        for turn in map(conversation.ask, QUESTIONS):
            intents = "+".join(turn.understood["intents"])
            print(f"  {turn.seconds:6.3f} s  {len(turn.answer):5} characters  {intents:12} {turn.text}", flush=True)
