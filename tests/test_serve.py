"""Two real action servers, spoken to in Rasa's webhook format."""

import json
import os
import socket
import subprocess
import sys
import urllib.error
import urllib.request
import zlib
from itertools import cycle
from pathlib import Path

import pytest

from whyrisk.models.base import limits

TOKEN = "a-test-token"
QUESTIONS = [
    "why high risk?",
    "why was that bad?",
    "what if she borrowed 2k",
    "and over 2 years",
    "undo",
    "open 9",
    "why?",
]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    log, processes, urls = tmp_path_factory.mktemp("serve") / "log.db", [], []
    try:
        for _ in range(2):
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            command = [sys.executable, "-m", "whyrisk.chat", "serve", "loans", "--port", str(port), "--log", str(log)]
            processes.append(
                subprocess.Popen(command, env=os.environ | {"WHYRISK_TOKEN": TOKEN}, stderr=subprocess.PIPE, text=True)
            )
            assert any("/webhook" in line for line in processes[-1].stderr)
            urls.append(f"http://127.0.0.1:{port}")
        yield urls
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def call(url, body=None, headers=None):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            urllib.request.Request(url, data, headers or {})
        )
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode(), response.headers


def webhook(text, state=None, action="action_whyrisk"):
    tracker = {"sender_id": "one", "slots": {"whyrisk_state": state}, "latest_message": {"text": text}, "events": []}
    return {"next_action": action, "sender_id": "one", "tracker": tracker, "domain": {}, "version": "3.6.21"}


def test_two_servers_in_turn_give_the_answers_of_replay(servers, cli):
    Path("script.txt").write_text("\n".join(QUESTIONS))
    state = None
    for url, turn in zip(cycle(servers), cli("replay", "loans", "script.txt", "--json").turns):
        reply = json.loads(call(f"{url}/webhook?token={TOKEN}", webhook(turn["text"], state))[1])
        assert reply["responses"][0]["text"] == "Case 2 is open.\n" * (state is None) + turn["answer"]
        state = reply["events"][0]["value"]


def test_an_answer_that_goes_on_to_another_case_labels_each_part(servers):
    [reply] = json.loads(call(f"{servers[0]}/webhook?token={TOKEN}", webhook("/say\n/open 12"))[1])["responses"]
    assert "Case 2\n" in reply["text"].split("Read aloud")[0] and "\n\nCase 12\nOpened" in reply["text"]
    assert [part["case"] for part in reply["parts"]] == ["2", "12"]


def test_all_but_health_needs_the_token_and_no_origin_is_allowed(servers):
    url = servers[0]
    assert call(f"{url}/health")[0] == 200
    assert [call(f"{url}/webhook{query}", webhook("/why"))[0] for query in ("", "?token=wrong", "?token=%C3%A9")] == [
        401
    ] * 3
    assert call(f"{url}/actions")[0] == 401
    _, _, headers = call(f"{url}/webhook?token={TOKEN}", webhook("/why"), {"Origin": "http://example.org"})
    assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize(
    "body",
    [b"{SECRET", ["SECRET"], {"next_action": "action_whyrisk", "tracker": "SECRET"}, webhook("/why", action="SECRET")],
)
def test_errors_echo_nothing(servers, body):
    status, text, _ = call(f"{servers[0]}/webhook?token={TOKEN}", body)
    assert 400 <= status < 500 and "SECRET" not in text and "action_name" in json.loads(text)


def test_a_deflated_body_is_read_under_the_size_limit(servers):
    url, body = f"{servers[0]}/webhook?token={TOKEN}", json.dumps(webhook("/why")).encode()
    bodies = [zlib.compress(body), zlib.compress(body + b" " * limits.REQUEST_BYTES), body]
    replies = [call(url, payload, {"Content-Encoding": "deflate"}) for payload in bodies]
    assert [status for status, *_ in replies] == [200, 413, 400] and replies[0][1] == call(url, body)[1]


@pytest.mark.parametrize(
    "state", ["nonsense", {"version": 1, "case": "2", "what_ifs": [[{"feature": "x", "op": "set", "value": 1}]]}]
)
def test_a_malformed_state_starts_afresh_and_says_so(servers, state):
    text = json.loads(call(f"{servers[0]}/webhook?token={TOKEN}", webhook("/why", state))[1])["responses"][0]["text"]
    assert "starting afresh" in text and "assessed as high risk" in text
