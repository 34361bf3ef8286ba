import shutil
import tarfile
from dataclasses import replace

import pytest

from semfeat_os.errors import SourceError
from tests.runs.contents import counts, manifest, sources


@pytest.fixture
def pruning(fast):
    return replace(fast, prune=True)


def names(photos):
    return sorted(id_.rpartition("/")[2] for id_ in sources(photos))


def test_only_on_request_and_only_from_the_source_named(photos, album, fast, pruning):
    beside = album.with_name("album-2")
    beside.mkdir()
    shutil.copy(album / "cat.jpg", beside / "beside.jpg")
    first = manifest(album / "1.jsonl", [{"id": "a", "image": "coffee.jpg"}, {"id": "b", "image": "cat.jpg"}])
    second = manifest(album / "2.jsonl", [{"id": "c", "image": "cat.jpg"}])
    photos.ingest([album, beside, first, second], fast)
    (album / "coffee.jpg").unlink()
    (beside / "beside.jpg").unlink()
    (album / "rocket.jpg").write_bytes(b"damaged")
    assert photos.ingest(album).deleted == 0

    summary = photos.ingest(album, pruning)
    assert (counts(summary), summary.deleted) == ((0, 1, 1), 1)
    assert names(photos) == ["a", "b", "beside.jpg", "c", "cat.jpg", "rocket.jpg"]

    assert photos.ingest(manifest(first, [{"id": "a", "image": "coffee.jpg"}]), pruning).deleted == 1
    assert names(photos) == ["a", "beside.jpg", "c", "cat.jpg", "rocket.jpg"]


def test_a_pruning_run_claims_the_records_that_it_offers(photos, album, fast, pruning):
    rows = [{"id": id_, "image": "cat.jpg"} for id_ in "ab"]
    photos.ingest(manifest(album / "old.jsonl", rows), fast)
    assert photos.ingest(manifest(album / "new.jsonl", rows), pruning).encoded == 0
    assert photos.ingest(manifest(album / "new.jsonl", rows[:1]), pruning).deleted == 1


def test_a_retry_prunes_nothing(photos, album, fast, pruning):
    for id_ in "ab":
        photos.ingest(manifest(album / "failed.jsonl", [{"semfeat_error": "", "id": id_, "image": "cat.jpg"}]), pruning)
    assert names(photos) == ["a", "b"]


def test_an_empty_mount_point_is_refused(photos, album, fast, pruning):
    (album / "disk" / "2024").mkdir(parents=True)
    shutil.copy(album / "cat.jpg", album / "disk" / "2024" / "deep.jpg")
    photos.ingest(album, fast)
    shutil.rmtree(album / "disk" / "2024")
    with pytest.raises(SourceError, match="disk had pictures and is now empty"):
        photos.ingest(album, pruning)
    with pytest.raises(SourceError, match="has no pictures"):
        photos.ingest(album / "disk", replace(pruning, force=True))
    assert len(names(photos)) == 4
    assert photos.ingest(album, replace(pruning, force=True)).deleted == 1


def test_losing_most_records_or_an_unreadable_row_is_refused(photos, listing, fast, pruning):
    photos.ingest(listing(8), fast)
    with pytest.raises(SourceError, match="lost 6 of its 8 records"):
        photos.ingest(listing(2), pruning)
    file = listing(8)
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(SourceError, match=r"could not be read.*line 8"):
        photos.ingest(file, replace(pruning, force=True))
    assert len(names(photos)) == 8


def test_a_truncated_archive_is_refused(photos, album, fast, pruning, tmp_path):
    with tarfile.open(archive := tmp_path / "shard.tar", "w") as tar:
        tar.add(album, "album")
    photos.ingest(archive, fast)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2])
    with pytest.raises(SourceError, match="damaged or truncated"):
        photos.ingest(archive, pruning)
    assert len(names(photos)) == 3


def test_a_linked_subfolder_is_pruned_unless_it_is_away(photos, album, fast, pruning, tmp_path):
    (top := tmp_path / "top").mkdir()
    (album / "rocket.jpg").rename(top / "rocket.jpg")
    (top / "link").symlink_to(album)
    photos.ingest(top, fast)
    (album / "cat.jpg").unlink()
    assert (photos.ingest(top, pruning).deleted, names(photos)) == (1, ["coffee.jpg", "rocket.jpg"])
    shutil.rmtree(album)
    with pytest.raises(SourceError, match="album/, which had pictures and is now away"):
        photos.ingest(top, pruning)
    assert (photos.ingest(top, replace(pruning, force=True)).deleted, names(photos)) == (1, ["rocket.jpg"])
