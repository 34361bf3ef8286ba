"""Groups that the user lists: as folders, or in a table."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from semfeat_os.errors import SourceError
from semfeat_os.records import Failure
from semfeat_os.sources.columns import as_tags, as_text
from semfeat_os.sources.files import is_junk_name
from semfeat_os.sources.folders import file_record, walk
from semfeat_os.sources.ids import Seen, derived_id
from semfeat_os.sources.locations import Locator
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.tables import read_table
from semfeat_os.training.groups import Gathering, Photo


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
    with closing(Seen()) as visited:
        visited.add(str(root))
        for part in parts:
            _add_pictures(part.name, part.resolve(), visited, into, on_failure)
    with closing(Seen()) as visited:
        for part in parts:
            visited.add(str(part.resolve()))
        _add_pictures(root.name if folder.name in ("", "..") else folder.name, root, visited, into, on_failure)


def _add_pictures(
    name: str, folder: Path, visited: Seen, into: Gathering, on_failure: Callable[[Failure], None]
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
            id_ = id_ or derived_id(picture.location if picture else "")
            for name in names:
                into.add(name, Photo(id_, uploader, as_tags(row.values.get(fields.tags)), picture))
