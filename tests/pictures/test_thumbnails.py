import base64
import io

import pytest
from PIL import Image

from semfeat_os.pictures.thumbnails import thumbnail


def opened(uri):
    kind, encoded = uri.split(",")
    assert kind == "data:image/jpeg;base64"
    return Image.open(io.BytesIO(base64.b64decode(encoded)))


@pytest.mark.parametrize(
    ("size", "expected"),
    [((600, 400), (192, 128)), ((400, 600), (128, 192)), ((50, 20), (50, 20)), ((9000, 2), (192, 1))],
)
def test_fits_the_grid_without_enlarging(photo, size, expected):
    uri = thumbnail(photo.resize(size))
    assert opened(uri).size == expected
    assert len(uri) < 6000


def test_carries_no_metadata_and_leaves_the_picture_alone(photo):
    image = photo.copy()
    image.info = {"comment": b"private", "xmp": b"<private/>"}
    assert not {"comment", "xmp"} & opened(thumbnail(image)).info.keys()
    assert image.info["comment"] == b"private"
