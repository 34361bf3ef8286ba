import gzip
import random
import re

import pytest

from semfeat_os.errors import SourceError
from semfeat_os.knowledge.sqldump import read_columns, read_rows
from tests.knowledge.dumps import write_table

AWKWARD = [
    b"'",
    b'"',
    b"\\",
    b"\n",
    b"\r",
    b"\0",
    b"\x1a",
    b"),(",
    b");",
    b",",
    b"NULL",
    b"\xff\xfe",
    b"\\n",
    b"n",
    b"7",
]


def random_value(rng):
    text = b"".join(rng.choices([*AWKWARD, "é".encode(), b"-- Dump completed", rng.randbytes(3)], k=rng.randrange(6)))
    return rng.choice([text, text, None, rng.randint(-(2**63), 2**63), rng.random(), rng.random() * 1e-9, 0])


def test_reads_the_real_categorylinks_dump(shared_data):
    path = shared_data / "wikipedia" / "aawiki-20260101-categorylinks.sql.gz"
    rows = list(read_rows(path, ["cl_target_id", "cl_from", "cl_sortkey", "cl_type"]))
    assert read_columns(path)[-1] == "cl_target_id"
    assert rows[:2] == [[208, 1341, b"DIAGRAPH01", b"page"], [212, 1343, b"SJ\nSJ", b"page"]]
    assert len(rows) == len(re.findall(rb"'\d{4}-\d\d-\d\d \d\d:\d\d:\d\d'", gzip.decompress(path.read_bytes())))


@pytest.mark.parametrize("seed", range(40))
def test_any_rows_come_back_as_written(tmp_path, seed):
    rng = random.Random(seed)
    columns = [f"c{number}" for number in range(rng.randint(1, 7))]
    rows = [[random_value(rng) for _ in columns] for _ in range(rng.randrange(60))]
    path = tmp_path / rng.choice(["t.sql", "t.sql.gz"])
    write_table(path, "t", columns, rows, row_per_line=rng.random() < 0.5, batch=rng.randint(1, 30))
    wanted = rng.sample(columns, rng.randint(1, len(columns)))
    assert list(read_rows(path, wanted)) == [[row[columns.index(column)] for column in wanted] for row in rows]


@pytest.mark.parametrize("name", ["t.sql", "t.sql.gz"])
@pytest.mark.parametrize("row_per_line", [False, True])
def test_a_dump_cut_at_any_byte_is_an_error(tmp_path, name, row_per_line):
    rng = random.Random(0)
    rows = [[random_value(rng), random_value(rng)] for _ in range(8)]
    path = write_table(tmp_path / name, "t", ["a", "b"], rows, row_per_line=row_per_line, batch=3)
    whole = path.read_bytes()
    end = len(whole) if path.suffix == ".gz" else whole.rindex(b" on 2026")
    for size in range(end):
        path.write_bytes(whole[:size])
        with pytest.raises(SourceError, match=f"{name} is cut off or damaged"):
            list(read_rows(path, ["b"]))


@pytest.mark.parametrize(("old", "new"), [(b"(3,'c')", b"(3,'c',4)"), (b"(3,", b"(three,"), (b"),(", b")(")])
def test_a_malformed_row_is_not_skipped(tmp_path, old, new):
    path = write_table(tmp_path / "t.sql", "t", ["a", "b"], [[1, "a"], [3, "c"], [4, "d"]])
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(SourceError, match="damaged"):
        list(read_rows(path, ["a", "b"]))


def test_reads_the_binary_prefix_of_mysql_8(tmp_path):
    path = write_table(tmp_path / "t.sql", "t", ["a", "b"], [[1, "it's"]])
    path.write_bytes(path.read_bytes().replace(b"(1,'", b"(1,_binary '"))
    assert list(read_rows(path, ["b"])) == [[b"it's"]]


def test_another_tables_dump_names_the_missing_column(tmp_path):
    with pytest.raises(SourceError, match="has no column page_id"):
        list(read_rows(write_table(tmp_path / "t.sql", "t", ["a"], []), ["page_id"]))
