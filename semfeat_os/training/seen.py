"""Reading records back from an index, as what their gist is computed from."""

from collections.abc import Iterable, Iterator, Sequence

from semfeat_os.errors import NotFoundError
from semfeat_os.indexing.parallel import chunks
from semfeat_os.records import Json
from semfeat_os.schema.document import Seen, texts_of
from semfeat_os.schema.keywords import has_concepts
from semfeat_os.schema.stored import StoredIndex
from semfeat_os.schema.vectors import unpack_vector

_PAGE = 1000


def read_seen(stored: StoredIndex, ids: Sequence[str]) -> dict[str, Seen]:
    """In the order given. An id with no record, or whose record has no concepts, is an error."""
    found = {
        id_: seen
        for page in chunks(ids, _PAGE)
        for id_, seen in _search(stored, {"ids": {"values": page}}, 2 * len(page))
    }
    if missing := [id_ for id_ in ids if id_ not in found]:
        raise NotFoundError(
            f"{len(missing):,} of the {len(ids):,} labelled ids are not records with concepts in {stored.name!r}: "
            f"{', '.join(map(repr, missing[:5]))}. Give ids as `search` prints them, and ingest those pictures first."
        )
    return {id_: found[id_] for id_ in ids}


def sample_seen(stored: StoredIndex, count: int, others_than: Iterable[str]) -> list[Seen]:
    """Up to `count` records at random, less any that are ruled out."""
    random = {"function_score": {"random_score": {"seed": 0, "field": "_seq_no"}}}
    ruled_out = set(others_than)
    found = sorted(_search(stored, random, count), key=lambda each: each[0])
    return [seen for id_, seen in found if id_ not in ruled_out]


def _search(stored: StoredIndex, query: Json, size: int) -> Iterator[tuple[str, Seen]]:
    fields = stored.settings.text_fields
    body = {
        "query": {"bool": {"must": query, "filter": has_concepts(stored.settings)}},
        "size": size,
        "_source": ["semfeat.vector", *fields],
    }
    for hit in stored.cluster.search(stored.name, body, patient=True)["hits"]["hits"]:
        yield hit["_id"], Seen(unpack_vector(hit["_source"]["semfeat"]["vector"]), texts_of(hit["_source"], fields))
