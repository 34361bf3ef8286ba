"""Giving each photo of some groups its embedding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from semfeat_os.errors import PictureError
from semfeat_os.pictures.metadata import read_metadata
from semfeat_os.records import Failure, Picture, Progress
from semfeat_os.runs.reading import Viewing, embed, fetching, in_batches
from semfeat_os.training.concepts.groups import Group, Photo

if TYPE_CHECKING:
    from semfeat_os.encoders.encoder import Encoder


def embedded(
    groups: Sequence[Group],
    encoder: Callable[[], "Encoder"],
    look_up: Callable[[list[str]], Mapping[str, Photo]],
    on_failure: Callable[[Failure], None],
    progress: Progress,
) -> list[Group]:
    """The groups without the photos that cannot be had. `look_up` finds those that are known only by their ids."""
    wanted = [photo for group in groups for photo in group.photos if photo.embedding is None]
    pictures = {photo.picture.location: photo.picture for photo in wanted if photo.picture}
    ids = sorted({photo.id for photo in wanted if not photo.picture})
    by_id = look_up(ids) if ids else {}
    for id_ in ids:
        if id_ not in by_id:
            on_failure(Failure(id_, "", "the index has no record of this id with concepts"))
    by_location = _read_all(list(pictures.values()), encoder(), on_failure, progress) if pictures else {}
    for photo in wanted:
        if found := by_location.get(photo.picture.location) if photo.picture else by_id.get(photo.id):
            photo.embedding, photo.thumbnail = found.embedding, found.thumbnail
            photo.uploader, photo.tags = photo.uploader or found.uploader, photo.tags or found.tags
    return [replace(group, photos=[each for each in group.photos if each.embedding is not None]) for group in groups]


def _read_all(
    pictures: list[Picture], encoder: "Encoder", on_failure: Callable[[Failure], None], progress: Progress
) -> dict[str, Photo]:
    found = {}
    for done, result in enumerate(in_batches(lambda batch: _read(batch, encoder), pictures, encoder.threads), 1):
        if isinstance(result, Failure):
            on_failure(result)
        else:
            found[result.id] = result
        progress("Reading pictures", done, len(pictures))
    return found


def _read(pictures: list[Picture], encoder: "Encoder") -> list[Photo | Failure]:
    def opened(picture: Picture) -> tuple[Photo, Viewing] | Failure:
        try:
            (viewing := Viewing()).decode(data := picture.read(), encoder, preview=True)
        except PictureError as error:
            return Failure("", picture.location, str(error))
        metadata = read_metadata(data)
        return Photo(picture.location, str(metadata.get("creator", "")), metadata.get("tags", ())), viewing

    results = fetching(opened, pictures, pictures)
    read = [result for result in results if not isinstance(result, Failure)]
    embed((viewing for _, viewing in read), lambda: encoder)
    for photo, viewing in read:
        photo.embedding, photo.thumbnail = np.asarray(viewing.embedding, np.float16), viewing.thumbnail
    return [result if isinstance(result, Failure) else result[0] for result in results]
