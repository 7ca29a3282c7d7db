"""How well whole calls are followed. tests/following.py gives the format of a file of calls."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from whyrisk.chat import Conversation
from whyrisk.chat.replying.turn import Turn

sys.path.append(str(TESTS := Path(__file__).parents[1] / "tests"))
from following import followed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("calls", nargs="*", type=Path, default=sorted((TESTS / "calls").glob("*.txt")))
parser.add_argument("--model", help="by default, the demo that a file is named after")
parser.add_argument("--cases")
parser.add_argument("--misses", action="store_true", help="print each turn that is not right")
options = parser.parse_args()


def report(verdict: str, text: str, readings: list[str], turn: Turn) -> None:
    if options.misses:
        print(f"{verdict}: {text} => {' || '.join(readings)}\n  {turn.commands or turn.answer}")


for path in options.calls:
    opening, offered = Conversation(options.model or path.stem, cases=options.cases, agent="desk"), Counter[str]()
    verdicts = followed(opening, path, report, offered)
    near = (verdicts["right"] + offered.total()) / verdicts.total()
    shares = (f"{verdicts[key] / verdicts.total():.1%} {key}" for key in ("right", "asked", "wrong"))
    print(f"{path.stem:12} {', '.join(shares)}, of {verdicts.total()}; strayed {verdicts['strayed']} times", end="; ")
    print(f"{near:.1%} right or among the alternatives", flush=True)
