"""Groups from folders, from tables, and from the fields of an index."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semfeat_os.errors import NotFoundError, SourceError
from semfeat_os.records import Failure, Progress, values_at
from semfeat_os.search.filters import exact_field
from semfeat_os.sources.columns import as_tags, as_text
from semfeat_os.sources.files import file_record, is_junk_name, walk
from semfeat_os.sources.ids import StringSet, picture_id
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.tables import read_table
from semfeat_os.store.index import StoredIndex
from semfeat_os.store.keywords import has_concepts
from semfeat_os.store.vectors import StoredVector, random_vectors, read_vectors, vectors_by_id
from semfeat_os.training.concepts.groups import Gathering, Photo

_THUMBNAIL = "semfeat.thumbnail"


@dataclass(frozen=True)
class GroupFields:
    """A table's columns, or an index's fields."""

    group: str = "group"
    uploader: str = "uploader"
    tags: str = "tags"


def gather_listed(
    sources: Sequence[str | Path], fields: GroupFields, into: Gathering, on_failure: Callable[[Failure], None]
) -> None:
    """Each of several folders is a group. One folder by itself is split by its subfolders."""
    for source in map(Path, sources):
        before = into.added
        if source.is_dir():
            _gather_folder(source, len(sources) == 1, into, on_failure)
        elif source.exists():
            _gather_table(source, fields, into, on_failure)
        else:
            raise SourceError(f"{source} does not exist. Check the path, and that its disk is mounted.")
        if into.added == before:
            raise SourceError(
                f"{source} has no pictures."
                if source.is_dir()
                else f"{source} has no row with both a {fields.group!r} and an 'image' or 'id'."
            )


def _gather_folder(folder: Path, split: bool, into: Gathering, on_failure: Callable[[Failure], None]) -> None:
    root = folder.resolve()
    parts = sorted(each for each in root.iterdir() if each.is_dir() and not is_junk_name(each.name)) if split else []
    with closing(StringSet()) as visited:
        visited.add(str(root))
        for part in parts:
            _add_pictures(part.name, part.resolve(), visited, into, on_failure)
    with closing(StringSet()) as visited:
        for part in parts:
            visited.add(str(part.resolve()))
        _add_pictures(root.name if folder.name in ("", "..") else folder.name, root, visited, into, on_failure)


def _add_pictures(
    name: str, folder: Path, visited: StringSet, into: Gathering, on_failure: Callable[[Failure], None]
) -> None:
    for found in walk(str(folder), visited):
        if isinstance(found, Failure):
            on_failure(found)
        else:
            record = file_record(found, SourceOptions().max_bytes)
            into.add(name, Photo(record.id, picture=record.picture))


def _gather_table(path: Path, fields: GroupFields, into: Gathering, on_failure: Callable[[Failure], None]) -> None:
    """A row with an `id` and no `image` means that record of the index."""
    locator = Locator.trusted(path.parent)
    required = [
        fields.group,
        *(getattr(fields, role) for role in ("uploader", "tags") if getattr(fields, role) != role),
    ]
    for row in read_table(path, required, ("id", "image", fields.uploader, fields.tags)):
        id_, image, uploader = (as_text(row.values.get(name)) for name in ("id", "image", fields.uploader))
        cell = row.values.get(fields.group)
        names = as_tags(cell if isinstance(cell, list) else [cell])
        if row.problem or (names and not (id_ or image)):
            on_failure(Failure(id_, image, f"{path}, line {row.line}: {row.problem or 'no image or id'}"))
        elif names:
            picture = locator.picture(image) if image else None
            id_ = id_ or (picture_id(picture) if picture else "")
            for name in names:
                into.add(name, Photo(id_, uploader, as_tags(row.values.get(fields.tags)), picture))


def gather_indexed(stored: StoredIndex, fields: GroupFields, into: Gathering, progress: Progress) -> None:
    """Each value of the group field is a group."""
    for role, name in vars(fields).items():
        if role == "group" or name != role:
            exact_field(stored, name)
    group, uploader, tags = (_source_name(stored, name) for name in vars(fields).values())
    query = {"bool": {"filter": [has_concepts(stored.settings), {"exists": {"field": fields.group}}]}}
    for done, found in enumerate(read_vectors(stored, query, [group, uploader, tags]), 1):
        source, photo = found.source, _photo(found)
        photo.uploader, photo.tags = " ".join(as_tags(values_at(source, uploader))), as_tags(values_at(source, tags))
        for name in as_tags(values_at(source, group)):
            into.add(name, photo)
        progress("Reading stored vectors", done, None)
    if not into.added:
        raise NotFoundError(f"No record of {stored.name!r} has both concepts and a value in {fields.group!r}.")


def random_photos(stored: StoredIndex, count: int) -> list[Photo]:
    return list(map(_photo, random_vectors(stored, count)))


def photos_by_id(stored: StoredIndex, ids: Iterable[str]) -> dict[str, Photo]:
    """Those that exist and have concepts."""
    return {id_: _photo(found) for id_, found in vectors_by_id(stored, ids).items()}


def thumbnails_by_id(stored: StoredIndex, ids: Iterable[str]) -> dict[str, str]:
    found = vectors_by_id(stored, ids, [_THUMBNAIL])
    return {id_: str(value) for id_, each in found.items() for value in values_at(each.source, _THUMBNAIL)}


def _photo(found: StoredVector) -> Photo:
    return Photo(found.id, embedding=found.embedding.astype(np.float16))


def _source_name(stored: StoredIndex, name: str) -> str:
    """A multi-field such as `album.keyword` has its values under `album`."""
    parent, _, last = name.rpartition(".")
    return parent if parent and last in (stored.field(parent) or {}).get("fields", ()) else name
