"""One `Conversation`, the steps of its turn, and thin shells around it. Names are imported on first use."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .shells.python import Conversation

__all__ = ["Conversation"]


def __getattr__(name: str) -> Any:
    if name != "Conversation":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .shells.python import Conversation

    return Conversation
