"""Counting values over a search's results. An aggregation would count every record with one faint shared term."""

from collections import Counter
from collections.abc import Iterable, Sequence

from semfeat_os.cluster.scan import scan
from semfeat_os.errors import UsageError
from semfeat_os.records import Json, values_at
from semfeat_os.search.builder import SAME_COPIES
from semfeat_os.search.filters import exact_field, our_field
from semfeat_os.search.typed import is_rounded
from semfeat_os.store.index import StoredIndex

FACET_SIZE = 30


def count_facets(
    stored: StoredIndex, names: Sequence[str], body: Json, depth: int, floor: float
) -> dict[str, dict[str, int]]:
    """Over the first `depth` hits of `body` that score at least `floor`."""
    fields = _fields(stored, names)
    from_source = [field for field in fields.values() if not stored.field(field)]
    hits = _hits(stored, body, depth, floor, list(fields.values()), from_source)
    if rounded := [
        field
        for field in fields.values()
        if any(_rounded(stored, field, hit.get("fields", {}).get(field, ())) for hit in hits)
    ]:
        hits = _hits(stored, body, depth, floor, list(fields.values()), from_source + rounded)
    return {
        name: _commonest(
            Counter(
                _shown(value)
                for hit in hits
                for value in set(hit.get("fields", {}).get(field) or values_at(hit.get("_source"), field))
            )
        )
        for name, field in fields.items()
    }


def aggregate_facets(stored: StoredIndex, names: Sequence[str], body: Json, depth: int) -> dict[str, dict[str, int]]:
    """Over every record that an unranked `body` matches, where the index maps the fields."""
    fields = _fields(stored, names)
    if not all(map(stored.field, fields.values())):
        return count_facets(stored, names, body, depth, 0)
    terms = {str(at): {"terms": {"field": field, "size": FACET_SIZE}} for at, field in enumerate(fields.values())}
    request = {"size": 0, "query": body["query"], "aggs": terms}
    found = stored.cluster.search(stored.name, request, SAME_COPIES)["aggregations"]
    return {
        name: _counted(stored, field, body["query"], found[str(at)]["buckets"])
        for at, (name, field) in enumerate(fields.items())
    }


def _hits(
    stored: StoredIndex, body: Json, depth: int, floor: float, fields: list[str], from_source: list[str]
) -> list[Json]:
    request = {key: value for key, value in body.items() if key not in ("from", "_source")}
    request |= {"size": depth, "docvalue_fields": [field for field in fields if field not in from_source]}
    request |= {"_source": from_source} if from_source else {"stored_fields": "_none_"}
    hits = stored.cluster.search(stored.name, request, SAME_COPIES)["hits"]["hits"]
    return [hit for hit in hits if hit["_score"] >= floor]


def _counted(stored: StoredIndex, field: str, query: Json, buckets: list[Json]) -> dict[str, int]:
    rounded = _rounded(stored, field, (each["key"] for each in buckets))
    counts = {
        _shown(each.get("key_as_string", each["key"])): each["doc_count"]
        for each in buckets
        if each["key"] not in rounded
    }
    if not rounded:
        return counts
    alike = {"query": {"bool": {"filter": [query, {"terms": {field: rounded}}]}}, "_source": [field]}
    values = (set(values_at(hit["_source"], field)) for hit in scan(stored.cluster, stored.name, alike))
    exact = Counter(_shown(value) for each in values for value in each)
    return _commonest(exact | Counter(counts))


def _rounded(stored: StoredIndex, field: str, values: Iterable[object]) -> list[float]:
    """The numbers that the index may have merged with their neighbours. Only `_source` tells those apart."""
    return [each for each in values if isinstance(each, float) and is_rounded(stored.field(field) or {}, each)]


def _fields(stored: StoredIndex, names: Sequence[str]) -> dict[str, str]:
    fields = {
        name: f"semfeat.{ours}" if (ours := our_field(stored, name)) else exact_field(stored, name) for name in names
    }
    for name, field in fields.items():
        mapping = stored.field(field) or {}
        if (
            mapping.get("type") in ("text", "geo_point", "binary", "rank_features")
            or mapping.get("doc_values") is False
        ):
            raise UsageError(f"{name!r} cannot be a facet: it is free text, or has no values to count.")
    return fields


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0" * isinstance(value, float))


def _commonest(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:FACET_SIZE])
