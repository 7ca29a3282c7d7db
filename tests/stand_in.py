"""An OpenAI-compatible server on loopback that replies as a test tells it to, and keeps what it was sent."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, dict(self.headers), body))
        with suppress(OSError):
            self.server.respond(self)

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def say(self, content):
        self.send(json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}))

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}/v1", []
        self.released = threading.Event()
        self.writes()

    def says(self, content):
        self.respond = lambda handler: handler.say(content)

    def writes(self, *commands, **others):
        self.says(json.dumps({"commands": commands, **others}))

    def hangs(self):
        self.respond = lambda _: self.released.wait(30)

    @property
    def messages(self):
        """Those of the last request."""
        return self.requests[-1][2]["messages"]


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
