"""whyrisk log show, export and verify"""

import json
from argparse import Namespace
from datetime import datetime

from ....models.loading import load
from ....templates.describing import plain
from ...logs.checking import Entry, entry_of, verify
from ...logs.finding import speaks_of
from ...logs.writing import rows_of
from .output import notify


def _lines(number: int, entry: Entry) -> list[str]:
    """A turn to read. Where its parts differ in their case, or in being hypothetical, each is labelled."""
    labels = [f"case {part.case or '-'}{' (hypothetical)' * part.hypothetical}" for part in entry.parts]
    cases = dict.fromkeys(label for label, part in zip(labels, entry.parts, strict=True) if part.evaluations)
    whose = ", ".join(cases) or f"case {entry.case or '-'}"
    heading = f"#{number}  {entry.time}  agent {entry.agent or '-'}  {whose}"
    labelled = "\n".join(f"[{label}]\n{part.answer}" for label, part in zip(labels, entry.parts, strict=True))
    return [heading, f"> {entry.text}", *(labelled if len(set(labels)) > 1 else entry.answer).splitlines(), ""]


def log(options: Namespace) -> int:
    if options.action == "verify":
        found = verify(options.file, load(options.model) if options.model else None)
        for fault in found.faults:
            print(plain(fault))
        if not found.faults:
            again = f" {found.recomputed:,} decisions were computed again, and agree." if options.model else ""
            print(f"The chain of {found.turns:,} turns is intact.{again} Its last hash is {found.last_hash}")
        if found.of_other_models:
            notify(f"{found.of_other_models:,} turns were answered by another model, and were not computed again.")
        return int(bool(found.faults))
    is_any, last_cases = False, dict[str | None, str | None]()
    for number, record, link in rows_of(options.file):
        entry = entry_of(number, record)
        is_wanted = options.case is None or speaks_of(entry, options.case, last_cases.get(entry.agent))
        is_wanted &= options.agent in (None, entry.agent)
        last_cases[entry.agent] = entry.case
        if not is_wanted or (options.since and datetime.fromisoformat(entry.time) < options.since):
            continue
        is_any = True
        if options.action == "export":
            print(json.dumps({"number": number, **json.loads(record), "hash": link}))
        else:
            print(*map(plain, _lines(number, entry)), sep="\n")
    if not is_any:
        notify("No logged turn matches.")
    return 0
