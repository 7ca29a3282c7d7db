"""A conversation as the app and the page show it: one call after another, of which only the last is live."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..replying.turn import Letter, Link, Part, Turn


@dataclass
class Exchange:
    """A message, with those parts of its reply that fell in one call."""

    number: int
    text: str
    first_part: int
    """The place of the first of `parts` among all those of the turn."""
    in_words: str = ""
    """What it asks, if it is a slash command."""
    parts: list[Part] = field(default_factory=list)
    how_read: str = ""
    """Only the turn's last exchange says it."""

    @property
    def is_of_many(self) -> bool:
        return all(part.is_of_many and not part.changes_the_call for part in self.parts)


@dataclass
class Call:
    """The exchanges while one case was open or, if `heading` is empty, while none was."""

    heading: str
    exchanges: list[Exchange] = field(default_factory=list)


class Calls:
    """The turns by call, and what of them may still be passed on to a customer."""

    def __init__(self, turns: Sequence[Turn], is_caller_in_doubt: bool = False, first: int = 0) -> None:
        """`first` is the number of the first of the turns, which may be only a conversation's latest."""
        self.all: list[Call] = []
        self._last, self._is_caller_in_doubt = first + len(turns) - 1, is_caller_in_doubt
        self._alternatives = turns[-1].alternatives if turns else []
        for number, turn in enumerate(turns, first):
            for place, part in enumerate(turn.replies):
                if part.changes_the_call or not self.all:
                    self.all.append(Call(part.call_heading))
                exchanges = self.all[-1].exchanges
                if not exchanges or exchanges[-1].number != number:
                    exchanges.append(Exchange(number, turn.text, place, turn.in_words))
                exchanges[-1].parts.append(part)
                exchanges[-1].how_read = turn.how_read if place == len(turn.replies) - 1 else ""

    def may_copy(self, call: Call, exchange: Exchange, part: Part) -> bool:
        """What was asked for in the very message that ended a call can be copied until the next message."""
        is_live = call is self.all[-1] or not call.heading or exchange.is_of_many or exchange.number == self._last
        return is_live and not (self._is_caller_in_doubt and part.heading)

    def links(self, call: Call, exchange: Exchange, part: Part) -> list[Link]:
        """Those that can still be clicked: a choice until the next message, and a plan during its call."""
        is_live = call is self.all[-1]
        holds = {
            "choice": exchange.number == self._last,
            "yes": exchange.number == self._last,
            "more": part is self.all[-1].exchanges[-1].parts[-1],
            "plan": is_live and not self._is_caller_in_doubt,
            "case": is_live or not call.heading or exchange.is_of_many,
        }
        links = [link for link in part.links if holds[link.kind]]
        if links and links[0].kind == "choice" and len(links) == len(self._alternatives):
            # An alternative also carries out the rest of the message.
            return [replace(link, message=f"/other {number}") for number, link in enumerate(links, 1)]
        return links

    def live_link(self, link: Link) -> Link | None:
        """The link as it can be clicked now, if it still can."""
        parts = ((call, exchange, part) for call in self.all for exchange in call.exchanges for part in exchange.parts)
        held = (found for found in parts if any(link is other for other in found[2].links))
        return next((live for found in held for live in self.links(*found) if live.text == link.text), None)

    @property
    def other_readings(self) -> list[str]:
        """The labels of the last turn's alternatives, unless its answer lists them as choices."""
        links = self.all[-1].exchanges[-1].parts[-1].links if self.all else ()
        is_listed = sum(link.kind == "choice" for link in links) == len(self._alternatives)
        return [] if is_listed else [alternative["label"] for alternative in self._alternatives]

    @property
    def last_answer(self) -> list[Part]:
        """The parts of the last turn that may be copied."""
        return [
            part
            for call in self.all
            if (exchange := call.exchanges[-1]).number == self._last
            for part in exchange.parts
            if self.may_copy(call, exchange, part)
        ]

    @property
    def notice(self) -> Letter | None:
        """The latest notice of the call that is live."""
        if not self.all or self._is_caller_in_doubt:
            return None
        parts = (part for exchange in self.all[-1].exchanges[::-1] for part in exchange.parts[::-1])
        return next((part.notices[-1] for part in parts if part.notices), None)
