import csv
import datetime
import decimal
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from semfeat_os.errors import SourceError
from semfeat_os.sources.tables import read_complete_rows, read_table

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
CLEAN = [{"id": "007", "image": "a.jpg", "year": 1999}, {"id": "8", "image": "b, c.jpg"}]


@pytest.mark.parametrize(
    "text",
    [
        'id,image,year\n007,a.jpg,1999\n8,"b, c.jpg",\n',
        "\ufeffid;image;year\r\n007;a.jpg;1999\r\n8;b, c.jpg;\r\n",
        "sep=;\nid;image;year\n007;a.jpg;1999\n8;b, c.jpg",
        "Image;;\nOur photos, 2024;;\n;;\nID;Image;YEAR\n;;\n007;a.jpg;1999\n\n8;b, c.jpg;\n;;\n",
        "id\timage\tyear\r007\ta.jpg\t1999\r8\tb, c.jpg\t\r",
        'id , image , year,,\n="007", a.jpg , 1999,,\nid,image,year,,\n8, "b, c.jpg",N/A,,\n',
    ],
)
def test_however_a_spreadsheet_saves_it(write, text):
    rows = list(read_table(write("m.csv", text), ["image"], ["id"], typed=True))
    assert [(row.values, row.problem) for row in rows] == [(values, None) for values in CLEAN]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-20"], [1, -20]),
        (["1", "2.50"], [1.0, 2.5]),
        (["1.25E+01", "1e-05", "#DIV/0!"], [12.5, 1e-05, None]),
        (["1,5", "1.234,5"], [1.5, 1234.5]),
        (["1,234", "1,234.5"], [1234.0, 1234.5]),
        (["TRUE", "false"], [True, False]),
        (["2024-01-31", "2024-02-01 09:30"], ["2024-01-31", "2024-02-01T09:30:00"]),
        (["01.02.2024", "31.01.2024"], ["2024-02-01", "2024-01-31"]),
        (["1/2/2024", "1/31/2024 12:05 AM"], ["2024-01-02", "2024-01-31T00:05:00"]),
        (["March 5, 2024"], ["2024-03-05"]),
        (["12", "007"], ["12", "007"]),
        (["12", "1e5"], ["12", "1e5"]),
        (["+4912345"], ["+4912345"]),
        (["1234567890123456789"], ["1234567890123456789"]),
        (["NA", "US"], ["NA", "US"]),
    ],
)
def test_a_column_is_typed_only_as_a_whole(write, caplog, cells, expected):
    path = write("m.csv", "image;x\n" + "".join(f"a.jpg;{cell}\n" for cell in cells))
    assert repr([row.values.get("x") for row in read_table(path, ["image"], typed=True)]) == repr(expected)
    assert not caplog.text


@pytest.mark.parametrize("cell", ["01/02/2024", "1,234", "1.234"])
def test_an_ambiguous_column_stays_text_and_says_so(write, caplog, cell):
    [row] = read_table(write("m.csv", f"image;x\na.jpg;{cell}\n"), ["image"], typed=True)
    assert row.values["x"] == cell
    assert f"'x' is kept as text, as '{cell}'" in caplog.text


def test_columns_named_as_codes_stay_text(write):
    [row] = read_table(write("m.csv", "image,sku,owner_id,weight\n1,2,3,1.234\n"), ["image"], typed=True)
    assert row.values == {"image": "1", "sku": "2", "owner_id": "3", "weight": 1.234}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("image\ncafé.jpg\n".encode() + "café.png".encode("cp1252"), "mixes encodings"),
        ("image\na.jpg".encode("utf-16-le"), "not text in an encoding"),
        ('image,caption\na.jpg,"Tibbles\nb.jpg,Apollo\nc.jpg,cup 4"\n', "line 2: a quote runs on to line 4"),
        ('x,image,y\n"Tibbles,a.jpg\n\nApollo,b.jpg\ncup 4",c.jpg\n', "line 2: a quote runs on to line 5"),
        ('image,topic\n17,"cats\n18,4"\n', "line 2: a quote runs on to line 3"),
        ('image,x\na.jpg,"open\nb.jpg,1\n', "line 2: a quote is not closed"),
        ("image,X,x\n", "two columns are named 'x'"),
        ("Title\nfile;size\na;1\n", "no column named 'image'. Its columns are: file, size"),
        ("", "no column named 'image'"),
    ],
)
def test_a_bad_file_names_its_cause(write, content, cause):
    with pytest.raises(SourceError, match=cause):
        list(read_table(write("m.csv", content), ["image"]))


def test_a_bad_row_leaves_the_rest(write):
    rows = read_table(write("m.csv", 'image,x\na,"1\n2"\nb,1,2\nc,"1"2\nd,3\n'), ["image"])
    assert [(row.line, bool(row.problem)) for row in rows] == [(2, False), (4, True), (5, True), (6, False)]
    lines = b'{"image": "a"}\n\n[1]\n{"image": "\xe9"}\n{"image": "\\ud800"}\n{"image\n{"Image": "b", "x": NaN}'
    rows = list(read_table(write("m.jsonl", b"\xef\xbb\xbf" + lines), ["image"]))
    assert [row.line for row in rows if row.problem] == [3, 4, 5, 6]
    assert [row.values for row in rows if not row.problem] == [{"image": "a"}, {"image": "b"}]


def test_complete_rows_stop_at_a_gap(write):
    with pytest.raises(SourceError, match="line 3: no topic"):
        list(read_complete_rows(write("m.csv", "id,topic\n1,sea\n2,\n"), ["id", "topic"]))


def test_parquet_values_become_json(folder):
    columns = {
        "Image": ["a.jpg"],
        "when": pa.array([1_000_000_001], pa.timestamp("ns")),
        "day": [datetime.date(2024, 1, 31)],
        "price": [decimal.Decimal("1.10")],
        "gap": [float("nan")],
        "hash": pa.array([2**64 - 1], pa.uint64()),
        "more": [{"sizes": [1, 2], "raw": b"\xff"}],
    }
    pq.write_table(pa.table(columns), folder / "m.parquet")
    assert [row.values for row in read_table(folder / "m.parquet", ["image"])] == [
        {
            "image": "a.jpg",
            "when": "1970-01-01T00:00:01",
            "day": "2024-01-31",
            "price": 1.1,
            "hash": str(2**64 - 1),
            "more": {"sizes": [1, 2], "raw": "/w=="},
        }
    ]


@seeded
@given(
    st.lists(st.text("ab07,;|\t\"' é") | st.text("ab07\"'\r\n é"), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_csv_writes_is_read_back(write, cells, delimiter, quoting):
    text, cells = io.StringIO(), [f"<{cell}>" for cell in cells]
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([("image", "x"), *((c, c) for c in cells)])
    rows = read_table(write("m.csv", text.getvalue()), ["image"], typed=True)
    assert [row.values for row in rows] == [{"image": cell, "x": cell} for cell in cells]


@seeded
@given(st.sampled_from(["csv", "jsonl"]), st.binary() | st.text('01,./-:" \n{}[]TE').map(str.encode))
def test_any_bytes_give_rows_or_a_source_error(write, suffix, noise):
    start = b"image,x\na," if suffix == "csv" else b'{"image": "a"}\n'
    try:
        rows = list(read_table(write(f"m.{suffix}", start + noise), ["image"], typed=True))
    except SourceError as error:
        assert f"m.{suffix}" in str(error)
    else:
        json.dumps([row.values for row in rows], allow_nan=False, ensure_ascii=False).encode()


@seeded
@given(st.lists(st.sampled_from(['"Tibbles', "Apollo", 'cup 4"', '"Hi" she said', '5" by 7"', '"']), min_size=1))
@pytest.mark.parametrize("layout", ["{image}\t{caption}", "{caption}\t{image}", "1\t{caption}\t{image}"])
@pytest.mark.parametrize("suffix", [".jpg", ""])
def test_a_stray_quote_in_tsv_is_text(write, layout, suffix, captions):
    rows = [{"image": f"p{number}{suffix}", "caption": caption} for number, caption in enumerate(captions)]
    text = "\n".join(layout.format(**row) for row in ({"image": "image", "caption": "caption"}, *rows))
    found = list(read_table(write("m.tsv", text), ["image"]))
    assert [{name: row.values[name] for name in ("image", "caption")} for row in found] == rows
    assert [row.line for row in found] == list(range(2, len(rows) + 2))


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("caption", ["One\ntwo, three", "From:\nhttps://example.com/b.jpg", "See\n\nb.jpg"])
def test_a_caption_may_have_paragraphs(write, delimiter, caption):
    text = f'image{delimiter}caption\na.jpg{delimiter}"{caption}"\nc.jpg{delimiter}x\n'
    assert [row.values["caption"] for row in read_table(write("m.csv", text), ["image"])] == [caption, "x"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "header", "row"), [("m.csv", "image\n", "%s\n"), ("m.jsonl", "", '{"image": "%s"}\n')]
)
def test_the_encoding_is_found_wherever_the_first_accent_is(write, encoding, name, header, row):
    images = ["a" * 1000] * 300 + ["POPULAÇÃO", "Café’s €5"]
    path = write(name, (header + "".join(row % image for image in images)).encode(encoding))
    assert [row.values["image"] for row in read_table(path, ["image"])] == images
