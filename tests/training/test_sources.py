import pytest

from semfeat_os.errors import SourceError
from semfeat_os.training.concepts.gathering import GroupFields, gather_listed
from semfeat_os.training.concepts.groups import Gathering
from semfeat_os.training.concepts.names import read_word_list


def gathered(*sources, name=None, **fields):
    gathering, failures = Gathering(300, name), []
    gather_listed(sources, GroupFields(**fields), gathering, failures.append)
    return {group.name: group.photos for group in gathering.groups()}, [failure.cause for failure in failures]


def sizes(*sources, **options):
    return {name: len(photos) for name, photos in gathered(*sources, **options)[0].items()}


def test_one_folder_is_split_by_its_subfolders_and_several_are_not(tmp_path):
    for name in ("a/1.jpg", "a/deep/2.jpg", "b/1.jpg", "loose.jpg", ".hidden/1.jpg", "empty/notes.txt"):
        (tmp_path / "all" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "all" / name).write_bytes(b"pixels")
    assert sizes(tmp_path / "all") == {"a": 2, "b": 1, "all": 1}
    assert sizes(tmp_path / "all/a", tmp_path / "all/b") == {"a": 2, "b": 1}
    assert sizes(tmp_path / "all", name="Rex") == {"Rex": 4}
    with pytest.raises(SourceError, match="no pictures"):
        gathered(tmp_path / "all/empty")
    with pytest.raises(SourceError, match="does not exist"):
        gathered(tmp_path / "gone")


def test_a_spreadsheet_gives_groups_uploaders_and_tags(tmp_path):
    table = tmp_path / "groups.csv"
    table.write_text(
        "\ufeffOur albums\r\n\r\nImage;Group;Uploader;Tags\r\n"
        "a.jpg;Paris, 1.10;007;tower, night\r\na.jpg;007;;\r\nb.jpg;;ann;\r\n;007;ann;\r\n"
    )
    groups, failures = gathered(table)
    assert {name: [(p.picture.location, p.uploader, p.tags) for p in photos] for name, photos in groups.items()} == {
        "Paris, 1.10": [(str(tmp_path.resolve() / "a.jpg"), "007", ["tower", "night"])],
        "007": [(str(tmp_path.resolve() / "a.jpg"), "", [])],
    }
    assert failures == [f"{table}, line 7: no image or id"]
    with pytest.raises(SourceError, match="no column named 'owner'"):
        gathered(table, uploader="owner")


def test_a_row_may_name_a_record_and_several_groups(tmp_path):
    (table := tmp_path / "groups.jsonl").write_text('{"id": 7, "album": ["a", 2024]}\n')
    groups, _ = gathered(table, group="album")
    assert {name: (photo.id, photo.picture) for name, (photo,) in groups.items()} == {
        "a": ("7", None),
        "2024": ("7", None),
    }


def test_word_lists(tmp_path):
    (text := tmp_path / "words.txt").write_text("\ufeff# boats\r\n dragon  boat \r\n\r\nSt. Ives, Cornwall\r\n")
    assert [each.name for each in read_word_list(text)] == ["dragon boat", "St Ives, Cornwall"]
    (table := tmp_path / "words.csv").write_text('Name,Synonyms\ncoracle,"currach; bull boat"\n')
    assert [(each.name, each.synonyms) for each in read_word_list(table)] == [("coracle", ("currach", "bull boat"))]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_word_list_from_windows(tmp_path, encoding):
    (text := tmp_path / "words.txt").write_bytes("crème brûlée\r\n".encode(encoding))
    assert [each.name for each in read_word_list(text)] == ["crème brûlée"]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"a\n---\n", "line 2"), (b"caf\xc3\xa9\ncaf\xe9\n", "UTF-8"), (b"\n", "no names")]
)
def test_a_bad_word_list_names_its_fault(tmp_path, content, cause):
    (text := tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        read_word_list(text)
