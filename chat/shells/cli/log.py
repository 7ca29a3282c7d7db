"""whyrisk log show, export and verify"""

import json
from argparse import Namespace
from datetime import datetime

from ....models.loading import load
from ....templates.describing import plain
from ...logs.checking import entry_of, verify
from ...logs.writing import rows_of
from .output import notify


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
    is_any = False
    for number, record, link in rows_of(options.file):
        entry = entry_of(number, record)
        is_wanted = all(getattr(options, name) in (None, getattr(entry, name)) for name in ("case", "agent"))
        if not is_wanted or (options.since and datetime.fromisoformat(entry.time) < options.since):
            continue
        is_any = True
        if options.action == "export":
            print(json.dumps({"number": number, **json.loads(record), "hash": link}))
        else:
            heading = f"#{number}  {entry.time}  agent {entry.agent or '-'}  case {entry.case or '-'}"
            print(*map(plain, [heading, f"> {entry.text}", *entry.answer.splitlines(), ""]), sep="\n")
    if not is_any:
        notify("No logged turn matches.")
    return 0
