"""Measuring the activation ranges that a preset's int8 image tower is built from."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from semfeat_os.encoders.checkpoints import Checkpoint
from semfeat_os.encoders.engine import Runner
from semfeat_os.encoders.preprocessing import Framing
from semfeat_os.encoders.towers import calibration_graph, ranges_path


def calibrate(checkpoint: Checkpoint, images: Iterable[Image.Image]) -> None:
    """Rewrites the shipped ranges from a few hundred diverse pictures."""
    graph, names = calibration_graph(checkpoint)
    runner, framing = Runner(graph), Framing.from_checkpoint(checkpoint)
    seen = [runner(np.stack([framing.pixels(image)])) for image in images]
    ranges = {}
    for name, per_image in zip(names, zip(*seen, strict=True), strict=True):
        low, high, mean = np.stack(per_image)[:, :, 0].transpose(1, 0, 2)
        ranges[name] = np.stack([low.min(axis=0), high.max(axis=0), mean.mean(axis=0)]).astype(np.float16)
    np.savez_compressed(ranges_path(checkpoint.name), allow_pickle=False, **ranges)
