"""Groups of random vectors around chosen centres."""

import numpy as np

from semfeat_os.arrays import unit
from semfeat_os.concepts.bank import Bank, Frame
from semfeat_os.concepts.builtin import Background
from semfeat_os.concepts.lexicon import Concept
from semfeat_os.training.concepts.groups import Group, Photo
from semfeat_os.training.concepts.trainer import Trainer


def noise(count, seed):
    return unit(np.random.default_rng(seed).standard_normal((count, 96), np.float32))


def around(centre, count, seed=0, spread=1.0):
    return unit(noise(1, 10**7 + centre) + spread * noise(count, 1000 * centre + seed))


def photos(name, vectors, uploader=""):
    return [Photo(f"{name}-{at}", uploader, embedding=row.astype(np.float16)) for at, row in enumerate(vectors)]


def group(name, *parts):
    listed = [photo for part in parts for photo in (part if isinstance(part, list) else photos(name, part))]
    return Group(name, listed, frozenset(photo.id for photo in listed))


def trainer(embed_names=None):
    frame = Frame.fit(noise(1000, 1), noise(1000, 2))
    base = Bank.from_texts("model", frame, [Concept("thing", "thing")], noise(1, 3))
    return Trainer(base, Background.fit(noise(2000, 2)), embed_names)
