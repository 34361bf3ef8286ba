"""Running the service on a port."""

import socket
from collections.abc import Sequence

import uvicorn
from threadpoolctl import threadpool_limits

from semfeat_os.api.index import PictureIndex
from semfeat_os.errors import SemfeatError
from semfeat_os.search.query import Query
from semfeat_os.service.access import Access
from semfeat_os.service.app import create_app


class Server:
    """It listens as soon as it is made, with the model loaded. Port 0 takes a free one."""

    def __init__(self, photos: PictureIndex, access: Access, port: int, facets: Sequence[str] = ()) -> None:
        # A missing index, facet or model is reported now, and the first caller waits for no loading.
        photos.search(Query("a first sentence to load the model", facets=facets))
        self._socket = _listen(access.host, port)
        host = f"[{access.host}]" if ":" in access.host else access.host
        self.url = f"http://{host}:{self._socket.getsockname()[1]}"
        # An access log would keep what people search for.
        app = create_app(photos, access, facets)
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=10)
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until `stop`, or a signal to the main thread."""
        # Requests already run side by side, and BLAS threads would spin on the cores that they need.
        with threadpool_limits(1):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SemfeatError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --port or --host."
        ) from None
    # Connections inherit it. Without it, an answer's body can wait 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
