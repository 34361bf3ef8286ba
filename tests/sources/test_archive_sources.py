import datetime
import gzip
import io
import json
import tarfile
import zipfile
from collections import Counter

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semfeat_os.errors import SourceError
from semfeat_os.sources.globs import matches
from semfeat_os.sources.json_arrays import array_items
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.reading import checked_sources, sourced_records
from semfeat_os.sources.tables import read_table
from tests.sources.test_tables import seeded

CSV = "id,image,price,day,sold,count\n007,a.jpg,0.3,2024-01-31,TRUE,3\n8,Süd.jpg,2,2024-02-01,FALSE,\n"
ROWS = [
    {"id": "007", "image": "a.jpg", "price": 0.3, "day": "2024-01-31", "sold": True, "count": 3},
    {"id": "8", "image": "Süd.jpg", "price": 2.0, "day": "2024-02-01", "sold": False},
]


def test_every_kind_of_table_gives_the_same_rows(write, folder):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the next sheets"])
    first, second = book.create_sheet(), book.create_sheet()
    header = ["ID", "Image ", "Price", "Day", "Sold", "Count"]
    for row in (["Our photos"], [], header, [7, "a.jpg", 0.1 + 0.2, datetime.date(2024, 1, 31), True, 3.0], [None]):
        first.append(row)
    first["A4"].number_format = "000"
    for row in (header, [8.0, " Süd.jpg", 2, datetime.date(2024, 2, 1), False, "#N/A"]):
        second.append(row)
    book.save(folder / "m.xlsx")
    array = json.dumps(ROWS, indent=1)
    files = {"m.csv": CSV, "m.csv.gz": gzip.compress(CSV.encode("cp1252")), "m.json": array}
    files |= {
        "m.JSON.gz": gzip.compress(array.encode("utf-16")),
        "n.jsonl.gz": gzip.compress("\n".join(map(json.dumps, ROWS)).encode()),
    }
    for path in (folder / "m.xlsx", *(write(*each) for each in files.items())):
        assert [row.values for row in read_table(path, ["image"], ["id"], typed=True)] == ROWS, path
    with pytest.raises(SourceError, match="truncated"):
        list(read_table(write("cut.csv.gz", gzip.compress(CSV.encode())[:-12]), ["image"]))


@seeded
@given(
    st.lists(
        st.recursive(
            st.text() | st.integers() | st.floats(-1e30, 1e30), lambda x: st.dictionaries(st.text(), x), max_leaves=4
        )
    ),
    st.sampled_from([None, 1]),
)
def test_an_array_is_split_wherever_its_blocks_end(monkeypatch, items, indent):
    monkeypatch.setattr("semfeat_os.sources.json_arrays._BLOCK", 3)
    text = json.dumps(items, indent=indent)
    assert [json.loads(each) for _, each in array_items("a", io.StringIO(text), 10**6)] == items
    for damaged in (text[:-1], text + "[]"):
        with pytest.raises(SourceError):
            list(array_items("a", io.StringIO(damaged), 10**6))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("l.txt", "# mine\ntrip/a, b.jpg\n\nhttps://example.com/c?x=1,2\n"),
        ("l.csv", '\ufeff"trip/a, b.jpg",,\r\n"https://example.com/c?x=1,2",,\r\n'),
        ("l.json", '["trip/a, b.jpg", "https://example.com/c?x=1,2"]'),
    ],
)
def test_a_plain_list(write, read, folder, name, text):
    records, failures = read(write(name, text))
    expected = [(f"{folder}/trip/a, b.jpg", "trip/a, b.jpg"), ("https://example.com/c?x=1,2", "")]
    assert ([(each.id, each.path) for each in records], failures) == (expected, [])


@pytest.mark.parametrize("kind", ["folder", "zip", "tar"])
def test_a_raw_its_jpeg_and_their_sidecars_are_one_record_and_the_rest_is_counted(write, folder, kind):
    names = [
        f"Süd/{each}"
        for each in ("a.CR2", "a.CR2.xmp", "a.JPG", "a.xmp", "b.nef", "b.nef.xmp", "c.MOV", "d.mov", "e.xmp")
    ]
    with zipfile.ZipFile(folder / "zip.zip", "w") as zipped, tarfile.open(folder / "tar.tar", "w") as tar:
        for name in (*names, "__MACOSX/._a.JPG"):
            zipped.write(file := write(f"folder/{name}", name), name)
            tar.add(file, name)
    skipped, options = Counter(), SourceOptions()
    sources = checked_sources([folder / (kind if kind == "folder" else f"{kind}.{kind}")], options)
    records = [offer.item for offer in sourced_records(sources, options, skipped=skipped)]
    found = [
        (each.path, each.picture.read().decode(), [x.decode() for x in each.picture.sidecars()]) for each in records
    ]
    assert found == [(names[2], names[2], [names[1], names[3]]), (names[4], names[4], [names[5]])]
    assert skipped == {".mov": 2, ".xmp": 1}


def test_a_file_has_one_version_however_it_is_named(write, read, folder):
    files = [write(f"f/{name}") for name in ("a.jpg", "a.cr2", "a.jpg.xmp")]
    ways = [folder / "f"], files[:2], [write("l.txt", "f/a.jpg")]
    before = {record.picture.version() for way in ways for record in read(*way)[0]}
    files[2].write_text("edited again")
    after = {record.picture.version() for way in ways for record in read(*way)[0]}
    assert (len(before), len(after), before & after) == (1, 1, set())


@pytest.mark.parametrize(
    ("glob", "covered"),
    [
        ("*.PNG", "ac"),
        ("private", "bc"),
        ("private/", "bc"),
        ("/private", "b"),
        ("private/**", "b"),
        ("**/private/*", "bc"),
        ("[1] x", "c"),
    ],
)
def test_patterns(glob, covered):
    paths = {"a": "a.png", "b": "Private/x/b.jpg", "c": "[1] x/private/c.png", "d": "privately.jpg"}
    assert "".join(key for key, path in paths.items() if matches(glob, path)) == covered
