import os
import pickle
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.errors import PictureError, SourceError
from semfeat_os.sources.ids import derived_id
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.reading import count_records, read_sources


def test_lists_pictures_in_order_without_junk(folder, write, read):
    wanted = [write(name) for name in ("a.JPG", "z.heic", "b/a.JPG", "b/c/x.Png", "d.jpg/y.tiff")]
    for junk in ("._a.JPG", ".cache/a.jpg", "b/@eaDir/a.jpg", "notes.txt", "Thumbs.db"):
        write(junk)
    records, failures = read(folder)
    assert ([record.id for record in records], failures) == ([str(path) for path in wanted], [])
    assert count_records([folder], SourceOptions()) == 5
    assert pickle.loads(pickle.dumps(records[0])).picture.read() == b"pixels"


def test_overlapping_sources_give_each_picture_once(folder, write, read, monkeypatch):
    inner, outer = write("top/sub/a.jpg"), write("top/b.jpg")
    (folder / "alias").symlink_to("top")
    monkeypatch.chdir(folder)
    records, failures = read("top/sub", inner, "top", folder / "top", "alias", "alias/b.jpg")
    assert ([record.id for record in records], failures) == ([str(inner), str(outer)], [])


def test_links_are_followed_but_not_in_loops_or_upwards(folder, write, read):
    here, there = write("photos/a.jpg"), write("linked/b.jpg")
    write("unrelated/c.jpg")
    for link, target in [
        ("photos/up", ".."),
        ("photos/on", "../linked"),
        ("linked/back", "../photos"),
        ("photos/x", "x"),
    ]:
        (folder / link).symlink_to(target)
    assert [record.id for record in read(folder / "photos")[0]] == [str(here), str(there)]


def test_a_folder_that_cannot_be_listed_is_a_failure(folder, write, read, monkeypatch):
    write("closed/a.jpg"), write("open/b.jpg")
    scandir = os.scandir

    def refusing(path):
        # Permissions do not stop root, who runs tests in containers.
        if path.endswith("closed/"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        records, [failure] = read(folder)
    assert (len(records), failure.image) == (1, str(folder / "closed"))
    assert "Permission denied" in failure.cause


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
@pytest.mark.parametrize("name", [b"caf\xe9.jpg", b"a\nb.jpg", b"back\\slash.jpg", b"100% #1?.jpg", "猫.jpg".encode()])
def test_awkward_names_can_be_stored_and_read_again(folder, write, read, name):
    write(os.fsdecode(name), name)
    [record], _ = read(folder)
    assert record.id.isprintable()
    again = Locator.trusted().picture(record.picture.location)
    assert (again.location, again.read()) == (record.picture.location, name)


@settings(derandomize=True, database=None)
@given(st.text(min_size=1, max_size=20), st.integers(1, 300))
def test_derived_ids_fit_and_differ(part, times):
    one, other = derived_id("/a/" + part * times), derived_id("/b/" + part * times)
    assert one != other
    assert len(one.encode()) <= 512
    assert one.endswith(part)


def test_the_version_follows_the_file(write, read):
    path = write("a.jpg")
    picture = read(path)[0][0].picture
    before = picture.version()
    assert picture.version() == before
    os.utime(path, ns=(0, 10**9))
    assert picture.version() != before
    path.unlink()
    for use in (picture.version, picture.read):
        with pytest.raises(PictureError, match="No such file"):
            use()


def test_a_file_past_the_limit_is_refused(write, read):
    with pytest.raises(PictureError, match="limit of 5 bytes"):
        read(write("a.jpg"), max_bytes=5)[0][0].picture.read()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing", "does not exist"),
        ("words", "has no pictures"),
        ("words/a.xlsx", "cannot be read as a workbook"),
        ("words/a.zip", "is not a zip archive"),
        ("words/a.pdf", "is not a folder, a picture"),
        ("words/a.tar", "not a tar archive"),
        ("words/a.csv", "no column named 'image'"),
        ("words/a.parquet", "cannot be read as Parquet"),
        ("words/a.jsonl", "line 1: not valid JSON"),
        ("words/none.csv", "lists no pictures"),
    ],
)
def test_a_bad_source_is_refused_before_any_record(folder, write, name, cause):
    for suffix in ("xlsx", "zip", "pdf", "tar", "csv", "parquet", "jsonl"):
        write(f"words/a.{suffix}")
    write("words/none.csv", "image\n")
    with pytest.raises(SourceError, match=cause):
        read_sources([write("good.jpg"), folder / name], SourceOptions())


def test_memory_does_not_grow_with_the_manifest(write):
    def peak(count):
        path = write("m.jsonl", "".join(f'{{"image": "{number}.jpg"}}\n' for number in range(count)))
        tracemalloc.start()
        assert sum(1 for _ in read_sources([path], SourceOptions())) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(5000) < peak(500) + 50_000


def test_heavy_libraries_wait_until_they_are_needed():
    script = (
        "import sys, semfeat_os.sources.reading, semfeat_os.pictures.decode, semfeat_os.pictures.metadata;"
        "print({'httpx', 'pyarrow', 'pillow_heif'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, cwd=Path(__file__).parents[2]) == "set()\n"
    )
