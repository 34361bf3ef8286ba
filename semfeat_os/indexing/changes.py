"""Finding out, without reading a picture, which of a source's records the index already has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from semfeat_os.cluster.connection import path
from semfeat_os.errors import ClusterError, PictureError
from semfeat_os.indexing.parallel import threaded
from semfeat_os.indexing.worker import DOWNLOADS, Job
from semfeat_os.records import Failure, Json, Record
from semfeat_os.schema.stamp import Stamp, digest
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.sources.urls import is_url


def plan(stored: StoredIndex, records: Sequence[Record]) -> Iterator[Job | Failure]:
    """A job or a failure for each record that is not in the index as it would be written now."""

    def stamped(record: Record) -> Job | Failure:
        try:
            file = digest(record.id, record.picture.location, record.picture.version())
        except PictureError as error:
            return Failure.of(record, str(error))
        return Job(record, Stamp(file, text=digest(record.fields, stored.settings.gps, stored.settings.thumbnails)))

    remote = any(is_url(record.picture.location) for record in records)
    results = list(threaded(stamped, records, 2 * DOWNLOADS) if remote else map(stamped, records))
    yield from (result for result in results if isinstance(result, Failure))
    jobs = [result for result in results if isinstance(result, Job)]
    stamps = _stamps(stored, [job.record.id for job in jobs])
    shared = Stamp.from_settings(stored.settings)
    current = {
        (s.file, s.text) for s in stamps if (s.model, s.bank, s.gist) == (shared.model, shared.bank, shared.gist)
    }
    jobs = [job for job in jobs if (job.stamp.file, job.stamp.text) not in current]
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
    return {document["_id"]: document["_source"].get("semfeat", {}) for document in found if document["found"]}
