import json
import uuid

import pytest

from semfeat_os.api.index import PictureIndex
from semfeat_os.cluster.connection import path
from semfeat_os.cluster.scan import scan
from semfeat_os.concepts.semfeat import Semfeat
from semfeat_os.concepts.shipped import shipped_bank
from semfeat_os.gist.anchors import Anchors
from semfeat_os.gist.pipeline import GistFinder
from semfeat_os.knowledge.store import shipped_wordnet
from semfeat_os.store.catalog import create_index
from semfeat_os.store.index import register
from semfeat_os.store.mapping import new_index

TAGS = {
    "bricks": ["sedan"],
    "gravel": ["motorcycles", "qwzx"],
    "coins": ["beagle"],
    "stairs": ["lion"],
    "galaxies": ["astronomy"],
}


@pytest.fixture(scope="session")
def lexicon():
    return shipped_bank("fast").lexicon


@pytest.fixture(scope="session")
def finder(lexicon):
    return GistFinder(Anchors(shipped_wordnet(), lexicon))


@pytest.fixture(scope="session")
def showing():
    """The Semfeat vector of a picture with these votes."""

    def build(votes=None, hides_primates=True):
        return Semfeat({}, votes or {}, votes or {}, 0.0, hides_primates)

    return build


@pytest.fixture(scope="session")
def tagged_original(cluster, models, sample, fast, tmp_path_factory):
    """The sample photos, some with tags that have nothing to do with them."""
    rows = [{"id": x.stem, "image": str(x), "tags": TAGS.get(x.stem, [])} for x in sorted(sample.glob("*.jpg"))]
    manifest = tmp_path_factory.mktemp("gist") / "tagged.jsonl"
    manifest.write_text("\n".join(map(json.dumps, rows)))
    photos = PictureIndex(cluster, f"test-gist-{uuid.uuid4().hex[:8]}", models)
    photos.ingest(manifest, fast)
    yield photos
    cluster.request("DELETE", path(photos.name))


@pytest.fixture
def tagged(tagged_original, photos):
    """A copy with settings of its own, for tests that change them."""
    original, cluster = tagged_original.stored(), photos.cluster
    create_index(cluster, photos.name, new_index(register(cluster, "ingest", original.settings, original.bank), 1))
    for hit in scan(cluster, original.name, {}):
        cluster.request("PUT", path(photos.name, "_doc", hit["_id"]), hit["_source"])
    cluster.refresh(photos.name)
    return photos


@pytest.fixture(scope="session")
def objects():
    """Each record's `semfeat` object, by id."""

    def read(photos):
        return {hit["_id"]: hit["_source"]["semfeat"] for hit in scan(photos.cluster, photos.name, {})}

    return read
