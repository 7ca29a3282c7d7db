"""The one error that bad input raises, and help in wording it."""

import importlib.util
import warnings
from collections.abc import Callable, Iterable

from rapidfuzz import fuzz

Notify = Callable[[str], object]
"""Receives a warning or a line of progress. The shells send these to standard error."""


class InputError(ValueError):
    """A file, argument or value cannot be used. The message names the cause."""


def ignore(_message: str) -> None:
    """A `Notify` for callers that want no notices."""


def warn(message: str) -> None:
    """A `Notify` for callers in Python."""
    warnings.warn(message, UserWarning, stacklevel=2)


def quoted(value: object, width: int = 60) -> str:
    """A user's text, short and on one line, to place in a message."""
    text = str(value)
    return repr(text if len(text) <= width else text[:width] + "…")


def nearest(name: str, choices: Iterable[str]) -> str | None:
    wanted = name[:200].casefold()
    return max(
        choices, key=lambda c: fuzz.WRatio(wanted, c.casefold()) + fuzz.ratio(wanted, c.casefold()), default=None
    )


def unknown(what: str, name: str, choices: Iterable[str], where: str = "") -> InputError:
    """The error for a name that is not among `choices`, with the nearest one."""
    choices = list(choices)
    message = f"{where}{': ' if where else ''}there is no {what} {quoted(name)}."
    if (close := nearest(name, choices)) is not None:
        message += f" The nearest is {quoted(close)}."
    if 1 < len(choices) <= 8:
        message += f" The choices are {', '.join(map(quoted, choices))}."
    return InputError(message)


def require_extra(extra: str, module: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise InputError(
            f"{purpose} needs the extra '{extra}', which is not installed. "
            f'In whyrisk\'s folder, run: pip install ".[{extra}]"'
        )
