"""The entry point: results on standard output, notices on standard error, and a fixed exit status."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from ....models.base.errors import InputError
from .arguments import build_parser

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""At the usual 700, a tenth of the start goes on collecting what the imports still need."""
_MODULES = {"ask": "talk", "replay": "talk", "chat": "talk", "serve": "talk", "fit": "making", "wrap": "making"}


def run(arguments: Sequence[str]) -> int:
    options = build_parser().parse_args(arguments or ["chat", "loans"])
    try:
        if options.command == "ask" and not all(text.startswith("/") for text in options.questions):
            from ...readers.networks import load_meanwhile

            load_meanwhile()
        module = import_module(f".{_MODULES.get(options.command, options.command)}", __package__)
        status = getattr(module, options.command)(options) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Else Python complains again at exit.
        return 141
    except (InputError, OSError, MemoryError) as error:
        from .output import notify

        notify(f"whyrisk: {str(error) or 'there is not enough memory for this.'}")
        return 2
    except KeyboardInterrupt:
        return 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # As an exception, a request to stop lets half-written files be removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] == ["score"]:
        # LightGBM and XGBoost do without scikit-learn if it is absent, and importing it doubles the start.
        sys.modules["sklearn"] = None  # pyright: ignore[reportArgumentType]
    status = run(sys.argv[1:])
    gc.freeze()  # What is left need not be searched for cycles on the way out.
    sys.exit(status)
