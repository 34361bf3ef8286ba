import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from semfeat_os.records import Failure
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.reading import read_sources


@pytest.fixture
def folder(tmp_path):
    return tmp_path.resolve()


@pytest.fixture
def write(folder):
    def write(name, content=b"pixels"):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def read():
    """Gives the records and the failures of some sources."""

    def read(*sources, **options):
        items = list(read_sources(sources, SourceOptions(**options)))
        return [i for i in items if not isinstance(i, Failure)], [i for i in items if isinstance(i, Failure)]

    return read


class Handler(BaseHTTPRequestHandler):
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


@pytest.fixture
def serve(monkeypatch):
    """Starts loopback servers that answer with a function of the handler, and note their `requests`."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("semfeat_os.sources.downloads.FIRST_PAUSE", 0.001)
    servers = []

    def serve(respond, tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.respond, server.requests = respond, []
        server.handle_error = lambda *_: None
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()
