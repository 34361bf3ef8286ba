"""Finds the records that have a picture's very bytes, and among them the one whose file it is."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import takewhile

from semfeat_os.annotation.stamp import Stamp
from semfeat_os.cluster.verbatim import Place
from semfeat_os.records import Record
from semfeat_os.sources.archives import split_member
from semfeat_os.sources.companions import DEVELOPED_SUFFIXES, RAW_SUFFIXES
from semfeat_os.sources.files import FilePicture, location_path, path_location
from semfeat_os.sources.ids import derived_id
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.keywords import has_keyword

_PAGE = 256
"""More find a moved file's own record among more identical ones, and slow a run over such a collection."""


@dataclass(frozen=True, slots=True)
class Copy:
    place: Place | None
    """None for a photo that was removed."""
    id: str
    location: str
    stamp: Stamp


def find_copies(stored: StoredIndex, digests: Collection[str]) -> dict[str, list[Copy]]:
    found: defaultdict[str, list[Copy]] = defaultdict(list)
    while wanted := sorted(set(digests) - found.keys()):
        clauses = [has_keyword(stored.settings, "stamp", f"picture:{digest}") for digest in wanted]
        query = {"bool": {"filter": {"bool": {"should": clauses}}}}
        body = {"query": query, "size": _PAGE, "_source": ["image", "semfeat.stamp"], "track_total_hits": False}
        hits = stored.cluster.search(stored.name, body, patient=True)["hits"]["hits"]
        for hit in hits:
            stamp = Stamp.from_terms(hit["_source"].get("semfeat", {}).get("stamp", ()))
            place = Place(hit["_index"], hit["_id"], hit.get("_routing"))
            found[stamp.picture].append(Copy(place, hit["_id"], str(hit["_source"].get("image")), stamp))
        if len(hits) < _PAGE or found.keys().isdisjoint(wanted):
            break
    return found


def is_named_by_path(id_: str, location: str) -> bool:
    return id_ == derived_id(location) and os.path.isabs(location_path(location))  # noqa: PTH117


def is_gone(location: str) -> bool:
    """Not where a file only cannot be reached."""
    path = location_path(location)
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return not split_member(path)
    except OSError:
        return False
    return False


def former_self(record: Record, copies: Iterable[Copy]) -> Copy | None:
    """Of the copies whose file is gone, the one whose path ends most like the record's."""
    named = (copy for copy in copies if copy.id != record.id and is_named_by_path(copy.id, copy.location))
    # Most alike first, which spares looking for the files of the others.
    ranked = sorted(named, key=lambda copy: (-_shared_ending(record.picture.location, copy.location), not copy.place))
    return next((copy for copy in ranked if is_gone(copy.location)), None)


def _shared_ending(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(reversed(one), reversed(other), strict=False)))


def pair_ids(record: Record) -> list[str]:
    """The ids that the other half of a RAW and its JPEG may have had a record under."""
    if not isinstance(picture := record.picture, FilePicture) or not is_named_by_path(record.id, picture.location):
        return []
    paths = [os.path.join(os.path.dirname(picture.path), name) for name in picture.companions.raws]  # noqa: PTH118, PTH120
    if picture.path.lower().endswith(RAW_SUFFIXES):
        stem = picture.path.rpartition(".")[0]
        developed = (stem + case(suffix) for suffix in DEVELOPED_SUFFIXES for case in (str.lower, str.upper))
        paths = [path for path in developed if not os.path.lexists(path)]
    return [derived_id(path_location(path)) for path in paths]
