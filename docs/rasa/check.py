"""Hold a conversation through Rasa's REST channel, and compare each answer with whyrisk's own."""

import json
import sys
import time
import urllib.error
import urllib.request

from whyrisk.chat import Conversation

URL = "http://127.0.0.1:5005/webhooks/rest/webhook"
QUESTIONS = ["why high risk?", "why was that bad?", "what if she borrowed 2k?", "and over 2 years", "/undo", "open 9"]


def ask(sender: str, text: str) -> str:
    request = urllib.request.Request(URL, json.dumps({"sender": sender, "message": text}).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        return "".join(message["text"] for message in json.load(response)[:1])  # A second says how it was read.


def is_ready() -> bool:
    """Rasa answers with an empty list until the action server is up."""
    try:
        return bool(ask("start", "why?"))
    except urllib.error.URLError:
        return False


deadline = time.monotonic() + 180
while not is_ready():
    if time.monotonic() > deadline:
        sys.exit("Rasa and the action server did not both start.")
    time.sleep(1)

own = Conversation("loans")
for question in QUESTIONS:
    print(f"> {question}\n{(answer := ask('check', question))}\n")
    if answer != (expected := own.ask(question).answer):
        sys.exit(f"whyrisk itself answers: {expected}")
if "weekdays" not in ask("check", "what are your opening hours"):
    sys.exit("The assistant did not answer its own question.")
print(f"All {len(QUESTIONS)} answers through Rasa are whyrisk's own.")
