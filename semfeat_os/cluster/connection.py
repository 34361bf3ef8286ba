"""Requests to one OpenSearch cluster."""

import warnings
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote, urlsplit

import opensearchpy
import orjson
import urllib3

from semfeat_os.cluster.backoff import Backoff
from semfeat_os.cluster.credentials import signer, tls_context
from semfeat_os.cluster.node import LocalNode
from semfeat_os.cluster.options import ConnectionOptions
from semfeat_os.cluster.refusals import (
    PartialAnswer,
    RequestRefused,
    is_transient,
    no_answer,
    not_opensearch,
    refused_answer,
    root_cause,
)
from semfeat_os.errors import ClusterError, UsageError
from semfeat_os.records import Json, Progress, no_progress

__all__ = ["Cluster", "ConnectionOptions", "RequestRefused", "path"]

POOL_SIZE = 32
CONNECT_TIMEOUT = 10.0
PATIENCE = 300.0

Params = Mapping[str, Any]


def path(*parts: str) -> str:
    """`path("photos", "_doc", "a/b.jpg")` is `/photos/_doc/a%2Fb.jpg`. Lists and wildcards keep their meaning."""
    if not all(parts):
        # `/photos/_doc/` and `//_search` would be other endpoints.
        raise UsageError("An index name or id cannot be empty.")
    return "".join("/" + quote(part, safe=",*", errors="surrogatepass") for part in parts)


class Cluster:
    """Safe to share between threads. To reach the same cluster from another process, send it `options`."""

    def __init__(self, options: ConnectionOptions, patience: float = PATIENCE) -> None:
        """`patience` is how many seconds a patient request waits for a cluster that is busy or away."""
        if options.url is None:
            raise UsageError("These options have no URL. `Cluster.connect` starts the local node.")
        self.options = options
        self.url = options.url
        self.patience = patience
        parts = urlsplit(options.url)
        secure = parts.scheme == "https"
        if secure and options.insecure:
            warnings.filterwarnings("ignore", category=urllib3.exceptions.InsecureRequestWarning)
        self._connection = opensearchpy.Urllib3HttpConnection(
            host=str(parts.hostname),
            port=parts.port or (443 if secure else 80),
            url_prefix=parts.path,
            use_ssl=secure,
            ssl_context=tls_context(options) if secure else None,
            http_auth=signer(options),
            timeout=urllib3.Timeout(connect=min(CONNECT_TIMEOUT, options.timeout), read=options.timeout),
            pool_maxsize=POOL_SIZE,
        )

    @classmethod
    def connect(cls, options: ConnectionOptions, progress: Progress = no_progress) -> Self:
        """With no URL, installs and starts the local node if need be. A remote cluster is not contacted yet."""
        if options.url is None:
            options = ConnectionOptions(LocalNode().start(progress), timeout=options.timeout)
        return cls(options)

    def __repr__(self) -> str:
        return f"Cluster({self.url!r})"

    def request(
        self, method: str, path: str, body: Any = None, params: Params | None = None, *, patient: bool = False
    ) -> Any:
        """The parsed answer, or None for an empty one. A `bytes` body is sent as it is.

        A `patient` request is repeated while the cluster is busy or away, so it must be safe to repeat.
        """
        text = self._send(method, path, body, params, patient)
        try:
            return orjson.loads(text) if text else None
        except orjson.JSONDecodeError as error:
            raise not_opensearch(self.url, f"not JSON: {error.msg}") from None

    def request_raw(
        self, method: str, path: str, body: Any = None, params: Params | None = None, *, patient: bool = False
    ) -> bytes:
        """As `request`, but gives the answer's own bytes, in which no number has been rewritten."""
        return self._send(method, path, body, params, patient).encode(errors="surrogatepass")

    def search(self, index: str, body: Json, params: Params | None = None, *, patient: bool = False) -> Json:
        """An answer to which every shard contributed."""
        return self.complete(self.request("POST", path(index, "_search"), body, params, patient=patient))

    def complete(self, answer: Any) -> Json:
        """`answer`, unless it is that of a search which lost shards or time. Those come with status 200."""
        if not isinstance(answer, dict) or "_shards" not in answer:
            raise not_opensearch(self.url, "no search result")
        shards = answer["_shards"]
        # Shards without a live copy are counted as neither successful nor failed.
        if lost := shards["failed"] or shards["total"] - shards["successful"]:
            cause = root_cause(shards["failures"][0]["reason"]) if shards.get("failures") else "they are unavailable"
            raise PartialAnswer(f"The search failed on {lost} of {shards['total']} shards at {self.url}: {cause}")
        if answer.get("timed_out"):
            raise PartialAnswer(f"The search timed out at {self.url}, so its hits are incomplete.")
        return answer

    def refresh(self, index: str) -> None:
        """Makes every write so far visible to searches."""
        self.request("POST", path(index, "_refresh"), patient=True)

    def exists(self, index: str) -> bool:
        """Whether an index or alias has this name."""
        try:
            self.request("HEAD", path(index))
        except RequestRefused as error:
            if error.status == 404:
                return False
            raise
        return True

    def close(self) -> None:
        self._connection.close()

    def _send(self, method: str, path: str, body: Any, params: Params | None, patient: bool) -> str:
        if body is not None and not isinstance(body, bytes):
            try:
                body = orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY)
            except orjson.JSONEncodeError as error:
                raise UsageError(f"The request cannot be written as JSON: {error}") from None
        query = {name: _parameter(value) for name, value in (params or {}).items() if value is not None}
        backoff = Backoff(self.patience)
        while True:
            try:
                return self._send_once(method, path, body, query)
            except ClusterError as error:
                if not (patient and is_transient(error)):
                    raise
                backoff.wait(error)

    def _send_once(self, method: str, path: str, body: bytes | None, query: Params) -> str:
        try:
            status, headers, text = self._connection.perform_request(method, path, query, body, ignore=range(1000))
        except opensearchpy.ConnectionError as error:
            raise no_answer(self.url, error.args[2], self.options.timeout) from None
        if status in (200, 404) and "html" in headers.get("content-type", ""):
            raise not_opensearch(self.url, "a web page")
        if status >= 300:
            raise refused_answer(self.url, status, text)
        return str(text)


def _parameter(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
