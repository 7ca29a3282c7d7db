"""The page's pictures. A browser fetches each after its answer, and another process draws it, so no turn waits."""

import hashlib
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlencode

import msgspec
from aiohttp import web

from ....templates import pictures
from ....templates.pictures.kinds import Picture
from ....templates.pictures.sizes import NARROW, WIDE
from .visit import Routes, Visit, text_response

PATH = "/picture"
_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox"}
_MOST_KEPT = 512


class _Painter:
    """The drawing process. It starts with the first picture, and again if it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def drawn(self, picture: Picture, width: int) -> str:
        with self._lock, suppress(OSError, msgspec.DecodeError):
            if self._process is None or self._process.poll() is not None:
                command = [sys.executable, "-P", "-m", pictures.__name__]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert self._process.stdin and self._process.stdout
            self._process.stdin.write(msgspec.json.encode([picture, width]) + b"\n")
            self._process.stdin.flush()
            if not (line := self._process.stdout.readline()):
                self._process.wait()
            return msgspec.json.decode(line, type=str)
        raise web.HTTPServiceUnavailable(text="The picture could not be drawn.")


_drawn = lru_cache(_MOST_KEPT)(_Painter().drawn)


def _name_of(picture: Picture) -> str:
    """It follows from what the picture shows, so an address never gives another, such as the next caller's."""
    return hashlib.sha256(msgspec.json.encode(picture)).hexdigest()[:16]


def address_of(key: str, turn: int, picture: Picture, width: int) -> str:
    query = {"c": key, "turn": turn, "name": _name_of(picture), "width": width}
    return f"{PATH[1:]}?{urlencode(query)}"


def picture(visit: Visit) -> web.Response:
    tab, turn = visit.desk.tab(visit.user, visit.query.get("c", "")), visit.query.get("turn", "")
    turns = visit.desk.turns(tab, int(turn), int(turn) + 1) if tab and turn.isdecimal() and len(turn) < 10 else []
    for one in (one for found in turns for one in found.pictures):
        if _name_of(one) == visit.query.get("name"):
            image = _drawn(one, NARROW if visit.query.get("width") == str(NARROW) else WIDE)
            return text_response(image, "image/svg+xml", headers=_HEADERS)
    raise web.HTTPNotFound(text="There is no such picture.")


ROUTES: Routes = {("GET", PATH): picture}
