"""Configures and starts the JVM of the local node."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import orjson
import psutil

from semfeat_os.cluster import account
from semfeat_os.errors import NodeError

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


def launch(prefix: Path, version: str, folder: Path, port: int, marker: str) -> psutil.Process:
    """Starts a node that outlives this process, on the first free port from `port` (any, for 0)."""
    home = prefix / "libexec" / "opensearch"
    _prepare(folder, port)
    command = [
        str(prefix / "lib" / "jvm" / "bin" / "java"),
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
            env={"PATH": os.defpath, "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **account.process_arguments(),
        )


def log_file(folder: Path) -> Path:
    return folder / "node.log"


def bound_port(folder: Path) -> int | None:
    """The port that the node itself says it listens on, once it does."""
    ports = folder / "run" / "logs" / "http.ports"
    return int(ports.read_text().split()[0].rpartition(":")[2]) if ports.exists() else None


def _prepare(folder: Path, port: int) -> None:
    run = folder / "run"
    settings = {
        **SETTINGS,
        "http.port": f"{port}-{min(port + 99, 65535)}" if port else "0",
        "path.data": [str(folder / "indexes")],
        "path.logs": str(run / "logs"),
    }
    shutil.rmtree(run, ignore_errors=True)
    for each in (run / "config", run / "logs", run / "tmp", folder / "indexes"):
        each.mkdir(parents=True, exist_ok=True)
    (run / "config" / "opensearch.yml").write_bytes(orjson.dumps(settings, option=orjson.OPT_INDENT_2))
    (run / "config" / "log4j2.properties").write_text(LOGGING)
    account.hand_over(run)
    account.hand_over(folder / "indexes")


def _heap() -> str:
    """A quarter of the memory, from 512 MB to 2 GB: Lucene keeps an index in the page cache, not on the heap."""
    default = min(max(psutil.virtual_memory().total // 4 // 2**20, 512), 2048)
    heap = os.environ.get("SEMFEAT_NODE_HEAP") or f"{default}m"
    if not re.fullmatch(r"\d+[mMgG]", heap):
        raise NodeError(f"SEMFEAT_NODE_HEAP must look like 512m or 4g, not {heap!r}.")
    return heap
