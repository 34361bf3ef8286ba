"""Gives an id to a picture whose URL does not say whether its `token` signs it or names it. The bytes decide."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from semfeat_os.annotation.stamp import Stamp, content_digest
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import path
from semfeat_os.cluster.scan import scan
from semfeat_os.errors import ClusterError, PictureError
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, Gap, Json, Record
from semfeat_os.runs.reading import DOWNLOADS, fetching
from semfeat_os.sources.files import is_picture_name
from semfeat_os.sources.ids import StringSet, derived_id, is_url, marked_id, picture_id, repeat_cause
from semfeat_os.sources.locations import UrlPicture
from semfeat_os.sources.reading import Offer
from semfeat_os.sources.urls import clean_url
from semfeat_os.store.index import StoredIndex

_log = logging.getLogger(__name__)


def named_by_content(stored: StoredIndex, offers: Iterable[Offer]) -> Iterator[Offer]:
    """The id is the location with the picture's digest. The first picture at a file's name needs no digest."""
    cleaned, later = False, 0
    with closing(StringSet()) as given:
        for chunk in chunks(offers, 8 * DOWNLOADS):
            urls = {at: url for at, offer in enumerate(chunk) if (url := _unnamed_url(offer))}
            if not cleaned and any(clean_url(picture.url).renamed for picture in urls.values()):
                _rename_released(stored)
                cleaned = True
            doubtful = {at: picture for at, picture in urls.items() if picture.doubtful}
            digests = dict(zip(doubtful, fetching(_digest, list(doubtful.values()), doubtful.values()), strict=True))
            for at, (source, item, turn) in enumerate(chunk):
                if isinstance(digest := digests.get(at), PictureError):
                    # Its record may be there under an id that only the bytes can tell, so nothing may be pruned.
                    item = Gap(item.id, urls[at].location, str(digest), item.fields)
                elif at in urls and isinstance(item, Record):
                    location = urls[at].location
                    item = replace(item, id=_id_for(stored, location, digest, given)) if digest else item
                    if not given.add(f"{hash(source)}/{item.id}"):
                        item = Failure.of(item, repeat_cause(item.id))
                    elif not given.add(item.id):
                        later += 1
                    given.add(f"{item.id}\0{digest}")
                yield Offer(source, item, turn + later)


def _unnamed_url(offer: Offer) -> UrlPicture | None:
    item = offer.item
    if isinstance(item, Record) and isinstance(item.picture, UrlPicture) and item.id == picture_id(item.picture):
        return item.picture
    return None


def _digest(picture: UrlPicture) -> str | PictureError:
    try:
        return content_digest(picture.read())
    except PictureError as error:
        return error


def _id_for(stored: StoredIndex, location: str, digest: str, given: StringSet) -> str:
    """`given` has the ids of this run, whose records may not be written yet, alone and with their digests."""
    plain, marked = derived_id(location), marked_id(location, digest)
    if f"{plain}\0{digest}" in given:
        return plain
    first, other = _documents(stored, [plain, marked], {"_source_includes": "semfeat.stamp"})
    if other["found"] or marked in given or plain in given:
        return marked
    if first["found"]:
        return plain if _picture_digest(first) == digest else marked
    return plain if is_picture_name(location.partition("?")[0]) else marked


def _documents(stored: StoredIndex, ids: list[str], params: Json | None = None) -> list[Json]:
    found = stored.cluster.request("POST", path(stored.name, "_mget"), {"ids": ids}, params, patient=True)["docs"]
    if failed := next((document for document in found if "error" in document), None):
        raise ClusterError(f"Cannot read a record of {stored.name!r}: {failed['error'].get('reason')}")
    return list(found)


def _picture_digest(document: Json) -> str:
    return Stamp.from_terms(document["_source"].get("semfeat", {}).get("stamp", ())).picture


def _rename_released(stored: StoredIndex) -> None:
    """Moves the records that the first release stored under an id with a credential in it, with all their fields."""
    moved = 0
    stored.cluster.refresh(stored.name)
    with closing(StringSet()) as nothing:
        for hit in scan(stored.cluster, stored.name, {"_source": ["image"]}):
            image = hit["_source"].get("image")
            if isinstance(image, str) and is_url(image) and hit["_id"] == derived_id(image):
                [old] = _documents(stored, [hit["_id"]]) if (clean := clean_url(image)).renamed else [{}]
                if old.get("found") and clean.location != image:
                    new = _id_for(stored, clean.location, _picture_digest(old), nothing)
                    _move(stored, old, new if clean.doubtful else derived_id(clean.location), clean.location)
                    moved += 1
    if moved:
        stored.cluster.refresh(stored.name)
        _log.warning("%d records of %r had a credential in their ids, and have new ids without it.", moved, stored.name)


def _move(stored: StoredIndex, old: Json, id_: str, location: str) -> None:
    """Writes before it deletes, and stops if either record is edited meanwhile. The next run then goes on."""
    [there] = _documents(stored, [id_])
    source = old["_source"] | there.get("_source", {}) | {"image": location}
    guard = _unchanged(there) if there["found"] else {"op_type": "create"}
    stored.cluster.request("PUT", path(old["_index"], "_doc", id_), source, guard)
    # In a body, so that neither a proxy's log nor an error quotes the old id.
    query = {"delete": {"_index": old["_index"], "_id": old["_id"], **_unchanged(old)}}
    if any(outcome.error for outcome in BulkWriter(stored.cluster).write([Action(query)])):
        raise ClusterError(f"The record {id_!r} changed while it was given its new id. Run the ingest again.")


def _unchanged(document: Json) -> Json:
    return {"if_seq_no": document["_seq_no"], "if_primary_term": document["_primary_term"]}
