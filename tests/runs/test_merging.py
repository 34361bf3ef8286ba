import os
from dataclasses import replace

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from semfeat_os import IndexChoices, IngestOptions, PictureIndex
from semfeat_os.cluster.connection import path
from tests.faults import FaultProxy
from tests.runs.contents import behind, counts, manifest, put, raw, sources


@pytest.fixture
def photo(tmp_path, sample):
    """Alone in its folder, with a caption, a creator and a position in it."""
    (folder := tmp_path.resolve() / "photos").mkdir()
    exif = Image.Exif()
    exif[Base.ImageDescription], exif[Base.Artist] = "a glass of wine", "Ada"
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (1, 0, 0), GPS.GPSLongitude: (2, 0, 0), 1: "N", 3: "E"}
    with Image.open(sample / "cat.jpg") as image:
        image.save(folder / "cat.jpg", exif=exif)
    return folder / "cat.jpg"


@pytest.fixture
def row(photo, tmp_path):
    return lambda name="a.jsonl", **columns: manifest(tmp_path / name, [{"image": photo, **columns}])


def own(photos):
    (source,) = sources(photos).values()
    return {name: value for name, value in source.items() if name not in ("image", "semfeat")}


def update(photos, id_, **fields):
    photos.cluster.request("POST", path(photos.name, "_update", str(id_)), {"doc": fields})


def test_a_folder_and_a_manifest_merge_in_any_order(photos, photo, row, fast):
    folder, listing, results = photo.parent, row(caption="a tiger at the launch", year=1999), []
    photos.ingest(listing, fast)
    alone = sources(photos)[str(photo)]["semfeat"]
    for number, runs in enumerate(([folder, listing], [listing, folder], [[folder, listing]], [[listing, folder]])):
        index = PictureIndex(photos.cluster, f"{photos.name}-{number}", photos.models)
        summaries = [index.ingest(run, fast) for run in runs]
        assert (sum(each.encoded for each in summaries), sum(each.failed for each in summaries)) == (1, 0)
        assert [counts(index.ingest(run)) for run in (folder, listing, folder)] == [(0, 1, 0)] * 3
        results.append(sources(index))
    assert own(index) == {"caption": "a tiger at the launch", "year": 1999, "creator": "Ada"}
    assert results == [results[0]] * 4
    semfeat = results[0][str(photo)]["semfeat"]
    assert semfeat["gist"] == alone["gist"] and len(semfeat["given"]) < 50
    assert index.search("cat")[0].fields == own(index) | {"image": str(photo)}


def test_a_source_replaces_only_what_it_gave_also_after_apply(photos, photo, row, fast):
    photos.ingest([row(caption="one", year=1, note="x", size={"w": 1}), row("b.jsonl", shelf="B")], fast)
    update(photos, photo, stars=5, note="edited", size={"unit": "cm"})
    put(photos, str(photo), raw(photos, str(photo)).replace('"unit"', '"price":1.10,"unit"'))
    photos.stored(fresh=True).change(lambda stored: replace(stored.settings, k=20))
    assert counts(photos.apply()) == (1, 0, 0)
    assert counts(photos.ingest(row(note="x", size={"w": 2}))) == (1, 0, 0)
    size = {"w": 2, "price": 1.1, "unit": "cm"}
    theirs = {"shelf": "B", "stars": 5, "note": "edited"}
    assert own(photos) == {"caption": "a glass of wine", "creator": "Ada", "size": size} | theirs
    assert '"price":1.10' in raw(photos, str(photo))


@pytest.mark.parametrize("exists", [False, True])
def test_an_edit_between_our_read_and_our_write_stays(photos, photo, row, fast, sample, exists):
    photos.ingest(row(year=1) if exists else sample / "reef.jpg", fast)
    edits = [{"doc": {"title": "a rocket"}, "doc_as_upsert": True}]

    def race(request):
        if request.is_bulk and b'"year"' in request.body and edits:
            photos.cluster.request("POST", path(photos.name, "_update", str(photo)), edits.pop())

    with FaultProxy(photos.cluster.url, intercept=race) as proxy:
        summary = behind(proxy, photos).ingest(row(year=2))
    assert (counts(summary), summary.encoded) == ((1, 0, 0), int(not exists))
    source = sources(photos)[str(photo)]
    assert (source["title"], source["year"], "rocket" in source["semfeat"]["gist"]) == ("a rocket", 2, True)


def test_a_record_is_pruned_by_its_last_source(photos, photo, row, fast, tmp_path, sample):
    pruning, other = replace(fast, prune=True), {"id": "other", "image": sample / "reef.jpg"}
    photos.ingest([row(caption="a rocket", year=1), photo.parent], pruning)
    update(photos, photo, stars=5)
    assert photos.ingest(manifest(tmp_path / "a.jsonl", [other]), pruning).deleted == 0
    source = sources(photos)[str(photo)]
    assert source.keys() == {"image", "semfeat", "creator", "stars"} and "rocket" not in source["semfeat"]["gist"]
    photos.ingest(photo.parent)
    assert sources(photos)[str(photo)]["caption"] == "a glass of wine"

    photos.ingest(row("b.jsonl", year=2))
    photo.rename(photo.with_name("new.jpg"))
    assert photos.ingest(photo.parent, pruning).deleted == 0
    assert sources(photos)[str(photo.with_name("new.jpg"))]["year"] == 2
    assert photos.ingest(manifest(tmp_path / "b.jsonl", [other | {"year": 3}]), pruning).deleted == 0
    assert "year" not in sources(photos)[str(photo.with_name("new.jpg"))]
    assert sources(photos).keys() == {"other", str(photo.with_name("new.jpg"))}


def test_a_position_goes_whichever_source_is_run(photos, photo, row, fast):
    photos.ingest([row(year=1), photo], fast)
    photos.ingest(photo, IngestOptions(IndexChoices(gps=True)))
    assert own(photos)["gps"] == {"lat": 1, "lon": 2}
    photos.ingest(row(year=1), IngestOptions(IndexChoices(gps=False)))
    assert "gps" not in own(photos)


def test_a_record_that_does_not_say_who_gave_what_loses_only_an_unwanted_position(photos, photo, row):
    photos.ingest(row(caption="one", year=1), IngestOptions(IndexChoices("fast", gps=True)))
    forget = {"script": "ctx._source.semfeat.remove('given'); ctx._source.stars = 5"}
    photos.cluster.request("POST", path(photos.name, "_update", str(photo)), forget)
    assert counts(photos.ingest(row(caption="one", year=1))) == (0, 1, 0)
    os.utime(photo, (0, 0))
    photos.ingest(photo.parent, IngestOptions(IndexChoices(gps=False)))
    assert own(photos) == {"caption": "one", "year": 1, "stars": 5, "creator": "Ada"}
    photos.ingest(row(caption="two"))
    assert own(photos) == {"caption": "two", "year": 1, "stars": 5, "creator": "Ada"}


def test_a_first_ingest_and_an_unchanged_rerun_read_no_record(photos, album, fast):
    with FaultProxy(photos.cluster.url) as proxy:
        assert counts(behind(proxy, photos).ingest((file for file in album.iterdir()), fast)) == (3, 0, 0)
        assert counts(behind(proxy, photos).ingest(album.glob("*.jpg"))) == (0, 3, 0)
    assert not any("_mget" in request.path and b".jpg" in request.body for request in proxy.requests)
