"""Judging whole calls. A line of a file of calls is `what was typed => the slash commands that would serve`.

`==` starts a call, `||` parts readings that serve equally, `&&` joins the commands of one, and `?` means that nothing
should be done. After a miss the call goes on from the first reading, so that the miss counts once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...models.base import limits
from ...models.base.errors import InputError, quoted
from ...models.base.files import read_text
from ..conversation import Conversation
from ..replying.turn import Turn

SHIPPED = sorted(Path(__file__).with_name("calls").glob("*.txt"))
"""Each file is named after the demo that its calls are about."""
_EDITS = {"open", "close", "reopen", "what_if", "undo", "reset", "other", "decision", "social"}
"""Their effect, or what they would report, shows in where the call stands."""
_NOTHING = ("?", "/social")

Line = tuple[str, list[str]]
"""A message, and the readings that would serve."""
Verdict = Literal["right", "asked", "wrong", "strayed"]
"""`asked` back or declined, where something should have been done. `strayed` opened a case that it should not have."""


@dataclass(frozen=True)
class Judged:
    line: Line
    turn: Turn
    verdict: Verdict
    is_within_reach: bool
    """It is right, or one of its alternatives is."""


def calls_in(path: Path) -> list[list[Line]]:
    calls: list[list[Line]] = [[]]
    for number, line in enumerate(map(str.strip, read_text(path, limits.YAML_BYTES).splitlines()), 1):
        text, _, readings = line.rpartition(" => ")
        if line.startswith("=="):
            calls.append([])
        elif text:
            calls[-1].append((text, [reading.strip() for reading in readings.split("||")]))
        elif line:
            raise InputError(f"{path}, line {number}: {quoted(line)} is not of the form “message => /command”.")
    if not any(calls):
        raise InputError(f"{path} holds no calls.")
    return list(filter(None, calls))


def fork(chat: Conversation, text: str) -> tuple[Conversation, Turn]:
    """Ask in a copy of the conversation."""
    other = chat.resumed(chat.state)
    return other, other.ask(text.replace(" && ", "\n"))


def standing(chat: Conversation) -> tuple[Any, ...]:
    """The case, its what-ifs and the limits on advice."""
    state, turn = chat.state, fork(chat, "/decision")[1]
    return turn.case, turn.hypothetical, turn.risk, set(state.get("only", ())), set(state.get("exclude", ()))


def _subject(chat: Conversation) -> tuple[Any, ...]:
    last = chat.state.get("last", {})
    where = (group := last.get("group")) and sorted(map(str, group.get("where", ())))
    return set(last.get("nodes", ())), {last.get("by"), last.get("by_2")}, last.get("other"), where


def _intents(turn: Turn) -> set[str]:
    return {command.split()[0][1:] for command in turn.commands}


def _serves(spoken: Conversation, turn: Turn, wanted: Conversation, meant: Turn) -> bool:
    is_alike = _intents(turn) - _EDITS == _intents(meant) - _EDITS and standing(spoken) == standing(wanted)
    is_only_edits = _intents(meant) <= _EDITS and not _subject(wanted)[-1] and not _subject(spoken)[-1]
    return is_alike and (is_only_edits or _subject(spoken) == _subject(wanted))


def _mended(chat: Conversation, wanted: Conversation, line: Line, spoken: Conversation) -> Conversation:
    """The conversation after the first reading. A language model is told that it had read the message so."""
    text, [reading, *_] = line
    if not spoken.state.get("heard"):
        return wanted
    earlier = wanted.state.get("heard", [])[: None if wanted is chat else -1]
    heard = {"text": text, "commands": [] if reading == "?" else reading.split(" && ")}
    return wanted.resumed(wanted.state | {"heard": [*earlier, heard]})


def _judged(chat: Conversation, line: Line) -> tuple[Judged, Conversation]:
    """The verdict on one message, and the conversation to go on from."""
    text, readings = line
    spoken, turn = fork(chat, text)
    exact = [fork(chat, reading) for reading in readings if reading not in _NOTHING]
    after = _mended(chat, chat if readings[0] in _NOTHING else exact[0][0], line, spoken)
    verdict: Verdict
    if _intents(turn) <= {"social"}:
        verdict = "right" if len(exact) < len(readings) else "wrong" if turn.commands else "asked"
    elif served := next((one for one in exact if _serves(spoken, turn, *one)), None):
        verdict, after = "right", spoken if served is exact[0] and readings[0] not in _NOTHING else after
    else:
        is_at_home = turn.case in (None, chat.state.get("case"), *(meant.case for _, meant in exact))
        verdict = "wrong" if is_at_home else "strayed"
    others = (fork(chat, "\n".join(other["commands"])) for other in turn.alternatives)
    is_within_reach = verdict == "right" or any(_serves(*other, *one) for other in others for one in exact)
    return Judged(line, turn, verdict, is_within_reach), after


def followed(opening: Conversation, call: list[Line]) -> Iterator[Judged]:
    """Play one call in a new conversation."""
    chat = opening.resumed()
    for line in call:
        judged, chat = _judged(chat, line)
        yield judged
