import numpy as np
import pytest

from semfeat_os.concepts.semfeat import LEARNED_LABEL
from semfeat_os.errors import TrainingError, UsageError
from semfeat_os.training.concepts.report import report_html
from semfeat_os.training.options import TrainOptions
from tests.training.clusters import around, group, noise, photos, trainer

DEFAULT = TrainOptions()


def labelled(training, vectors):
    return (training.bank.scores(vectors)[:, 0] >= LEARNED_LABEL).mean()


def test_one_group_with_no_other_photos_is_learned():
    training = trainer().train([group("a", around(1, 30))], (), DEFAULT)
    assert labelled(training, around(1, 200, 9)) > 0.95
    assert labelled(training, noise(1000, 9)) < 0.005


def test_a_bulk_upload_is_dropped_and_good_photos_below_the_cut_are_not():
    bulk = photos("bulk", -around(1, 10, 4), "one uploader")
    noisy, clean = trainer().train([group("a", around(1, 40), bulk), group("b", around(2, 40))], (), DEFAULT).outcomes
    assert {photo.id for photo in noisy.dropped} == {photo.id for photo in bulk}
    assert not clean.dropped
    strict = trainer().train([group("a", around(1, 40)), group("b", around(2, 40))], (), TrainOptions(readmit=False))
    assert [len(each.dropped) for each in strict.outcomes] == [8, 8]


def test_random_photos_of_a_collection_are_incoherent_although_they_share_its_look():
    collection = around(5, 400, spread=2)
    training = trainer().train([group("random", collection[:40])], photos("rest", collection[40:]), DEFAULT)
    assert training.outcomes[0].verdict == "incoherent"
    with pytest.raises(TrainingError, match="coherence"):
        training.concepts()


def test_the_collections_own_photos_of_the_concept_do_not_count_against_it():
    unlisted = around(1, 60, 5)
    collection = photos("same", unlisted) + photos("rest", noise(300, 6))
    training = trainer().train([group("a", around(1, 20))], collection, DEFAULT)
    assert labelled(training, unlisted) > 0.95


def test_redundant_groups_become_one_concept_with_both_names():
    groups = [group("kitty", around(1, 30)), group("cats", around(1, 40, 5)), group("dogs", around(2, 30))]
    lexicon = trainer().train(groups, (), DEFAULT).bank.lexicon
    assert [(each.name, each.synonyms) for each in lexicon] == [("cats", ("kitty",)), ("dogs", ())]
    assert len(trainer().train(groups, (), TrainOptions(merge=False)).outcomes) == 3


def test_a_small_group_is_an_error_unless_it_is_skipped():
    groups = [group("a", around(1, 30)), group("few", around(2, 4))]
    with pytest.raises(TrainingError, match=r"at least 10 .* 'few' has 4.*--from-name.*--skip-small"):
        trainer().train(groups, (), DEFAULT)
    outcomes = trainer().train(groups, (), TrainOptions(skip_small=True)).outcomes
    assert [each.verdict for each in outcomes] == ["learned", "too small"]


def test_a_name_makes_up_for_few_photos():
    few, truth, options = [group("a", around(1, 3, spread=1.5))], around(1, 1, spread=0), TrainOptions(from_name=True)
    helped, misled = (trainer(lambda names, name=name: name).train(few, (), options) for name in (truth, noise(1, 8)))
    cosines = [(each.bank.weights @ truth[0] / np.linalg.norm(each.bank.weights)).sum() for each in (helped, misled)]
    assert cosines[0] > 0.9 and cosines[1] < 0.6


@pytest.mark.parametrize("wrong", [{"cut": 0}, {"reranker": "best"}, {"min_coherence": 70}, {"max_photos": 2}])
def test_options_out_of_range_are_refused(wrong):
    with pytest.raises(UsageError):
        TrainOptions(**wrong)


def test_the_report_shows_users_text_as_text():
    hostile = '"><script>alert(1)</script>'
    listed = photos(hostile, around(1, 12), hostile)
    listed[0].tags = ["<b>bold"]
    outcomes = trainer().train([group(hostile, listed)], (), DEFAULT).outcomes
    stored = {listed[0].id: "https://example.invalid/track.png", listed[1].id: f"data:image/jpeg;base64,{hostile}"}
    page = report_html(outcomes, lambda ids: stored)
    assert "<script" not in page and "<b>" not in page and "example.invalid" not in page
    assert (page.count("<img"), page.count("<span")) == (1, 11)
