"""An index's default search pipeline is for its users' searches, and our own reads see past it."""

import pytest

from semfeat_os.cluster.connection import path
from semfeat_os.cluster.scan import scan
from semfeat_os.store.vectors import random_vectors
from tests.runs.contents import counts


@pytest.fixture
def files(sample):
    return [sample / "cat.jpg", sample / "rocket.jpg"]


@pytest.fixture
def catless(photos, files, fast):
    photos.ingest(files, fast)
    hiding = {"filter_query": {"query": {"bool": {"must_not": {"term": {"semfeat.labels": "cat"}}}}}}
    photos.cluster.request("PUT", path("_search", "pipeline", photos.name), {"request_processors": [hiding]})
    photos.cluster.request("PUT", path(photos.name, "_settings"), {"index.search.default_pipeline": photos.name})
    yield photos
    photos.cluster.request("DELETE", path("_search", "pipeline", photos.name))


def test_our_reads_see_every_record(catless, files):
    assert catless.cluster.request("GET", path(catless.name, "_search"))["hits"]["total"]["value"] == 1
    assert len(list(scan(catless.cluster, catless.name, {}, page=1))) == 2
    assert catless.status().current == len(random_vectors(catless.stored(), 5)) == 2
    assert counts(catless.ingest(files)) == (0, 2, 0)
