import shutil
import uuid
from dataclasses import replace

import pytest

from semfeat_os import EnrichFields, EnrichOptions, IndexChoices, PictureIndex
from semfeat_os.cluster.connection import path
from tests.runs.contents import Recogniser, manifest, sources


@pytest.fixture(scope="session")
def shown(cluster, models, sample, fast):
    """From a plain ingest of the sample, with no fault."""
    photos = PictureIndex(cluster, f"test-reference-{uuid.uuid4().hex[:8]}", models)
    photos.ingest(sample, fast)
    recogniser = Recogniser(sources(photos))
    cluster.request("DELETE", path(photos.name))
    return recogniser


@pytest.fixture
def album(tmp_path, sample):
    folder = tmp_path.resolve() / "album"
    folder.mkdir()
    for name in ("cat.jpg", "coffee.jpg", "rocket.jpg"):
        shutil.copy(sample / name, folder)
    return folder


@pytest.fixture
def listing(tmp_path, sample, shown):
    """A manifest of so many records. Each one's `name` says which photo it has."""

    def listing(length, changes=None):
        names = [shown.names[number % len(shown.names)] for number in range(length)]
        rows = [{"id": f"r{n}", "image": sample / name, "name": name} for n, name in enumerate(names)]
        return manifest(tmp_path / "listing.jsonl", [row | (changes or {}).get(n, {}) for n, row in enumerate(rows)])

    return listing


@pytest.fixture
def shop(photos):
    """Creates an index of the user's own, with a strict mapping unless told otherwise."""

    def shop(settings=None, name=None, **mappings):
        fields = {"photo": {"type": "keyword"}, "title": {"type": "text"}, "price": {"type": "double"}}
        body = {"settings": settings or {}, "mappings": {"dynamic": "strict", "properties": fields} | mappings}
        photos.cluster.request("PUT", path(name or photos.name), body)
        return PictureIndex(photos.cluster, name or photos.name, photos.models)

    return shop


@pytest.fixture(scope="session")
def enriching(sample):
    def enriching(keywords=False, bump_versions=None, **changes):
        fields = EnrichFields("photo", ["title"], keywords, bump_versions)
        return replace(EnrichOptions(IndexChoices("fast"), fields=fields, image_root=sample), **changes)

    return enriching
