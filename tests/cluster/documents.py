"""Numbered records, so that a test can tell which ones arrived."""

import orjson

from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import path


def action(index, number, operation="index", **fields):
    return Action({operation: {"_index": index, "_id": str(number)}}, orjson.dumps({"n": number, **fields}), number)


def fill(cluster, index, numbers, shards=1):
    cluster.request("PUT", path(index), {"settings": {"number_of_shards": shards}})
    assert {outcome.status for outcome in BulkWriter(cluster).write(action(index, n) for n in numbers)} == {201}
    cluster.request("POST", path(index, "_refresh"))


def stored(cluster, index):
    cluster.request("POST", path(index, "_refresh"), patient=True)
    hits = cluster.search(index, {"size": 10_000}, patient=True)["hits"]["hits"]
    return sorted(hit["_source"]["n"] for hit in hits)
