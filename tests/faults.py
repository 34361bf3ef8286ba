"""A loopback proxy that stands before a real OpenSearch and misbehaves on request, and a plain web server."""

import random
import ssl
import threading
from base64 import b64encode
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import orjson
import trustme
import urllib3

REJECTED = {"type": "rejected_execution_exception", "reason": "the write queue is full"}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes

    def json(self):
        return orjson.loads(self.body)

    @property
    def is_bulk(self):
        return self.path.partition("?")[0].endswith("/_bulk")


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    content_type: str = "application/json"

    @classmethod
    def json(cls, status, value):
        return cls(status, orjson.dumps(value))


class Certificates:
    """A private CA, with a server certificate for 127.0.0.1 and a client's certificate and key, as files."""

    def __init__(self, folder: Path, host="127.0.0.1"):
        self.authority = trustme.CA()
        self.server = self.authority.issue_cert(host)
        client = self.authority.issue_cert("client@example.org")
        self.ca_cert, self.client_cert, self.client_key = (folder / f"{n}.pem" for n in ("ca", "client", "key"))
        self.authority.cert_pem.write_to_path(self.ca_cert)
        client.cert_chain_pems[0].write_to_path(self.client_cert)
        client.private_key_pem.write_to_path(self.client_key)


@dataclass
class FaultProxy:
    """`with FaultProxy(cluster.url, item_429=0.2) as proxy:`, then use `proxy.url`. Faults may change while it runs."""

    upstream: str
    item_429: float = 0.0
    """The share of bulk items that are refused, and not passed on."""
    request_429: float = 0.0
    """The share of bulk requests that are refused whole."""
    max_bytes: int | None = None
    """Larger bodies get 413."""
    tls: Certificates | None = None
    require_client_cert: bool = False
    basic_auth: tuple[str, str] | None = None
    intercept: Callable[[Request], Reply | None] = lambda request: None
    """Sees each request before OpenSearch does, and may answer in its place."""
    lose_answer: Callable[[Request], bool] = lambda request: False
    """Chooses requests that are carried out and then get no answer."""
    seed: int = 0
    requests: list[Request] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    items_refused: int = 0

    def __enter__(self):
        self._random = random.Random(self.seed)
        self._pool = urllib3.PoolManager(maxsize=32, retries=False)
        self._server = _Server(self)
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._pool.clear()

    @property
    def bulks(self):
        return [request for request in self.requests if request.is_bulk]

    def reply(self, request: Request) -> Reply:
        if self.basic_auth:
            expected = "Basic " + b64encode(":".join(self.basic_auth).encode()).decode()
            if request.headers.get("authorization") != expected:
                return Reply(401, b"Unauthorized", "text/plain")
        if self.max_bytes is not None and len(request.body) > self.max_bytes:
            return Reply(413, b"<html>Request Entity Too Large</html>", "text/html")
        if reply := self.intercept(request):
            return reply
        if request.is_bulk and self._random.random() < self.request_429:
            return Reply.json(429, {"error": REJECTED, "status": 429})
        if request.is_bulk and self.item_429:
            return self._refuse_items(request)
        return self._forward(request, request.body)

    def _forward(self, request, body):
        headers = {"content-type": request.headers.get("content-type", "application/json")}
        try:
            answer = self._pool.request(request.method, self.upstream + request.path, body or None, headers=headers)
        except urllib3.exceptions.HTTPError:
            return Reply(502, b"<html>Bad Gateway</html>", "text/html")
        return Reply(answer.status, answer.data, answer.headers.get("content-type", "application/json"))

    def _refuse_items(self, request):
        lines = iter(request.body.splitlines(keepends=True))
        items, passed = [], []
        for line in lines:
            ((operation, target),) = orjson.loads(line).items()
            data = line if operation == "delete" else line + next(lines)
            if self._random.random() < self.item_429:
                items.append({operation: {**target, "status": 429, "error": REJECTED}})
                self.items_refused += 1
            else:
                items.append(None)
                passed.append(data)
        reply = self._forward(request, b"".join(passed)) if passed else Reply.json(200, {"items": []})
        if reply.status != 200:
            return reply
        results = iter(orjson.loads(reply.body)["items"])
        return Reply.json(200, {"errors": True, "items": [item or next(results) for item in items]})


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, proxy):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.proxy = proxy
        self.context = None
        if proxy.tls:
            self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            proxy.tls.server.configure_cert(self.context)
            if proxy.require_client_cert:
                proxy.tls.authority.configure_trust(self.context)
                self.context.verify_mode = ssl.CERT_REQUIRED

    def finish_request(self, request, client_address):
        # Failed handshakes and killed clients are what the tests are about.
        with suppress(OSError), self.context.wrap_socket(request, True) if self.context else request as connection:
            super().finish_request(connection, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        proxy = self.server.proxy
        length = int(self.headers.get("content-length", 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, self.rfile.read(length))
        if len(request.body) < length:
            self.close_connection = True
            return
        proxy.requests.append(request)
        reply = proxy.reply(request)
        proxy.statuses.append(reply.status)
        if proxy.lose_answer(request):
            self.close_connection = True
            return
        self.send_response(reply.status)
        self.send_header("content-type", reply.content_type)
        self.send_header("content-length", str(len(reply.body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class _WebHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        with suppress(ConnectionError):
            self.server.respond(self)

    def reply(self, status=200, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(respond, tls=None):
    """A loopback server that answers with a function of the handler, and notes its `requests`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _WebHandler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.respond, server.requests = respond, []
    server.handle_error = lambda *_: None
    server.host = f"127.0.0.1:{server.server_port}"
    server.url = f"{'https' if tls else 'http'}://{server.host}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
