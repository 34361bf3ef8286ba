import io
import pickle
import tarfile

import pytest

from semfeat_os.errors import PictureError
from semfeat_os.sources.locations import Locator

MEMBERS = {
    "./a/1.jpg": b"first",
    "./a/1.txt": b"A cat\n",
    "./a/._1.jpg": b"junk",
    "a/2.json": b'{"ID": "007", "tags": "x, y", "width": 3}',
    "a/2.PNG": b"second",
    "a/2.cls": b"4",
}


@pytest.fixture
def pack(folder):
    def pack(members, name="shard.tar"):
        with tarfile.open(folder / name, "w:gz" if name.endswith("gz") else "w") as tar:
            for member, data in members.items():
                info = tarfile.TarInfo(member)
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
        return folder / name

    return pack


@pytest.mark.parametrize("name", ["shard.tar", "shard.tar.gz"])
def test_samples_become_records_that_a_manifest_can_name(pack, write, read, name):
    path = pack(MEMBERS, name)
    records, failures = pickle.loads(pickle.dumps(read(path)))
    assert failures == []
    assert [(record.id, record.picture.read(), record.fields) for record in records] == [
        (f"{path}/a/1.jpg", b"first", {"caption": "A cat"}),
        ("007", b"second", {"class": "4", "tags": ["x", "y"], "width": 3}),
    ]
    again, _ = read(write("m.csv", "image\n" + "\n".join(record.picture.location for record in records)))
    assert again[0].id == records[0].id
    assert [(r.picture.version(), r.picture.read()) for r in again] == [
        (r.picture.version(), r.picture.read()) for r in records
    ]
    with pytest.raises(PictureError, match="no such member"):
        Locator.trusted().picture(f"{path}/a/3.jpg").read()


def test_bad_samples_fail_alone(pack, read):
    records, failures = read(pack({"1.jpg": b"a", "1.json": b"{", "2.txt": b"alone", "3.jpg": b"c"}))
    assert [record.picture.read() for record in records] == [b"c"]
    assert [failure.cause.partition(":")[0] for failure in failures] == [
        "its .json member cannot be read",
        "the sample has no picture",
    ]


@pytest.mark.parametrize(("length", "tail", "whole"), [(2048, b"", 2), (2048, b"x" * 4096, 2), (2562, b"", 2)])
def test_a_damaged_archive_is_reported_after_what_it_still_holds(pack, read, length, tail, whole):
    path = pack({f"{number}.jpg": b"pixels" for number in range(4)})
    path.write_bytes(path.read_bytes()[:length] + tail)
    records, [failure] = read(path)
    assert [record.picture.read() for record in records[:whole]] == [b"pixels"] * whole
    assert (failure.image, "damaged or truncated" in failure.cause) == (str(path), True)


def test_an_untrusted_location_reads_only_archives_under_the_root(folder, pack):
    path = pack(MEMBERS)
    (folder / "root").mkdir()
    assert Locator.untrusted(folder).picture("shard.tar/a/1.jpg").read() == b"first"
    with pytest.raises(PictureError, match="outside the image root"):
        Locator.untrusted(folder / "root").picture(f"{path}/a/1.jpg").read()


@pytest.mark.parametrize(
    ("names", "captions", "orphans"),
    [
        ("22.05.jpg 22.05.txt 22.06.jpg 22.06.txt", ["22.05.txt", "22.06.txt"], 0),
        ("22.05.jpg 22.06.txt 22.jpg", [None, None], 1),
        ("22.05.jpg 22.txt", [None], 1),
        ("ann.jpg ann.lee.jpg ann.txt", ["ann.txt", None], 0),
        ("1.left.jpg 1.right.jpg 1.txt", ["1.txt", "1.txt"], 0),
        ("1.jpg 1.jpg.txt 1.png 2.en.txt 2.jpg", ["1.jpg.txt", None, "2.en.txt"], 0),
    ],
)
def test_a_caption_goes_only_to_its_own_picture(pack, read, names, captions, orphans):
    records, failures = read(pack({name: name.encode() for name in names.split()}))
    assert ([record.fields.get("caption") for record in records], len(failures)) == (captions, orphans)


def test_a_caption_from_windows(pack, read):
    records, _ = read(
        pack({"1.jpg": b"", "1.txt": "Café".encode("cp1252"), "2.jpg": b"", "2.txt": "é".encode("utf-16")})
    )
    assert [record.fields["caption"] for record in records] == ["Café", "é"]
