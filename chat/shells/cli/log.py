"""whyrisk log show, export, verify and erase"""

import json
from argparse import Namespace
from collections.abc import Iterator

from ....models.loading import load
from ....templates.describing import plain
from ...logs.chains import Place
from ...logs.checking import Entry, Verification, verify
from ...logs.finding import turns_in
from .erase import erase
from .output import notify


def _lines(number: int, entry: Entry) -> list[str]:
    """A turn to read. Where its parts differ in their case, or in being hypothetical, each is labelled."""
    labels = [f"case {part.case or '-'}{' (hypothetical)' * part.hypothetical}" for part in entry.parts]
    cases = dict.fromkeys(label for label, part in zip(labels, entry.parts, strict=True) if part.evaluations)
    whose = ", ".join(cases) or f"case {entry.case or '-'}"
    heading = f"#{number}  {entry.time}  agent {entry.agent or '-'}  {whose}"
    labelled = "\n".join(f"[{label}]\n{part.answer}" for label, part in zip(labels, entry.parts, strict=True))
    return [heading, f"> {entry.text}", *(labelled if len(set(labels)) > 1 else entry.answer).splitlines(), ""]


def _erasures(found: Verification) -> Iterator[str]:
    for number, erasure in found.links.erasures.items():
        what = f"all before {erasure.before}" if erasure.before else "one customer"
        count = sum(last - first + 1 for first, last in erasure.turns)
        yield f"#{number}  {erasure.time}  {erasure.by or '-'} erased {what}, which altered {count:,} records."


def _verify(options: Namespace) -> int:
    model, checked = load(options.model) if options.model else None, []
    for chain in Place(options.file).chains():
        checked.append(found := verify(chain, model))
        again = f" {found.recomputed:,} decisions were computed again, and agree." if model else ""
        intact = f"The chain of {found.turns:,} turns is intact.{again} Its last hash is {found.links.last_hash}"
        for line in found.links.faults or [intact, *_erasures(found)]:
            print(plain(f"{chain.month}: {line}" if chain.month else line))
    if of_other_models := sum(found.of_other_models for found in checked):
        notify(f"{of_other_models:,} turns were answered by another model, and were not computed again.")
    if of_other_models and not any(found.recomputed for found in checked):
        print("No turn in this log was answered by that model: their model hashes differ.")
        return 1
    return int(any(found.links.faults for found in checked))


def _export_alternatives(options: Namespace) -> int:
    from ..recording import script_of_alternatives

    turns = turns_in(Place(options.file), options.case, options.agent, options.since)
    if script := script_of_alternatives(turn.entry for turn in turns):
        print(script, end="")
    else:
        notify("No logged turn took an alternative.")
    return 0


def log(options: Namespace) -> int:
    if options.action == "verify":
        return _verify(options)
    if options.action == "erase":
        return erase(options)
    if options.action == "export" and options.alternatives:
        return _export_alternatives(options)
    turn = None
    for turn in turns_in(Place(options.file), options.case, options.agent, options.since):
        if options.action == "export":
            month = {"month": turn.month} if turn.month else {}
            print(json.dumps({**month, "number": turn.number, **json.loads(turn.record), "hash": turn.hash}))
        else:
            print(*map(plain, _lines(turn.number, turn.entry)), sep="\n")
    if turn is None:
        notify("No logged turn matches.")
    return 0
