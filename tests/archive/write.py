"""Keep what this release writes, for later ones to read: python tests/archive/write.py NEW_FOLDER"""

import contextlib
import io
import json
import shutil
import sqlite3
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import policies
import theirs
from serving import fetch, served
from tables import LETTERHEAD, applicants, borrowers, desk_dictionary, with_names

from whyrisk.chat import Conversation
from whyrisk.chat.shells.cli.main import run
from whyrisk.models import CAMClassifier
from whyrisk.models.loading import DEMO_FOLDER

QUESTIONS = ["/open A0003", "/why", "/why 1", "/what_if income+=20000", "/why top 3", "/undo", "/open A0001", "/why"]
CAUSAL_QUESTIONS = ["/edges", "/what_if income=90000", "/why"]
ROLES = {"ann": "agent", "cy": "analyst", "di": "supervisor"}


def whyrisk(command, *more):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert run([*command.split(), *more]) == 0
    return printed.getvalue()


def write_models():
    """Each kind of model, with its scores, and the scripts, log and state of a conversation."""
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


def write_lender():
    """A policy with its outcomes, and the store and the log of a desk that served it. One customer is erased."""
    policies.write(Path())
    cases = policies.cases().head(60)
    cases.to_csv("cases.csv", index=False)
    whyrisk("score policy.yml cases.csv -o outcomes.csv --details")
    tokens = {
        name: whyrisk(f"users add {name} --role {role} --store store.sqlite").strip() for name, role in ROLES.items()
    }

    kept, erased = cases.ref[cases.result == "D"].head(2)
    calls = [
        [f"/open {erased}", "/why", "/dispute"],
        [f"/open {kept}", "/why", "/dispute", '/what_if "loan amount"=1000'],
    ]
    with served(Conversation("policy.yml", cases="cases.csv", store="store.sqlite", log="log.sqlite")) as url:
        for questions in calls:
            key = fetch(url, token=tokens["ann"]).key
            for question in questions:
                assert fetch(f"{url}/?c={key}", {"text": question}, tokens["ann"]).status == 200
    whyrisk(f"log erase log.sqlite --case {erased} --store store.sqlite --yes")

    turns = [json.loads(line) for line in whyrisk("log export log.sqlite").splitlines()]
    expected = {"roles": ROLES, "tokens": tokens, "conversation": key, "kept": kept, "erased": erased, "turns": turns}
    expected["last_hash"] = whyrisk("log verify log.sqlite").split("Its last hash is ")[1].split()[0]
    Path("expected.json").write_text(json.dumps(expected) + "\n")
    for name in ("store.sqlite", "log.sqlite"):  # So that each is whole without its write-ahead file.
        with contextlib.closing(sqlite3.connect(name)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


if __name__ == "__main__":
    for folder, write in ((Path(sys.argv[1]), write_models), (Path(sys.argv[1], "lender"), write_lender)):
        folder.mkdir()
        with contextlib.chdir(folder):
            write()
        for leftover in folder.glob("*.sqlite-*"):
            leftover.unlink()
