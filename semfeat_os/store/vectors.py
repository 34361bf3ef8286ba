"""Reading records back from an index as their embeddings, with no picture and no model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from semfeat_os.annotation.vectors import unpack_vector
from semfeat_os.arrays import Floats
from semfeat_os.cluster.scan import scan
from semfeat_os.parallel import chunks
from semfeat_os.records import Json
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.keywords import has_concepts

_VECTOR = "semfeat.vector"
_PAGE = 2000


@dataclass(frozen=True, slots=True)
class StoredVector:
    id: str
    embedding: Floats
    source: Json
    """The fields that were asked for."""


def read_vectors(
    stored: StoredIndex, query: Json, fields: Sequence[str] | None = (), best: int | None = None
) -> Iterator[StoredVector]:
    """The records with concepts that match: all of them, or the `best` few.

    With `fields` None they have no ids either, and come much sooner, since no record is decompressed.
    """
    wanted = {"stored_fields": "_none_"} if fields is None else {"_source": list(fields) or False}
    body = {"query": query, "docvalue_fields": [_VECTOR], **wanted}
    if best is None:
        hits: Iterable[Json] = scan(stored.cluster, stored.name, body, _PAGE)
    else:
        hits = stored.cluster.search(stored.name, body | {"size": best, "track_total_hits": False})["hits"]["hits"]
    for hit in hits:
        if _VECTOR in hit.get("fields", ()):
            yield StoredVector(hit.get("_id", ""), unpack_vector(hit["fields"][_VECTOR][0]), hit.get("_source", {}))


def vectors_by_id(stored: StoredIndex, ids: Iterable[str], fields: Sequence[str] = ()) -> dict[str, StoredVector]:
    """Those that exist and have concepts. A search, unlike a GET, works through any alias and needs no routing."""
    pages = (read_vectors(stored, {"ids": {"values": page}}, fields, 2 * len(page)) for page in chunks(ids, _PAGE))
    return {found.id: found for page in pages for found in page}


def random_vectors(stored: StoredIndex, count: int, fields: Sequence[str] = ()) -> list[StoredVector]:
    """Up to `count`, which are the same for the same index."""
    shuffled = {"query": has_concepts(stored.settings), "random_score": {"seed": 0, "field": "_seq_no"}}
    return list(read_vectors(stored, {"function_score": shuffled | {"boost_mode": "replace"}}, fields, count))
