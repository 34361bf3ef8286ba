"""Reads every hit of a query. opensearch-py's `scan` cannot go on after a lost scroll, nor notice a lost page."""

from array import array
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.failures import PartialAnswer, RequestRefused
from semfeat_os.errors import ClusterError
from semfeat_os.records import Json
from semfeat_os.retries import Backoff

KEEP_ALIVE = "30m"
MAX_FRUITLESS_SCROLLS = 5


def scan(
    cluster: Cluster, index: str, body: Json, page: int = 1000, preference: str | None = None, as_user: bool = False
) -> Iterator[Json]:
    """Each hit once, from a snapshot of the index.

    If the snapshot is lost, to a node restart or a very slow consumer, the scan goes on in a new one and leaves
    out the records that it has given. To that end it keeps 8 bytes for each.

    `as_user` lets the index's default search pipeline hide records.
    """
    params: Json = {"preference": preference} | ({"search_pipeline": None} if as_user else {})
    given = array("q")
    backoff = Backoff(cluster.patience)
    fruitless = 0
    while True:
        earlier = set(given)
        try:
            with closing(_scroll(cluster, index, body, page, params)) as hits:
                for hit in hits:
                    key = hash((hit["_index"], hit["_id"], hit.get("_routing")))
                    if key not in earlier:
                        given.append(key)
                        fruitless = 0
                        backoff.progressed()
                        yield hit
            return
        except PartialAnswer as error:
            fruitless += 1
            if fruitless == MAX_FRUITLESS_SCROLLS:
                raise
            backoff.wait(error)


def _scroll(cluster: Cluster, index: str, body: Json, page: int, extra: Json) -> Generator[Json, None, None]:
    # Refusing partial results turns a shard that is still recovering into a 503, which is waited for.
    params = {"scroll": KEEP_ALIVE, "allow_partial_search_results": False, **extra}
    first = {"sort": ["_doc"], **body, "size": page, "track_total_hits": True}
    answer = cluster.search(index, first, params, patient=True)
    left, scroll_id = answer["hits"]["total"]["value"], answer.get("_scroll_id")
    try:
        while hits := answer["hits"]["hits"]:
            yield from hits
            left -= len(hits)
            if left <= 0:
                return
            answer = _next_page(cluster, scroll_id)
            scroll_id = answer.get("_scroll_id", scroll_id)
        if left:
            # The scroll moves on even when its answer is lost on the way.
            raise PartialAnswer(f"The scan of {index!r} at {cluster.url} ended {left} records early.")
    finally:
        if scroll_id:
            with suppress(ClusterError):  # It expires by itself.
                cluster.request("DELETE", "/_search/scroll", {"scroll_id": [scroll_id]})


def _next_page(cluster: Cluster, scroll_id: str | None) -> Json:
    body = {"scroll": KEEP_ALIVE, "scroll_id": scroll_id}
    try:
        return cluster.complete(cluster.request("POST", "/_search/scroll", body, patient=True))
    except RequestRefused as error:
        if error.status == 404 or error.kind == "search_phase_execution_exception":
            raise PartialAnswer(f"The scan at {cluster.url} lost its snapshot: {error.reason}") from error
        raise
