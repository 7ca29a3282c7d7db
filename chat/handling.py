"""Handling one message: its requests are read and carried out in order, and its other readings are kept on offer."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

from ..models.base.errors import InputError
from ..models.cases.sources import id_on_file
from . import held_disputes
from .answers.applying import Step, carried_out
from .commands.base import Unknown
from .commands.call import Dispute, Notice, Open
from .commands.meta import Other, Social
from .commands.one_case import are_both_sides
from .dialogue.context import Context
from .dialogue.offers import before_the_offer, changed_the_call, offering
from .dialogue.requests import Framing, Request, Resolved, Slot
from .dialogue.roles import NotAllowed
from .dialogue.state import Heard, Offer, Reading
from .readers.alternatives import MOST, alternatives_to
from .readers.language_model.prompt import heard_after
from .readers.reading import Pending, Readers, ReadMessage, ReadRequest
from .replying.readings import Readings, told_apart
from .resolving.cases import is_open


@dataclass(frozen=True)
class Handled:
    steps: list[Step]
    after: Context
    readings: Readings
    opening: Step | None = None
    """That of a case which was given beside the message."""
    disputed: str = ""
    """The words of any dispute that it notes. They may be those of an earlier message."""
    drops_a_dispute: bool = False


def handled(text: str, readers: Readers, before: Context, case: str | None = None) -> Handled:
    """The message's steps, after opening `case`."""
    with suppress(InputError):  # The opening reports a database that is down.
        case = case and id_on_file(before.resources.source, case.strip())
    message = _after_opening(case, text, readers, before)
    steps, after, taken_from = message.steps, message.after, message.readings.taken_from
    words = taken_from[0].text if taken_from else held_disputes.words_of_a_dispute(text, before.state, steps)
    is_back = any(Other("none") in step.done for step in steps[-1:])  # Going back restores the words too.
    heard = after.state.disputed if is_back else Heard(words)
    waiting = heard if held_disputes.with_a_dispute(after.state.choices) else None
    if waiting != after.state.disputed:
        earlier, offer, after = before_the_offer(after.state), after.state.offer, after.after(disputed=waiting)
        after = after.after(offer=offer and offering(earlier, after.state, offer))
    is_dropped = message.drops_a_dispute or held_disputes.is_dropped(before.state, steps)
    return replace(message, after=after, disputed=words, drops_a_dispute=is_dropped)


def _after_opening(case: str | None, text: str, readers: Readers, before: Context) -> Handled:
    """The opening has a step only if there is more to say of it."""
    if case is None or (is_open(case, before) and text.strip()):
        return _one_case_at_a_time(_read_and_carried_out(text, readers, before))
    request = Request("open", (Slot("case", value=case),))
    opening = carried_out(before, Resolved(request, (Open(case),)))
    if opening.has_failed or not text.strip():
        return Handled([opening], opening.after.after(offer=None), Readings("exact"), opening)
    message = _read_and_carried_out(text, readers, opening.after)
    steps = [opening, *message.steps] if before.has_case else message.steps
    return _one_case_at_a_time(replace(message, steps=steps, opening=opening))


def _one_case_at_a_time(message: Handled) -> Handled:
    """An agent's message stops where it would open a second case, so that a list of ids gives no list of cases."""
    steps = message.steps
    openings = [at for at, step in enumerate(steps) if step.after.state.case not in (None, step.before.state.case)]
    if len(openings) < 2 or message.after.resources.may_ask_about_many:
        return message
    second = steps[openings[1]]
    refused = carried_out(second.before, replace(second.resolved, failure=NotAllowed("two_cases")))
    after, readings = refused.after.after(offer=None), Readings(message.readings.read_by)
    return Handled([*steps[: openings[1]], refused], after, readings, message.opening)


def _read_and_carried_out(text: str, readers: Readers, before: Context) -> Handled:
    message = readers.read(text, before)
    found, left = _in_order(text, message, before)
    if not held_disputes.with_a_dispute((*found.after.state.choices, *(step.done for step in found.steps))):
        is_dropped = any(held_disputes.is_a_dispute(request, found.steps[-1].before) for request in left)
        found = replace(found, drops_a_dispute=is_dropped)
    if readers.language_model is None:
        return found
    return replace(found, after=found.after.after(heard=heard_after(text, message.written, found.steps)))


def _in_order(text: str, message: ReadMessage, before: Context) -> tuple[Handled, list[Pending]]:
    """Carry out the message's requests in order, up to the first that fails. Also gives those that were not tried."""
    requests, context, read, steps = message.requests, before, list[ReadRequest](), list[Step]()
    for number, request in enumerate(requests, 1):
        read.append(request.read(context))
        if not read[-1].resolved.is_chatter or not (steps or number < len(requests)):
            steps += _carried_out(context, read[-1].resolved)
            context = steps[-1].after
            if steps[-1].has_failed:
                break
    return _with_its_offer(text, message, read, steps, before), requests[len(read) - read[-1].is_held_back :]


def _with_its_offer(
    text: str, message: ReadMessage, read: list[ReadRequest], steps: list[Step], before: Context
) -> Handled:
    requests, context = message.requests, steps[-1].after
    readings = Readings(requests[-1].read_by, message.fault)
    done = tuple(s.done for s in steps if not s.has_failed and not isinstance(s.done[-1], Social | Unknown))
    on_offer = next((request.resolved for request in read if request.resolved.request.act == "other"), None)
    if on_offer and before.state.offer:
        return _after_other(on_offer, steps, before, readings)
    if requests[-1].guard is None:
        is_unchanged = context.after(offer=before.state.offer).state == before.state
        return Handled(steps, context if is_unchanged else context.after(offer=None), readings)
    alternatives = () if _is_final(steps) else alternatives_to(read, message)
    alternatives = told_apart(alternatives, done, read[-1].choices, context)
    if read[-1].is_held_back and not alternatives:
        return Handled(steps, context.after(offer=None), replace(readings, done=done))
    after = _offering(before, steps, Offer(text, done, alternatives))
    return Handled(steps, after, replace(readings, done=done, alternatives=alternatives, choices=read[-1].choices))


def _taken(resolved: Resolved, offer: Offer | None) -> Reading:
    """The alternative that the request takes. Empty if it takes none."""
    match resolved.commands:
        case (Other(step=int(number)),) if offer:
            return offer.alternatives[number - 1]
    return ()


def _carried_out(context: Context, resolved: Resolved) -> Iterator[Step]:
    """The steps of a request or, if it takes an alternative, those of each request of that."""
    offer, requests = context.state.offer, [resolved]
    if taken := _taken(resolved, offer):
        requests = [Resolved(Request("pick"), commands) for commands in ((Other("none"), *taken[0]), *taken[1:])]
    is_a_mere_swap = bool(taken and offer and not changed_the_call(offer))
    for request in chain(*map(_answered_apart, requests)):
        step = carried_out(context, request)
        yield replace(step, done=tuple(c for c in step.done if not (is_a_mere_swap and isinstance(c, Other))))
        if step.has_failed:
            return
        context = step.after


def _answered_apart(resolved: Resolved) -> list[Resolved]:
    """A step answers only its last command, so each side of "for and against" has its own, with no yes or no."""
    if not are_both_sides(resolved.commands):
        return [resolved]
    plain = replace(resolved, framing=Framing(person=resolved.framing.person))
    return [replace(plain, commands=plain.commands[:-1], passed_over=()), replace(plain, commands=plain.commands[-1:])]


def _after_other(resolved: Resolved, steps: list[Step], before: Context, readings: Readings) -> Handled:
    """The readings that were not taken stay on offer, and the one that was taken back comes last among them."""
    offer, earlier = before.state.offer, before.having(before_the_offer(before.state))
    assert offer
    if steps[0].has_failed and steps[0].after.state.offer:
        return Handled(steps, _offering(earlier, steps, offer), readings)
    taken = _taken(resolved, offer)
    readings = replace(readings, done=taken, taken_from=(offer, earlier) if taken else None)
    if len(steps) != len(taken) + sum(map(are_both_sides, taken)) or _is_final(steps):
        return Handled(steps, steps[-1].after.after(offer=None), readings)
    rest = tuple(reading for reading in (*offer.alternatives, offer.done) if reading and reading != taken)[:MOST]
    after = _offering(earlier, steps, Offer(offer.text, taken, rest))
    back = ((Other("none"),),) if after.state.offer and changed_the_call(after.state.offer) else ()
    return Handled(steps, after, replace(readings, alternatives=rest, first=back))


def _is_final(steps: list[Step]) -> bool:
    """A dispute is on record, and a notice may be on its way, so a turn that gave either is never taken back."""
    return any(isinstance(command, Dispute | Notice) for command in chain(*(step.done for step in steps)))


def _offering(before: Context, steps: list[Step], offer: Offer) -> Context:
    after, is_closed = steps[-1].after, steps[-1].has_failed and bool(steps[-1].done)
    if before.has_case and (is_closed or after.state.is_caller_in_doubt):
        before = before.after(is_caller_in_doubt=True)  # To go back does not settle who is on the line.
    kept = None if _is_final(steps) else offering(before.state, after.state, offer)
    return after.after(offer=kept if kept and (kept.alternatives or changed_the_call(kept)) else None)
