"""`whyrisk serve`: a Rasa action server. It keeps nothing between requests; the state travels in a slot."""

import asyncio
import hmac
import logging
import os
import secrets
import zlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rasa_sdk import Action, Tracker
from rasa_sdk.endpoint import create_app
from rasa_sdk.events import SlotSet
from rasa_sdk.executor import ActionExecutor, CollectingDispatcher
from sanic import Request, Sanic, response
from sanic.exceptions import SanicException
from sanic.handlers import ErrorHandler

from ...models.base import limits
from ...models.base.errors import InputError, Notify
from ..conversation import Conversation, context_of
from ..replying.turn import Turn
from .saving import as_text

ACTION = "action_whyrisk"
SLOT = "whyrisk_state"
_THREADS = 64


class _AnswerAction(Action):
    def __init__(self, opening: Conversation, notify: Notify) -> None:
        self._opening, self._notify = opening, notify
        self._threads = ThreadPoolExecutor(_THREADS)
        self._renderer = context_of(opening).resources.renderer

    def name(self) -> str:
        return ACTION

    def _turn(self, text: str, state: Any) -> tuple[list[str], Turn, Conversation]:
        try:
            conversation, asides = self._opening.resumed(state), []
        except InputError:
            conversation, asides = self._opening.resumed(), [self._renderer.render("asides", aside="fresh_state")]
        turn, first = conversation.ask(text), context_of(self._opening).state.case
        # Rasa may have dropped its slots in the middle of a call, and the caller's case with them.
        names_its_case = turn.replies[0].changes_the_call or "".join(turn.commands[:1]).startswith("/open")
        if (state is None or asides) and first is not None and not names_its_case:
            asides.append(self._renderer.render("fresh_start", id=first))
        return asides, turn, conversation

    async def run(self, dispatcher: CollectingDispatcher, tracker: Tracker, domain: Any) -> list[dict[str, Any]]:
        text = tracker.latest_message.get("text")
        try:
            # In a thread, so that a slow answer, or a wait for the log or the reader, blocks no other conversation.
            asides, turn, after = await asyncio.get_running_loop().run_in_executor(
                self._threads, self._turn, text if isinstance(text, str) else "", tracker.slots.get(SLOT)
            )
        except InputError as error:
            self._notify(f"whyrisk: {error}")
            dispatcher.utter_message(text=self._renderer.render("asides", aside="withheld"))
            return []
        spans_calls = any(part.changes_the_call for part in turn.replies[1:])
        answer = as_text(turn.replies) if spans_calls else turn.answer
        dispatcher.utter_message(text="\n".join([*asides, answer]), parts=turn.parts)
        if turn.footnote:  # A message of its own, so that the answer can be passed on as it is.
            dispatcher.utter_message(text=turn.footnote, read_by=turn.read_by, alternatives=turn.alternatives)
        return [SlotSet(SLOT, after.state)]


def _refusal(status: int) -> response.HTTPResponse:
    """An error without details. Those of Rasa and Sanic quote the request, which may hold a customer's data."""
    causes = {401: "a valid token is needed", 404: "no such route or action", 449: "send the domain with the request"}
    return response.json({"error": causes.get(status, "the request was not understood"), "action_name": ACTION}, status)


def _inflate(request: Request) -> response.HTTPResponse | None:
    """Decompress the body within the size limit, which the SDK would not keep to. Returns a refusal, if any."""
    if (encoding := request.headers.popone("content-encoding", "identity").lower()) != "deflate":
        return None if encoding == "identity" and "content-encoding" not in request.headers else _refusal(415)
    try:
        request.body = zlib.decompressobj().decompress(request.body, limits.REQUEST_BYTES + 1)
    except zlib.error:
        return _refusal(400)
    is_too_large = len(request.body) > limits.REQUEST_BYTES
    return _refusal(413) if is_too_large else _refusal(415) if "content-encoding" in request.headers else None


def serve_actions(opening: Conversation, host: str, port: int, notify: Notify) -> None:
    token = os.environ.get("WHYRISK_TOKEN")
    if not token:
        print(f"WHYRISK_TOKEN={(token := secrets.token_urlsafe(24))}", flush=True)
    if not (resources := context_of(opening).resources).is_live:
        resources.population  # noqa: B018  Made now, so that no request waits for it.
    executor = ActionExecutor()
    executor.register_action(_AnswerAction(opening, notify))
    app = create_app(executor, cors_origins=[])
    app.config.REQUEST_MAX_SIZE = limits.REQUEST_BYTES
    for library in ("rasa_sdk", "sanic"):
        logging.getLogger(library).setLevel(logging.CRITICAL)

    @app.on_request
    async def guard(request: Request) -> response.HTTPResponse | None:
        given = request.args.get("token") or request.token or ""
        if request.path != "/health" and not hmac.compare_digest(given.encode(errors="replace"), token.encode()):
            return _refusal(401)
        return _inflate(request)

    @app.on_response
    async def echo_nothing(_: Request, answer: response.HTTPResponse) -> response.HTTPResponse | None:
        return _refusal(answer.status) if answer.status >= 400 else None

    @app.after_server_start
    async def announce(_: Sanic) -> None:
        notify(f"The action {ACTION} is at http://{host}:{port}/webhook")

    app.error_handler = ErrorHandler()  # In place of the SDK's, which echoes the request.

    @app.exception(Exception)
    async def on_error(_: Request, error: Exception) -> response.HTTPResponse:
        return _refusal(error.status_code if isinstance(error, SanicException) else 400)

    app.run(host=host, port=port, single_process=True, access_log=False, motd=False)
