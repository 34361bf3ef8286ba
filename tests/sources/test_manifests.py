import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.errors import SourceError, UsageError
from semfeat_os.records import Failure
from semfeat_os.sources.columns import as_tags
from semfeat_os.sources.failures import FailureFile
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.reading import count_records


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_csv_and_jsonl_give_the_same_record(write, read):
    image = write("set/images/a.jpg")
    table = write("set/m.csv", 'ID,Image,Caption,Tags,Year\n007,images\\a.jpg,1984,"cat, pet",1999\n')
    row = {"id": "007", "IMAGE": "./images/a.jpg", "caption": 1984, "tags": ["cat", "pet"], "year": 1999}
    [record], _ = read(table)
    assert read(write("set/m.jsonl", jsonl(row))) == ([record], [])
    assert (record.id, record.picture.location) == ("007", str(image))
    assert record.fields == {"caption": "1984", "tags": ["cat", "pet"], "year": 1999}
    assert count_records([table, table.with_suffix(".jsonl")], SourceOptions()) == 2


def test_named_columns_must_exist_and_displace_nothing(write, read):
    path = write("m.csv", "sku,id,file,Text,caption\n01,5,a.jpg,new,old\n")
    [record], _ = read(path, id_column="SKU", image_column="file", caption_column="text")
    assert (record.id, record.fields) == ("01", {"source_id": "5", "caption": "new", "source_caption": "old"})
    with pytest.raises(SourceError, match="no column named 'keywords'"):
        read(path, image_column="file", tags_column="keywords")


def test_a_row_without_id_has_the_folders_id(folder, write, read):
    write("photos/a.jpg")
    (folder / "alias").symlink_to("photos")
    assert read(write("lists/m.csv", "image\n../alias/a.jpg\n")) == read(folder / "photos")


def test_bad_rows_fail_alone(write, read):
    ids = [1, "1", "é" * 257, "1.23E+11", [2], 3.0]
    rows = [*({"id": id, "image": "a.jpg", "n": n} for n, id in enumerate(ids)), {"id": "x"}, {"image": 5}]
    records, failures = read(write("m.jsonl", jsonl(*rows)))
    assert [(record.id, record.fields) for record in records] == [("1", {"n": 0}), ("3", {"n": 5})]
    causes = ["already used", "line 3: the id is longer", "rounded", "neither text", "no path", "no path"]
    assert [cause in failure.cause for cause, failure in zip(causes, failures, strict=True)] == [True] * 6


@pytest.mark.parametrize("value", ["a b, c", "a b;c;", "a b|c|c", '["a b", "c"]', "['a b', 'c']", ["a b", None, " c"]])
def test_tags_are_a_list(value):
    assert as_tags(value) == ["a b", "c"]


@settings(derandomize=True, database=None)
@given(st.text("[]'\",\\u0a \n").map(lambda text: f"[{text}]") | st.lists(st.text()).map(repr))
def test_any_text_gives_tags(text):
    assert all(tag and tag == tag.strip() for tag in as_tags(text))


def test_failures_are_ingested_again_as_they_were(folder, write, read):
    options = {"id_column": "sku", "image_column": "file"}
    records, _ = read(write("m.csv", "sku,file,id,tags,n\n007,a.jpg,9,x;y,1\n,b.jpg,,,2\n"), **options)
    with FailureFile(folder / "out" / "failed.jsonl") as file:
        for record in records:
            file.add(Failure(record.id, record.picture.location, "gone", record.fields))
    assert file.count == 2
    assert read(file.path) == read(file.path, **options) == (records, [])


def test_a_repeated_id_fails_again_until_it_is_changed(folder, write, read):
    _, [repeat] = read(write("m.csv", "id,image\n1,a.jpg\n1,b.jpg\n"))
    with FailureFile(folder / "failed.jsonl") as file:
        file.add(repeat)
    assert read(file.path) == ([], [repeat])
    file.path.write_text(file.path.read_text().replace('"id": "1"', '"id": "2"'))
    assert [record.id for record in read(file.path)[0]] == ["2"]


def test_the_failure_file_can_be_the_runs_own_source(folder, read):
    path = folder / "failed.jsonl"
    one, two = Failure("1", "/a.jpg", "gone"), Failure("2", "/b.jpg", "gone")

    def ids():
        return [record.id for record in read(path)[0]]

    with FailureFile(path):
        pass
    assert list(folder.iterdir()) == []
    with FailureFile(path) as file:
        file.add(one), file.add(two)
    with pytest.raises(KeyboardInterrupt), FailureFile(path, [path]) as file:
        file.add(one)
        raise KeyboardInterrupt
    with FailureFile(path, [folder / "other"]):
        pass
    with FailureFile(path, [path]) as file:
        file.add(two)
        assert ids() == ["1", "2"]
    assert ids() == ["2"]
    with FailureFile(path, [path]):
        pass
    assert not path.exists()


def test_the_failure_file_never_replaces_a_manifest(write):
    with pytest.raises(UsageError, match="not a list of failed records"):
        FailureFile(write("m.jsonl", jsonl({"image": "a.jpg"})))
