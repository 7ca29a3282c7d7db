"""The intent layer, one `Conversation`, and thin shells around it. Names are imported on first use."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .conversation import Conversation

__all__ = ["Conversation"]


def __getattr__(name: str) -> Any:
    if name != "Conversation":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .conversation import Conversation

    return Conversation
