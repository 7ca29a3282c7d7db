"""How far slow arithmetic on many rows has got, for a shell that wants to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener = ContextVar[Callable[[float], object]]("listener", default=lambda _rows: None)


def advance(rows: float) -> None:
    """Report work that is worth so many rows."""
    _listener.get()(rows)


@contextmanager
def listening(listener: Callable[[float], object]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
