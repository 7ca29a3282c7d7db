"""One request to an OpenAI-compatible server. No error from here quotes the key, the address or the reply."""

import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from time import monotonic
from typing import Any, Literal

import msgspec
from yarl import URL

from ....models.base import limits
from ....models.base.errors import InputError

KEY_VARIABLE = "WHYRISK_READER_KEY"
SECONDS_TO_WAIT = 10.0
_MOST_TOKENS = 400
_FIRST_PAUSE, _LONGEST_PAUSE = 30.0, 300.0
_SLOW_FAILURE, _QUICK_FAILURES = 1.0, 3
"""The server is left alone after one failure that took so many seconds, or after so many quicker ones in a row."""

Cause = Literal["timeout", "unreachable", "status", "paused", "unreadable", "unnamed"]


class ReaderFault(Exception):
    """The language model gave no reading that can be used. `how_read.j2` words each cause."""

    def __init__(self, cause: Cause, status: int | None = None) -> None:
        super().__init__(cause)
        self.cause, self.status = cause, status


class _Content(msgspec.Struct):
    content: str


class _Choice(msgspec.Struct):
    message: _Content


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class _Breaker:
    """Keeps turns from waiting for a server that is down. After each pause, one turn alone tries it again."""

    def __init__(self) -> None:
        self._lock, self._failures, self._pause, self._until = threading.Lock(), 0, 0.0, 0.0

    def check(self, seconds_to_wait: float) -> None:
        with self._lock:
            if monotonic() < self._until:
                raise ReaderFault("paused")
            if self._pause:
                self._until = monotonic() + seconds_to_wait

    def succeeded(self) -> None:
        with self._lock:
            self._failures, self._pause, self._until = 0, 0.0, 0.0

    def failed(self, is_slow: bool, was_paused: bool) -> None:
        """Only a failure after a pause lengthens it, and not each of the turns that were waiting together."""
        with self._lock:
            self._failures += 1
            if is_slow or was_paused or self._failures >= _QUICK_FAILURES:
                self._pause = min(self._pause * (1 + was_paused), _LONGEST_PAUSE) or _FIRST_PAUSE
                self._until = monotonic() + self._pause

    @property
    def has_paused(self) -> bool:
        return self._pause > 0


def _completions_at(base: str) -> URL:
    try:
        url = URL(base)
    except (ValueError, TypeError):
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("--reader needs the base URL of an OpenAI-compatible API, such as http://localhost:11434/v1.")
    if url.user or url.password:
        raise InputError(f"--reader takes no user or password in its URL. Put the key in {KEY_VARIABLE}.")
    return url.with_path(url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions", keep_query=True)


class Endpoint:
    def __init__(self, url: str, model: str, seconds_to_wait: float | None = None) -> None:
        self._url, self._model, self._breaker = _completions_at(url), model, _Breaker()
        self._seconds = SECONDS_TO_WAIT if seconds_to_wait is None else seconds_to_wait
        if not 0 < self._seconds <= limits.READER_SECONDS:
            raise InputError(f"--reader-timeout lies above 0 and up to {limits.READER_SECONDS} seconds.")
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key can have.")
        self._headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._takes_options = True

    @classmethod
    def of(cls, url: str | None, model: str | None, seconds_to_wait: float | None) -> "Endpoint | None":
        if url is None and model is None and seconds_to_wait is None:
            return None
        if url is None or not (model or "").strip():
            raise InputError("a language model as the reader needs both --reader URL and --reader-model NAME.")
        return cls(url, str(model), seconds_to_wait)

    def reply_to(self, messages: list[dict[str, str]], schema: dict[str, Any]) -> str:
        """The content of the model's reply, which should fit the JSON schema."""
        self._breaker.check(self._seconds)
        started, was_paused = monotonic(), self._breaker.has_paused
        shape = {"type": "json_schema", "json_schema": {"name": "reading", "schema": schema}}
        options = {"temperature": 0, "max_tokens": _MOST_TOKENS, "response_format": shape}
        body = {"model": self._model, "messages": messages} | (options if self._takes_options else {})
        try:
            with ThreadPoolExecutor(1) as thread:  # The caller's thread may be running an event loop already.
                reply = thread.submit(asyncio.run, self._posted(body)).result()
        except ReaderFault as fault:
            self._takes_options &= fault.status not in (400, 422)  # Some servers refuse one or another.
            self._breaker.failed(fault.cause == "timeout" or monotonic() - started > _SLOW_FAILURE, was_paused)
            raise
        self._breaker.succeeded()
        try:
            return msgspec.json.decode(reply, type=_Completion).choices[0].message.content
        except (msgspec.MsgspecError, IndexError, RecursionError, UnicodeError):
            raise ReaderFault("unreadable") from None

    async def _posted(self, body: dict[str, Any]) -> bytes:
        """It follows no redirect and heeds no proxy setting, so the message goes only to the address that was named."""
        import aiohttp

        try:
            async with (
                asyncio.timeout(self._seconds),
                aiohttp.ClientSession(
                    trust_env=False, auto_decompress=False, timeout=aiohttp.ClientTimeout()
                ) as client,
                client.post(self._url, json=body, headers=self._headers, allow_redirects=False) as response,
            ):
                if response.status != 200:
                    raise ReaderFault("status", response.status)
                reply = b""
                async for chunk in response.content.iter_any():
                    if len(reply := reply + chunk) > limits.READER_REPLY_BYTES:
                        raise ReaderFault("unreadable")
                return reply
        except TimeoutError:
            raise ReaderFault("timeout") from None
        except (aiohttp.ClientError, OSError, UnicodeError):
            raise ReaderFault("unreachable") from None
