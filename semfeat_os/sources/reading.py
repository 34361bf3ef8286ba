"""One stream of records from any mix of folders, picture files, manifests, archives and URLs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from semfeat_os.errors import SourceError, UsageError
from semfeat_os.records import Failure, Record
from semfeat_os.sources.archives import TAR_SUFFIXES, check_tar, tar_records
from semfeat_os.sources.failures import RUN_KEY, is_failure_file, run_of
from semfeat_os.sources.files import file_record, is_picture_name, location_path, walk
from semfeat_os.sources.ids import StringSet, is_url, picture_id, repeat_cause, without_secrets
from semfeat_os.sources.locations import UrlPicture
from semfeat_os.sources.manifests import check_manifest, manifest_length, manifest_records
from semfeat_os.sources.options import SourceOptions
from semfeat_os.sources.tables import TABLE_SUFFIXES


@dataclass(frozen=True, slots=True)
class Source:
    kind: Literal["folder", "picture", "manifest", "tar", "url"]
    name: str = field(repr=False)

    @property
    def is_listing(self) -> bool:
        return self.kind in ("manifest", "tar")

    @property
    def is_retry(self) -> bool:
        return self.kind == "manifest" and is_failure_file(Path(self.name))


class Offer(NamedTuple):
    source: Source
    item: Record | Failure
    turn: int
    """Rises where a source goes on to offer what an earlier one has. No turn has a record twice."""


def read_sources(sources: Sequence[str | Path], options: SourceOptions) -> Iterator[Record | Failure]:
    """Streams every record in a fixed order. A source that is missing or empty raises at the call."""
    return (offer.item for offer in sourced_records(checked_sources(sources, options), options))


def count_records(sources: Sequence[str | Path], options: SourceOptions) -> int | None:
    """About how many items `read_sources` gives, or None where finding out means reading archives."""
    checked = checked_sources(sources, options)
    if any(source.kind == "tar" for source in checked):
        return None
    total = 0
    with closing(StringSet()) as visited:
        for source in checked:
            if source.kind == "folder":
                total += sum(1 for _ in walk(source.name, visited))
            else:
                total += manifest_length(Path(source.name), options) if source.kind == "manifest" else 1
    return total


def sourced_records(sources: list[Source], options: SourceOptions, index: str | None = None) -> Iterator[Offer]:
    """An id may come again only with the same picture, from a source that can have something to add."""
    overlap = any(source.kind == "manifest" and (len(sources) > 1 or source.is_retry) for source in sources)
    turn = 0
    with closing(StringSet()) as ids, closing(StringSet()) as pairs, closing(StringSet()) as visited:
        items = (pair for source in sources for pair in _attributed(source, _items(source, options, visited), index))
        for source, group in groupby(items, lambda pair: pair[0]):
            giver, next_turn = f"from {source.name}" if source.is_listing else "files", turn + 1
            for _, item in group:
                if isinstance(item, Failure):
                    yield Offer(source, item, turn)
                elif ids.add(item.id):
                    if overlap:
                        pairs.add(f"{item.picture.location}\0{item.id}")
                        pairs.add(f"{giver}\0{item.id}")
                    yield Offer(source, item, turn)
                elif f"{item.picture.location}\0{item.id}" in pairs and pairs.add(f"{giver}\0{item.id}"):
                    yield Offer(source, item, turn := next_turn)
                # A bare file's id is its path, so its repeat is the same picture with nothing to add.
                elif source.kind not in ("folder", "picture"):
                    yield Offer(source, Failure.of(item, repeat_cause(item.id)), turn)


def _attributed(
    source: Source, items: Iterator[Record | Failure], index: str | None
) -> Iterator[tuple[Source, Record | Failure]]:
    """A failed record is offered again in the name of its own source, and only to the index that it was meant for."""
    if not source.is_retry:
        yield from ((source, item) for item in items)
        return
    for item in items:
        run, own = run_of(item.fields), source
        if "listing" in run:
            own = Source("manifest", location_path(run["listing"]))
        elif run and item.fields.keys() == {RUN_KEY}:
            own = Source("picture", source.name)
        if index is None or run.get("index", index) == index:
            yield own, replace(item, fields={name: value for name, value in item.fields.items() if name != RUN_KEY})


def _items(source: Source, options: SourceOptions, visited: StringSet) -> Iterator[Record | Failure]:
    match source.kind:
        case "folder":
            for found in walk(source.name, visited):
                yield file_record(found, options.max_bytes) if isinstance(found, str) else found
        case "picture":
            yield file_record(source.name, options.max_bytes)
        case "manifest":
            yield from manifest_records(Path(source.name), options)
        case "tar":
            yield from tar_records(source.name, options)
        case "url":
            picture = UrlPicture(source.name, options)
            yield Record(picture_id(picture), picture)


def checked_sources(sources: Sequence[str | Path], options: SourceOptions) -> list[Source]:
    if not sources or "" in sources:
        raise UsageError("Name a folder, a picture, a manifest, an archive or a URL to read.")
    distinct = list(dict.fromkeys(_classified(str(source)) for source in sources))
    for source in distinct:
        if source.kind == "folder":
            _check_folder(source.name)
        elif source.kind == "manifest":
            check_manifest(Path(source.name), options)
        elif source.kind == "tar":
            check_tar(source.name)
    return distinct


def _classified(source: str) -> Source:
    if is_url(source):
        if (shown := without_secrets(source)).partition("?")[0].lower().endswith(TABLE_SUFFIXES + TAR_SUFFIXES):
            raise SourceError(f"{shown} is a manifest or an archive. Download it first: a URL must be one picture.")
        return Source("url", source)
    path = Path(source)
    try:
        path.stat()
    except OSError as error:
        shown = without_secrets(source) if "://" in source else source
        reason = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read: {error.strerror}"
        raise SourceError(f"{shown} {reason}. Check the path, and that its disk is mounted.") from error
    if path.is_dir():
        return Source("folder", os.path.realpath(path))
    name = str(path.parent.resolve() / path.name)
    if path.is_file():
        if is_picture_name(name):
            return Source("picture", name)
        if name.lower().endswith(TABLE_SUFFIXES):
            return Source("manifest", name)
        if name.lower().endswith(TAR_SUFFIXES):
            return Source("tar", name)
    raise SourceError(f"{source} is not a folder, a picture, a manifest (.csv, .tsv, .jsonl, .parquet) or a .tar file.")


def _check_folder(folder: str) -> None:
    unlisted = None
    with closing(StringSet()) as visited:
        for found in walk(folder, visited):
            if isinstance(found, str):
                return
            unlisted = unlisted or found
    if unlisted:
        raise SourceError(f"{unlisted.image}: {unlisted.cause}.")
    raise SourceError(
        f"{folder} has no pictures (JPEG, PNG, WebP, AVIF, HEIC, TIFF, GIF or BMP). "
        "Check that it is mounted; a manifest or an archive must be named itself."
    )
