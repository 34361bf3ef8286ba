"""The sample photos with ids, captions and tags, some of which look like markup, mustache or shell."""

import uuid

import orjson
import pytest

from semfeat_os import EnrichFields, EnrichOptions, PictureIndex
from semfeat_os.cluster.connection import path

HOSTILE = """<img src=x onerror="window.hacked=1"> it's {{#q}}{{/x}} "}}, \\ $(touch hacked) `touch hacked`"""
FIELDS = {
    "coffee": {"caption": "Espresso cup, model XK-4471", "tags": ["drink", "studio"], "year": 2020},
    "bricks": {"caption": "The wall of the Rocket Cafe", "tags": ["texture", "studio"], "year": 2021},
    "gravel": {"id": f"{HOSTILE}.jpg", "caption": HOSTILE, "tags": [HOSTILE, "texture"]},
}


@pytest.fixture(scope="session")
def captioned(cluster, models, sample, tmp_path_factory):
    manifest = tmp_path_factory.mktemp("captioned") / "records.jsonl"
    rows = [{"id": file.stem, "image": str(file)} | FIELDS.get(file.stem, {}) for file in sample.glob("*.jpg")]
    manifest.write_bytes(b"\n".join(map(orjson.dumps, rows)))
    photos = PictureIndex(cluster, f"test-captioned-{uuid.uuid4().hex[:8]}", models)
    photos.ingest(manifest)
    yield photos
    cluster.request("DELETE", path(photos.name))


def enriched(photos, sample, keywords):
    """Makes `photos` an index of the user's own, with three records, and enriches it."""
    properties = {"name": {"type": "text", "fields": {"raw": {"type": "keyword"}}}, "file": {"type": "keyword"}}
    photos.cluster.request("PUT", path(photos.name), {"mappings": {"properties": properties}})
    for id_, name in {"cat": "Chelsea", "rocket": "Launch day", "astronaut": "Eileen Collins"}.items():
        photos.cluster.request("PUT", path(photos.name, "_doc", id_), {"name": name, "file": f"{id_}.jpg"})
    photos.cluster.refresh(photos.name)
    photos.enrich(EnrichOptions(fields=EnrichFields("file", ["name"], keywords), image_root=sample))
    photos.cluster.refresh(photos.name)
    return photos
