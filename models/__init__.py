"""Tables, dictionaries and each kind of model. Each name is imported on first use, so that `--help` is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base.errors import InputError
    from .cam.estimator import CAMClassifier
    from .causal.model import CausalModel
    from .loading import load
    from .wrapped.wrap import wrap

__all__ = ["CAMClassifier", "CausalModel", "InputError", "load", "wrap"]
_HOMES = {
    "CAMClassifier": ".cam.estimator",
    "CausalModel": ".causal.model",
    "InputError": ".base.errors",
    "load": ".loading",
    "wrap": ".wrapped.wrap",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
