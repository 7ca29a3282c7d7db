"""Keep what this release writes, for later ones to read: python tests/archive/write.py NEW_FOLDER"""

import contextlib
import json
import shutil
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import theirs
from tables import LETTERHEAD, applicants, borrowers, desk_dictionary, with_names

from whyrisk.chat import Conversation
from whyrisk.chat.shells.cli.main import run
from whyrisk.models import CAMClassifier
from whyrisk.models.loading import DEMO_FOLDER

QUESTIONS = ["/open A0003", "/why", "/why 1", "/what_if income+=20000", "/why top 3", "/undo", "/open A0001", "/why"]
CAUSAL_QUESTIONS = ["/edges", "/what_if income=90000", "/why"]


def whyrisk(command, *more):
    assert run([*command.split(), *more]) == 0


Path(sys.argv[1]).mkdir()
with contextlib.chdir(sys.argv[1]):
    with_names(applicants()).to_csv("table.csv", index=False)
    with_names(applicants()).head(40).to_csv("cases.csv", index=False)
    Path("given.csv").write_text(desk_dictionary())
    Path("letterhead.yml").write_text(LETTERHEAD)
    Path("questions.txt").write_text("\n".join(QUESTIONS))
    shutil.copy(DEMO_FOLDER / "mortgage.yml", "causal.yml")

    fit = "fit table.csv --target outcome --risky bad --dictionary given.csv"
    whyrisk(f"{fit} -o shaped.json --write-dictionary dictionary.csv")
    whyrisk(f"{fit} -o paper.json --method paper")
    for method in ("shaped", "paper"):
        whyrisk(f"score {method}.json cases.csv -o {method}.scores.csv")
        whyrisk(f"replay {method}.json questions.txt --cases cases.csv --record {method}.script.yml")
    whyrisk("replay shaped.json questions.txt --cases cases.csv --agent desk --log log.sqlite")
    whyrisk("ask causal.yml --log log.sqlite", *CAUSAL_QUESTIONS)

    table, is_bad, _ = borrowers(6000)
    others = {"joint": (CAMClassifier().fit(table, is_bad), table)}
    others |= {kind: (theirs.wrapped(kind), theirs.lending()) for kind in ("scorecard", "lightgbm", "xgboost", "onnx")}
    for name, (model, cases) in others.items():
        model.save(f"{name}.json")
        cases.head(40).to_csv(f"{name}.cases.csv", index=False)
        whyrisk(f"score {name}.json {name}.cases.csv -o {name}.scores.csv")

    conversation = Conversation("shaped.json", cases="cases.csv")
    risk = [conversation.ask(question) for question in QUESTIONS[:5]][-1].risk
    causal = map(Conversation("causal.yml").ask, CAUSAL_QUESTIONS)
    expected = {
        "state": conversation.state,
        "risk": risk,
        "turns": len(QUESTIONS + CAUSAL_QUESTIONS),
        "causal": [
            {"text": turn.text, "risk": turn.risk, "edges": [[e["from"], e["to"], e["relation"]] for e in turn.edges]}
            for turn in causal
        ],
    }
    Path("expected.json").write_text(json.dumps(expected) + "\n")
    for scratch in ("table.csv", "given.csv", "questions.txt"):
        Path(scratch).unlink()
