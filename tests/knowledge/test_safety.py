import pytest

from semfeat_os.knowledge.safety import is_clean_name, is_primate_name


@pytest.mark.parametrize(
    "name",
    ["negro vine", "Gypsy moths", "jew's-ear", "squawbush", "black_man", "tramps", "dike", "ghettos", "star of David"],
)
def test_blocked_names(name):
    assert not is_clean_name(name)


@pytest.mark.parametrize(
    "name",
    ["pansy", "raccoon", "peacock", "cocktail", "grape", "jewelry", "spice", "trampoline", "black dog", "egg tart"],
)
def test_a_blocked_word_inside_a_harmless_one_does_not_count(name):
    assert is_clean_name(name)


@pytest.mark.parametrize("name", ["glory hole", "Glory-Holes", "golden shower tree", "bunghole", "black buck", "hump"])
def test_a_vulgar_second_sense_is_blocked(name):
    assert not is_clean_name(name)


@pytest.mark.parametrize("name", ["beaver", "peach", "morning glory", "golf hole", "humpback", "boston cream pie"])
def test_a_plain_name_near_a_vulgar_one_stays(name):
    assert is_clean_name(name)


def test_primate_words_count_inside_longer_names():
    names = ["monkey bars", "monkeypod", "great apes", "ape-man", "grape", "landscape", "orange"]
    assert [is_primate_name(name) for name in names] == [True] * 4 + [False] * 3
