"""Running a query: its body, its hits, the cut-off and the facets."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from semfeat_os.errors import UsageError
from semfeat_os.records import Json
from semfeat_os.search.builder import SAME_COPIES, search_body
from semfeat_os.search.facets import aggregate_facets, count_facets
from semfeat_os.search.hits import Hit, Results, explain
from semfeat_os.search.planner import plan_query
from semfeat_os.search.probes import ANSWER, KEEP
from semfeat_os.search.query import MAX_DEPTH, Query
from semfeat_os.store.index import StoredIndex

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder

PARAMETERS = {"include_named_queries_score": True, **SAME_COPIES}
_SHARE_OF_BEST = 0.55


class Search:
    """One query, planned against one index."""

    def __init__(self, stored: StoredIndex, query: Query, encoder: Callable[[], "Encoder"]) -> None:
        self._stored = stored
        self._query = query
        self._plan = plan_query(stored, query, encoder)
        self._rescored = query.rescore and bool(self._plan.probes)
        self._depth = query.depth if self._rescored else MAX_DEPTH
        if query.offset >= self._depth:
            raise UsageError(
                f"Pages end at hit {self._depth}, with the window. Ask for a larger one from the first page on."
            )

    @cached_property
    def body(self) -> Json:
        """What is sent to `_search`."""
        size = min(self._query.k, self._depth - self._query.offset)
        body = search_body(
            self._plan, self._query.ranks, size, self._query.offset, self._depth if self._rescored else None
        )
        return body if self._query.details else body | {"_source": False}

    @property
    def clause(self) -> Json:
        """The concept part alone, for the `should` of a query that the user already has."""
        if self._plan.blocked:
            return self._plan.query()
        if not (clauses := self._plan.concept_clauses()):
            raise UsageError("This query has no concept part. Give words, a concept or an example.")
        return {"bool": {"should": clauses}}

    def run(self) -> Results:
        query = self._query
        answer = self._stored.cluster.search(self._stored.name, self.body, PARAMETERS)["hits"]
        floor = self._floor(answer["max_score"] or 0)
        hits = [
            explain(hit, self._plan, self._rescored) if query.details else Hit(hit["_id"], hit["_score"])
            for hit in answer["hits"]
            if hit["_score"] >= floor
        ]
        more = len(hits) == query.k and query.offset + query.k < self._depth
        return Results(hits, more, self._facets(floor), self._plan.reading)

    def _floor(self, best: float) -> float:
        """The least score of a hit. The best hit decides whether there is an answer, and how good the rest must be."""
        if not (self._query.cutoff and self._rescored):
            return 0
        picture = self._query.weights[0]
        if best < ANSWER * picture:
            return math.inf
        return min(max(KEEP * picture, _SHARE_OF_BEST * best), ANSWER * picture)

    def _facets(self, floor: float) -> dict[str, dict[str, int]]:
        names, depth = self._query.facets, self._query.depth
        if not names:
            return {}
        if self._query.ranks:
            return count_facets(self._stored, names, self.body, depth, floor)
        return aggregate_facets(self._stored, names, self.body, depth)
