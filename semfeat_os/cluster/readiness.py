"""Waits for a starting node to serve its indexes."""

import http.client
import re
import time
from contextlib import closing
from pathlib import Path

import orjson
import psutil

from semfeat_os.cluster.launch import bound_port, log_file
from semfeat_os.cluster.state import is_alive
from semfeat_os.errors import NodeError
from semfeat_os.records import Json

START_TIMEOUT = 300.0
POLL = 0.1
SETTLED_POLLS = 5
RECOVERY_WORK = ("initializing_shards", "number_of_pending_tasks", "number_of_in_flight_fetch")


def wait_until_ready(process: psutil.Process, folder: Path) -> int:
    """The node's port. A damaged index keeps the cluster red for good, and must not lock the user out of the rest."""
    deadline = time.monotonic() + START_TIMEOUT
    settled = 0
    while time.monotonic() < deadline:
        if not is_alive(process):
            raise NodeError(f"The local node stopped while starting: {_last_words(folder)}. See {log_file(folder)}.")
        if (port := bound_port(folder)) and (health := _health(port)):
            settled = 0 if any(health[work] for work in RECOVERY_WORK) else settled + 1
            if health["status"] != "red" or settled == SETTLED_POLLS:
                return port
        time.sleep(POLL)
    raise NodeError(
        f"The local node is not ready after {START_TIMEOUT:g} s. See {log_file(folder)}, or run `semfeat node stop`."
    )


def _health(port: int) -> Json | None:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=1s")
            health: Json = orjson.loads(connection.getresponse().read())
    except (OSError, http.client.HTTPException):
        return None
    return health if "number_of_nodes" in health else None


def _last_words(folder: Path) -> str:
    lines = [line for line in log_file(folder).read_text(errors="replace").splitlines() if re.match(r"\S", line)]
    causes = [line for line in lines if re.search(r"Exception\b|\wError\b|ERROR", line)]
    return (causes or lines or ["it was killed, perhaps for lack of memory"])[-1][:300].rstrip(".")
