"""Finding logged turns by case, by agent and by time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from ...models.base.errors import InputError, quoted
from .chains import Chain, Place
from .checking import Entry, entry_of
from .links import marks_of

_LIST_OF_IDS = re.compile(r"(?:confident mistakes: \w+|change sides are|\. It is|^It is) (.+)\.$", re.MULTILINE)
"""As releases 0.1 and 0.2 worded them."""


@dataclass(frozen=True)
class LoggedTurn:
    month: str | None
    """In a folder, the name of its file. Each file numbers its turns from 1."""
    number: int
    entry: Entry
    record: str
    hash: str

    @property
    def cursor(self) -> str:
        return f"{self.month}.{self.number}" if self.month else str(self.number)


def turns_in(
    place: Place, case: str | None = None, agent: str | None = None, since: datetime | None = None
) -> Iterator[LoggedTurn]:
    """The turns that meet every condition given, oldest first."""
    turns = (turn for chain in place.chains(since) for turn in _matching(chain, case, agent))
    return (turn for turn in turns if since is None or turn.entry.moment >= since)


def latest(
    place: Place, case: str | None = None, agent: str | None = None, most: int = 50, before: str | None = None
) -> list[LoggedTurn]:
    """The newest such turns first. `before` is the `cursor` of the last turn of the page before."""
    if not (cursor := re.fullmatch(r"(?:(\d{4}-\d\d)\.)?(\d{1,18})?", before or "", re.ASCII)):
        raise InputError(f"{quoted(before)} is no place in the log.")
    month, number = cursor[1], int(cursor[2]) if cursor[2] else None
    chains = [chain for chain in place.chains()[::-1] if not month or (chain.month or "") <= month]
    pages = (_matching(chain, case, agent, number if chain.month == month else None, True) for chain in chains)
    return list(islice((turn for page in pages for turn in page), most))


def _matching(
    chain: Chain, case: str | None, agent: str | None, past: int | None = None, backwards: bool = False
) -> Iterator[LoggedTurn]:
    term = ("case", case) if case is not None else ("agent", agent) if agent is not None else None
    for number, record, link in chain.rows(term, past, backwards):
        if not marks_of(record).is_a_turn or agent not in (None, (entry := entry_of(number, record)).agent):
            continue
        if (
            case is None
            or speaks_of(entry, case)
            or (answers_then_opens(entry) and case == _open(chain, number, entry))
        ):
            yield LoggedTurn(chain.month, number, entry, record, link)


def speaks_of(entry: Entry, case: str) -> bool:
    """Whether the case was open, or was named in the answer."""
    if entry.parts:
        return case == entry.case or any(case == part.case or case in part.other_cases for part in entry.parts)
    return case in (entry.case, entry.understood.case) or is_in_the_answer(entry.answer, case)


def answers_then_opens(entry: Entry) -> bool:
    """A turn without parts does not say whom it answered for before it opened a case. The turn before it does."""
    intents = [command.split()[0].lstrip("/") for command in entry.commands] or entry.understood.intents
    return not entry.parts and "open" in intents and intents[0] != "open"


def _open(chain: Chain, number: int, entry: Entry) -> str | None:
    """The case that the agent's previous turn left open."""
    return next(
        (turn.entry.case for turn in _matching(chain, None, None, number, True) if turn.entry.agent == entry.agent),
        None,
    )


def is_in_the_answer(answer: str, case: str) -> bool:
    """A turn without parts holds the cases that it compared or listed only in its words."""
    named = rf"^- {re.escape(case)}(?=[:;]|$)|\b(?i:case|patient) {re.escape(case)}(?![\w%-]|[.,]\d)"
    listed = (other for ids in _LIST_OF_IDS.findall(answer) for other in re.split(", | and ", ids))
    return bool(re.search(named, answer, re.MULTILINE)) or case in listed
