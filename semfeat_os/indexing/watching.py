"""Finds the records that were written since the last look, by their sequence numbers, with no field of the user's."""

from collections.abc import Iterator

from semfeat_os.cluster.connection import Cluster, path
from semfeat_os.cluster.verbatim import Place, places

Shard = tuple[str, str, str]
"""An index's name and uuid, and a shard's number."""


def checkpoints(cluster: Cluster, name: str) -> dict[Shard, int]:
    """For each shard, the sequence number up to which every copy has every write."""
    answer = cluster.request("GET", path(name, "_stats", "docs"), params={"level": "shards"}, patient=True)
    return {
        (index, stats["uuid"], number): copy["seq_no"]["global_checkpoint"]
        for index, stats in answer["indices"].items()
        for number, copies in stats["shards"].items()
        for copy in copies
        if copy["routing"]["primary"] and "seq_no" in copy
    }


def written_between(cluster: Cluster, name: str, before: dict[Shard, int], now: dict[Shard, int]) -> Iterator[Place]:
    """Through `name`, so that an alias's filter applies."""
    moved = [shard for shard, checkpoint in now.items() if checkpoint > before.get(shard, -1)]
    for index in dict.fromkeys(index for index, _, _ in moved):
        cluster.refresh(index)
    for shard in moved:
        index, _, number = shard
        since = [{"term": {"_index": index}}, {"range": {"_seq_no": {"gt": before.get(shard, -1), "lte": now[shard]}}}]
        yield from places(cluster, name, {"bool": {"filter": since}}, f"_shards:{number}")
