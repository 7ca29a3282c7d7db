"""Servers on loopback for the tests and the team's benchmark: the desk in a thread or a process, and nginx."""

import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from urllib.parse import urlencode

from aiohttp import web

from whyrisk.chat.shells.web.access import Access
from whyrisk.chat.shells.web.desk import Desk
from whyrisk.chat.shells.web.server import application

TOKEN = "a-test-token"
MANUAL = Path(__file__).parents[1] / "docs" / "team.md"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def served(opening, token=TOKEN, host="127.0.0.1", port=None, **access):
    """The address of a server in this process."""
    loop, port = asyncio.new_event_loop(), port or free_port()
    runner = web.AppRunner(application(Desk(opening, print), Access(host, port, token, **access)))
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", port).start())
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def started(arguments, **environment):
    """A process of `whyrisk chat --web`. It prints a line when it is ready."""
    command = [sys.executable, "-m", "whyrisk.chat", *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


@contextmanager
def nginx(folder, site, port):
    """Debian's nginx with this site's settings, which must listen on the port."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    main = f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {paths} {site} }}"
    (folder / "nginx.conf").write_text(main)
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"]) as process:
        try:
            while not _is_listening(port):
                assert process.poll() is None, (folder / "nginx.log").read_text()
                time.sleep(0.02)
            yield
        finally:
            process.terminate()


def _is_listening(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@dataclass
class Reply:
    status: int
    text: str
    headers: Message

    @property
    def json(self):
        return json.loads(self.text)

    @property
    def key(self):
        return re.search('data-key="(.+?)"', self.text)[1]


def fetch(address, form=None, token=TOKEN, body=None, context=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    request = urllib.request.Request(address, urlencode(form).encode() if form else body, headers)
    if token:
        request.add_header("Authorization", f"Bearer {token}")
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    try:
        response = urllib.request.build_opener(*handlers).open(request)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return Reply(response.status, response.read().decode(), response.headers)


def turn(url, token, text, headers=None, **fields):
    body = json.dumps({"text": text, **fields}).encode()
    return fetch(f"{url}/api/turns", token=token, body=body, Content_Type="application/json", **headers or {})
