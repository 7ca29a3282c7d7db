"""Every kind of command, as the modules of this folder define them."""

import operator
from functools import reduce
from typing import TYPE_CHECKING

from . import base, call, changes, many_cases, meta, one_case, policy
from .base import Command, intent_of

KINDS: dict[str, type[Command]] = {
    intent_of(kind): kind
    for module in (one_case, policy, changes, call, many_cases, meta, base)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Command) and hasattr(kind, "summary")
}
INTENTS = (*KINDS, "more", "clarify")
"""`more` resolves to the command that it goes on with, and `clarify` is the bot's question back."""
SLASH_COMMANDS = [f"/{intent}" for intent in INTENTS if intent not in ("social", "clarify", "unknown")]

if TYPE_CHECKING:
    AnyCommand = Command
else:
    AnyCommand = reduce(operator.or_, KINDS.values())  # msgspec needs the union to read a command from JSON.
