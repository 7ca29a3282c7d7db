"""whyrisk chat, ask, replay and serve: the commands that hold a conversation."""

import hashlib
import json
from argparse import Namespace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs

from ...models.errors import InputError, Notify, require_extra
from ...models.files import check_writable, write_text
from ...models.loading import load
from ...templates.speech import plain
from ..conversation import Conversation
from ..turn import Turn
from .output import notify

_OPTIONS = (
    "cases",
    "case",
    "cutoff",
    "ssc",
    "reference",
    "templates",
    "agent",
    "log",
    "recorded",
    "margin",
    "encoding",
    "decimal",
    "dates",
)


def _conversation(options: Namespace, notify: Notify = notify) -> Conversation:
    chosen: dict[str, Any] = {name: getattr(options, name) for name in _OPTIONS}
    if options.log is None and (options.agent or options.command == "serve"):
        chosen["log"] = platformdirs.user_data_path("whyrisk") / "logs"
        chosen["log"].mkdir(mode=0o700, parents=True, exist_ok=True)
        notify(f"Each turn is logged in {chosen['log']}.")
    return Conversation(options.model, **chosen, notify=notify)


def _show(turn: Turn, options: Namespace, with_question: bool) -> None:
    if options.json:
        print(json.dumps(turn.to_json()), flush=True)
    else:
        print(f"> {plain(turn.text[:2000])}\n{turn.answer}\n" if with_question else turn.answer, flush=True)
    if turn.html and options.notices:
        name = quote(turn.case or "", safe="", errors="replace")
        # A typed case has no id, and a long id makes no file name.
        name = name if 0 < len(name) <= 200 else hashlib.sha256(turn.html.encode()).hexdigest()[:16]
        path = Path(options.notices, f"notice-{name}.html")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, turn.html)
        notify(f"A printable copy is in {path}.")


def ask(options: Namespace) -> None:
    conversation = _conversation(options)
    for question in options.questions:
        _show(conversation.ask(question), options, with_question=len(options.questions) > 1)


def replay(options: Namespace) -> int:
    from ..recording import recorded_script
    from ..scripts import failures_of, read_script

    script = read_script(options.script)
    if options.record:
        check_writable(options.record, options.model, options.cases)
        if Path(options.record).suffix.lower() not in (".yml", ".yaml"):
            raise InputError(f"cannot write {options.record}: a recorded script is YAML, so name it FILE.yml.")
    opening, recording, failed = _conversation(options), [], 0
    for test_case in script.test_cases:
        conversation, turns, failures = opening.resumed(), [], []
        if test_case.test_case and not options.json:
            print(f"== {plain(test_case.test_case)}")
        for number, step in enumerate(test_case.steps, 1):
            turns.append(turn := conversation.ask(str(step.user)))
            _show(turn, options, with_question=True)
            failures += [] if options.record else failures_of(test_case, number, step, turn)
        for line in "\n".join(failures).splitlines():
            notify(line)
        failed += bool(failures)
        recording.append((test_case.test_case, turns))
    if options.record:
        write_text(options.record, recorded_script(recording))
    elif any(step.assertions for test_case in script.test_cases for step in test_case.steps):
        notify(f"Test cases: {len(recording) - failed} passed, {failed} failed")
    return int(failed > 0)


def chat(options: Namespace) -> None:
    if options.web:
        from ..web import serve_to_browser

        _conversation(options)  # Bad arguments are reported here, not in the browser.
        flags = [f"--{name}={value}" for name in _OPTIONS if (value := getattr(options, name)) is not None]
        serve_to_browser([*flags, "--", options.model], options.port)
        return
    from ..tui.app import ChatApp

    load(options.model)  # So that a wrong name is reported before the screen opens.
    if failure := ChatApp(lambda notify: _conversation(options, notify), options.model).run():
        raise InputError(failure)


def serve(options: Namespace) -> None:
    require_extra("rasa", "rasa_sdk", "whyrisk serve")
    from ..rasa import serve_actions

    serve_actions(_conversation(options), options.host, options.port, notify)
