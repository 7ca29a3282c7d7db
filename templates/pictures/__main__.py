"""The process that draws for the page: for each line of JSON with a picture and a width, a line with its SVG."""

import os
import signal
import sys

import msgspec

from .kinds import Picture

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends when the server closes its input.
    if hasattr(os, "nice"):
        os.nice(10)  # Answers go first.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # If the server is killed, it ends without a traceback.
    from .svg import drawn

    for line in sys.stdin.buffer:
        image = drawn(*msgspec.json.decode(line, type=tuple[Picture, int]))
        sys.stdout.buffer.write(msgspec.json.encode(image) + b"\n")
        sys.stdout.buffer.flush()
