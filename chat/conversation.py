"""A turn is one straight line: text, typed request, explainer, record, template, reply."""

import copy
import dataclasses
import time
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
from msgspec.structs import replace

from ..explainers.oddities import oddities
from ..explainers.ssc import Form
from ..models import limits
from ..models.cam import CAM, ReferenceName
from ..models.errors import InputError, Notify, ignore
from ..models.tables.reader import ReadOptions
from .answer import Answer, Fault
from .answers import meta
from .answers.changes import supposing
from .answers.routes import handler_for, is_over_a_cohort
from .context import in_context
from .intent.parser import Parser
from .log import Log
from .requests import Request, understood
from .scene import Scene
from .setting import Options, Setting
from .state import State
from .state_check import checked_state
from .turn import Turn, findings

_NOT_REMEMBERED = ("social", "clarify", "unknown", "say")
_UNDER_CHANGES = ("why", "decision", "path", "effect", "edges", "recourse", "compare", "show")
_ASKS_BACK = ("which_column", "which_change", "which_case", "which_to_open", "which_values")


class Conversation:
    """A conversation about one model: a demo's name, a model file, a loaded model or a fitted `CAMClassifier`.

    The options are those of the command line. `notify` receives warnings about the files that are read.

    >>> Conversation("pizzeria").ask("/decision").answer.split(" (")[0]
    'The group goes in'
    """

    def __init__(
        self,
        model: Any,
        *,
        cases: str | Path | pd.DataFrame | None = None,
        case: str | int | None = None,
        cutoff: float | None = None,
        ssc: Form = "centred",
        reference: ReferenceName = "typical",
        templates: str | Path = "default",
        agent: str | None = None,
        log: str | Path | None = None,
        encoding: str | None = None,
        decimal: Any = None,
        dates: Any = None,
        notify: Notify = ignore,
    ) -> None:
        reading = ReadOptions(encoding, decimal, dates)
        self._setting = Setting(
            model, Options(cases, case, cutoff, ssc, reference, templates, agent, log, reading), notify
        )
        self._parser = Parser(self._setting, notify)
        self._log = None if log is None else Log(log)
        self._scene = Scene(self._setting, self._setting.opening)
        self._scene.check()

    @property
    def state(self) -> dict[str, Any]:
        """All that the conversation remembers, as plain JSON values."""
        return msgspec.json.decode(msgspec.json.encode(self._scene.state))

    def resumed(self, state: dict[str, Any] | None = None) -> "Conversation":
        """Another conversation on the same model and cases: a new one, or one that goes on from a `state`."""
        other = copy.copy(self)
        other._scene = Scene(
            self._setting, self._setting.opening if state is None else checked_state(state, self._setting)
        )
        return other

    def suggestions(self) -> list[str]:
        """Questions worth asking next."""
        return meta.examples(self._scene)

    def ask(self, text: str) -> Turn:
        """Answer one message. A fault inside it is the answer; only a broken log or template raises."""
        started = time.perf_counter()
        scene, answers, lines = self._scene, [], []
        try:
            limits.check("the length of that question", len(text), limits.QUESTION_CHARACTERS)
            requests = self._parser.parse(text, scene)
        except InputError as error:
            requests = [getattr(error, "request", Request("unknown"))]
            lines.append(self._render("fault", cause="message", message=str(error)))
        else:
            for request in requests:
                scene, more_answers, is_answered = _respond(scene, request)
                answers += more_answers
                lines += self._worded(more_answers, scene, is_first=not lines)
                if not is_answered:
                    break
        turn = self._turn(text, requests, answers, lines + self._remarks(answers, scene), scene, started)
        if self._log:
            self._log.append(turn, scene, answers)
        self._scene = scene
        return turn

    def _render(self, template: str, **facts: Any) -> str:
        return self._setting.renderer.render(template, **facts)

    def _worded(self, answers: list[Answer], scene: Scene, is_first: bool) -> list[str]:
        lines = []
        if self._setting.options.agent and is_first and answers[0].template not in ("say", "notice"):
            lines.append(self._render("for_agent"))
        if answers[0].template == "asides":
            lines.append(self._render("asides", **answers[0].facts))
            answers = answers[1:]
        if scene.state.what_ifs and any(answer.is_about_case for answer in answers):
            lines.append(self._render("hypothetical", is_about_case=True, changes=scene.net_changes))
        return lines + [self._render(answer.template, **answer.facts) for answer in answers]

    def _remarks(self, answers: list[Answer], scene: Scene) -> list[str]:
        if not any(answer.is_about_case for answer in answers):
            return [self._render("hypothetical", is_about_case=False)] if scene.state.what_ifs else []
        if not isinstance(scene.model, CAM) or not scene.has_case:
            return []
        odd = oddities(scene.model, scene.case, frozenset(change.feature for change in scene.state.changes))
        return [self._render("oddities", oddities=odd, is_of_many=False)] if odd else []

    def _turn(
        self, text: str, requests: list[Request], answers: list[Answer], lines: list[str], scene: Scene, started: float
    ) -> Turn:
        columns = scene.model.column
        is_causal = scene.has_case and not isinstance(scene.model, CAM)
        return Turn(
            text=text,
            understood=understood(requests, columns),
            answer="\n".join(lines),
            case=scene.state.case,
            risk=scene.risk if scene.has_case else None,
            risky=scene.is_risky if scene.has_case else None,
            hypothetical=bool(scene.state.what_ifs),
            values={name: columns[name].stored(value) for name, value in scene.case.items()} if is_causal else None,
            **findings(answers, columns),
            seconds=time.perf_counter() - started,
        )


def scene_of(conversation: Conversation) -> Scene:
    """For the shells. It is no part of the public API."""
    return conversation._scene


def warm_up(conversation: Conversation) -> None:
    """Load the encoder now, so that the first question does not wait for it."""
    conversation._parser.parse("hello", conversation._scene)


def _respond(before: Scene, request: Request) -> tuple[Scene, list[Answer], bool]:
    """The scene after one request, its answers, and whether it could be answered. A fault changes nothing."""
    try:
        request = in_context(request, before.state)
        scene = before.after(choices=(), awaiting=None)
        if request.case is not None and request.intent != "open":
            opened = scene.opening(request.case)
            scene = scene if opened.state.case == scene.state.case else opened
        if request.changes and request.intent in _UNDER_CHANGES and not is_over_a_cohort(scene, request):
            scene, request = supposing(scene, request), replace(request, changes=())
        answers = handler_for(scene, request)(scene, request)
        answers = answers if isinstance(answers, list) else [answers]
        if scene.state.case != before.state.case and answers[0].template != "notice":
            answers.insert(0, Answer("asides", {"aside": "opened", "id": scene.state.case}, is_about_case=False))
        answers = [dataclasses.replace(answer, scene=answer.scene or scene) for answer in answers]
        state: State = next((answer.state for answer in reversed(answers) if answer.state), scene.state)
        if request.intent not in _NOT_REMEMBERED:
            remembered = replace(request, case=None, position=None, skip=request.skip + answers[-1].said)
            state = replace(state, last=replace(remembered, scope="all") if request.scope == "them" else remembered)
        after = Scene(before.setting, state)
        after.check()
        return after, answers, True
    except Fault as fault:
        facts, awaiting = {"cause": fault.cause, **fault.facts}, request if fault.cause in _ASKS_BACK else None
    except InputError as error:
        facts, awaiting = {"cause": "message", "message": str(error)}, None
    return before.after(choices=(), awaiting=awaiting), [Answer("fault", facts, is_about_case=False)], False
