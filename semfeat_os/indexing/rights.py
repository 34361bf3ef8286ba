"""Finds out that the cluster will refuse a run before the run has spent anything on inference."""

from semfeat_os.cluster.bulk import BulkWriter
from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.verbatim import Place, Verbatim, read_verbatim
from semfeat_os.indexing.guards import Guard

_NO_SUCH_TERM = 2**62


def check_rights(cluster: Cluster, guards: dict[str, Guard]) -> None:
    """Reads from each index, and sends it a write whose condition cannot hold. A denial or a block raises."""
    probes = [Verbatim(Place(index, "semfeat-probe", "0"), 0, 0, _NO_SUCH_TERM, {}, "{}") for index in guards]
    read_verbatim(cluster, [probe.place for probe in probes])
    conditional = (Guard.SEQUENCE if guard is Guard.SAME_VERSION else guard for guard in guards.values())
    list(
        BulkWriter(cluster).write(
            guard.action(probe, None, 0) for guard, probe in zip(conditional, probes, strict=True)
        )
    )
