import io
import random

import pytest
from PIL import Image


@pytest.fixture(scope="session")
def crop(sample):
    """A JPEG of a part of a sample photo. Parts of one photo make a group."""

    def crop(name, number):
        chance = random.Random(f"{name}{number}")
        with Image.open(sample / f"{name}.jpg") as image:
            width, height = (round(side * chance.uniform(0.55, 0.98)) for side in image.size)
            left, top = chance.randrange(image.width - width), chance.randrange(image.height - height)
            image.crop((left, top, left + width, top + height)).convert("RGB").save(encoded := io.BytesIO(), "JPEG")
        return encoded.getvalue()

    return crop


@pytest.fixture(scope="session")
def albums(tmp_path_factory, crop):
    root = tmp_path_factory.mktemp("albums").resolve()
    for album, name in (("Mr. Tibbs", "cat"), ("Café <Zoë>", "coffee")):
        (root / album).mkdir()
        for number in range(10):
            (root / album / f"{number}.jpg").write_bytes(crop(name, number))
    return root
