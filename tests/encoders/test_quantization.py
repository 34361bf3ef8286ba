import numpy as np
import pytest

from semfeat_os.arrays import quantize_rows
from semfeat_os.encoders.layers import massive_channels, quantize_layer


@pytest.mark.parametrize("seed", range(10))
def test_rows_are_within_half_a_step(seed):
    matrix = np.random.default_rng(seed).normal(size=(8, 33)).astype(np.float32) * 10.0 ** (seed - 5)
    integers, scales = quantize_rows(matrix)
    assert (np.abs(integers * scales - matrix) <= scales * 0.501).all()
    assert np.array_equal(quantize_rows(integers * scales)[0], integers)


@pytest.mark.parametrize("limit", [63, 127])
@pytest.mark.parametrize("seed", range(10))
def test_a_static_layer_follows_the_float_one_despite_uneven_channels(seed, limit):
    random = np.random.default_rng(seed)
    x = (random.normal(size=(500, 64)) * random.lognormal(0, 1, 64) + random.normal(0, 5, 64)).astype(np.float32)
    weights, bias = random.normal(size=(32, 64)).astype(np.float32), random.normal(size=32).astype(np.float32)

    layer = quantize_layer(weights, bias, np.stack([x.min(axis=0), x.max(axis=0), x.mean(axis=0)]), limit)

    steps = np.round((x - layer.low) / (layer.high - layer.low) * 255)
    expected = x @ weights.T + bias
    assert steps.min() >= 0 and steps.max() <= 255 and np.abs(layer.weights).max() == limit
    assert (steps @ (layer.weights * layer.scales).T + layer.bias - expected).std() < 0.04 * expected.std(axis=0).mean()


def test_only_outliers_are_massive():
    ranges = np.ones((3, 500), np.float32)
    assert not len(massive_channels(ranges))
    ranges[1, 7] = 100
    assert massive_channels(ranges).tolist() == [7]
