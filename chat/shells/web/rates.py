"""Keeping one user from taking up the server."""

import asyncio
import math
import time

from aiohttp import web

from ....models.base import limits
from ...dialogue.roles import User

_AT_ONCE = 2


class Allowance:
    """A minute's requests may come at once, and are given back evenly."""

    def __init__(self, user: User | None) -> None:
        self._most = limits.REQUESTS_A_MINUTE if user else limits.REQUESTS_A_MINUTE_WITHOUT_USERS
        self._left, self._counted_at = float(self._most), time.monotonic()
        self.working = asyncio.Semaphore(_AT_ONCE if user else self._most)
        """A user's further requests wait here, and not ahead of other users' for a thread."""

    def spend(self) -> None:
        now = time.monotonic()
        self._left, self._counted_at = min(self._left + (now - self._counted_at) * self._most / 60, self._most), now
        if self._left < 1:
            wait = math.ceil((1 - self._left) * 60 / self._most)
            text = f"That is above the limit of {self._most:,} requests a minute. Try again in a moment."
            raise web.HTTPTooManyRequests(text=text, headers={"Retry-After": str(wait)})
        self._left -= 1
