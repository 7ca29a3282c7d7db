"""Notices and progress, on standard error."""

import sys
from argparse import Namespace

from ....models.tables.reader import ReadOptions
from ....templates.describing import plain


def notify(message: str) -> None:
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + plain(message), file=sys.stderr, flush=True)


def progress(message: str) -> None:
    """Show progress. An empty message counts one more step of the task that was last named."""
    if message:
        notify(message)
    elif sys.stderr.isatty():
        print(".", end="", file=sys.stderr, flush=True)


def read_options(options: Namespace) -> ReadOptions:
    return ReadOptions(options.encoding, options.decimal, options.dates, options.query, options.sheet)
