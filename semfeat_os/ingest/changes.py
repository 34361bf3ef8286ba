"""Finding out, without reading a picture, which of a source's records the index already has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from semfeat_os.annotation.stamp import Stamp, is_ours
from semfeat_os.cluster.connection import path
from semfeat_os.errors import ClusterError
from semfeat_os.records import Json
from semfeat_os.runs.worker import Failed, Job, versioned
from semfeat_os.store.index import StoredIndex


def plan(stored: StoredIndex, offered: Sequence[Job], claim: bool) -> Iterator[Job | Failed]:
    """What is not in the index as it would be written now. With `claim`, that includes what another source wrote."""

    def inputs(stamp: Stamp) -> tuple[str, str]:
        return stamp.file if claim else stamp.version, stamp.text

    results = versioned(offered)
    yield from (result for result in results if isinstance(result, Failed))
    jobs = [result for result in results if isinstance(result, Job)]
    stamps = _stamps(stored, [job.record.id for job in jobs]) if jobs else []
    method = Stamp.from_settings(stored.settings).method
    current = {inputs(stamp) for stamp in stamps if stamp.method == method}
    jobs = [job for job in jobs if inputs(job.stamp) not in current]
    previous = _previous(stored, [job.record.id for job in jobs]) if jobs and stamps else {}
    yield from (replace(job, previous=previous.get(job.record.id)) for job in jobs)


def _stamps(stored: StoredIndex, ids: list[str]) -> list[Stamp]:
    # Doc values alone: asking for an id or any part of `_source` would decompress every record.
    body = {
        "query": {"ids": {"values": ids}},
        "size": len(ids),
        "stored_fields": "_none_",
        "docvalue_fields": ["semfeat.stamp"],
    }
    hits = stored.cluster.search(stored.name, body, patient=True)["hits"]["hits"]
    return [Stamp.from_terms(hit.get("fields", {}).get("semfeat.stamp", ())) for hit in hits]


def _previous(stored: StoredIndex, ids: list[str]) -> dict[str, Json]:
    wanted = {"_source_includes": ["semfeat.stamp", "semfeat.vector", "semfeat.thumbnail"]}
    found = stored.cluster.request("POST", path(stored.name, "_mget"), {"ids": ids}, wanted, patient=True)["docs"]
    if failed := next((document for document in found if "error" in document), None):
        raise ClusterError(f"Cannot read {failed['_id']!r} from {stored.name!r}: {failed['error'].get('reason')}")
    objects = {document["_id"]: document["_source"].get("semfeat") for document in found if document["found"]}
    return {id_: semfeat for id_, semfeat in objects.items() if is_ours(semfeat)}
