"""Recording conversations as a replay script that passes today."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from ..logs.checking import Entry
from ..replying.turn import Turn
from .scripts import TOLERANCE, VERSION


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Quotes keep text such as `1e3` from being read back as a number.
        style = "|" if "\n" in text else '"' if re.fullmatch(r"[-+.\d_eE]+", text) else None
        return self.represent_scalar("tag:yaml.org,2002:str", text.encode(errors="replace").decode(), style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _assertions(turn: Turn) -> list[dict[str, Any]]:
    found = {
        "intent": turn.understood["intents"],
        "decision": turn.decision,
        "risk": turn.risk is not None and {"value": round(turn.risk, 6), "tolerance": TOLERANCE},
        "outcome": turn.outcome,
        "version": turn.version,
        "rules": turn.rules,
        "reasons": [reason["node"] for reason in turn.reasons],
        "parts": [{"case": part.case, "hypothetical": part.hypothetical} for part in turn.replies],
        "bot_uttered": {"text": turn.answer},
    }
    return [{name: value} for name, value in found.items() if value]


def recorded_script(conversations: Sequence[tuple[str | int, Sequence[Turn]]]) -> str:
    scenarios = [
        {
            "test_case": name or "recorded",
            "steps": [{"user": turn.text, "assertions": _assertions(turn)} for turn in turns],
        }
        for name, turns in conversations
    ]
    return _dumped(scenarios)


def script_of_alternatives(entries: Iterable[Entry]) -> str:
    """For each logged turn that took an alternative: the misread message, and then from the same state what was meant.

    Of several that were taken in a row for one message, the last counts.
    """
    scenarios = {}
    for entry, taken in ((entry, entry.taken) for entry in entries if entry.taken):
        setting_up = [{"user": command} for command in taken.after]
        meant = {"user": "\n".join(taken.commands), "assertions": [{"intent": _intents(taken.commands)}]}
        misread = " ".join(taken.read_as) or "nothing"
        scenarios[entry.agent, taken.text, *taken.after] = {
            "test_case": f"{entry.time}: {' '.join(taken.commands)}, not {misread}",
            "steps": [*setting_up, {"user": taken.text}, *map(dict, setting_up), meant],
        }
    return _dumped(list(scenarios.values())) if scenarios else ""


def _intents(commands: list[str]) -> list[str]:
    return list(dict.fromkeys(command.split()[0].removeprefix("/") for command in commands))


def _dumped(scenarios: list[dict[str, Any]]) -> str:
    document = {"version": VERSION, "test_cases": scenarios}
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
