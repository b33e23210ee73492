"""An OpenAI-compatible server on the loopback address, whose judges are a function."""

import json
import socket
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple


class Raw(NamedTuple):
    """A whole response. A body that is not text is sent as JSON."""

    status: int
    headers: dict
    body: object


class Request(NamedTuple):
    path: str
    headers: dict
    """With names in lower case."""
    body: dict


def completion(content, finish_reason="stop", usage=None, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return Raw(200, {}, {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage})


def error(status, message, code=None, headers=None):
    return Raw(status, headers or {}, {"error": {"message": message, "code": code}})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if self.path.partition("?")[0] == "/v1/chat/completions":
            response = self.server.answer(body["model"], body["messages"])
        else:
            response = Raw(404, {}, {"detail": "Not Found"})
        if isinstance(response, str):
            words = sum(len(message["content"].split()) for message in body["messages"])
            response = completion(response, usage={"prompt_tokens": words, "completion_tokens": len(response.split())})
        status, headers, content = response
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        content = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer, self.requests, self._connections = answer, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def process_request(self, request, client_address):
        self._connections.append(request)
        super().process_request(request, client_address)

    def die(self):
        """Drop every connection and take no more. `answer` may call this."""
        self.shutdown()
        self.socket.close()
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def serving(answer, port=0):
    """`answer(model, messages)` gives a text or a `Raw`, in many threads at once. Each message is a dictionary."""
    server = _Server(answer, port)
    Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
    try:
        yield server
    finally:
        server.die()
