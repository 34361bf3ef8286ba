import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from semfeat_os import IndexChoices, IngestOptions, PictureIndex
from semfeat_os.sources.files import is_picture_name
from tests.faults import FaultProxy
from tests.runs.contents import behind, counts, manifest, sources


def test_a_rerun_redoes_only_what_changed(photos, album, fast, shown, sample):
    rows = [{"id": file.stem, "image": file, "caption": "one"} for file in sorted(album.iterdir())]
    assert photos.ingest(manifest(album / "a.jsonl", rows), fast).encoded == 3
    with FaultProxy(photos.cluster.url) as proxy:
        again = behind(proxy, photos).ingest(manifest(album / "renamed.jsonl", rows))
    assert (counts(again), again.encoded, proxy.bulks) == ((0, 3, 0), 0, [])

    rows[0]["caption"] = "two"
    os.utime(album / "coffee.jpg", (0, 0))
    changed = photos.ingest(manifest(album / "a.jsonl", rows))
    assert (counts(changed), changed.encoded, sources(photos)["cat"]["caption"]) == ((2, 1, 0), 0, "two")

    shutil.copy(sample / "reef.jpg", album / "cat.jpg")
    replaced = photos.ingest(album / "a.jsonl")
    assert (counts(replaced), replaced.encoded) == ((1, 2, 0), 1)
    assert sources(photos)["cat"]["semfeat"]["visual"] == shown.semfeats["reef.jpg"]["visual"]


def test_folders_with_the_same_names_and_a_very_long_path(photos, album, fast):
    deep = album.parent.joinpath(*["d" * 200] * 3)
    shutil.copytree(album, deep)
    assert counts(photos.ingest([album, deep], fast)) == (6, 0, 0)
    # From further up, the paths have more words.
    assert [counts(photos.ingest(each)) for each in (album.parent, album.parent, album)] == [
        (6, 0, 0),
        (0, 6, 0),
        (0, 3, 0),
    ]
    assert {source["image"] for source in sources(photos).values()} == set(map(str, album.parent.rglob("*.jpg")))


def test_a_bad_file_in_a_batch_fails_alone_and_can_be_retried(photos, listing, fast, shown, tmp_path, sample):
    (broken := tmp_path / "broken.jpg").write_bytes((sample / "cat.jpg").read_bytes()[:500])
    changes = {5: {"image": broken, "name": "cat.jpg"}, 9: {"image": tmp_path / "missing.jpg"}, 12: {"id": "r0"}}
    failed = tmp_path / "failed.jsonl"
    assert counts(photos.ingest(listing(20, changes), replace(fast, failures=failed))) == (17, 0, 3)
    causes = {row["id"]: row["semfeat_error"] for row in map(json.loads, failed.read_text().splitlines())}
    assert causes.keys() == {"r5", "r9", "r0"}
    assert "already used" in causes["r0"]

    shutil.copy(sample / "cat.jpg", broken)
    assert counts(photos.ingest(failed, replace(fast, failures=failed))) == (1, 0, 2)
    assert [shown(source) == source["name"] for source in sources(photos).values()] == [True] * 18


def test_columns_with_reserved_names_are_kept_and_clashing_values_fail_alone(photos, album, fast):
    reserved = {"semfeat": "x", "source_semfeat": "y", "_id": "z", "image.width": 4, "semfeat.visual": "w"}
    rows = [
        {"id": "a", "image": "cat.jpg", "size": 3, "maker": "Ada"} | reserved,
        {"id": "b", "image": "cat.jpg", "maker": {"first": "Ada"}},
        {"id": "c", "image": "cat.jpg", "size": "large", "taken": "last spring"},
    ]
    failures = []
    summary = photos.ingest(manifest(album / "m.jsonl", rows), replace(fast, on_failure=failures.append))
    assert (counts(summary), [(each.id, "maker" in each.cause) for each in failures]) == ((2, 0, 1), [("b", True)])
    found = sources(photos)
    assert {name: value for name, value in found["a"].items() if name.startswith("source_")} == {
        "source_source_semfeat": "x",
        "source_semfeat": "y",
        "source__id": "z",
        "source_image_width": 4,
        "source_semfeat_visual": "w",
    }
    assert (found["c"]["size"], found["c"]["taken"]) == ("large", "last spring")


def test_a_spreadsheets_manifest_gives_the_same_index(photos, album, fast):
    clean = 'id,image,caption,year\n007,cat.jpg,"Café, cat",2014\n008,rocket.jpg,,1999\n'
    header = "\ufeffOur photos;;;\r\n;;;\r\nID;Image;CAPTION;Year\r\n"
    saved = header + "007;cat.jpg;Café, cat;2014\r\n;;;\r\n008;rocket.jpg;;1999\r\n"
    indexes = [photos, PictureIndex(photos.cluster, f"{photos.name}-2", photos.models)]
    for index, text in zip(indexes, (clean, saved), strict=True):
        (album / "list.csv").write_bytes(text.encode())
        assert counts(index.ingest(album / "list.csv", fast)) == (2, 0, 0)
    assert sources(indexes[0]) == sources(indexes[1])
    assert sources(photos).keys() == {"007", "008"}


@pytest.mark.slow
def test_every_real_format_is_ingested_and_positions_only_on_request(photos, shared_data, fast):
    folder = shared_data / "formats"
    pictures = sum(is_picture_name(file.name) for file in folder.rglob("*"))
    assert counts(photos.ingest(folder, fast)) == (pictures, 0, 0)
    assert not any("gps" in source for source in sources(photos).values())
    located = (folder / "cameras" / "DSCN0010.jpg").resolve()
    assert photos.ingest(located, IngestOptions(IndexChoices(gps=True))).encoded == 0
    assert "gps" in sources(photos)[str(located)]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cat", "rocket", "photographer"])
def test_unusual_copies_share_the_plain_ones_concepts(photos, sample, tmp_path, name):
    with Image.open(sample / f"{name}.jpg") as file:
        photo = file.convert("RGB")
    photo.save(tmp_path / "plain.png")
    turned = Image.Exif()
    turned[274] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "rotated.JPG", exif=turned, quality=95)
    photo.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    photo.convert("L").save(tmp_path / "grey.png")
    Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    for file, margin in (("framed.png", (255, 255, 255, 255)), ("transparent.png", (200, 0, 0, 0))):
        canvas = Image.new("RGBA", (photo.width + 120, photo.height + 120), margin)
        canvas.paste(photo, (60, 60))
        canvas.save(tmp_path / file)
    photos.ingest(tmp_path)
    weights = {id_.rpartition("/")[2]: source["semfeat"]["visual"] for id_, source in sources(photos).items()}
    top = {file: set(sorted(terms, key=terms.get)[-10:]) for file, terms in weights.items()}
    pairs = {
        "rotated.JPG": "plain.png",
        "cmyk.jpg": "plain.png",
        "deep.png": "grey.png",
        "transparent.png": "framed.png",
    }
    shared = {copy: len(top[copy] & top[plain]) for copy, plain in pairs.items()}
    assert min(shared.values()) >= 8, shared


def test_progress_leaves_out_the_records_that_take_no_time(photos, listing, fast):
    photos.ingest(listing(3), fast)
    calls = []
    photos.progress = lambda *call: calls.append(call)
    photos.ingest(listing(5))
    assert list(dict.fromkeys(calls)) == [("Checking for changes", 3, 5), ("Ingesting", 1, 2), ("Ingesting", 2, 2)]
