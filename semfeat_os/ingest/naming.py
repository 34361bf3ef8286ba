"""Gives an id to a picture whose URL does not say whether its `token` signs it or names it. The bytes decide."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from semfeat_os.annotation.stamp import Stamp, content_digest
from semfeat_os.cluster.bulk import Action, BulkWriter
from semfeat_os.cluster.connection import path
from semfeat_os.cluster.destination import Destination
from semfeat_os.cluster.scan import scan
from semfeat_os.cluster.verbatim import Place, Unreadable, Verbatim, patched, read_verbatim
from semfeat_os.errors import ClusterError, PictureError
from semfeat_os.parallel import chunks
from semfeat_os.records import Failure, Gap, Json, Record
from semfeat_os.runs.guards import Guard, check_rights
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
        return plain if _picture_digest(first["_source"]) == digest else marked
    return plain if is_picture_name(location.partition("?")[0]) else marked


def _documents(stored: StoredIndex, ids: list[str], params: Json | None = None) -> list[Json]:
    found = stored.cluster.request("POST", path(stored.name, "_mget"), {"ids": ids}, params, patient=True)["docs"]
    if failed := next((document for document in found if "error" in document), None):
        raise ClusterError(f"Cannot read a record of {stored.name!r}: {failed['error'].get('reason')}")
    return list(found)


def _picture_digest(source: Json) -> str:
    return Stamp.from_terms(source.get("semfeat", {}).get("stamp", ())).picture


def _rename_released(stored: StoredIndex) -> None:
    """Moves the records that the first release stored under an id with a credential in it, with all their fields."""
    moved = 0
    writer = BulkWriter(stored.cluster, destination=Destination.of(stored.cluster, stored.name))
    stored.cluster.refresh(stored.name)
    with closing(StringSet()) as nothing:
        for hit in scan(stored.cluster, stored.name, {"_source": ["image"]}):
            image = hit["_source"].get("image")
            if isinstance(image, str) and is_url(image) and hit["_id"] == derived_id(image):
                clean = clean_url(image)
                if clean.renamed and clean.location != image and (old := _read(stored, hit["_id"])):
                    if not moved:
                        check_rights(stored.cluster, dict.fromkeys(stored.mappings, Guard.SEQUENCE))
                    new = _id_for(stored, clean.location, _picture_digest(old.source), nothing)
                    _move(stored, writer, old, new if clean.doubtful else derived_id(clean.location), clean.location)
                    moved += 1
    if moved:
        stored.cluster.refresh(stored.name)
        _log.warning("%d records of %r had a credential in their ids, and have new ids without it.", moved, stored.name)


def _read(stored: StoredIndex, id_: str) -> Verbatim | None:
    found = next(iter(read_verbatim(stored.cluster, [Place(stored.name, id_)])), None)
    if isinstance(found, Unreadable):
        raise ClusterError(f"A record of {stored.name!r} cannot be given its new id: {found.cause}.")
    return found


def _move(stored: StoredIndex, writer: BulkWriter, old: Verbatim, id_: str, location: str) -> None:
    """Writes before it deletes, and stops if either record is edited meanwhile. The next run then goes on."""
    there = _read(stored, id_)
    body = patched(there or old, old.source | (there.source if there else {}) | {"image": location})
    guard = there.unchanged() if there else {"op_type": "create"}
    write = Action({"index": Place(stored.name, id_).target() | guard}, body)
    # The error would quote the old id.
    for action in (write, Action({"delete": old.place.target() | old.unchanged()})):
        if any(outcome.error for outcome in list(writer.write([action]))):
            raise ClusterError(f"The record {id_!r} changed while it was given its new id. Run the ingest again.")
