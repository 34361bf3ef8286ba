import shutil
from importlib import import_module

import pytest

from semfeat_os.annotation import method, stamp
from semfeat_os.annotation.settings import IndexSettings
from semfeat_os.settings import PACKAGE_DATA

SETTINGS = IndexSettings("fast", "fast", "bank")


def stamps():
    stamp._method.cache_clear()
    try:
        return stamp.Stamp.from_settings(SETTINGS), stamp.Stamp.from_fields("origin", {}, SETTINGS)
    finally:
        stamp._method.cache_clear()


@pytest.mark.parametrize(
    "module", ["concepts.semfeat", "concepts.words", "gist.seeds", "gist.pipeline", "pictures.thumbnails"]
)
def test_every_number_that_shapes_a_record_is_in_the_stamp(module):
    before, module = stamps(), import_module(f"semfeat_os.{module}")
    numbers = [name for name, value in vars(module).items() if name.isupper() and isinstance(value, int | float)]
    assert numbers
    for name in numbers:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(module, name, getattr(module, name) + 1)
            assert (stamps() == before) == name.startswith("_REMEMBERED"), name


@pytest.mark.parametrize("name", ["plurals", "unlinked", "selection"])
def test_an_entry_of_a_word_list_is_in_the_stamp_and_a_comment_is_not(name, tmp_path, monkeypatch):
    before = stamps()
    for folder in ("wordlists", "safety"):
        shutil.copytree(PACKAGE_DATA / folder, tmp_path / folder)
    monkeypatch.setattr(method, "PACKAGE_DATA", tmp_path)
    with (tmp_path / "wordlists" / f"{name}.txt").open("a", buffering=1) as file:
        file.write("# a remark\n")
        assert stamps() == before
        file.write("zorbs zorb\n")
        assert stamps() != before
