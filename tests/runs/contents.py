"""Looking at what an index holds, by other means than the code under test."""

import json

import numpy as np

from semfeat_os import ConnectionOptions, PictureIndex
from semfeat_os.annotation.vectors import unpack_vector
from semfeat_os.cluster.connection import Cluster, path


def sources(photos):
    photos.cluster.refresh(photos.name)
    return {hit["_id"]: hit["_source"] for hit in photos.cluster.search(photos.name, {"size": 1000})["hits"]["hits"]}


def counts(summary):
    """Written, unchanged and failed, which must add up."""
    summary = summary if isinstance(summary, dict) else {name: getattr(summary, name) for name in summary.__slots__}
    assert summary["written"] + summary["unchanged"] + summary["failed"] == summary["offered"]
    return summary["written"], summary["unchanged"], summary["failed"]


def put(photos, id_, source, **params):
    body = source.encode() if isinstance(source, str) else source
    return photos.cluster.request("PUT", path(photos.name, "_doc", id_), body, params)


def raw(photos, id_, **params):
    return photos.cluster.request_raw("GET", path(photos.name, "_source", id_), params=params).decode()


def behind(proxy, photos, **options):
    return PictureIndex(Cluster(ConnectionOptions(proxy.url, **options)), photos.name, photos.models)


def manifest(file, rows):
    file.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    return file


class Recogniser:
    """Says which sample photo a record's vector and terms are of."""

    def __init__(self, records):
        self.semfeats = {id_.rpartition("/")[2]: source["semfeat"] for id_, source in records.items()}
        self.names = sorted(self.semfeats)

    def __call__(self, source):
        vector, terms = unpack_vector(source["semfeat"]["vector"]), source["semfeat"]["visual"].keys()
        by_vector = max(self.names, key=lambda name: np.dot(unpack_vector(self.semfeats[name]["vector"]), vector))
        by_terms = max(self.names, key=lambda name: len(terms & self.semfeats[name]["visual"].keys()))
        assert by_vector == by_terms
        return by_vector
