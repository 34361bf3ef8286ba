"""The JVM of the local node: configuring and starting it, telling it from all others, and waiting for it."""

import http.client
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import orjson
import psutil

from semfeat_os.errors import NodeError
from semfeat_os.node import account
from semfeat_os.records import Json
from semfeat_os.settings import write_whole

SETTINGS = {
    "cluster.name": "semfeat",
    "node.name": "local",
    "discovery.type": "single-node",
    "network.host": "127.0.0.1",
    "transport.port": "0",
    "node.portsfile": "true",
    "cluster.default_number_of_replicas": "0",
    # The defaults are percentages, which would block writes on a laptop that has 50 GB left.
    "cluster.routing.allocation.disk.watermark.low": "200mb",
    "cluster.routing.allocation.disk.watermark.high": "200mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": "200mb",
}

# What bin/opensearch would pass. It starts five other JVMs to find that out, and splits paths at spaces.
JVM_OPTIONS = [
    "-XX:+UseG1GC",
    "-XX:G1ReservePercent=25",
    "-XX:InitiatingHeapOccupancyPercent=30",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "--add-modules=jdk.incubator.vector",
    "-Djava.awt.headless=true",
    "-Dfile.encoding=UTF-8",
    "-Djna.nosys=true",
    "-Dio.netty.noUnsafe=true",
    "-Dio.netty.noKeySetOptimization=true",
    "-Dio.netty.recycler.maxCapacityPerThread=0",
    "-Dio.netty.allocator.numDirectArenas=0",
    "-Dlog4j.shutdownHookEnabled=false",
    "-Dlog4j2.disable.jmx=true",
    "-Dopensearch.distribution.type=tar",
    "-Dopensearch.bundled_jdk=true",
]
JVM_OPTIONS_BY_MAJOR = {
    "2": ["-Djava.security.manager=allow", "-Djava.locale.providers=SPI,COMPAT"],
    "3": [
        "-javaagent:agent/opensearch-agent.jar",
        "--enable-native-access=ALL-UNNAMED",
        "-XX:+UseCompactObjectHeaders",
        "-Djava.locale.providers=SPI,CLDR",
        "-Dorg.apache.lucene.store.MMapDirectory.sharedArenaMaxPermits=1",
    ],
}

LOGGING = """\
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = [%d{ISO8601}][%-5p][%c{1.}] [%node_name] %m%n
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""

_KEPT = ("SYSTEMROOT",)
"""Windows cannot open a socket without it."""

STATE_FILE = "node.json"

START_TIMEOUT = 300.0
POLL = 0.1
SETTLED_POLLS = 5
RECOVERY_WORK = ("initializing_shards", "number_of_pending_tasks", "number_of_in_flight_fetch")


def launch(
    prefix: Path, version: str, folder: Path, port: int, marker: str, settings: Json = SETTINGS
) -> psutil.Process:
    """Starts a node that outlives this process, on the first free port from `port` (any, for 0)."""
    home = prefix / "libexec" / "opensearch"
    _prepare(folder, port, settings)
    command = [
        str(java(prefix)),
        marker,
        "-Xms256m",
        f"-Xmx{_heap()}",
        *JVM_OPTIONS,
        *JVM_OPTIONS_BY_MAJOR[version.partition(".")[0]],
        f"-Djava.io.tmpdir={folder / 'run' / 'tmp'}",
        f"-Dopensearch.path.home={home}",
        f"-Dopensearch.path.conf={folder / 'run' / 'config'}",
        *["-cp", str(Path("lib", "*")), "org.opensearch.bootstrap.OpenSearch"],
    ]
    with log_file(folder).open("wb") as log:
        return psutil.Popen(
            command,
            cwd=home,
            # Neither the caller's secrets nor their JAVA_TOOL_OPTIONS belong in the node.
            env={"PATH": os.defpath, "LC_ALL": "C.UTF-8"}
            | {name: os.environ[name] for name in _KEPT if name in os.environ},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **account.process_arguments(),
        )


def java(prefix: Path, platform: str = sys.platform) -> Path:
    """Where conda-forge's openjdk puts it."""
    return prefix / ("Library/lib/jvm/bin/java.exe" if platform == "win32" else "lib/jvm/bin/java")


def log_file(folder: Path) -> Path:
    return folder / "node.log"


def bound_port(folder: Path) -> int | None:
    """The port that the node itself says it listens on, once it does."""
    ports = folder / "run" / "logs" / "http.ports"
    return int(ports.read_text().split()[0].rpartition(":")[2]) if ports.exists() else None


def _prepare(folder: Path, port: int, chosen: Json) -> None:
    run = folder / "run"
    settings = {
        "path.repo": [str(folder / "snapshots")],
        **chosen,
        "http.port": f"{port}-{min(port + 99, 65535)}" if port else "0",
        "path.data": [str(folder / "indexes")],
        "path.logs": str(run / "logs"),
    }
    shutil.rmtree(run, ignore_errors=True)
    for each in (run / "config", run / "logs", run / "tmp", folder / "indexes", folder / "snapshots"):
        each.mkdir(parents=True, exist_ok=True)
    (run / "config" / "opensearch.yml").write_bytes(orjson.dumps(settings, option=orjson.OPT_INDENT_2))
    (run / "config" / "log4j2.properties").write_text(LOGGING)
    account.hand_over(run)
    account.hand_over(folder / "indexes")
    account.hand_over(folder / "snapshots")


def _heap() -> str:
    """A quarter of the memory, from 512 MB to 2 GB: Lucene keeps an index in the page cache, not on the heap."""
    default = min(max(psutil.virtual_memory().total // 4 // 2**20, 512), 2048)
    heap = os.environ.get("SEMFEAT_NODE_HEAP") or f"{default}m"
    if not re.fullmatch(r"\d+[mMgG]", heap):
        raise NodeError(f"SEMFEAT_NODE_HEAP must look like 512m or 4g, not {heap!r}.")
    return heap


@dataclass(frozen=True)
class State:
    """`token` is saved before the process starts, and `pid` once it is ready."""

    token: str = ""
    port: int | None = None
    pid: int | None = None

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls(**orjson.loads((folder / STATE_FILE).read_bytes()))
        except (FileNotFoundError, orjson.JSONDecodeError, TypeError):
            return cls()

    def save(self, folder: Path) -> None:
        write_whole(folder / STATE_FILE, orjson.dumps(self))

    def marker(self, folder: Path) -> str:
        """The argument that only our JVM has. A pid can be reused, and a folder copied or made again."""
        return f"-Dsemfeat.node={self.token}:{folder.resolve()}"

    def ready_process(self, folder: Path) -> psutil.Process | None:
        return _with_marker(self.pid, self.marker(folder)) if self.pid else None

    def any_process(self, folder: Path) -> psutil.Process | None:
        """Also finds a node whose starter was killed before it was ready."""
        marker = self.marker(folder)
        return next(filter(None, (_with_marker(pid, marker) for pid in psutil.pids())), None)


def is_alive(process: psutil.Process) -> bool:
    try:
        # A JVM's first thread is a zombie while the others still hold its port and its locks.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def _with_marker(pid: int, marker: str) -> psutil.Process | None:
    try:
        process = psutil.Process(pid)
        if process.cmdline()[1:2] != [marker]:
            return None
        owners = {psutil.Process().username(), account.UNPRIVILEGED}
        return process if process.username() in owners else None
    except psutil.Error:
        return None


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
