"""Going back to the state before a turn whose other readings are on offer."""

from msgspec.structs import replace

from .state import VERSION, Offer, State

_OF_THE_CALL = ("case", "typed", "what_ifs", "only", "exclude", "bounds", "closed")


def offering(before: State, after: State, offer: Offer) -> Offer:
    """The offer, with what it takes to go back from one state to the other. Only the fields that differ are kept."""
    fields = (name for name in State.__struct_fields__ if name != "offer")
    changed = {name: getattr(before, name) for name in fields if getattr(before, name) != getattr(after, name)}
    return replace(offer, changed=tuple(changed), before=replace(State(VERSION), **changed))


def before_the_offer(state: State) -> State:
    """The state before the turn that made the offer."""
    offer = state.offer
    earlier = {name: getattr(offer.before, name) for name in offer.changed} if offer else {}
    return replace(state, **earlier | {"offer": None})


def changed_the_call(offer: Offer) -> bool:
    """Whether the turn changed the open case, its what-ifs or the limits on advice."""
    return not set(offer.changed).isdisjoint(_OF_THE_CALL)
