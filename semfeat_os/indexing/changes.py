"""Finding out, without reading a picture, which of a source's records the index already has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from semfeat_os.cluster.connection import path
from semfeat_os.errors import ClusterError, PictureError
from semfeat_os.indexing.worker import DOWNLOADS, Failed, Job, fetching
from semfeat_os.records import Json, Record
from semfeat_os.schema.settings import IndexSettings
from semfeat_os.schema.stamp import Stamp, digest, is_ours
from semfeat_os.schema.stored import StoredIndex


def new_job(record: Record, origin: str, settings: IndexSettings) -> Job:
    """Its stamp lacks the picture's version until `versioned`."""
    return Job(record, Stamp(origin, text=digest(record.fields, settings.gps, settings.thumbnails)))


def versioned(jobs: Sequence[Job]) -> list[Job | Failed]:
    return fetching(_versioned, jobs, 2 * DOWNLOADS)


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


def _versioned(job: Job) -> Job | Failed:
    record = job.record
    try:
        # An enriched record's location is its origin already, whichever machine has the folder mounted where.
        version = digest(record.id, "" if job.place else record.picture.location, record.picture.version())
    except PictureError as error:
        return Failed(job, str(error))
    return Job(record, Stamp(f"{job.stamp.origin}/{version}", text=job.stamp.text), job.previous, job.place)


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
