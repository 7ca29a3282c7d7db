"""Tables, dictionaries and each kind of model. Each name is imported on first use, so that `--help` is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .causal.model import CausalModel
    from .errors import InputError
    from .estimator import CAMClassifier
    from .loading import load
    from .wrapping.wrap import wrap

__all__ = ["CAMClassifier", "CausalModel", "InputError", "load", "wrap"]
_HOMES = {
    "CAMClassifier": ".estimator",
    "CausalModel": ".causal.model",
    "InputError": ".errors",
    "load": ".loading",
    "wrap": ".wrapping.wrap",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
