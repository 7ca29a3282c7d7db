"""The JSON API. Its OpenAPI description is derived from the types here, and from `Turn` and `State`."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from aiohttp import web

from ....models.base import limits
from ....models.base.documents import convert, parse_json
from ....models.base.errors import InputError
from ...conversation import Conversation, Draft, context_of, drafted, without_a_case
from ...dialogue.state import State
from ...dialogue.state_check import parsed_state, with_values_on_record, without_values_on_record
from ...replying.turn import FOR_SHELLS, OPTIONAL, Turn
from .desk import as_plain_json, digest
from .visit import Routes, Visit

_SCHEMAS = "#/components/schemas/{name}"
_Short = Annotated[str, msgspec.Meta(min_length=1, max_length=limits.NAME_CHARACTERS)]
_AState = Annotated[dict[str, Any], msgspec.Meta(extra_json_schema={"$ref": _SCHEMAS.format(name="State")})]
"""It is decoded later, as it may be of an older version."""


class Question(msgspec.Struct, forbid_unknown_fields=True):
    """A message. `case` is opened first. `state` is that of the last reply. A `request_id` makes a retry safe."""

    text: Annotated[str, msgspec.Meta(max_length=limits.QUESTION_CHARACTERS)]
    case: _Short | int | None = None
    state: _AState | None = None
    request_id: _Short | None = None


class Part(msgspec.Struct):
    """The reply to one request of the message."""

    case: str | None
    hypothetical: bool
    answer: str


class Failure(msgspec.Struct):
    error: str


_Reply = msgspec.defstruct(
    "Reply",
    [
        *(
            (field.name, field.type, None) if field.name in OPTIONAL else (field.name, field.type)
            for field in dataclasses.fields(Turn)
            if field.name not in FOR_SHELLS
        ),
        ("parts", list[Part]),
        ("state", State),
    ],
    kw_only=True,
)
UNREACHABLE = "The log, the store or the cases cannot be used just now, so no answer is given."
_FAILURES = {
    400: "The request, or its state, is not valid",
    401: "The token is missing or wrong",
    403: "The request is from another origin, or the proxy named someone who is no user",
    409: "The request_id was used for another request",
    413: "The request is too large",
    429: "Too many requests; Retry-After says how long to wait",
    503: UNREACHABLE,
}


def json_response(value: Any, **options: Any) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json", **options)


@contextmanager
def _as_the_clients_fault() -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise web.HTTPBadRequest(text="the request is not valid UTF-8.") from None
    except InputError as error:
        raise web.HTTPBadRequest(text=str(error).encode(errors="replace").decode()) from None


def _question_in(body: bytes) -> Question:
    with _as_the_clients_fault():
        document = parse_json(body.decode(), "the request")
        question = convert(document, Question, "the request")
        json.dumps(document, ensure_ascii=False).encode()  # Half of a surrogate pair is no text.
    if not question.text.strip() and question.case is None:
        raise web.HTTPBadRequest(text="the request needs a `text`, or a `case` to open.")
    return question


def _conversation(visit: Visit, question: Question) -> Conversation:
    opening = visit.desk.opening_for(visit.user)
    if question.state is None:
        opening = opening if question.case is None else without_a_case(opening)
        return opening.resumed(opening.state)
    with _as_the_clients_fault():
        state = parsed_state(question.state)
    state = with_values_on_record(state, context_of(opening).resources)
    with _as_the_clients_fault():
        return opening.resumed(as_plain_json(state))


def _reply(draft: Draft) -> dict[str, Any]:
    state = without_values_on_record(context_of(draft.after).state)
    return as_plain_json(draft.turn.to_json() | {"state": state})


def turn(visit: Visit) -> web.Response:
    desk, user, question = visit.desk, visit.user, _question_in(visit.body)
    key = question.request_id and digest(user and dataclasses.astuple(user), question.request_id)
    asked = digest(question.text, question.case, question.state)
    kept = desk.kept_reply(user, key) if key else None
    while kept is None:
        case = None if question.case is None else str(question.case).strip()
        draft = drafted(_conversation(visit, question), question.text, case)
        kept = {"asked": asked, "reply": _reply(draft)}
        if key is None:
            draft.record()
        elif not desk.keep_reply(user, key, draft, kept):
            kept = desk.kept_reply(user, key)
    if kept["asked"] != asked:
        raise web.HTTPConflict(text="that request_id was used for another text, case or state.")
    return json_response(kept["reply"])


@cache
def description() -> dict[str, Any]:
    (question, reply, failure), schemas = msgspec.json.schema_components(
        (Question, _Reply, Failure), ref_template=_SCHEMAS
    )

    def holding(schema: dict[str, Any]) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schema}}}

    failures = {str(status): {"description": cause, **holding(failure)} for status, cause in _FAILURES.items()}
    asking = {
        "operationId": "ask",
        "summary": "Answer one message",
        "requestBody": {"required": True, **holding(question)},
        "responses": {"200": {"description": "The turn, which is in the log", **holding(reply)}, **failures},
    }
    health = {"operationId": "health", "security": [], "responses": {"200": {"description": "The server is up"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "whyrisk", "version": version("whyrisk")},
        "servers": [{"url": ".."}],
        "security": [{"token": []}],
        "paths": {"/api/turns": {"post": asking}, "/health": {"get": health}},
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


ROUTES: Routes = {("POST", "/api/turns"): turn, ("GET", "/api/openapi.json"): lambda _: json_response(description())}
