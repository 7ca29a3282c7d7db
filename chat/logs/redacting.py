"""A logged turn without one customer. What it holds of other cases stays, and can still be computed again."""

import re
from typing import Any

from ...models.base.spelling import words_in
from .customer import Customer, Json, evaluations_in, texts_in
from .finding import is_in_the_answer
from .terms import cases_in

ERASED = "[erased]"
_OF_THE_DESK = ("time", "agent", "role", "model", "options", "templates", "reference", "read_by", "salt", "erased")
_OF_THE_OPEN_CASE = (
    "case name address record inputs what_ifs risk risky hypothetical values disagreement "
    "policy outcome version rules recorded_outcome"
).split()
_NO_CASE = {"case": None, "record": None, "inputs": None, "what_ifs": [], "risk": None, "risky": None}
_OF_THE_MESSAGE = ("read_as", "alternatives")
_REBUILT = ("text", "answer", "understood", "parts", "claims", "commands")
_CHANGES_OF_CALL = ("open", "reopen", "close")
_OF_MOVING_ON = frozenset(
    "a all an and another back bye call caller case close closed customer done end ended go goodbye hello hi is line "
    "new next now ok okay on one open over please previous right s so thank thanks that the then to you".split()
)
_SHORTEST_REFERENCE = 5
"""A shorter value that looks like the id is taken for a category."""


def without(entry: Json, customer: Customer, case_before: str | None) -> Json | None:
    """The entry itself if it holds nothing of the customer, and None if it is about nobody else.

    `case_before` is the one that the agent's previous turn left open.
    """
    kept = [evaluation for evaluation in evaluations_in(entry) if not customer.is_subject_of(evaluation)]
    about = {evaluation["case"] for evaluation in kept} - {None}
    commands = entry.get("commands") or [f"/{intent}" for intent in entry["understood"]["intents"]]
    moves = [command.split()[0][1:] in _CHANGES_OF_CALL for command in commands]
    was_open = case_before == customer.case and any(moves) and not moves[0]

    if "parts" in entry:
        was_open &= not entry["parts"][0]["evaluations"]
        parts = _parts_without(entry, customer, about, was_open)
        is_answer_theirs, answer = parts != entry["parts"], "\n".join(part["answer"] for part in parts)
        first = next((part["evaluations"][0] for part in entry["parts"] if part["evaluations"]), entry)
    else:  # Releases 0.1 and 0.2 logged no parts.
        is_named = is_in_the_answer(entry["answer"], customer.case) or customer.is_named_in(entry["answer"], about)
        parts, answer, first = None, ERASED, entry
        is_answer_theirs = was_open or is_named or customer.is_subject_of(entry)
        is_answer_theirs |= entry["understood"]["case"] == customer.case

    rest = {key: value for key, value in entry.items() if key not in (*_OF_THE_DESK, *_OF_THE_OPEN_CASE, *_REBUILT)}
    naming = [key for key in rest if any(customer.is_named_in(text, about) for text in texts_in(rest[key]))]
    if taken := rest.get("taken"):  # It repeats the message before, which may have been said in their call.
        is_their_message = case_before == customer.case or any(
            customer.is_named_in(t, about, True) for t in texts_in(taken)
        )
        naming += ["taken", "alternatives"] * is_their_message
    is_text_theirs, is_case_theirs = customer.is_named_by(entry, about), customer.is_subject_of(entry)
    is_text_theirs |= case_before == customer.case and any(moves) and _says_more_before_moving_on(entry)
    references = _references(kept, customer, about)
    if not (is_answer_theirs or is_text_theirs or is_case_theirs or naming or references):
        return entry

    new = {key: value for key, value in entry.items() if key not in rest}
    if is_case_theirs:
        new = {key: value for key, value in new.items() if key not in _OF_THE_OPEN_CASE} | _NO_CASE
    for key, value in rest.items():
        if not (is_answer_theirs or is_case_theirs or key in naming or (is_text_theirs and key in _OF_THE_MESSAGE)):
            new[key] = value
        elif isinstance(value, list):
            new[key] = []
    new |= {} if parts is None else {"parts": parts}
    new["answer"] = answer if is_answer_theirs else entry["answer"]
    new["claims"] = [claim for claim in entry["claims"] if _is_of(claim, kept)]
    if "commands" in entry:
        new["commands"] = _commands_without(entry, customer, about, was_open or customer.is_subject_of(first))
    is_only_commands = entry["text"] == "\n".join(new.get("commands", ()))
    if is_text_theirs or ((is_answer_theirs or is_case_theirs) and not is_only_commands):
        nothing = {"nodes": [], "case": None, "top": None, "where": [], "join": "and", "changes": []}
        new |= {"text": ERASED, "understood": {"intents": entry["understood"]["intents"], **nothing}}
    return _blanking(new, references) if kept or cases_in(new) else None


def _says_more_before_moving_on(entry: Json) -> bool:
    """As in "she has lost her job, thanks. Next is 12", where the bot acted only on the end."""
    of_the_next = set(words_in(f"{entry['case'] or ''} {entry['understood']['case'] or ''}"))
    for clause in () if entry["text"].startswith("/") else re.split(r"[.,;!?](?!\d)|\n", entry["text"]):
        if of_the_next.intersection(words := words_in(clause)):
            return False
        if not _OF_MOVING_ON.issuperset(words):
            return True
    return False


def _parts_without(entry: Json, customer: Customer, about: set[str], is_their_call: bool) -> list[Json]:
    parts, typed = [], f"{entry['text']} {entry['understood']['case'] or ''}"
    for part in entry["parts"]:
        evaluations = [evaluation for evaluation in part["evaluations"] if not customer.is_subject_of(evaluation)]
        if part["evaluations"]:
            is_their_call = customer.is_subject_of(part["evaluations"][0])
        is_named = customer.case in part["other_cases"] or customer.is_named_in(part["answer"], about)
        is_named = is_named or customer.is_among(part["other_cases"], about)
        if is_their_call or is_named or evaluations != part["evaluations"]:
            # An id that was typed and never found may be a slip for theirs, or their name.
            others = [c for c in part["other_cases"] if c in about or not (c in typed or customer.is_among([c]))]
            subject = {"case": None, "hypothetical": False, "evaluations": []} if is_their_call else {}
            part = {"case": part["case"], "hypothetical": part["hypothetical"], "evaluations": evaluations} | subject
            part |= {"answer": ERASED, "other_cases": [case for case in others if case != customer.case]}
        parts.append(part)
    return parts


def _commands_without(entry: Json, customer: Customer, about: set[str], is_their_call: bool) -> list[str]:
    """The commands that were carried out while another case was open, or none."""
    kept, has_their_case = [], any(map(customer.is_subject_of, evaluations_in(entry)))
    for command in entry["commands"]:
        is_named = customer.is_named_in(command, about)
        if command.startswith(("/open", "/reopen")):
            is_of_another = command.partition(" ")[2].strip('"') in about
            is_their_call = is_named or (has_their_case and not is_of_another)
        kept += [] if is_their_call or is_named else [command]
    return kept


def _is_of(claim: Json, evaluations: list[Json]) -> bool:
    """Whether a claim's values are those of one of these cases, under its what-ifs."""
    for evaluation in evaluations:
        supposed = {change["feature"] for change in evaluation["what_ifs"]}
        if all(name in supposed or evaluation["inputs"].get(name) == value for name, value in claim["values"].items()):
            return True
    return False


def _references(evaluations: list[Json], customer: Customer, about: set[str]) -> set[str]:
    """Other cases' values that name the customer, as a column of guarantors may."""
    values = {text for evaluation in evaluations for text in texts_in(evaluation["inputs"])}
    return {value for value in values if len(value) >= _SHORTEST_REFERENCE and customer.is_named_in(value, about)}


def _blanking(value: Any, texts: set[str]) -> Any:
    if isinstance(value, dict):
        return {key: _blanking(inner, texts) for key, inner in value.items()}
    if isinstance(value, list):
        return [_blanking(inner, texts) for inner in value]
    return ERASED if isinstance(value, str) and value in texts else value
