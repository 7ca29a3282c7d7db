"""What a route gets, once the server has checked who asks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web

from ...dialogue.roles import User
from .desk import Desk


@dataclass(frozen=True)
class Visit:
    desk: Desk
    user: User | None
    """None on a desk without users."""
    query: Mapping[str, str]
    body: bytes
    may_sign_out: bool

    @property
    def form(self) -> dict[str, str]:
        return form_in(self.body)


Routes = dict[tuple[str, str], Callable[[Visit], web.Response]]
"""By method and path. Each runs in a thread."""


def form_in(body: bytes) -> dict[str, str]:
    return dict(parse_qsl(body.decode(errors="replace")))


def text_response(text: str, content_type: str = "text/html", **options: Any) -> web.Response:
    return web.Response(body=text.encode(errors="replace"), content_type=content_type, charset="utf-8", **options)


def redirect(address: str) -> web.Response:
    return web.Response(status=303, headers={"Location": address})
