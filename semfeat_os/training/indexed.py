"""Groups, vectors and thumbnails from an index, with no picture read."""

from collections.abc import Iterable, Iterator

import numpy as np

from semfeat_os.cluster.scan import scan
from semfeat_os.errors import NotFoundError
from semfeat_os.indexing.parallel import chunks
from semfeat_os.records import Json, Progress, values_at
from semfeat_os.schema.keywords import has_concepts
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.schema.vectors import unpack_vector
from semfeat_os.search.filters import exact_field
from semfeat_os.sources.columns import as_tags
from semfeat_os.training.groups import Gathering, Photo
from semfeat_os.training.listed import GroupFields

_VECTOR = "semfeat.vector"
_PAGE = 2000


def gather_indexed(stored: StoredIndex, fields: GroupFields, into: Gathering, progress: Progress) -> None:
    """Each value of the group field is a group."""
    for role, name in vars(fields).items():
        if role == "group" or name != role:
            exact_field(stored, name)
    group, uploader, tags = (_source_name(stored, name) for name in vars(fields).values())
    query = {"bool": {"filter": [has_concepts(stored.settings), {"exists": {"field": fields.group}}]}}
    body = {"query": query, "_source": [group, uploader, tags, _VECTOR]}
    for done, hit in enumerate(scan(stored.cluster, stored.name, body, _PAGE), 1):
        source, photo = hit["_source"], _photo(hit)
        photo.uploader, photo.tags = " ".join(as_tags(values_at(source, uploader))), as_tags(values_at(source, tags))
        for name in as_tags(values_at(source, group)):
            into.add(name, photo)
        progress("Reading stored vectors", done, None)
    if not into.added:
        raise NotFoundError(f"No record of {stored.name!r} has both concepts and a value in {fields.group!r}.")


def random_photos(stored: StoredIndex, count: int) -> list[Photo]:
    shuffled = {"query": has_concepts(stored.settings), "random_score": {"seed": 0, "field": "_seq_no"}}
    query = {"function_score": shuffled | {"boost_mode": "replace"}}
    body = {"query": query, "size": count, "_source": [_VECTOR], "track_total_hits": False}
    return [_photo(hit) for hit in stored.cluster.search(stored.name, body, patient=True)["hits"]["hits"]]


def photos_by_id(stored: StoredIndex, ids: Iterable[str]) -> dict[str, Photo]:
    """Those that exist and have concepts."""
    return {hit["_id"]: _photo(hit) for hit in _hits(stored, ids, _VECTOR)}


def thumbnails_by_id(stored: StoredIndex, ids: Iterable[str]) -> dict[str, str]:
    hits = _hits(stored, ids, "semfeat.thumbnail")
    return {hit["_id"]: str(value) for hit in hits for value in values_at(hit["_source"], "semfeat.thumbnail")}


def _hits(stored: StoredIndex, ids: Iterable[str], field: str) -> Iterator[Json]:
    for chunk in chunks(ids, _PAGE):
        query = {"bool": {"filter": [has_concepts(stored.settings), {"ids": {"values": chunk}}]}}
        yield from scan(stored.cluster, stored.name, {"query": query, "_source": [field]}, _PAGE)


def _photo(hit: Json) -> Photo:
    return Photo(hit["_id"], embedding=unpack_vector(hit["_source"]["semfeat"]["vector"]).astype(np.float16))


def _source_name(stored: StoredIndex, name: str) -> str:
    """A multi-field such as `album.keyword` has its values under `album`."""
    parent, _, last = name.rpartition(".")
    return parent if parent and last in (stored.field(parent) or {}).get("fields", ()) else name
