"""Three real nodes on loopback, each in a zone of its own, in a cluster that insists on balanced copies."""

import socket
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from semfeat_os.node import account
from semfeat_os.node.install import install
from semfeat_os.node.process import JVM_OPTIONS, SETTINGS, launch, wait_until_ready
from semfeat_os.records import no_progress
from semfeat_os.settings import cache_dir

ZONES = ["a", "b", "c"]


@contextmanager
def three_zones(folder, version):
    """The URL and the process of each, by its zone. Snapshots go to `folder/snapshots`."""
    prefix, ports = install(version, cache_dir(), no_progress), _free_ports()
    account.make_passable(folder / "snapshots")
    account.hand_over(folder / "snapshots")
    shared = SETTINGS | {
        "discovery.type": "zen",
        "discovery.seed_hosts": [f"127.0.0.1:{port}" for port in ports],
        "cluster.initial_cluster_manager_nodes": ZONES,
        "cluster.routing.allocation.awareness.attributes": "zone",
        "cluster.routing.allocation.awareness.force.zone.values": ZONES,
        "cluster.routing.allocation.awareness.balance": "true",
        "path.repo": [str(folder / "snapshots")],
    }
    nodes = {}
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SEMFEAT_NODE_HEAP", "400m")
            # These nodes live too briefly to repay the optimising compiler.
            patch.setattr("semfeat_os.node.process.JVM_OPTIONS", [*JVM_OPTIONS, "-XX:TieredStopAtLevel=1"])
            for zone, port in zip(ZONES, ports, strict=True):
                account.make_passable(folder / zone)
                own = {"node.name": zone, "node.attr.zone": zone, "transport.port": str(port)}
                nodes[zone] = launch(prefix, version, folder / zone, 0, f"-Dsemfeat.zone={zone}", shared | own)
        yield {zone: f"http://127.0.0.1:{wait_until_ready(nodes[zone], folder / zone)}" for zone in ZONES}, nodes
    finally:
        for node in nodes.values():
            with suppress(psutil.NoSuchProcess):
                node.kill()
                node.wait()


def _free_ports():
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in ZONES]
