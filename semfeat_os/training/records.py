"""Records of an index as what their gist is computed from: the examples of the ranker and of topics."""

from collections.abc import Iterable, Sequence

from semfeat_os.annotation.annotator import Seen, regions_of, texts_of
from semfeat_os.errors import NotFoundError
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.vectors import StoredVector, random_vectors, vectors_by_id

_REGIONS = ("semfeat.stamp", "semfeat.regions", "semfeat.places")


def read_seen(stored: StoredIndex, ids: Sequence[str]) -> dict[str, Seen]:
    """In the order given. An id with no record, or whose record has no concepts, is an error."""
    fields = stored.settings.text_fields
    found = vectors_by_id(stored, ids, [*fields, *_REGIONS])
    if missing := [id_ for id_ in ids if id_ not in found]:
        raise NotFoundError(
            f"{len(missing):,} of the {len(ids):,} labelled ids are not records with concepts in {stored.name!r}: "
            f"{', '.join(map(repr, missing[:5]))}. Give ids as `search` prints them, and ingest those pictures first."
        )
    return {id_: _seen(found[id_], fields) for id_ in ids}


def sample_seen(stored: StoredIndex, count: int, others_than: Iterable[str]) -> list[Seen]:
    """Up to `count` records at random, less any that are ruled out."""
    fields, ruled_out = stored.settings.text_fields, set(others_than)
    found = sorted(random_vectors(stored, count, [*fields, *_REGIONS]), key=lambda each: each.id)
    return [_seen(each, fields) for each in found if each.id not in ruled_out]


def _seen(found: StoredVector, fields: Sequence[str]) -> Seen:
    return Seen(found.embedding, texts_of(found.source, fields), regions=regions_of(found.source["semfeat"]))
