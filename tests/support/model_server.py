"""A model server faked at the socket, which plays scripted replies.

A reply is a list of bytes to send and callables to run between them, an HTTP status, a `Response`, or a function
of the request that gives one of those.
"""

import contextlib
import itertools
import json
import socket
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

END = b"data: [DONE]\n\n"
_call_numbers = itertools.count(1)


@dataclass
class Response:
    """An answer that is sent in one piece. `body` is bytes, or a value to send as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def refuses(status, message, **headers):
    return Response(status, {"error": {"message": message}}, {k.replace("_", "-"): v for k, v in headers.items()})


def data(value):
    return f"data: {json.dumps(value)}\n\n".encode()


def event(delta, finish=None):
    """One chunk of a stream, for replies that break off or pause half way."""
    return data({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})


def streams(*deltas, finish="stop"):
    return [event(delta) for delta in deltas] + [event({}, finish), END]


def says(*pieces, finish="stop"):
    return streams(*[{"content": piece} for piece in pieces], finish=finish)


def call_delta(name, arguments, index=0):
    """`arguments` is a value, or text that is sent as it stands."""
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    return {"tool_calls": [{"id": f"c{next(_call_numbers):08}", "index": index, "function": function}]}


def calls(name, /, **arguments):
    return streams(call_delta(name, arguments), finish="tool_calls")


def hang_up():
    """Put inside a reply to drop the connection there."""
    raise ConnectionAbortedError


class ModelServer:
    def __init__(self, name="scripted", tls=None):
        self.name = name
        self.requests, self.sizes, self.faults = [], [], []
        self.visits = []
        """The path and headers of every request, chat or not."""
        self.otherwise = says("Done.")
        self.pages = {"/v1/models": {"data": [{"id": name}]}}
        """What other paths answer: JSON, a `Response`, or a function of the request's body that gives either."""
        self.chat_path = "/v1/chat/completions"
        self.client_left = threading.Event()
        """Set when a client closes the connection of a reply that is being held."""
        self._script = deque()
        self._closed = threading.Event()
        self._connections = set()
        self._current = threading.local()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.request_queue_size = 64
        self._http.server_bind()
        self._http.server_activate()
        if tls:
            # A handshake inside `accept` would keep `close` waiting for a client that has stopped half way.
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True, do_handshake_on_connect=False)
        self._http.fake = self
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._http.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def will(self, *replies):
        """Replace the script. Once it has run out, every request gets `otherwise`."""
        self._script = deque(replies)

    def hold(self):
        """Put `server.hold` or `server.hold()` inside a reply to fall silent until either side closes."""
        connection = getattr(self._current, "connection", None)
        if connection is None:
            return self.hold
        with contextlib.suppress(OSError):
            connection.recv(1)
        raise ConnectionAbortedError

    def close(self):
        if self._closed.is_set():
            return
        self._closed.set()
        self._http.shutdown()
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._http.server_close()

    def fault_in(self, request):
        """Why a real server would refuse the chat request, if it would."""
        return _fault_in(request["messages"], dict if self.chat_path == "/api/chat" else str)

    def _answer(self, path, body):
        request = json.loads(body) if body else None
        if urlsplit(path).path != self.chat_path:
            page = self.pages.get(path, refuses(404, "File Not Found"))
            page = page(request) if callable(page) else page
            return page if isinstance(page, Response) else Response(200, page)
        self.sizes.append(len(body))
        self.requests.append(request)
        if fault := self.fault_in(request):
            self.faults.append(fault)
            return refuses(400, fault)
        try:
            reply = self._script.popleft()
        except IndexError:
            reply = self.otherwise
        reply = reply(request) if callable(reply) else reply
        return refuses(reply, f"status {reply}, as scripted") if isinstance(reply, int) else reply


def _fault_in(messages, arguments_type):
    """Hosted providers want each call answered exactly once, straight after the message that made it."""
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in unanswered:
                return f"nothing called {message.get('tool_call_id')}"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        for call in message.get("tool_calls", ()):
            arguments = call["function"]["arguments"]
            if not isinstance(arguments, arguments_type) or not _is_object(arguments):
                return f"the arguments of {call['id']} are not a JSON object"
            unanswered.append(call["id"])
    return f"nothing answered {unanswered[0]}" if unanswered else None


def _is_object(arguments):
    try:
        return isinstance(arguments, dict) or isinstance(json.loads(arguments), dict)
    except ValueError:
        return False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        fake = self.server.fake
        fake._connections.add(self.connection)
        try:
            super().handle()
        except OSError:
            # In the middle of a reply, whether it was being written or held.
            if getattr(fake._current, "connection", None) and not fake._closed.is_set():
                fake.client_left.set()
        finally:
            fake._connections.discard(self.connection)

    def do_POST(self):
        fake = self.server.fake
        fake.visits.append((self.path, self.headers))
        length = int(self.headers["Content-Length"] or 0)
        if len(sent := self.rfile.read(length)) < length:  # The request was cancelled on its way.
            return
        reply = fake._answer(self.path, sent)
        if isinstance(reply, Response):
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self._start(reply.status, {"Content-Length": len(body), **reply.headers})
            self.wfile.write(body)
            return
        self._start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        fake._current.connection = self.connection
        for part in reply:
            if callable(part):
                part()
            elif part:
                self.wfile.write(f"{len(part):X}\r\n".encode() + part + b"\r\n")
        fake._current.connection = None
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
