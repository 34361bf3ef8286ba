import io
from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture(scope="session")
def photo():
    with Image.open(Path(__file__).parents[2] / "ingest" / "sample" / "cat.jpg") as image:
        return image.resize((192, 128))


@pytest.fixture(scope="session")
def saved():
    import pillow_heif

    def save(image, format, **options):
        file = io.BytesIO()
        if format == "HEIF":
            pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, **options)
        else:
            image.save(file, format, **options)
        return file.getvalue()

    return save
