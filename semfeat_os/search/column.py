"""A field of the user's, and the look-ups that a filter makes where the index alone would answer it wrongly."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.scan import scan
from semfeat_os.records import Json, values_at
from semfeat_os.search.conditions import Condition

MAX_CHECKED = 60_000
"""The most records or distinct values that one filter reads. OpenSearch takes 65,536 terms in a query."""
_PAGE = 1000
_log = logging.getLogger(__name__)

Verdict = Callable[[list[object]], bool | None]
"""Whether a record with these values passes, or None if they tell no more than the index does."""


@dataclass(frozen=True)
class Column:
    cluster: Cluster
    index: str
    field: str
    mapping: Json
    source: str
    """The name in `_source`, which a multi-field or an alias lacks."""
    ours: bool
    """Whether `ingest` chose the mapping."""

    def search(self, body: Json) -> Json:
        return self.cluster.search(self.index, body)

    def aggregate(self, kind: str, **settings: object) -> Json:
        return self.search({"size": 0, "aggs": {"it": {kind: settings}}})["aggregations"]["it"]

    def commonest(self, size: int, **settings: object) -> list[str]:
        return [each["key"] for each in self.aggregate("terms", field=self.field, size=size, **settings)["buckets"]]

    def terms(self, after: str = "") -> Iterator[str]:
        """The distinct values that sort after one, in order."""
        sources = [{"value": {"terms": {"field": self.field}}}]
        while True:
            buckets = self.aggregate("composite", sources=sources, size=5 * _PAGE, after={"value": after})["buckets"]
            yield from (each["key"]["value"] for each in buckets)
            if len(buckets) < 5 * _PAGE:
                return
            after = buckets[-1]["key"]["value"]

    @property
    def unindexed(self) -> Json:
        """The records with a value that the mapping could not read."""
        return {"term": {"_ignored": self.field}}

    def corrected(self, indexed: Json, doubtful: Sequence[Json], verdict: Verdict) -> Json | None:
        """`indexed`, put right for the `doubtful` records from their `_source`. None if those are too many."""
        named = {"bool": {"filter": indexed, "_name": "indexed"}}
        query = {"bool": {"filter": {"bool": {"should": list(doubtful)}}, "should": named}}
        body = {"query": query, "_source": [self.source]}
        first = self.search(body | {"size": _PAGE, "track_total_hits": MAX_CHECKED + 1})["hits"]
        if (total := first["total"]["value"]) > MAX_CHECKED:
            return None
        wrong: dict[bool, defaultdict[str, list[str]]] = {True: defaultdict(list), False: defaultdict(list)}
        for hit in first["hits"] if total <= _PAGE else scan(self.cluster, self.index, body, 5 * _PAGE):
            values = values_at(hit.get("_source"), self.source)
            passes = verdict(values) if values else None
            if passes is not None and passes != bool(hit.get("matched_queries")):
                wrong[passes][hit["_index"]].append(hit["_id"])
        return amended(indexed, _records(wrong[True]), _records(wrong[False]))

    def unread_too_many(self, condition: Condition) -> None:
        message = "%s: over %d values are not indexed, as they do not fit the field's type. None of them matches."
        _log.warning(message, condition, MAX_CHECKED)


def amended(clause: Json, added: list[Json], removed: list[Json]) -> Json:
    return any_of([{"bool": {"filter": clause, "must_not": removed}} if removed else clause, *added])


def any_of(clauses: list[Json]) -> Json:
    return clauses[0] if len(clauses) == 1 else {"bool": {"should": clauses or [{"match_none": {}}]}}


def at_most(condition: Condition, values: Iterator[str], remedy: str) -> list[str]:
    if len(found := list(islice(values, MAX_CHECKED + 1))) > MAX_CHECKED:
        raise condition.refusal(f"{condition.name} is text with over {MAX_CHECKED:,} values to compare. {remedy}")
    return found


def report_unread(condition: Condition, values: Collection[object], kind: str) -> None:
    """Words such as "TBD" are plainly no answer. "$5" or "c. 1965" may be one."""
    if figures := sorted({str(value) for value in values if any(map(str.isdigit, str(value)))}):
        _log.warning("%s: values such as %r are not read as %s, and do not match.", condition, figures[0], kind)


def _records(ids: dict[str, list[str]]) -> list[Json]:
    return [{"bool": {"filter": [{"term": {"_index": name}}, {"ids": {"values": each}}]}} for name, each in ids.items()]
