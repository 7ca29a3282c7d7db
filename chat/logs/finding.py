"""Finding the logged turns that spoke of a case."""

import re

from .checking import Entry

_LIST_OF_IDS = re.compile(r"(?:confident mistakes: \w+|change sides are|\. It is|^It is) (.+)\.$", re.MULTILINE)
"""As releases 0.1 and 0.2 worded them."""


def speaks_of(entry: Entry, case: str, case_before: str | None) -> bool:
    """Whether the case was open, or was named in the answer. `case_before` is that of the agent's previous turn."""
    if entry.parts:
        return case == entry.case or any(case == part.case or case in part.other_cases for part in entry.parts)
    return case in (entry.case, entry.understood.case) or _left(entry, case_before) == case or _names(entry, case)


def _left(entry: Entry, case_before: str | None) -> str | None:
    """A turn without parts does not say whom it answered for before it opened a case. The turn before it does."""
    intents = [command.split()[0].lstrip("/") for command in entry.commands] or entry.understood.intents
    return case_before if "open" in intents and intents[0] != "open" else None


def _names(entry: Entry, case: str) -> bool:
    """A turn without parts holds the cases that it compared or listed only in its words."""
    named = rf"(?:^- |\b(?i:case|patient) ){re.escape(case)}(?![\w%-]|[.,]\d)"
    listed = (other for ids in _LIST_OF_IDS.findall(entry.answer) for other in re.split(", | and ", ids))
    return bool(re.search(named, entry.answer, re.MULTILINE)) or case in listed
