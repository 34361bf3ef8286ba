"""The paper's steps, one by one."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semfeat_os.concepts.semfeat import LEARNED_LABEL
from semfeat_os.training.concepts.groups import Gathering, Group, Photo, centre, named, redundant_sets, top_tags
from semfeat_os.training.concepts.regression import FOLDS, C, calibrate, coherence, fit, folds, whitening
from semfeat_os.training.concepts.reranking import avg_sim, cut, knn, sknn
from tests.training.clusters import around, noise

quick = settings(derandomize=True, database=None, deadline=None, max_examples=30)
seeds = st.integers(0, 999)


@quick
@given(seeds)
def test_sknn_orders_by_the_position_of_the_tenth_neighbour_from_other_uploaders(seed):
    photos, negatives = around(1, 60, seed, spread=3), noise(60, seed)
    uploaders = np.random.default_rng(seed).integers(8, size=60)

    def position(at):
        listed = [(photos[at] @ row, True) for row, who in zip(photos, uploaders, strict=True) if who != uploaders[at]]
        listed = sorted([*listed, *((photos[at] @ row, False) for row in negatives)], reverse=True)
        return [rank for rank, (_, own) in enumerate(listed) if own][9]

    positions = [position(at) for at in sknn(photos, negatives, uploaders)]
    assert positions == sorted(positions) and positions[0] < positions[-1]


def test_every_reranker_puts_strays_last():
    photos, negatives = np.concatenate([noise(8, 5), around(1, 32)]), noise(40, 6)
    for order in (avg_sim(photos), knn(photos, negatives), sknn(photos, negatives, np.zeros(40, int))):
        assert np.flatnonzero(~cut(order, 80)).tolist() == list(range(8))


def test_only_sknn_sees_through_a_bulk_upload():
    photos, negatives = np.concatenate([around(2, 20, spread=0.3), around(1, 60)]), noise(80, 6)
    uploaders = np.concatenate([np.zeros(20, int), np.arange(1, 61)])
    assert cut(knn(photos, negatives), 75)[:20].all()
    assert not cut(sknn(photos, negatives, uploaders), 75)[:20].any()


@quick
@given(st.permutations(range(23)), st.integers(10, 100))
def test_the_cut_keeps_the_best_share(order, percent):
    kept = cut(np.array(order), percent)
    assert set(np.flatnonzero(kept)) == set(order[: math.ceil(23 * percent / 100)])


def test_the_weights_minimise_the_papers_objective():
    positives, negatives = around(1, 40, spread=2), noise(40, 1)
    weights, rows, signs = fit(positives, negatives), np.concatenate([positives, negatives]), np.repeat([1, -1], 40)

    def slope(bias):
        pull = signs / (1 + np.exp(signs * (rows @ weights + bias)))
        return np.linalg.norm(weights - C * pull @ rows)

    assert min(map(slope, np.linspace(-3, 3, 601))) < 0.02 * np.linalg.norm(weights)


@quick
@given(seeds)
def test_whitening_evens_out_and_keeps_the_length(seed):
    rows = around(1, 200, seed)
    white = rows @ whitening(rows)
    assert np.square(white).sum(axis=1).mean() == pytest.approx(1, abs=1e-3)
    assert np.linalg.norm(white.mean(axis=0)) < 0.5 * np.linalg.norm(rows.mean(axis=0))


@quick
@given(st.lists(st.integers(0, 12), min_size=FOLDS, max_size=60))
def test_every_fold_has_photos_and_keeps_uploaders_whole(listed):
    uploaders = np.unique(listed, return_inverse=True)[1]
    fold_of = folds(uploaders)
    assert set(fold_of) == set(range(FOLDS))
    if uploaders.max() + 1 >= FOLDS:
        assert len(set(zip(uploaders, fold_of, strict=True))) == uploaders.max() + 1


def test_coherence_counts_each_uploader_once():
    scores, negatives = np.array([1.0] * 4 + [-1.0] * 12), np.zeros(5)
    assert coherence(scores, negatives, np.arange(16)) == pytest.approx(0.25)
    assert coherence(scores, negatives, np.minimum(np.arange(16), 4)) == pytest.approx(0.8)


@quick
@given(seeds, st.floats(0.1, 0.9), st.floats(-0.3, 0.3))
def test_calibration_puts_strangers_at_zero_and_the_median_photo_above_the_label(seed, gap, shift):
    random = np.random.default_rng(seed)
    positives, negatives = random.normal(shift + gap, 0.02, 30), random.normal(shift, 0.05, 500)
    gain, bias = calibrate(positives, negatives)
    assert (gain * negatives + bias).mean() == pytest.approx(0, abs=1e-6)
    assert 1.24 < (gain * np.median(positives) + bias) / LEARNED_LABEL < 1.55


def test_small_samples_of_one_thing_are_redundant_and_heaps_of_random_photos_are_not():
    heaps = [around(3, 200, seed, spread=2.5) for seed in (1, 2)]
    groups = [around(1, 40), around(2, 40), around(1, 25, 7), *heaps]
    assert redundant_sets(np.stack([centre(each) for each in groups])) == [[0, 2], [1], [3], [4]]


def test_tags_are_counted_by_uploader():
    bulk = [Photo(f"b{number}", "bulk", ["holiday", "nikon", "paris"]) for number in range(50)]
    others = [Photo(name, name, ["Paris", "eiffel", "france", "geo:lat=48", "porn"]) for name in "abc"]
    group = Group("1@N01", [*bulk, *others], unnamed=True)
    assert top_tags(group) == ["paris", "eiffel", "france"]
    groups = named([group, group, Group("St. Ives", others)], by_tags=False, prefix="our")
    assert [each.name for each in groups] == ["our paris eiffel france", "our paris eiffel france 2", "our St Ives"]


@quick
@given(st.permutations(range(50)))
def test_a_large_group_is_sampled_the_same_in_any_order(order):
    def gathered(numbers):
        gathering = Gathering(10)
        for number in numbers:
            gathering.add("Rex" if number % 2 else " rex", Photo(str(number)))
        (group,) = gathering.groups()
        return [photo.id for photo in group.photos], len(group.members)

    ids, members = gathered(order)
    assert (ids, members) == gathered(range(50)) and (len(ids), members) == (10, 50)
