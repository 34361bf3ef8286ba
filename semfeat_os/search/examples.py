"""Example pictures and records as embeddings, and their nearest records."""

from collections.abc import Sequence

import numpy as np

from semfeat_os.concepts.frame import Floats
from semfeat_os.concepts.semfeat import top
from semfeat_os.errors import NotFoundError
from semfeat_os.records import Json
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.schema.vectors import unpack_vector
from semfeat_os.search.builder import Plan
from semfeat_os.search.probes import example_probe

_NEIGHBOURS = 8
_CANDIDATES = 32
_SCOUT_TERMS = 8
_VECTOR = "semfeat.vector"


def stored_embedding(stored: StoredIndex, id_: str) -> Floats:
    # A search, unlike a GET, works through any alias and needs no routing.
    hits = _vectors(stored, {"ids": {"values": [id_]}}, 1)
    if not hits:
        raise NotFoundError(f"There is no record {id_!r} in {stored.name!r}. Give an id as `search` prints it.")
    if hits[0] is None:
        raise NotFoundError(f"The record {id_!r} has no concepts yet. Run `semfeat enrich` first.")
    return hits[0]


def neighbours(stored: StoredIndex, embedding: Floats, others_than: Sequence[str]) -> Floats | None:
    """(m, d) embeddings of the nearest records that one short query finds."""
    bank = stored.bank
    refused = [{"ids": {"values": list(others_than)}}] if others_than else []
    plan = Plan(bank, [example_probe(bank, embedding, count=_SCOUT_TERMS)], refused=refused)
    if not (found := [vector for vector in _vectors(stored, plan.query(), _CANDIDATES) if vector is not None]):
        return None
    near = np.stack(found)
    return near[top(bank.frame.place_images(near) @ bank.frame.place_images(embedding), _NEIGHBOURS)]


def _vectors(stored: StoredIndex, query: Json, size: int) -> list[Floats | None]:
    body = {
        "query": query,
        "size": size,
        "track_total_hits": False,
        "stored_fields": "_none_",
        "docvalue_fields": [_VECTOR],
    }
    hits = stored.cluster.search(stored.name, body)["hits"]["hits"]
    return [unpack_vector(hit["fields"][_VECTOR][0]) if "fields" in hit else None for hit in hits]
