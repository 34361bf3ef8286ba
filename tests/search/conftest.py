import json
import uuid

import pytest

from semfeat_os import IndexChoices, IngestOptions, PictureIndex
from semfeat_os.cluster.connection import path

CAPTIONS = {
    "bricks": {"caption": "Tiger Woods opens the new stand", "sku": "AB-1234", "year": 1999, "desk": "sport"},
    "gravel": {
        "caption": "woods where a tiger was seen",
        "tags": ["tiger"],
        "sku": "AB-1235",
        "year": 2010,
        "desk": "nature",
    },
    "stairs": {"caption": "Notes on a coffee harvest", "year": 2020, "desk": "nature"},
    "coins": {"caption": "This Is It: a 12-year-old collection from the University", "series": "Space News"},
    "raccoon": {"year": 2021, "desk": "nature"},
    "cat": {"year": 2022, "desk": "home"},
}


def ingested(cluster, models, folder, rows, choices):
    photos = PictureIndex(cluster, f"test-search-{uuid.uuid4().hex[:8]}", models)
    (folder / "records.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert photos.ingest(folder / "records.jsonl", IngestOptions(choices)).written == len(rows)
    yield photos
    cluster.request("DELETE", path(photos.name))


@pytest.fixture(scope="session")
def captioned(cluster, models, sample, tmp_path_factory):
    """The sample under short ids. The captions do not describe their pictures, so each side's part shows."""
    rows = [{"id": file.stem, "image": str(file), **CAPTIONS.get(file.stem, {})} for file in sample.glob("*.jpg")]
    yield from ingested(cluster, models, tmp_path_factory.mktemp("captioned"), rows, IndexChoices())


@pytest.fixture(scope="session")
def flickr_captions(shared_data):
    rows = map(json.loads, (shared_data / "sentences" / "captioned.jsonl").read_text().splitlines()[:400])
    return {row["id"]: row["caption"].lower() for row in rows}


@pytest.fixture(scope="session")
def flickr(cluster, models, shared_data, flickr_captions, tmp_path_factory):
    """400 real photos of people and dogs without their captions, on three shards."""
    rows = [{"id": id_, "image": str(shared_data / "sentences" / "images" / f"{id_}.jpg")} for id_ in flickr_captions]
    yield from ingested(cluster, models, tmp_path_factory.mktemp("flickr"), rows, IndexChoices("fast", shards=3))
