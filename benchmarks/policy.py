"""`whyrisk score` and a conversation's turns under a policy of ten rules, beside its model alone, in CPU time."""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from common import WHYRISK

from whyrisk.chat import Conversation
from whyrisk.models.loading import DEMO_FOLDER

RULES = [
    "AGE < 22",
    "PAY_0 >= 3",
    "PAY_2 >= 3 and PAY_3 >= 3",
    "BILL_AMT1 > 1.2 * LIMIT_BAL",
    "LIMIT_BAL > 600000",
    "EDUCATION == 'other'",
    "missing(income)",
    "BILL_AMT1 / income > 8",
    "channel in ('broker', 'agent') and LIMIT_BAL > 400000",
    "PAY_AMT1 + PAY_AMT2 + PAY_AMT3 == 0 and BILL_AMT1 > 50000",
]
CALL = [
    "/decision",
    "/why",
    "/why top 4",
    "/effect PAY_0",
    "/what_if PAY_AMT1+=5000",
    "/undo",
    "/recourse",
    "/say",
    "/notice",
]


def write_policy(folder: Path) -> Path:
    rules = [
        {"name": f"rule_{n}", "when": when, "outcome": "declined" if n % 2 else "referred", "text": f"Text {n}"}
        for n, when in enumerate(RULES, 1)
    ]
    version = {"name": "now", "from": "2020-01-01", "model": str(DEMO_FOLDER / "cards.json"), "rules": rules}
    document = {"policy": 1, "decided_on": "day", "versions": [version | {"approve_up_to": 0.5, "refer_up_to": 0.6}]}
    (folder / "policy.yml").write_text(yaml.safe_dump(document))
    return folder / "policy.yml"


def cases_of(rows: int) -> pd.DataFrame:
    chance, cards = np.random.default_rng(0), pd.read_csv(DEMO_FOLDER / "cards.csv")
    return cards.sample(rows, replace=rows > len(cards), random_state=0).assign(
        ID=np.arange(rows),
        day=(np.datetime64("2024-01-01") + chance.integers(0, 700, rows)).astype(str),
        income=pd.array(np.where(chance.random(rows) < 0.02, np.nan, chance.integers(20, 200, rows) * 1000), "Int64"),
        channel=chance.choice(["branch", "online", "broker", "agent"], rows),
    )


def seconds_to_score(model: Path, table: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*WHYRISK, "score", model, table, "-o", table.with_name("out.csv")], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def milliseconds_by_turn(models: list[Path], cases: pd.DataFrame) -> pd.DataFrame:
    """The mean of each turn of a call, on cases that the model alone declines. The first call only warms up."""
    chats = {model.stem: Conversation(model, cases=cases) for model in models}
    declined, times = [case for case in cases.ID[:400] if chats["cards"].ask(f"/open {case}").risky][:41], []
    for number, case in enumerate(declined):
        for name, chat in chats.items():
            for question in (f"/open {case}", *CALL):
                started = time.process_time()
                chat.ask(question)
                times += [(name, question.removesuffix(f" {case}"), 1000 * (time.process_time() - started))] * bool(
                    number
                )
    return pd.DataFrame(times, columns=["by", "turn", "ms"]).pivot_table("ms", "turn", "by", sort=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**6)
    with tempfile.TemporaryDirectory() as scratch:
        models, table = [DEMO_FOLDER / "cards.json", write_policy(Path(scratch))], Path(scratch, "cases.csv")
        if rows := parser.parse_args().rows:
            cases_of(rows).to_csv(table, index=False)
            alone, ruled = np.min([[seconds_to_score(model, table) for model in models] for _ in range(3)], axis=0)
            print(
                f"score, {rows:,} rows: {alone:.2f} s alone, {ruled:.2f} s under the policy; {ruled / alone:.2f} times"
            )
        turns = milliseconds_by_turn(models, cases_of(2000))
        turns.loc["a turn, on average"] = turns.mean()
        print(turns.assign(times=turns.policy / turns.cards).round(2).to_string())
