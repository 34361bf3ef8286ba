"""Lists the pictures under a folder."""

# ruff: noqa: PTH112, PTH118

import os
from collections.abc import Iterator

from semfeat_os.records import Failure, Record
from semfeat_os.sources.failures import Gap
from semfeat_os.sources.files import FilePicture, is_junk_name, is_picture_name, path_location
from semfeat_os.sources.ids import Seen, derived_id


def file_record(path: str, max_bytes: int) -> Record:
    picture = FilePicture(path, max_bytes)
    return Record(derived_id(picture.location), picture)


def walk(root: str, visited: Seen) -> Iterator[str | Failure]:
    """The picture paths under a resolved folder, by name and files first. A folder in `visited` is not listed again."""
    pending = [root]
    while pending:
        folder = pending.pop()
        if not visited.add(folder):
            continue
        prefix = os.path.join(folder, "")
        try:
            names, subfolders = _list(prefix)
        except OSError as error:
            location = path_location(folder)
            cause = f"the folder cannot be listed: {error.strerror}; ingest it again once it can be"
            yield Gap(derived_id(location), location, cause)
            continue
        for name in names:
            yield prefix + name
        pending += reversed(subfolders)


def _list(prefix: str) -> tuple[list[str], list[str]]:
    names, subfolders = [], []
    with os.scandir(prefix) as entries:
        for entry in entries:
            if is_junk_name(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                subfolders.append(entry.path)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                target = os.path.realpath(entry.path)
                # A link upwards would lead on to everything beside the folder that was asked for.
                if not prefix.startswith(os.path.join(target, "")):
                    subfolders.append(target)
            elif is_picture_name(entry.name):
                names.append(entry.name)
    names.sort()
    return names, sorted(subfolders)
