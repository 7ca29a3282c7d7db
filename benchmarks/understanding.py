"""How many model-written questions about invented tables are understood, and how long a turn takes."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from questions import tables, unseen_tables

from whyrisk.chat import Conversation
from whyrisk.models import CAMClassifier


def _triples(clauses: list[dict[str, Any]]) -> set[tuple[str, str, str]]:
    def spelt(value: Any) -> str:
        return value.lower() if isinstance(value, str) else f"{value or 0:g}"

    return {(clause["feature"], clause["op"], spelt(clause["value"])) for clause in clauses}


def verdict(label: dict[str, Any], understood: dict[str, Any]) -> str:
    """Right needs an acceptable intent for each request and no other, and exactly the filters and changes."""
    intents, acceptable = set(understood["intents"]), set().union(*label["requests"])
    if intents <= {"clarify", "unknown"}:
        return "right" if "unknown" in acceptable else "asked back"
    harmless = {"open"} if label.get("case") else set()
    harmless |= {"what_if", "decision"} if label["changes"] else set()
    checks = [
        intents <= acceptable | harmless,
        all(intents.intersection(request) for request in label["requests"]),
        set(label["nodes"]) <= {*understood["nodes"], *(change["feature"] for change in understood["changes"])},
        *(_triples(label[key]) == _triples(understood[key]) for key in ("where", "changes")),
        *(label[key] == understood[key] for key in ("case", "top", "join") if key in label),
    ]
    return "right" if all(checks) else "wrong"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--misses", nargs="*", default=[], metavar="TABLE", help="print the misses on these tables")
options, seconds = parser.parse_args(), []
for name, make in (tables.TABLES | unseen_tables.TABLES).items():
    table, verdicts, near = make(), Counter(), 0
    classifier = CAMClassifier(encoder="none").fit(table.drop(columns="y"), table.y)
    opening = Conversation(classifier, cases=table, case=1)
    opening.resumed().ask("hello")  # Loads the encoder.
    for label in map(json.loads, Path(__file__).with_name("questions").joinpath(f"{name}.jsonl").open()):
        conversation = opening.resumed()
        conversation.ask("/why")
        before, turn = conversation.state, conversation.ask(label["text"])
        verdicts[found := verdict(label, turn.understood)] += 1
        others = (opening.resumed(before).ask("\n".join(other["commands"])) for other in turn.alternatives)
        near += found == "right" or any(verdict(label, other.understood) == "right" for other in others)
        seconds.append(turn.seconds)
        if found != "right" and name in options.misses:
            print(found, json.dumps(label), json.dumps(turn.understood), sep="\n  ")
    shares = (f"{verdicts[key] / verdicts.total():.1%} {key}" for key in ("right", "asked back", "wrong"))
    print(f"{name:10} {', '.join(shares)}, of {verdicts.total()}", end="; ")
    print(f"{near / verdicts.total():.1%} right or among the alternatives", flush=True)
print(f"a turn: median {1000 * np.median(seconds):.0f} ms, 95th percentile {1000 * np.percentile(seconds, 95):.0f} ms")
