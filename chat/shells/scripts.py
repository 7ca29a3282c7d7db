"""Replay scripts: reading them, and checking their assertions."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from ...models.base import limits
from ...models.base.documents import check_version, convert
from ...models.base.errors import InputError, quoted, unknown
from ...models.base.files import read_text
from ...models.base.yaml_loader import load_yaml
from ...models.columns.column import Record
from ...models.policy.file import Outcome
from ..commands.kinds import INTENTS
from ..replying.turn import Turn

VERSION = 1
TOLERANCE = 0.0005


class Uttered(Record, frozen=True):
    text_matches: str | None = None
    text_contains: str | None = None
    text: str | None = None


class Risk(Record, frozen=True):
    value: float
    tolerance: float = TOLERANCE


class PartLabel(Record, frozen=True):
    case: str | int | None
    hypothetical: bool = False


class Assertion(Record, frozen=True):
    bot_uttered: Uttered | None = None
    bot_did_not_utter: Uttered | None = None
    intent: str | list[str] | None = None
    decision: Literal["high", "low"] | None = None
    risk: float | Risk | None = None
    outcome: Outcome | None = None
    version: str | None = None
    rules: list[str] | None = None
    reasons: list[str] | None = None
    factors: list[str] | None = None
    parts: list[PartLabel] | None = None


class Step(Record, frozen=True):
    user: str | int | float
    assertions: list[Assertion] | None = None


class Scenario(Record, frozen=True):
    steps: list[Step]
    test_case: str | int = ""


class Script(Record, frozen=True):
    test_cases: list[Scenario]
    version: int = VERSION


def read_script(path: str | Path) -> Script:
    text = read_text(path, limits.YAML_BYTES)
    if Path(path).suffix.lower() in (".yml", ".yaml", ".json") or re.search(r"^test_cases:", text, re.MULTILINE):
        script = parse_script(text, str(path))
    else:
        lines = [line.strip() for line in text.splitlines()]
        script = Script([Scenario([Step(line) for line in lines if line and not line.startswith("# ")])])
    if not any(scenario.steps for scenario in script.test_cases):
        raise InputError(f"{path} holds no questions.")
    return script


def parse_script(text: str, name: str) -> Script:
    document = load_yaml(text, name)
    if isinstance(document, dict):
        check_version(document.get("version", VERSION), VERSION, name)
    try:
        script = convert(document, Script, name)
    except InputError as error:
        if field := re.search(r"unknown field `(.*)` - at .*assertions\[\d+\](\.bot_\w+)?`", str(error)):
            choices = (Uttered if field[2] else Assertion).__struct_fields__
            raise unknown("assertion", field[1], choices, name) from error
        raise
    for scenario in script.test_cases:
        for number, step in enumerate(scenario.steps, 1):
            for assertion in step.assertions or ():
                _check(assertion, f"{name}, test case {quoted(scenario.test_case)}, step {number}")
    return script


def _check(assertion: Assertion, where: str) -> None:
    texts = [uttered for uttered in (assertion.bot_uttered, assertion.bot_did_not_utter) if uttered is not None]
    if assertion == Assertion() or Uttered() in texts:
        raise InputError(f"{where}: an assertion is empty, so it would check nothing.")
    for intent in _listed(assertion.intent or []):
        if intent not in INTENTS:
            raise unknown("intent", intent, INTENTS, where)
    for uttered in texts:
        try:
            re.compile(uttered.text_matches or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise InputError(f"{where}: {quoted(uttered.text_matches)} is not a regular expression: {error}.") from None


def _listed(intent: str | list[str]) -> list[str]:
    return [intent] if isinstance(intent, str) else intent


def _text_checks(uttered: Uttered | None, answer: str) -> Iterator[tuple[str, str, bool]]:
    if uttered and uttered.text_matches is not None:
        yield "matches", uttered.text_matches, bool(re.search(uttered.text_matches, answer))
    if uttered and uttered.text_contains is not None:
        yield "contains", uttered.text_contains, uttered.text_contains in answer
    if uttered and uttered.text is not None:
        yield "is", uttered.text.strip(), uttered.text.strip() == answer


def _unmet(assertion: Assertion, turn: Turn) -> Iterator[tuple[str, Any, Any]]:
    """What was checked, what was expected and what came."""
    for uttered, is_wanted in ((assertion.bot_uttered, True), (assertion.bot_did_not_utter, False)):
        for how, expected, holds in _text_checks(uttered, turn.answer):
            if holds != is_wanted:
                yield f"the answer {how}" if is_wanted else f"it is not so that the answer {how}", expected, turn.answer
    exact = {
        "intent": (assertion.intent and _listed(assertion.intent), turn.understood["intents"]),
        "decision": (assertion.decision, turn.decision),
        "outcome": (assertion.outcome, turn.outcome),
        "version": (assertion.version, turn.version),
        "rules": (assertion.rules, turn.rules),
        "reasons": (assertion.reasons, [reason["node"] for reason in turn.reasons]),
        "factors": (assertion.factors, [factor["node"] for factor in turn.factors]),
        "parts": (
            assertion.parts and [(None if p.case is None else str(p.case), p.hypothetical) for p in assertion.parts],
            [(part.case, part.hypothetical) for part in turn.replies],
        ),
    }
    yield from ((name, expected, came) for name, (expected, came) in exact.items() if expected not in (None, came))
    if assertion.risk is not None:
        risk = assertion.risk if isinstance(assertion.risk, Risk) else Risk(assertion.risk)
        if turn.risk is None or not abs(turn.risk - risk.value) <= risk.tolerance:
            yield "risk", f"{risk.value} ± {risk.tolerance}", turn.risk


def _changed_words(expected: str, came: str) -> str:
    old, new = expected.split(), came.split()
    edits = [edit for edit in difflib.SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    return "; ".join(f"[{' '.join(old[a:b])}] became [{' '.join(new[c:d])}]" for _, a, b, c, d in edits[:6])


def failures_of(scenario: Scenario, number: int, step: Step, turn: Turn) -> list[str]:
    failures = []
    for checked, expected, came in (unmet for assertion in step.assertions or () for unmet in _unmet(assertion, turn)):
        lines = {"check:   ": checked, "expected:": expected, "got:     ": came}
        lines |= {"changed: ": _changed_words(expected, came)} if checked == "the answer is" else {}
        details = (f"  {name} {value}".replace("\n", "\n" + " " * 12) for name, value in lines.items())
        failures.append(
            "\n".join([f"FAILED test case {quoted(scenario.test_case)}, step {number}: {step.user}", *details])
        )
    return failures
