"""whyrisk chat, ask, replay and serve: the commands that hold a conversation."""

import json
import os
import secrets
from argparse import Namespace
from pathlib import Path
from typing import Any

import platformdirs

from ....models.base.errors import InputError, Notify, require_extra
from ....models.base.files import check_writable, folder_for, unused_name, write_text
from ....models.loading import load
from ....templates.describing import plain
from ...conversation import Conversation, at_a_desk
from ...replying.turn import Turn
from ..notices import Folder
from .output import notify

_OPTIONS = (
    "cases case cutoff ssc reference templates agent log recorded margin letterhead accept "
    "reader reader_model reader_timeout encoding decimal dates query sheet store"
).split()


def conversation_for(options: Namespace, notify: Notify = notify) -> Conversation:
    for folder in filter(None, (vars(options).get(name) for name in ("notices", "tables"))):
        folder_for(folder)
    chosen: dict[str, Any] = {name: value for name, value in vars(options).items() if name in _OPTIONS}
    has_users = chosen.get("store") or vars(options).get("user_header")
    if options.log is None and (options.agent or has_users or options.command in ("serve", "notices")):
        chosen["log"] = platformdirs.user_data_path("whyrisk") / "logs"
        chosen["log"].mkdir(mode=0o700, parents=True, exist_ok=True)
        notify(f"Each turn is logged in {chosen['log']}.")
    return Conversation(options.model, **chosen, notify=notify)


def _show(turn: Turn, options: Namespace, with_question: bool) -> None:
    if options.json:
        print(json.dumps(turn.to_json()), flush=True)
    else:
        print(f"> {plain(turn.text[:2000])}\n{turn.answer}\n" if with_question else turn.answer, flush=True)
    for line in () if options.json else turn.footnote.splitlines():
        notify(line)
    for notice in turn.notices if options.notices else ():
        notify(f"A printable copy is in {Folder(options.notices, 'notice-').save(notice.case, notice.html)}.")
    for file in (file for part in turn.replies if options.tables for file in part.table_files):
        write_text(path := unused_name(Path(options.tables) / file.name), file.text, is_private=True)
        notify(f"The table is in {path}.")


def ask(options: Namespace) -> None:
    conversation = conversation_for(options)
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
    opening, recording, failed = conversation_for(options), [], 0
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
        write_text(options.record, recorded_script(recording), is_private=True)
    elif any(step.assertions for test_case in script.test_cases for step in test_case.steps):
        notify(f"Test cases: {len(recording) - failed} passed, {failed} failed")
    return int(failed > 0)


def _serve_page(options: Namespace) -> None:
    from ..web.access import Access, is_loopback
    from ..web.server import serve_page

    if options.no_token and (options.public_url or not is_loopback(options.host)):
        raise InputError("--no-token is for loopback alone: anyone who reached the page could read every case.")
    if options.user_header and (options.no_token or not os.environ.get("WHYRISK_TOKEN")):
        raise InputError("--user-header needs WHYRISK_TOKEN, for the proxy to send. Else anyone could name a user.")
    token = None if options.no_token else os.environ.get("WHYRISK_TOKEN") or secrets.token_urlsafe(24)
    frames = tuple(options.frame_origin)
    access = Access(options.host, options.port, token, options.public_url, options.user_header, frames)
    serve_page(conversation_for(options), access, notify)


def chat(options: Namespace) -> None:
    if options.web:
        _serve_page(options)
        return
    if options.user_header or options.frame_origin:
        raise InputError("--user-header and --frame-origin are for the page. Add --web.")
    from ..tui.app import ChatApp

    load(options.model)  # So that a wrong name is reported before the screen opens.
    if failure := ChatApp(lambda notify: at_a_desk(conversation_for(options, notify)), options.model).run():
        raise InputError(failure)


def serve(options: Namespace) -> None:
    require_extra("rasa", "rasa_sdk", "whyrisk serve")
    from ..rasa import serve_actions

    serve_actions(conversation_for(options), options.host, options.port, notify)
