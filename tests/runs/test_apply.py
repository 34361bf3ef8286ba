import json
import shutil
from dataclasses import replace

import pytest

from semfeat_os import IndexChoices, IngestOptions, PictureIndex
from semfeat_os.cluster.connection import path
from semfeat_os.errors import ClusterError
from tests.faults import FaultProxy, Reply
from tests.runs.contents import behind, counts, manifest, put, raw, sources


def keep_fewer(photos):
    photos.stored(fresh=True).change(lambda stored: replace(stored.settings, k=20))


def test_it_gives_what_a_new_ingest_would_with_no_picture(photos, album, fast):
    rows = [{"id": file.stem, "image": file, "caption": "a tiger at the launch"} for file in sorted(album.iterdir())]
    file = manifest(album / "m.jsonl", rows)
    photos.ingest(file, fast)
    fresh = PictureIndex(photos.cluster, f"{photos.name}-2", photos.models)
    fresh.ingest(file, IngestOptions(IndexChoices("fast", k=20)))
    shutil.rmtree(album)
    keep_fewer(photos)
    assert (photos.status().stale, counts(photos.apply()), photos.status().current) == (3, (3, 0, 0), 3)
    assert sources(photos) == sources(fresh)
    assert counts(photos.apply()) == (0, 3, 0)


def test_it_resumes_and_keeps_a_concurrent_edit(photos, listing, fast, monkeypatch):
    photos.ingest(listing(4), fast)
    keep_fewer(photos)
    monkeypatch.setattr("semfeat_os.runs.rewriting.CHUNK", 2)

    def edit_and_then_fail(request):
        if request.is_bulk and len(proxy.bulks) == 2:
            photos.cluster.request("POST", path(photos.name, "_update", "r0"), {"doc": {"caption": "edited"}})
        return Reply(403) if request.is_bulk and b'"r2"' in request.body else None

    with FaultProxy(photos.cluster.url, intercept=edit_and_then_fail) as proxy, pytest.raises(ClusterError):
        behind(proxy, photos).apply()
    assert counts(photos.apply()) == (2, 2, 0)
    assert (sources(photos)["r0"]["caption"], photos.status().current) == ("edited", 4)


def test_an_enriched_record_keeps_its_bytes_and_version(shop, enriching):
    photos = shop()
    put(photos, "1", '{"photo":"cat.jpg", "price": 1.10}', version=7, version_type="external")
    photos.enrich(enriching())
    keep_fewer(photos)
    assert counts(photos.apply()) == (1, 0, 0)
    assert raw(photos, "1").startswith('{"photo":"cat.jpg", "price": 1.10,"semfeat":')
    assert len(sources(photos)["1"]["semfeat"]["visual"]) <= 20
    assert photos.cluster.request("GET", path(photos.name, "_doc", "1"))["_version"] == 7
    assert counts(photos.enrich(enriching())) == (0, 1, 0)


@pytest.mark.slow
def test_a_client_without_the_bank_gets_it_from_the_cluster(photos, album, fast, semfeat, tmp_path):
    photos.ingest(album, fast)
    changed = photos.stored().change_bank(lambda bank: bank.without(["rocket"]))
    photos.apply()
    elsewhere = {"SEMFEAT_HOME": str(tmp_path / "colleague"), "SEMFEAT_INDEX": photos.name}
    status = json.loads(semfeat("status", "--json", **elsewhere).stdout)
    assert (status["bank"], status["concepts"], status["current"]) == (changed.bank.identity, len(changed.bank), 3)
    assert [file.read_bytes() for file in (tmp_path / "colleague/cache/blobs").iterdir()] == [changed.bank.encoded]
