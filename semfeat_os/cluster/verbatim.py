"""Reads records with `_source` as it was written, since parsing it and writing it back would turn 1.10 into 1.1."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import orjson

from semfeat_os.cluster.connection import Cluster
from semfeat_os.cluster.failures import RequestRefused, root_cause
from semfeat_os.cluster.scan import scan
from semfeat_os.errors import ClusterError
from semfeat_os.records import Json
from semfeat_os.retries import Backoff, Passing, retried

_DECODER = json.JSONDecoder()
_FILLER = re.compile(r"[ \t\r\n,:]*")


class Place(NamedTuple):
    """What identifies a record: the same id may be in two indexes of an alias, or under two routings."""

    concrete_index: str
    id: str
    routing: str | None = None

    def target(self) -> Json:
        return {"_index": self.concrete_index, "_id": self.id} | ({"routing": self.routing} if self.routing else {})


@dataclass(frozen=True, slots=True)
class Verbatim:
    place: Place
    version: int
    seq_no: int
    primary_term: int
    source: Json
    text: str

    def unchanged(self) -> Json:
        """The condition of a write that nobody has come before."""
        return {"if_seq_no": self.seq_no, "if_primary_term": self.primary_term}


class Unreadable(NamedTuple):
    place: Place
    cause: str


class _Member(NamedTuple):
    value: Any
    key_start: int
    start: int
    end: int


def places(cluster: Cluster, index: str, query: Json, preference: str | None = None) -> Iterator[Place]:
    for hit in scan(cluster, index, {"query": query, "_source": False}, preference=preference):
        yield Place(hit["_index"], hit["_id"], hit.get("_routing"))


def read_verbatim(cluster: Cluster, wanted: Sequence[Place]) -> list[Verbatim | Unreadable]:
    """The records as they are now, whether or not they have been refreshed. Deleted ones are left out."""
    try:
        documents = retried(partial(_fetch, cluster, wanted), Backoff(cluster.patience))
    except (ValueError, RecursionError, RequestRefused) as error:
        if isinstance(error, RequestRefused) and (error.status != 413 or len(wanted) == 1):
            raise
        if len(wanted) == 1:
            return [Unreadable(wanted[0], "its `_source` is not plain JSON, perhaps because it has comments")]
        half = len(wanted) // 2
        return read_verbatim(cluster, wanted[:half]) + read_verbatim(cluster, wanted[half:])
    return [
        Verbatim(place, found["_version"], found["_seq_no"], found["_primary_term"], found["_source"], text)
        for place, (found, text) in zip(wanted, documents, strict=True)
        if found["found"]
    ]


def _fetch(cluster: Cluster, wanted: Sequence[Place]) -> list[tuple[Json, str]]:
    body = {"docs": [place.target() for place in wanted]}
    answer = cluster.request_raw("POST", "/_mget", body, {"preference": "_primary"}, patient=True)
    documents = list(_documents(answer.decode(errors="surrogatepass")))
    if failed := next((document["error"] for document, _ in documents if "error" in document), None):
        kind = Passing if re.search("shard|node|engine|rejected|circuit", failed.get("type", "")) else ClusterError
        raise kind(f"Cannot read records at {cluster.url}: {root_cause(failed)}")
    return documents


def sources_apart(answer: str) -> tuple[Json, list[str]]:
    """An answer in which each `_source` is a position in the list, which has its text."""
    texts: list[str] = []
    rest, at = [], 0
    # Inside a string, these quotation marks would be escaped.
    while (found := answer.find('"_source":', at)) >= 0:
        start = _skip(answer, found + len('"_source"'))
        rest.append(f"{answer[at:start]}{len(texts)}")
        at = _DECODER.raw_decode(answer, start)[1]
        texts.append(answer[start:at])
    return json.loads("".join(rest) + answer[at:]), texts


def patched(record: Verbatim, source: Json) -> bytes:
    """`source` as JSON, in which each value that the record has already keeps its characters."""
    return _patched(record.text, record.source, source).encode(errors="surrogatepass")


def _patched(text: str, old: Json, new: Json) -> str:
    for key in old.keys() - new.keys():
        text = spliced(text, key, None)
    for key, value in new.items():
        # Python holds 1, 1.0 and True equal.
        if key in old and (old[key] is value or json.dumps(old[key]) == json.dumps(value)):
            continue
        # Our own object has no spelling to keep, and too many members to splice each.
        if key != "semfeat" and isinstance(value, dict) and isinstance(old.get(key), dict):
            member = _members(text, 0)[0][key]
            text = spliced(text, key, _patched(text[member.start : member.end], old[key], value))
        else:
            text = spliced(text, key, orjson.dumps(value).decode())
    return text


def spliced(text: str, key: str, value: str | None) -> str:
    """The JSON object with one member replaced, added or, for None, removed. The rest keeps its characters."""
    members, end = _members(text, 0)
    if old := members.pop(key, None):
        before = max((member.end for member in members.values() if member.end < old.start), default=None)
        cut = slice(before, old.end) if before else slice(old.key_start, _skip(text, old.end))
        text, end = text[: cut.start] + text[cut.stop :], end - (cut.stop - cut.start)
    if value is None:
        return text
    last = max((member.end for member in _members(text, 0)[0].values()), default=end - 1)
    return f"{text[:last]}{',' if members else ''}{json.dumps(key)}:{value}{text[last:]}"


def _documents(answer: str) -> Iterator[tuple[Json, str]]:
    at = answer.index("[") + 1
    while answer[(at := _skip(answer, at))] != "]":
        members, at = _members(answer, at)
        source = members.get("_source")
        yield (
            {key: member.value for key, member in members.items()},
            answer[source.start : source.end] if source else "",
        )


def _members(text: str, at: int) -> tuple[dict[str, _Member], int]:
    """The members of the object that opens at `at`, and where it ends."""
    members = {}
    at = _skip(text, at) + 1
    while text[(key_start := _skip(text, at))] != "}":
        key, at = _DECODER.raw_decode(text, key_start)
        value, at = _DECODER.raw_decode(text, start := _skip(text, at))
        members[key] = _Member(value, key_start, start, at)
    return members, key_start + 1


def _skip(text: str, at: int) -> int:
    return filler.end() if (filler := _FILLER.match(text, at)) else at
