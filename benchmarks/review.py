"""A monthly review's questions on a million cases of a CAM, alone and under a policy, in seconds of CPU time."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from policy import cases_of, write_policy

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.models.loading import DEMO_FOLDER

QUESTIONS = [
    ["/rates"],
    ["/count where @outcome=referred"],
    ["/performance by @month"],
    ["/drift where @month=2024-12"],
    ["/drift by @month"],
    ["/drift"],
    ["/rates by @month"],
    ["/rates by SEX by EDUCATION"],
    ["/total LIMIT_BAL by AGE at 25,62"],
    ["/cutoff recall=95%"],
    ["/reasons"],
    ["/reasons", "/open them"],
    ["/show where @outcome=declined and @reason=LIMIT_BAL"],
    ["/show where @override=yes"],
    ["/fairness SEX"],
    ["/fairness AGE where AGE>60"],
]
UNDER_A_POLICY = [["/versus now"], ["/versus now by @month"], ["/versus now", "/show row 1"]]


def with_two_versions(policy: Path) -> Path:
    document = yaml.safe_load(policy.read_text())
    document["versions"] += [document["versions"][0] | {"name": "later", "from": "2025-01-01", "approve_up_to": 0.4}]
    policy.write_text(yaml.safe_dump(document | {"recorded": {"column": "result"}}))
    return policy


def seconds_of_the_last(opening: Conversation, questions: list[str]) -> float:
    """As the first about these cases, so with all the scoring that it needs, unless other questions come before it."""
    chat, resources = opening.resumed(), context_of(opening).resources
    resources._populations.clear()
    resources._portfolios.clear()
    for question in questions:
        started, turn = time.process_time(), chat.ask(question)
        assert turn.commands, turn.answer
    return time.process_time() - started


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=10**6)
rows = parser.parse_args().rows
cases = cases_of(rows).assign(result=np.random.default_rng(1).choice(["approved", "declined"], rows, p=[0.7, 0.3]))
with tempfile.TemporaryDirectory() as scratch:
    settings = {
        "recorded": (DEMO_FOLDER / "cards.json", "result=declined"),
        "policy": (with_two_versions(write_policy(Path(scratch))), None),
    }
    found = {}
    for name, (model, recorded) in settings.items():
        opening = Conversation(model, cases=cases, recorded=recorded)
        questions = QUESTIONS + UNDER_A_POLICY * (recorded is None)
        found[name] = {", then ".join(asked): seconds_of_the_last(opening, asked) for asked in questions}
print(pd.DataFrame(found).round(2).to_string())
