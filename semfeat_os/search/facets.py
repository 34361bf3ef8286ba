"""Counting values over a search's matches, so that a filter on a value gives just the records that it counted."""

from collections import Counter
from collections.abc import Iterable, Sequence

from semfeat_os.cluster.scan import scan
from semfeat_os.records import Json, values_at
from semfeat_os.search.builder import SAME_COPIES
from semfeat_os.search.filters import OUR_FIELDS, countable_field, shows
from semfeat_os.search.typed import is_rounded
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.keywords import has_keyword

FACET_SIZE = 30
_SHARD_SIZE = 5_000
"""Values that each shard reports. With more than these, the counts take one more request."""
_SAMPLE = 500
"""Without keyword fields, the values to count are the commonest in this many matches."""


class Facets:
    def __init__(self, stored: StoredIndex, names: Sequence[str], matches: Json) -> None:
        self._stored = stored
        self._matches = matches
        self._fields = {name: countable_field(stored, name, "a facet") for name in names}

    def request(self) -> Json:
        """To add to a body whose query finds the matches."""
        terms = {
            str(at): {"terms": {"field": field, "size": FACET_SIZE, "shard_size": _SHARD_SIZE}}
            for at, field in enumerate(self._fields.values())
            if self._stored.field(field)
        }
        return {"aggs": terms} if terms else {}

    def read(self, answer: Json) -> dict[str, dict[str, int]]:
        found = answer.get("aggregations", {})
        return {name: self._one(field, found.get(str(at))) for at, (name, field) in enumerate(self._fields.items())}

    def _one(self, field: str, terms: Json | None) -> dict[str, int]:
        counts = (
            self._sampled(field) if terms is None else _counted(self._stored, field, self._matches, terms["buckets"])
        )
        rough = terms is None or terms.get("doc_count_error_upper_bound", 0) != 0
        filters = {value: self._filter(field, value) for value in counts}
        again = {value: clause for value, clause in filters.items() if rough or clause != {"term": {field: value}}}
        if not again:
            return counts
        buckets = self._search({"size": 0, "aggs": {"each": {"filters": {"filters": list(again.values())}}}})
        counts |= {
            value: bucket["doc_count"]
            for value, bucket in zip(again, buckets["aggregations"]["each"]["buckets"], strict=True)
        }
        return _commonest(+Counter(counts))

    def _filter(self, field: str, value: str) -> Json:
        """A label that an earlier release stored may now be another name of a keyword."""
        if field == "semfeat.labels" and (concept := self._stored.bank.lexicon.find(value)) is not None:
            return shows(self._stored, concept)
        if field in (f"semfeat.{ours}" for ours in OUR_FIELDS.values()):
            return has_keyword(self._stored.settings, field.removeprefix("semfeat."), value)
        return {"term": {field: value}}

    def _sampled(self, field: str) -> dict[str, int]:
        hits = self._search({"size": _SAMPLE, "_source": [field]})["hits"]["hits"]
        values = Counter(_shown(value) for hit in hits for value in set(values_at(hit.get("_source"), field)))
        return dict(values.most_common(2 * FACET_SIZE))

    def _search(self, body: Json) -> Json:
        body = body | {"query": {"bool": {"filter": self._matches}}, "track_total_hits": False}
        return self._stored.cluster.search(self._stored.name, body, SAME_COPIES)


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


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0" * isinstance(value, float))


def _commonest(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:FACET_SIZE])
